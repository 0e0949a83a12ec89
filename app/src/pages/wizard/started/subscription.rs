//! The address and the retention of a tracking task that has started.

use leptos::prelude::*;
use penstock_model::TaskState;
use penstock_model::console::TaskSetup;

use super::super::subscription::Serving;
use super::EditForm;
use crate::components::{PageHeader, load, redirect};
use crate::language::t;
use crate::remote::{Request, ask, navigator};
use crate::{api, paths};

#[component]
pub fn TaskSubscription() -> impl IntoView {
    load(
        paths::task_id(),
        |id| ask(api::read_setup(id)),
        |setup: TaskSetup| match setup.state != TaskState::Draft && setup.form.subscription().is_some() {
            true => view! { <Page setup /> }.into_any(),
            false => redirect(paths::task(&setup.id)),
        },
    )
}

#[component]
fn Page(setup: TaskSetup) -> impl IntoView {
    let (task, stored) = (StoredValue::new(setup.id.clone()), setup.form.subscription);
    let (form, request, go) = (RwSignal::new(stored.clone()), Request::default(), navigator());
    let is_changed = Memo::new(move |_| *form.read() != stored);
    let save = move || {
        let (task, subscription) = (task.get_value(), form.get_untracked());
        request.send(async move {
            ask(api::tracking::set_subscription(task.clone(), subscription)).await?;
            go(paths::task(&task));
            Ok(())
        });
    };
    let effect = t("It takes effect at once. Records beyond a lower limit are removed for good.");
    view! {
        <PageHeader title=t("Edit subscription") subtitle=setup.form.connections.name />
        <EditForm task=setup.id action=t("Save") effect is_changed request on_proceed=save><Serving form request /></EditForm>
    }
}
