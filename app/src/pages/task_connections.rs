//! Mends the connection details of a paused or failed task.

use leptos::prelude::*;
use penstock_model::console::{Command, SavedConnection, TaskSetup};

use crate::components::{
    Endpoints, EndpointsState, PageHeader, RefusalNotice, SubmitButton, load, on_submit, redirect,
};
use crate::language::t;
use crate::pages::access::may_change;
use crate::remote::{Request, ask, navigator};
use crate::{api, paths};

#[component]
pub fn TaskConnections() -> impl IntoView {
    let read = |id| async { Ok((ask(api::read_setup(id)).await?, ask(api::list_connections()).await?)) };
    load(paths::task_id(), read, |(setup, saved): (TaskSetup, _)| {
        if may_change() && Command::Resume.applies_to(setup.state) {
            return view! { <Page setup saved /> }.into_any();
        }
        redirect(paths::task(&setup.id))
    })
}

#[component]
fn Page(setup: TaskSetup, saved: Vec<SavedConnection>) -> impl IntoView {
    let (state, request, go) = (EndpointsState::new(setup.form.connections), Request::default(), navigator());
    let id = setup.id.clone();
    let save = move || {
        let (id, form) = (id.clone(), untrack(|| state.form()));
        request.send(async move {
            if state.show(ask(api::reconnect_task(id.clone(), form)).await?) {
                go(paths::task(&id));
            }
            Ok(())
        });
    };
    view! {
        <PageHeader
            title=t("Edit connections")
            subtitle=t("For a new password, account or address of the same two servers. The task keeps its place.")
        />
        <form class="flex flex-col gap-4" novalidate on:submit=on_submit(save)>
            <Endpoints task=setup.id.clone() state kind=setup.form.kind saved request started=true />
            <RefusalNotice refusal=move || request.refusal() beside_fields=true />
            <div class="flex justify-end gap-2">
                <a class="button" href=paths::task(&setup.id)>{t("Cancel")}</a>
                <SubmitButton label=t("Test connectivity and save") request />
            </div>
        </form>
    }
}
