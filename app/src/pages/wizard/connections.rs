use leptos::prelude::*;
use penstock_model::console::{FormPart, SavedConnection, TaskSetup, WizardStep};

use super::autosave::Autosave;
use super::frame::{Frame, detour};
use super::kind::KindChoice;
use crate::components::{Endpoints, EndpointsState, load};
use crate::language::t;
use crate::remote::{Request, ask, navigator};
use crate::{api, paths};

#[component]
pub fn ConnectionsStep() -> impl IntoView {
    let read = |id| async { Ok((ask(api::read_setup(id)).await?, ask(api::list_connections()).await?)) };
    load(paths::task_id(), read, |(setup, saved)| {
        detour(&setup, WizardStep::Connections).unwrap_or_else(|| view! { <Page setup saved /> }.into_any())
    })
}

#[component]
fn Page(setup: TaskSetup, saved: Vec<SavedConnection>) -> impl IntoView {
    let (state, request, go) = (EndpointsState::new(setup.form.connections), Request::default(), navigator());
    let autosave = Autosave::watch(&setup.id, move || FormPart::Connections(state.form().into()));
    let (first_kind, kind, chooser) = (setup.form.kind, RwSignal::new(setup.form.kind), autosave.clone());
    let (id, saving) = (setup.id.clone(), autosave.clone());
    let test = move || {
        let (id, saving) = (id.clone(), saving.clone());
        request.send(async move {
            saving.flush().await?;
            if state.show(ask(api::test_connectivity(id.clone())).await?) {
                go(paths::wizard(&id, WizardStep::Objects));
            }
            Ok(())
        });
    };
    view! {
        <Frame
            id=setup.id.clone()
            step=WizardStep::Connections
            kind
            source=state.source_kind()
            reached=Signal::derive(move || if kind.get() == first_kind { setup.reached } else { WizardStep::Connections })
            subtitle=t("Name the task, and say where the data comes from and where it goes.")
            action=t("Test connectivity and proceed")
            request
            autosave
            on_proceed=test
        >
            <KindChoice task=setup.id.clone() kind name=state.name autosave=chooser request />
            <Endpoints task=setup.id state kind saved request />
        </Frame>
    }
}
