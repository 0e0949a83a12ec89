use leptos::prelude::*;
use penstock_model::console::{Concern, TaskSummary};
use penstock_model::{Phase, TaskState};

use super::List;
use super::batch::Batch;
use crate::components::{Icon, PhaseMeter, TaskActions, Tone, labels, route, run_look, state_badge};
use crate::language::{t, tf, told};
use crate::pages::access::may_change;
use crate::remote::Request;
use crate::{format, paths};

#[component]
pub(super) fn Row(first: TaskSummary, list: List, batch: Batch, request: Request) -> impl IntoView {
    let (href, phases) = (paths::task(&first.id), first.phases.clone());
    let task = Memo::new(move |last: Option<&TaskSummary>| {
        let tasks = list.tasks.value.read();
        tasks.iter().find(|task| task.id == first.id).or(last).unwrap_or(&first).clone()
    });
    let state = Memo::new(move |_| task.read().state);
    let is_draft = Memo::new(move |_| state.get() == TaskState::Draft);
    let setup = href.clone();
    let progress = move || {
        if is_draft.get() {
            let text = if may_change() { t("Continue the setup") } else { t("View the setup") };
            return view! { <a class="link" href=setup.clone()>{text}</a> }.into_any();
        }
        if task.read_untracked().kind.has_runs() {
            return (move || runs(&task.read())).into_any();
        }
        let meter = |phase| view! { <PhaseMeter phase task label=format::phase(phase) /> };
        let meters = Phase::ALL.into_iter().filter(|phase| phases.contains(phase)).map(meter).collect_view();
        view! { <div class="meters">{meters}</div> }.into_any()
    };
    let remark = move || {
        let (tone, text) = remark(&task.read())?;
        Some(view! { <p class=format!("mt-1 line-clamp-2 text-xs wrap-anywhere {}", tone.text())>{text}</p> })
    };
    let failed_objects = move || {
        let objects = format::counted(Some(task.read().ddl.failed).filter(|count| *count > 0)?, "object");
        let href = paths::task(&task.read().id);
        Some(view! {
            <a class="mt-1 flex items-center gap-1 text-xs text-warn hover:underline" href=href>
                {Icon::Alert.view()}
                {tf!("{objects} failed", objects = objects)}
            </a>
        })
    };
    view! {
        <tr>
            <Show when=may_change><td class="tick">{batch.box_for(task)}</td></Show>
            <td class="min-w-36">
                <div class="flex flex-wrap items-center gap-x-1.5 gap-y-0.5">
                    <a class="font-medium wrap-anywhere hover:text-accent hover:underline" href=href>
                        {move || format::task_name(&task.read().name)}
                    </a>
                    {move || labels(&task.read())}
                </div>
                <p class="mt-0.5 text-xs text-muted wrap-anywhere">{move || route(&task.read())}</p>
                {remark}
                {failed_objects}
            </td>
            <td>{move || state_badge(state.get())}</td>
            <td>{progress}</td>
            <td class="figure">{move || format::rate(task.read().rows_per_second)}</td>
            <td class="figure">{move || format::lag(task.read().lag_ms)}</td>
            <Show when=may_change>
                <td>
                    <div class="flex justify-end">
                        <TaskActions task request refresh=list.tasks.refresh compact=true />
                    </div>
                </td>
            </Show>
        </tr>
    }
}

/// The run that is under way or else the last, and the next.
fn runs(task: &TaskSummary) -> AnyView {
    let (runs, is_working) = (task.runs.clone().unwrap_or_default(), task.rows_per_second.is_some());
    let latest = runs.open.as_ref().or(runs.last.as_ref()).map_or(t("No run yet").into(), |run| {
        let rows = if runs.open.is_some() { task.rows_copied } else { run.tally.rows };
        let (outcome, rows) = (run_look(run, is_working).2, format::counted(rows as usize, "row"));
        tf!("Run {number}: {outcome}, {rows}", number = run.number, outcome = outcome, rows = rows)
    });
    let next = runs.next_at.map(|time| view! { <p class="text-muted">{tf!("Next: {time}", time = time)}</p> });
    view! { <div class="text-xs"><p class="font-medium">{latest}</p> {next}</div> }.into_any()
}

/// What is wrong or, failing that, what the copy waits for.
fn remark(task: &TaskSummary) -> Option<(Tone, String)> {
    if let Some(problem) = task.problem.as_ref().or(task.runs.as_ref().and_then(|runs| runs.last_problem())) {
        return Some((Tone::Bad, told(&problem.message)));
    }
    if let Some(retry) = &task.retry {
        return Some((Tone::Warn, told(&retry.problem.message)));
    }
    Some(match task.concern() {
        Some(Concern::BlockedByDdl) => (Tone::Bad, t("A table's DDL holds up the task").into()),
        Some(Concern::GroupBehind) => (Tone::Warn, tf!("Far behind: {groups}", groups = task.groups_behind.join(", "))),
        Some(Concern::BacklogNearCap) => {
            (Tone::Warn, t("The change log is near its cap, where capture pauses.").into())
        }
        Some(Concern::Lagging) => (Tone::Warn, t("The destination is over a minute behind.").into()),
        _ if task.waits_for_copy_hours => {
            (Tone::Neutral, t("The copy waits for the hours in which it may run.").into())
        }
        _ => (Tone::Neutral, format::time_left(task.copy_seconds_left?)),
    })
}
