use leptos::prelude::*;
use penstock_model::TaskState;
use penstock_model::console::TaskSetup;
use penstock_model::console::editing::ObjectsPlan;

use super::super::picker::{Picker, PickerState};
use super::EditForm;
use super::plan::PlanDialog;
use crate::components::{PageHeader, Section, load, redirect};
use crate::language::t;
use crate::remote::{Request, ask};
use crate::{api, paths};

#[component]
pub fn TaskObjects() -> impl IntoView {
    load(
        paths::task_id(),
        |id| ask(api::read_setup(id)),
        |setup: TaskSetup| match ObjectsPlan::applies_to(setup.state) {
            true => view! { <Page setup /> }.into_any(),
            false => redirect(paths::task(&setup.id)),
        },
    )
}

#[component]
fn Page(setup: TaskSetup) -> impl IntoView {
    let (task, request, planned) = (StoredValue::new(setup.id.clone()), Request::default(), RwSignal::new(None));
    let state = PickerState::new(&setup, request);
    let stored = state.selection.get_untracked();
    let is_changed = Memo::new(move |_| *state.selection.read() != stored);
    let check = move || {
        let (task, selection) = (task.get_value(), state.selection.read_untracked().objects());
        request.send(async move {
            let plan = ask(api::wizard::precheck_objects(task, selection.clone())).await?;
            planned.try_set(Some((selection, plan)));
            Ok(())
        });
    };
    let is_stopped = matches!(setup.state, TaskState::Paused | TaskState::Failed);
    let dialog = move |(selection, plan)| {
        view! {
            <PlanDialog task=task.get_value() selection plan is_stopped on_close=move || planned.set(None) />
        }
    };
    view! {
        <PageHeader title=t("Edit objects") subtitle=setup.form.connections.name />
        <EditForm
            task=setup.id
            action=t("Review the change")
            effect=Signal::stored(t("Not saved yet."))
            is_changed
            request
            on_proceed=move || state.unless_faulty(check)
        >
            <Section
                title=t("Objects")
                hint=t("Add, remove or change tables. The others are not copied again.")
            >
                <Picker state />
            </Section>
        </EditForm>
        {move || planned.get().map(dialog)}
    }
}
