//! A batch job's first step.

mod fields;
mod views;

use leptos::prelude::*;
use penstock_model::DatabaseKind;
use penstock_model::console::{FormPart, SavedConnection, TaskKind, TaskSetup, WizardStep};
pub(super) use views::JobEditor;

use super::autosave::Autosave;
use super::binding::binding;
use super::frame::{Frame, complete, detour, next_label};
use super::kind::KindChoice;
use crate::components::{TextField, load};
use crate::language::t;
use crate::remote::{Request, ask};
use crate::{api, paths};

#[component]
pub fn JobStep() -> impl IntoView {
    let read = |id| async { Ok((ask(api::read_setup(id)).await?, ask(api::list_connections()).await?)) };
    load(paths::task_id(), read, |(setup, saved)| {
        detour(&setup, WizardStep::Job).unwrap_or_else(|| view! { <Page setup saved /> }.into_any())
    })
}

#[component]
fn Page(setup: TaskSetup, saved: Vec<SavedConnection>) -> impl IntoView {
    let (name, form, request) =
        (RwSignal::new(setup.form.connections.name), RwSignal::new(setup.form.job), Request::default());
    let autosave = Autosave::watch(&setup.id, move || FormPart::Job { name: name.get(), job: Box::new(form.get()) });
    let (on_proceed, chooser) =
        (complete(&setup.id, WizardStep::Job, WizardStep::Schedule, &autosave, request), autosave.clone());
    view! {
        <Frame
            id=setup.id.clone()
            step=WizardStep::Job
            kind=TaskKind::Job
            source=DatabaseKind::default()
            reached=setup.reached
            subtitle=t("Say what the job reads and where it writes, or paste its script.")
            action=next_label(WizardStep::Schedule)
            request
            autosave
            on_proceed
        >
            <KindChoice task=setup.id.clone() kind=RwSignal::new(TaskKind::Job) name autosave=chooser request />
            <div class="card p-4">
                <div class="max-w-md"><TextField label=t("Task name") field="name" value=binding(name) request /></div>
            </div>
            <JobEditor task=setup.id form saved request />
        </Frame>
    }
}
