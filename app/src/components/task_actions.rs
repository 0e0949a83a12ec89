//! The buttons that steer a task, with their confirmations.

use leptos::prelude::*;
use penstock_model::console::{Command, DdlCounts, TaskKind, TaskSummary, WizardStep};
use penstock_model::{Phase, TaskState};

use super::{Dialog, Icon, Leftovers, Notice, Tone};
use crate::language::{t, tf};
use crate::pages::access::may_change;
use crate::remote::{Request, ask, navigator};
use crate::{api, format, paths};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Question {
    Finish,
    Delete,
}

/// The page shows `request`'s refusal. `compact` buttons have an icon alone.
#[component]
pub fn TaskActions(
    #[prop(into)] task: Signal<TaskSummary>,
    request: Request,
    refresh: Callback<()>,
    #[prop(optional)] compact: bool,
) -> impl IntoView {
    let id = StoredValue::new(task.read_untracked().id.clone());
    let state = Memo::new(move |_| task.read().state);
    let question = RwSignal::new(None);
    let send = move |request: Request, command| {
        let sending = api::command_task(id.get_value(), command);
        request.send(async move {
            let outcome = ask(sending).await;
            refresh.try_run(());
            outcome?;
            question.try_set(None);
            Ok(())
        });
    };
    let button = move |label: &'static str, icon: Icon, shown: Signal<bool>, click: Callback<()>| {
        view! {
            <Show when=move || shown.get() && may_change()>
                <button
                    type="button"
                    class=if compact { "button small plain" } else { "button" }
                    title=compact.then_some(label)
                    aria-label=label
                    disabled=move || request.pending()
                    on:click=move |_| click.run(())
                >
                    {icon.view()}
                    {(!compact).then_some(label)}
                </button>
            </Show>
        }
    };
    let applies = move |command: Command| Signal::derive(move || command.applies_to(state.get()));
    let sends = |command| Callback::new(move |()| send(request, command));
    let asks = |asked| Callback::new(move |()| question.set(Some(asked)));
    let streams = task.read_untracked().phases.contains(&Phase::Incremental);
    let can_finish = Signal::derive(move || streams && Command::Finish.applies_to(state.get()));
    let kind = task.read_untracked().kind;
    let run_now = Callback::new(move |()| {
        let asking = api::runs::run_now(id.get_value(), None);
        request.send(async move {
            let outcome = ask(asking).await;
            refresh.try_run(());
            outcome
        });
    });
    let can_run = Signal::derive(move || task.read().can_run_now());
    let can_resume = Signal::derive(move || Command::Resume.applies_to(state.get()) && !can_run.get());
    let (leftovers, go) = (expect_context::<Leftovers>(), navigator());
    let clone = Callback::new(move |()| {
        let cloning = api::operations::clone_task(id.get_value());
        request.send(async move {
            go(paths::wizard(&ask(cloning).await?, WizardStep::Connections));
            Ok(())
        });
    });
    let dialog = move |asked: Question| {
        let (name, request) = (format::task_name(&task.read_untracked().name), Request::default());
        let on_close = move || question.set(None);
        let delete = move || {
            let deleting = api::delete_task(id.get_value());
            request.send(async move {
                leftovers.0.set(ask(deleting).await?);
                refresh.try_run(());
                if !compact {
                    go(paths::TASKS.into());
                }
                Ok(())
            });
        };
        match asked {
            Question::Finish if kind == TaskKind::Tracking => view! {
                <Dialog title=tf!("Finish {name}?", name = name) action=t("Finish task") request on_confirm=move || send(request, Command::Finish) on_close>
                    <p>{t("Capture ends for good at the source's latest change. Consumers can read on until retention ends.")}</p>
                </Dialog>
            }
            .into_any(),
            Question::Finish => view! {
                <Dialog
                    title=tf!("Finish {name}?", name = name)
                    action=t("Finish task")
                    request
                    on_confirm=move || send(request, Command::Finish)
                    on_close
                >
                    <p>
                        {t("Penstock completes the copy, applies every change up to the source's latest, and ends \
                            the task for good. It cannot be resumed.")}
                    </p>
                    {move || objects_at_finish(task.read().ddl)}
                    <p class="text-muted">{t("Stop the writes to the source first. The task's Cutover page also verifies both ends.")}</p>
                </Dialog>
            }
            .into_any(),
            Question::Delete => view! {
                <Dialog
                    title=tf!("Delete {name}?", name = name)
                    action=t("Delete task")
                    danger=true
                    request
                    on_confirm=delete
                    on_close
                >
                    <p>{deletion_effect(kind, state.get_untracked())}</p>
                </Dialog>
            }
            .into_any(),
        }
    };
    view! {
        {button(t("Run now"), Icon::Play, can_run, run_now)}
        {button(t("Pause"), Icon::Pause, applies(Command::Pause), sends(Command::Pause))}
        {button(t("Resume"), Icon::Play, can_resume, sends(Command::Resume))}
        {button(t("Finish"), Icon::Flag, can_finish, asks(Question::Finish))}
        {button(t("Clone"), Icon::Copy, true.into(), clone)}
        {button(t("Delete"), Icon::Trash, true.into(), asks(Question::Delete))}
        {move || question.get().map(dialog)}
    }
}

fn objects_at_finish(ddl: DdlCounts) -> impl IntoView {
    let triggers = (ddl.stored > 0).then(|| {
        let triggers = format::counted(ddl.stored, "trigger");
        view! { <p>{tf!("{triggers} will be created at the destination.", triggers = triggers)}</p> }
    });
    let failed = (ddl.failed > 0).then(|| {
        let text = match ddl.failed {
            1 => t("1 object is still failed, and will be missing at the destination.").into(),
            count => tf!("{count} objects are still failed, and will be missing at the destination.", count = count),
        };
        view! { <Notice tone=Tone::Warn><p>{text} " " {t("You can edit and retry after the finish too.")}</p></Notice> }
    });
    let blocked = (ddl.blocking > 0).then(|| {
        let text = t("A table's DDL holds up the task. It cannot finish before that runs or is skipped.");
        view! { <Notice tone=Tone::Warn>{text}</Notice> }
    });
    (triggers, failed, blocked)
}

fn deletion_effect(kind: TaskKind, state: TaskState) -> &'static str {
    match state {
        TaskState::Draft => t("The draft is removed. It has changed nothing on either server."),
        _ if kind == TaskKind::Tracking => t("The task stops for good. Its records and consumer groups are removed."),
        _ if kind.has_runs() => {
            t("The task stops for good, and its history is removed. What its runs have written stays as it is.")
        }
        TaskState::Finished => {
            t("Its events, change log and checkpoints are removed. The tables at the destination stay as they are.")
        }
        _ => t("The task stops for good, and its change log and checkpoints are removed. The tables at the \
                destination stay as they are, even where the copy is incomplete."),
    }
}
