//! One action on several tasks. It reaches only the ticked tasks that the list shows.

use std::collections::BTreeSet;

use futures::future::join_all;
use leptos::prelude::*;
use penstock_model::console::{Command, Refusal, TaskSummary};
use penstock_model::{Phase, Problem};

use super::List;
use crate::components::{Dialog, Icon, Notice, Tone, state_badge};
use crate::language::{t, tf, told};
use crate::remote::{Request, ask};
use crate::{api, format};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Send(Command),
    Delete,
}

impl Action {
    fn applies_to(self, task: &TaskSummary) -> bool {
        match self {
            Self::Send(Command::Finish) if !task.phases.contains(&Phase::Incremental) => false,
            Self::Send(command) => command.applies_to(task.state),
            Self::Delete => true,
        }
    }

    /// Returns what went wrong, or was left behind.
    async fn take(self, id: String) -> Option<Problem> {
        let outcome = match self {
            Self::Send(command) => ask(api::command_task(id, command)).await.map(|()| None),
            Self::Delete => ask(api::delete_task(id)).await,
        };
        match outcome {
            Ok(left_behind) => left_behind,
            Err(Refusal::Problem(problem)) => Some(problem),
            // It is gone from the list, and neither action has fields.
            Err(Refusal::NoSuchTask | Refusal::Fields(_)) => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Batch {
    list: List,
    ticked: RwSignal<BTreeSet<String>>,
    chosen: Memo<Vec<TaskSummary>>,
    /// Of the last action, by task name.
    problems: RwSignal<Vec<(String, Problem)>>,
    /// The action that awaits its confirmation, with the tasks that the question names.
    asking: RwSignal<Option<(Action, Vec<TaskSummary>)>>,
    request: Request,
}

impl Batch {
    pub fn new(list: List) -> Self {
        let ticked = RwSignal::new(BTreeSet::<String>::new());
        let chosen = Memo::new(move |_| {
            let ticked = ticked.read();
            list.shown.read().iter().filter(|task| ticked.contains(&task.id)).cloned().collect()
        });
        let (problems, asking, request) = Default::default();
        Self { list, ticked, chosen, problems, asking, request }
    }

    pub fn box_for(self, task: Memo<TaskSummary>) -> AnyView {
        let is_ticked = move || self.ticked.read().contains(&task.read().id);
        let toggle = move |_| {
            let (id, mut ticked) = (task.get_untracked().id, self.ticked.write());
            if !ticked.remove(&id) {
                ticked.insert(id);
            }
        };
        let label = move || tf!("Select {name}", name = format::task_name(&task.read().name));
        view! { <input type="checkbox" aria-label=label autocomplete="off" prop:checked=is_ticked on:change=toggle /> }
            .into_any()
    }

    pub fn box_for_all(self) -> AnyView {
        let has_any = move || !self.chosen.read().is_empty();
        let has_all = move || has_any() && self.chosen.read().len() == self.list.shown.read().len();
        let toggle = move |event| {
            let shown = self.list.shown.get_untracked().into_iter().map(|task| task.id);
            self.ticked.set(if event_target_checked(&event) { shown.collect() } else { BTreeSet::new() });
        };
        view! {
            <input
                type="checkbox"
                aria-label=t("Select all shown tasks")
                autocomplete="off"
                disabled=move || self.list.shown.read().is_empty()
                prop:checked=has_all
                prop:indeterminate=move || has_any() && !has_all()
                on:change=toggle
            />
        }
        .into_any()
    }

    fn targets(self, action: Action) -> Vec<TaskSummary> {
        self.chosen.read().iter().filter(|task| action.applies_to(task)).cloned().collect()
    }

    fn run(self, action: Action, targets: Vec<TaskSummary>) {
        self.request.send(async move {
            let each =
                |task: TaskSummary| async move { action.take(task.id).await.map(|problem| (task.name, problem)) };
            let problems = join_all(targets.into_iter().map(each)).await;
            self.problems.try_set(problems.into_iter().flatten().collect());
            self.asking.try_set(None);
            self.list.tasks.refresh();
            Ok(())
        });
    }
}

#[component]
pub(super) fn BatchBar(batch: Batch) -> impl IntoView {
    let button = move |action: Action, icon: Icon, label: &'static str| {
        let count = Memo::new(move |_| batch.targets(action).len());
        let click = move |_| {
            let targets = untrack(|| batch.targets(action));
            match action {
                Action::Send(Command::Finish) | Action::Delete => batch.asking.set(Some((action, targets))),
                Action::Send(_) => batch.run(action, targets),
            }
        };
        let is_useless = move || count.get() == 0 || batch.request.pending();
        view! {
            <button type="button" class="button small" disabled=is_useless on:click=click>
                {icon.view()}
                {label}
                " "
                <span class="text-muted tabular-nums">{count}</span>
            </button>
        }
        .into_any()
    };
    let count = Memo::new(move |_| batch.chosen.read().len());
    view! {
        <div class="batch-bar" role="group" aria-label=t("Batch actions") hidden=move || count.get() == 0>
            <span class="mr-2 font-medium tabular-nums">{move || tf!("{count} selected", count = count.get())}</span>
            {button(Action::Send(Command::Pause), Icon::Pause, t("Pause"))}
            {button(Action::Send(Command::Resume), Icon::Play, t("Resume"))}
            {button(Action::Send(Command::Finish), Icon::Flag, t("Finish"))}
            {button(Action::Delete, Icon::Trash, t("Delete"))}
            {move || batch.request.pending().then(|| Icon::Spinner.view())}
            <button type="button" class="link ml-auto" on:click=move |_| batch.ticked.set(BTreeSet::new())>
                {t("Clear selection")}
            </button>
        </div>
        {move || batch.asking.get().map(|(action, targets)| view! { <Question batch action targets /> })}
    }
}

#[component]
fn Question(batch: Batch, action: Action, targets: Vec<TaskSummary>) -> impl IntoView {
    let (tasks, danger) = (format::counted(targets.len(), "task"), action == Action::Delete);
    let (title, confirm, effect) = match action {
        Action::Delete => (
            tf!("Delete {tasks}?", tasks = tasks),
            t("Delete tasks"),
            t("They stop for good, and their change logs and checkpoints are removed. The tables at the destinations \
               stay as they are."),
        ),
        Action::Send(_) => (
            tf!("Finish {tasks}?", tasks = tasks),
            t("Finish tasks"),
            t("Each applies every change up to its source's latest, creates its triggers, and ends for good. For a \
               cutover, stop the writes to the sources first."),
        ),
    };
    let line = |task: &TaskSummary| {
        view! {
            <li class="flex justify-between gap-3">
                <span class="min-w-0 font-medium wrap-anywhere">{format::task_name(&task.name)}</span>
                {state_badge(task.state)}
            </li>
        }
    };
    let lines = targets.iter().map(line).collect_view();
    let (on_confirm, on_close) = (move || batch.run(action, targets.clone()), move || batch.asking.set(None));
    view! {
        <Dialog title action=confirm danger request=batch.request on_confirm on_close>
            <ul class="flex max-h-56 flex-col gap-1.5 overflow-y-auto rounded-md bg-sunken p-3" tabindex="0">
                {lines}
            </ul>
            <p>{effect}</p>
        </Dialog>
    }
}

#[component]
pub(super) fn BatchReport(batch: Batch) -> impl IntoView {
    let line = |(name, problem): (String, Problem)| {
        let text = format!(": {} {}", told(&problem.message), told(&problem.remedy));
        view! { <p><span class="font-medium">{name}</span> {text}</p> }
    };
    view! {
        <Show when=move || !batch.problems.read().is_empty()>
            <Notice tone=Tone::Warn>
                <p class="font-semibold">{t("The action did not fully succeed for these tasks")}</p>
                {move || batch.problems.get().into_iter().map(line).collect_view()}
                <button type="button" class="link self-start" on:click=move |_| batch.problems.set(Vec::new())>
                    {t("Dismiss")}
                </button>
            </Notice>
        </Show>
    }
}
