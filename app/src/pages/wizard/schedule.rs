//! The step that says when a task runs, and how a scheduled migration does it.

mod method;
mod times;

use leptos::prelude::*;
pub(super) use method::KeepField;
use penstock_model::Schedule;
use penstock_model::console::{FormPart, TaskKind, TaskSetup, WizardStep};
pub(super) use times::Times;

use self::method::MethodChoice;
use super::autosave::Autosave;
use super::frame::{Frame, complete, load_step, next_label};
use super::throttles::browser_time_zone;
use crate::language::t;
use crate::pages::access::may_change;
use crate::remote::Request;

#[component]
pub fn ScheduleStep() -> impl IntoView {
    load_step(WizardStep::Schedule, |setup| view! { <Page setup /> }.into_any())
}

#[component]
fn Page(setup: TaskSetup) -> impl IntoView {
    let (kind, source, request) = (setup.form.kind, setup.form.source_kind(), Request::default());
    let is_untouched = setup.reached == WizardStep::Schedule && setup.form.schedule == Default::default();
    let (form, selection) = (RwSignal::new(setup.form.schedule), setup.form.objects.selection);
    let autosave = Autosave::watch(&setup.id, move || FormPart::Schedule(Box::new(form.get())));
    if is_untouched && may_change() {
        Effect::new(move || form.write().schedule = Schedule { time_zone: browser_time_zone(), ..Schedule::default() });
    }
    let on_proceed = complete(&setup.id, WizardStep::Schedule, WizardStep::Settings, &autosave, request);
    view! {
        <Frame
            id=setup.id
            step=WizardStep::Schedule
            kind
            source
            reached=setup.reached
            subtitle=t("Runs never overlap, and the schedule outlives a restart.")
            action=next_label(WizardStep::Settings)
            request
            autosave
            on_proceed
        >
            <Times form is_optional=kind == TaskKind::Job request />
            {(kind == TaskKind::Scheduled).then(|| view! { <MethodChoice form selection request /> })}
        </Frame>
    }
}
