use leptos::prelude::*;
use penstock_model::console::{FormPart, MappingForm, TaskSetup, WizardStep};
use penstock_model::{DatabaseKind, NameCase};

use super::autosave::Autosave;
use super::frame::{Frame, complete, load_step, next_label};
use crate::components::{Choice, Section, TypeMapping};
use crate::format;
use crate::language::t;
use crate::remote::Request;

#[component]
pub fn MappingStep() -> impl IntoView {
    load_step(WizardStep::Mapping, |setup| view! { <Page setup /> }.into_any())
}

#[component]
fn Page(setup: TaskSetup) -> impl IntoView {
    let kind = setup.form.kind;
    let (source, form, request) = (setup.form.source_kind(), RwSignal::new(setup.form.mapping), Request::default());
    let autosave = Autosave::watch(&setup.id, move || FormPart::Mapping(form.get()));
    let next = kind.step_after(WizardStep::Mapping, DatabaseKind::Oracle);
    let on_proceed = complete(&setup.id, WizardStep::Mapping, next, &autosave, request);
    view! {
        <Frame
            id=setup.id.clone()
            step=WizardStep::Mapping
            source
            reached=setup.reached
            subtitle=t("See what Oracle's names and types become, and change what does not suit.")
            kind
            action=next_label(next)
            request
            autosave
            on_proceed
        >
            <div class="grid gap-4 md:grid-cols-2">
                <Section title=t("Letter case of names")><LetterCase form /></Section>
                <Section title=t("Values that may not fit")>
                    <Choice
                        kind="checkbox"
                        title=t("Scan values in the precheck")
                        explanation=t("Finds numbers and times with more digits than their new type holds, before the \
                                       copy meets them. It reads every row of the tables concerned, so it can take \
                                       long.")
                        checked=move || form.read().scan_values
                        on_change=move || form.write().scan_values ^= true
                    />
                </Section>
            </div>
            <TypeMapping task=setup.id form request />
        </Frame>
    }
}

#[component]
fn LetterCase(form: RwSignal<MappingForm>) -> impl IntoView {
    let choice = move |case: NameCase| {
        let (checked, on_change) = (move || form.read().name_case == case, move || form.write().name_case = case);
        view! {
            <Choice kind="radio" title=format::name_case(case) explanation="" checked on_change />
            <code class="truncate text-xs text-muted">{case.apply("HR.EMPLOYEES.HireDate")}</code>
        }
    };
    view! {
        <div class="grid grid-cols-[auto_1fr] items-center gap-x-4 gap-y-2">{NameCase::ALL.map(choice)}</div>
        <p class="text-xs text-muted">
            {t("For databases, tables, columns and keys. It is fixed once the task starts.")}
        </p>
    }
}
