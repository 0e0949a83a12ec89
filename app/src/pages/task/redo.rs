//! The redo that an Oracle task still needs, for the DBA who deletes archived logs.

use leptos::prelude::*;
use penstock_model::console::{Command, TaskSummary};

use crate::language::{t, tf};

#[component]
pub fn NeededRedo(task: Memo<TaskSummary>) -> impl IntoView {
    let logs = Memo::new(move |_| task.read().needed_logs.clone());
    let scn = move || logs.get().map(|logs| logs.scn);
    let sequences = Memo::new(move |_| logs.get().unwrap_or_default().sequences);
    let transaction = Memo::new(move |_| logs.get()?.transaction);
    let is_stopped = Memo::new(move |_| Command::Resume.applies_to(task.read().state));
    let thread = |(thread, sequence): (u32, u64)| {
        let deletable = match sequence {
            0 | 1 => t("RMAN may delete none").into(),
            _ => tf!("RMAN may delete up to sequence {sequence}", sequence = sequence - 1),
        };
        let onward = tf!("Sequence {sequence} onward", sequence = sequence);
        figure(tf!("Thread {thread}", thread = thread), onward, deletable)
    };
    let holder =
        |id| figure(t("Held by open transaction").into(), id, t("XIDUSN.XIDSLOT.XIDSQN in V$TRANSACTION").into());
    let keep = t("Keep every log that holds it or a later one");
    let advice = move || match is_stopped.get() {
        true => t("The task is stopped, so this does not move on. Without these logs it cannot resume."),
        false => t("This task has no use for older archived logs. Backups and standbys may still need them."),
    };
    view! {
        <Show when=move || logs.read().is_some()>
            <section class="card flex flex-col gap-3 p-4" aria-label=t("Redo to keep")>
                <div class="flex flex-wrap items-baseline gap-x-3">
                    <h2 class="font-semibold">{t("Redo to keep")}</h2>
                    <p class=move || if is_stopped.get() { "text-warn" } else { "text-muted" }>{advice}</p>
                </div>
                <div class="grid gap-x-6 gap-y-3 sm:grid-cols-3">
                    {figure(t("Oldest SCN needed").into(), scn, keep.into())}
                    {move || sequences.get().into_iter().map(thread).collect_view()}
                    {move || transaction.get().map(holder)}
                </div>
            </section>
        </Show>
    }
}

fn figure(label: String, value: impl IntoView + 'static, meaning: String) -> AnyView {
    let name = label.clone();
    view! {
        <div role="group" aria-label=name>
            <p class="text-xs text-muted">{label}</p>
            <p class="text-base font-semibold tabular-nums wrap-anywhere">{value}</p>
            <p class="text-xs text-muted">{meaning}</p>
        </div>
    }
    .into_any()
}
