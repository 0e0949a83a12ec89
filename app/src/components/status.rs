//! A task's state and phases, by icon and word as well as by colour.

use leptos::prelude::*;
use penstock_model::console::{TaskKind, TaskSummary};
use penstock_model::{Environment, Phase, Placement, RunOutcome, RunRecord, Stage, TaskState};

use super::{Icon, Tone};
use crate::format;
use crate::language::t;

/// A stream further behind than this is catching up.
const IN_STEP_LAG_MS: u64 = 5000;

#[component]
pub fn Badge(tone: Tone, icon: Icon, text: &'static str) -> impl IntoView {
    let class = format!("inline-flex items-center gap-1.5 align-top font-medium whitespace-nowrap {}", tone.text());
    view! { <span class=class>{icon.view()} {text}</span> }
}

pub fn state_badge(state: TaskState) -> AnyView {
    let (tone, icon, text) = state_look(state);
    view! { <Badge tone icon text /> }.into_any()
}

pub fn state_look(state: TaskState) -> (Tone, Icon, &'static str) {
    match state {
        TaskState::Draft => (Tone::Neutral, Icon::Pencil, t("Draft")),
        TaskState::Running => (Tone::Good, Icon::Pulse, t("Running")),
        TaskState::Retrying => (Tone::Warn, Icon::Retry, t("Retrying")),
        TaskState::Finishing => (Tone::Accent, Icon::Spinner, t("Finishing")),
        TaskState::Scheduled => (Tone::Good, Icon::Waiting, t("Scheduled")),
        TaskState::Paused => (Tone::Neutral, Icon::Pause, t("Paused")),
        TaskState::Finished => (Tone::Accent, Icon::Passed, t("Finished")),
        TaskState::Failed => (Tone::Bad, Icon::Failed, t("Failed")),
    }
}

/// An open run is stopped unless its task `is_working`.
pub fn run_look(run: &RunRecord, is_working: bool) -> (Tone, Icon, &'static str) {
    match run.outcome {
        RunOutcome::Open if is_working => (Tone::Accent, Icon::Spinner, t("Running")),
        RunOutcome::Open => (Tone::Neutral, Icon::Pause, t("Paused")),
        RunOutcome::Succeeded => (Tone::Good, Icon::Passed, t("Succeeded")),
        RunOutcome::Failed(_) => (Tone::Bad, Icon::Failed, t("Failed")),
        RunOutcome::Missed => (Tone::Warn, Icon::Alert, t("Missed")),
    }
}

#[component]
fn EnvironmentTag(environment: Option<Environment>) -> impl IntoView {
    environment.map(|environment| {
        let tone = if environment == Environment::Production { Tone::Warn } else { Tone::Neutral };
        let class = format!("rounded-sm border px-1.5 text-xs leading-4 font-medium {} {}", tone.wash(), tone.text());
        view! { <span class=class>{format::environment(environment)}</span> }
    })
}

/// The resource group, then the free tags.
pub fn labels(task: &TaskSummary) -> AnyView {
    let group =
        task.group.clone().map(|name| view! { <span class="tag group" title=t("Resource group")>{name}</span> });
    let tags = task.tags.iter().map(|tag| view! { <span class="tag">{tag.clone()}</span> }).collect_view();
    let place = (task.runs_on == Placement::Kubernetes).then(|| view! { <span class="tag group">"Kubernetes"</span> });
    view! { <EnvironmentTag environment=task.environment /> {place} {group} {tags} }.into_any()
}

/// `source → destination`, after the kind unless it is a sync task.
pub fn route(task: &TaskSummary) -> String {
    let end = |address: &Option<String>| address.clone().unwrap_or_else(|| t("not set").into());
    let ends = match (&task.source, &task.destination) {
        (None, None) => t("No servers yet").into(),
        (source, destination) => format!("{} → {}", end(source), end(destination)),
    };
    if task.kind == TaskKind::Sync { ends } else { format!("{} · {ends}", format::kind(task.kind)) }
}

#[component]
pub fn PhaseMeter(phase: Phase, #[prop(into)] task: Signal<TaskSummary>, label: &'static str) -> impl IntoView {
    let reading = Memo::new(move |_| reading(phase, &task.read()));
    view! {
        <div class="flex min-w-0 flex-col gap-1.5" role="group" aria-label=label>
            <div class="flex justify-between gap-1.5 whitespace-nowrap">
                <span class="text-muted">{label}</span>
                <span class="font-medium tabular-nums">{move || reading.get().1}</span>
            </div>
            <progress aria-label=label class=move || reading.get().2.text() value=move || reading.get().0 />
        </div>
    }
}

fn reading(phase: Phase, task: &TaskSummary) -> (f64, String, Tone) {
    let working = matches!(task.state, TaskState::Running | TaskState::Finishing);
    let share = |done: f64| {
        let tone = match working {
            _ if done >= 1.0 => Tone::Good,
            true => Tone::Accent,
            false => Tone::Neutral,
        };
        (done, format::percent(done), tone)
    };
    let in_step = task.tables_ready && task.lag_ms.is_some_and(|lag| lag <= IN_STEP_LAG_MS);
    let (filled, word, tone) = match (phase, task.stage) {
        (Phase::Schema, _) => return share(task.schema_done),
        (Phase::Full, _) => return share(task.copy_done),
        (_, Stage::Done) => (1.0, t("Ended"), Tone::Good),
        (_, Stage::Stream) if !working => (1.0, t("Stopped"), Tone::Neutral),
        (_, Stage::Stream) if in_step => (1.0, t("In step"), Tone::Good),
        (_, Stage::Stream) => (1.0, t("Behind"), Tone::Warn),
        (_, Stage::Copy) if working => (0.0, t("Capturing"), Tone::Accent),
        _ => (0.0, t("Waiting"), Tone::Neutral),
    };
    (filled, word.into(), tone)
}
