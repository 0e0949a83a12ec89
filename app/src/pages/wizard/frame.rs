//! What the steps share: the stepper above, the buttons below, and the rule on which may be opened.

use leptos::prelude::*;
use penstock_model::console::{TaskKind, TaskSetup, WizardStep};
use penstock_model::{DatabaseKind, TaskState};

use super::autosave::Autosave;
use crate::components::{Icon, PageHeader, RefusalNotice, SubmitButton, load, on_submit, redirect};
use crate::language::t;
use crate::pages::access::may_change;
use crate::remote::{Request, ask, navigator};
use crate::{api, paths};

fn title(step: WizardStep) -> &'static str {
    match step {
        WizardStep::Connections => t("Source and destination"),
        WizardStep::Job => t("Job"),
        WizardStep::Schedule => t("Schedule"),
        WizardStep::Subscription => t("Subscription"),
        WizardStep::Objects => t("Objects"),
        WizardStep::Mapping => t("Mapping"),
        WizardStep::Settings => t("Advanced settings"),
        WizardStep::Precheck => t("Precheck"),
        WizardStep::Review => t("Review and start"),
    }
}

/// Where the user belongs instead, if the task has started, or lacks or has not reached the step.
pub fn detour(setup: &TaskSetup, step: WizardStep) -> Option<AnyView> {
    match setup.state {
        TaskState::Draft => {
            let is_open = step <= setup.reached && setup.form.kind.steps(setup.form.source_kind()).contains(&step);
            // Links to a new draft lead to a sync task's first step.
            let other = if step <= WizardStep::Job { setup.form.kind.first_step() } else { setup.reached };
            (!is_open).then(|| redirect(paths::wizard(&setup.id, other)))
        }
        _ => Some(redirect(paths::task(&setup.id))),
    }
}

pub fn load_step(step: WizardStep, page: fn(TaskSetup) -> AnyView) -> AnyView {
    load(
        paths::task_id(),
        |id| ask(api::read_setup(id)),
        move |setup| detour(&setup, step).unwrap_or_else(|| page(setup)),
    )
}

/// The label of the button that opens it.
pub fn next_label(step: WizardStep) -> &'static str {
    match step {
        WizardStep::Mapping => t("Next: Mapping"),
        WizardStep::Schedule => t("Next: Schedule"),
        WizardStep::Subscription => t("Next: Subscription"),
        _ => t("Next: Advanced settings"),
    }
}

/// Submits a step that has only fields to check, and opens `next`.
pub fn complete(id: &str, step: WizardStep, next: WizardStep, autosave: &Autosave, request: Request) -> Callback<()> {
    let (id, autosave, go) = (id.to_owned(), autosave.clone(), navigator());
    Callback::new(move |()| {
        let (id, autosave) = (id.clone(), autosave.clone());
        request.send(async move {
            autosave.flush().await?;
            ask(api::complete_step(id.clone(), step)).await?;
            go(paths::wizard(&id, next));
            Ok(())
        });
    })
}

#[component]
pub fn Frame(
    id: String,
    step: WizardStep,
    #[prop(into)] kind: Signal<TaskKind>,
    #[prop(into)] source: Signal<DatabaseKind>,
    #[prop(into)] reached: Signal<WizardStep>,
    subtitle: &'static str,
    /// The label of the button that goes on.
    action: &'static str,
    #[prop(optional, into)] blocked: Signal<bool>,
    request: Request,
    #[prop(optional)] autosave: Option<Autosave>,
    #[prop(into)] on_proceed: Callback<()>,
    children: Children,
) -> impl IntoView {
    let earlier = kind.get_untracked().steps(source.get_untracked()).iter().copied().rfind(|earlier| *earlier < step);
    let (back, back_label) =
        earlier.map_or((paths::TASKS.into(), t("Back to tasks")), |step| (paths::wizard(&id, step), t("Back")));
    let (saving, is_reader, has_only_fields) = (autosave.clone(), !may_change(), step <= WizardStep::Settings);
    let refusal = Signal::derive(move || request.refusal().or_else(|| saving.as_ref()?.refusal()));
    let saved = autosave.filter(|_| !is_reader).map(|autosave| {
        let word = move || match (autosave.refusal(), autosave.is_saving()) {
            (Some(_), _) => t("Draft not saved"),
            (None, true) => t("Saving…"),
            (None, false) => t("Draft saved"),
        };
        view! { <span class="text-xs text-muted">{word}</span> }
    });
    view! {
        <PageHeader title=title(step) subtitle />
        {move || view! { <Stepper id=id.clone() step steps=kind.get().steps(source.get()) reached /> }}
        <form class="flex flex-col gap-4" novalidate on:submit=on_submit(move || on_proceed.run(()))>
            <fieldset class="flex flex-col gap-4" role="none" disabled=is_reader && has_only_fields>
                {children()}
            </fieldset>
            <div class="form-foot">
                <RefusalNotice refusal beside_fields=has_only_fields />
                <div class="flex items-center gap-3">
                    <a class="button mr-auto" href=back>{back_label}</a>
                    {saved}
                    <SubmitButton label=action request disabled=Signal::derive(move || is_reader || blocked.get()) />
                </div>
            </div>
        </form>
    }
}

#[component]
fn Stepper(id: String, step: WizardStep, steps: &'static [WizardStep], reached: Signal<WizardStep>) -> impl IntoView {
    let item = |(index, shown): (usize, WizardStep)| {
        let (mark, ring, text) = match shown.cmp(&step) {
            std::cmp::Ordering::Less => (Icon::Check.view(), "border-transparent bg-accent/15 text-accent", ""),
            std::cmp::Ordering::Equal => {
                ((index + 1).into_any(), "border-accent bg-accent text-surface", "font-semibold")
            }
            std::cmp::Ordering::Greater => ((index + 1).into_any(), "border-muted/50", "text-muted"),
        };
        let path = paths::wizard(&id, shown);
        let href = move || (shown != step && shown <= reached.get()).then(|| path.clone());
        let ring = format!("flex h-6 w-6 flex-none items-center justify-center rounded-full border text-xs {ring}");
        view! {
            <li class=("grow", index > 0)>
                {(index > 0).then(|| view! { <span class="min-w-2 grow border-t border-line" /> })}
                <a
                    class=format!("flex items-center gap-2 {text}")
                    href=href
                    aria-current=(shown == step).then_some("step")
                >
                    <span class=ring aria-hidden="true">{mark}</span>
                    {title(shown)}
                </a>
            </li>
        }
    };
    view! {
        <nav class="card stepper overflow-x-auto px-4 py-3" aria-label=t("Steps")>
            <ol>{steps.iter().copied().enumerate().map(item).collect_view()}</ol>
        </nav>
    }
}
