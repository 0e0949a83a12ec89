//! The task's figures and phases at a glance.

use leptos::prelude::*;
use penstock_model::Phase;
use penstock_model::console::{Concern, RetryTime, TaskSummary};

use crate::components::{Icon, PhaseMeter, Tone};
use crate::language::{t, tf};
use crate::{format, paths};

struct Figure {
    label: &'static str,
    meaning: &'static str,
    /// Shown only in a task with this phase.
    phase: Option<Phase>,
    /// The figure, and the small print under it.
    read: fn(&TaskSummary) -> (String, Option<String>),
    is_worrying: fn(&TaskSummary) -> bool,
}

fn figures() -> [Figure; 6] {
    let (copy, stream) = (Some(Phase::Full), Some(Phase::Incremental));
    [
        Figure {
            label: t("Lag"),
            meaning: t("How old the destination's view of the source is"),
            phase: stream,
            read: |task| (format::lag(task.lag_ms), None),
            is_worrying: |task| task.concern() == Some(Concern::Lagging),
        },
        Figure {
            label: t("Rows/s"),
            meaning: t("Rows copied and changes applied"),
            phase: None,
            read: |task| (format::rate(task.rows_per_second), None),
            is_worrying: |_| false,
        },
        Figure {
            label: t("Rows copied"),
            meaning: t("Written by the full copy"),
            phase: copy,
            read: |task| (format::count(task.rows_copied), task.copy_seconds_left.map(format::time_left)),
            is_worrying: |_| false,
        },
        Figure {
            label: t("Changes applied"),
            meaning: t("Inserts, updates and deletes"),
            phase: stream,
            read: |task| {
                let left_out = tf!("{count} left out", count = format::count(task.changes_left_out));
                (format::count(task.changes_applied), (task.changes_left_out > 0).then_some(left_out))
            },
            is_worrying: |_| false,
        },
        Figure {
            label: t("Backlog"),
            meaning: t("Captured and not yet applied"),
            phase: stream,
            read: |task| {
                let cap = tf!("Cap {size}", size = format::bytes(task.backlog_cap_bytes));
                (format::bytes(task.backlog_bytes), Some(cap))
            },
            is_worrying: |task| task.concern() == Some(Concern::BacklogNearCap),
        },
        Figure {
            label: t("Conflicts"),
            meaning: t("Rows that were missing or already there, and were overwritten"),
            phase: stream,
            read: |task| (format::count(task.conflicts), None),
            is_worrying: |task| task.conflicts > 0,
        },
    ]
}

#[component]
pub fn Overview(task: Memo<TaskSummary>, connection_retry: Memo<RetryTime>) -> impl IntoView {
    let phases = task.read_untracked().phases.clone();
    let meter = |phase| view! { <PhaseMeter phase task label=format::phase_title(phase) /> };
    let meters = Phase::ALL.into_iter().filter(|phase| phases.contains(phase)).map(meter).collect_view();
    let figure = |Figure { label, meaning, read, is_worrying, .. }| {
        let reading = Memo::new(move |_| read(&task.read()));
        let is_worrying = move || is_worrying(&task.read());
        view! {
            <div role="group" aria-label=label title=meaning>
                <p class="text-xs text-muted">{label}</p>
                <p class="text-xl font-semibold whitespace-nowrap tabular-nums" class=("text-warn", is_worrying)>
                    {move || reading.get().0}
                </p>
                <p class="text-xs text-muted tabular-nums">{move || reading.get().1}</p>
            </div>
        }
    };
    let shown = figures().into_iter().filter(|it| it.phase.is_none_or(|phase| phases.contains(&phase)));
    let figures = shown.map(figure).collect_view();
    let rounded = move || {
        let values = format::counted(Some(task.read().values_rounded).filter(|count| *count > 0)? as usize, "value");
        Some(remark(Tone::Warn, Icon::Alert, tf!("{values} rounded in the columns that allow it.", values = values)))
    };
    let waits = move || {
        let text = t("The copy waits for the hours in which it may run.");
        task.read().waits_for_copy_hours.then(|| remark(Tone::Accent, Icon::Waiting, text))
    };
    let shared_retry = move || {
        let RetryTime { minutes, set_by } = connection_retry.get();
        let (other, text) = (
            set_by?,
            tf!(
                "Failed connections are retried for {minutes} min, the shorter time of a task on the same server:",
                minutes = minutes
            ),
        );
        let link = view! { <a class="link wrapping" href=paths::task(&other.id)>{other.name}</a> };
        Some(remark(Tone::Neutral, Icon::Info, (text, " ", link)))
    };
    view! {
        <section class="card" aria-label=t("Overview")>
            <div class="grid grid-cols-3 gap-x-6 gap-y-3 px-4 py-3 lg:grid-cols-6">{figures}</div>
            <div class="grid gap-x-6 gap-y-3 border-t border-line p-4 sm:grid-cols-3">{meters}</div>
            {waits}
            {rounded}
            {shared_retry}
        </section>
    }
}

fn remark(tone: Tone, icon: Icon, text: impl IntoView + 'static) -> AnyView {
    view! {
        <div class="flex gap-2 border-t border-line px-4 py-2.5">
            <span class=format!("mt-0.5 {}", tone.text())>{icon.view()}</span>
            <p class="min-w-0">{text}</p>
        </div>
    }
    .into_any()
}
