use leptos::prelude::*;
use penstock_model::console::{FormPart, ObjectsForm, TaskSetup, WizardStep};
use penstock_model::{ExistingTables, Phase};

use super::autosave::Autosave;
use super::frame::{Frame, complete, load_step};
use super::picker::Picker;
use super::selection::Selection;
use crate::components::{FieldMessage, Notice, Section, Tone};
use crate::format;
use crate::remote::Request;

#[component]
pub fn ObjectsStep() -> impl IntoView {
    load_step(WizardStep::Objects, |setup| view! { <Page setup /> }.into_any())
}

#[component]
fn Page(setup: TaskSetup) -> impl IntoView {
    let (form, request) = (setup.form.objects, Request::default());
    let (phases, existing) = (RwSignal::new(form.phases), RwSignal::new(form.existing_tables));
    let selection = RwSignal::new(Selection::from(form.selection));
    let autosave = Autosave::watch(&setup.id, move || {
        let selection = selection.read().objects();
        FormPart::Objects(ObjectsForm { phases: phases.get(), existing_tables: existing.get(), selection })
    });
    Effect::watch(move || phases.track(), move |(), _, _| request.clear_field_error("phases"), false);
    Effect::watch(move || selection.track(), move |(), _, _| request.clear_field_error("objects"), false);
    let on_proceed = complete(&setup.id, WizardStep::Objects, WizardStep::Settings, &autosave, request);
    view! {
        <Frame
            id=setup.id.clone()
            step=WizardStep::Objects
            reached=setup.reached
            subtitle="Choose what the task does, and to which databases and tables."
            action="Next: Advanced settings"
            request
            autosave
            on_proceed
        >
            <div class="grid gap-4 md:grid-cols-2">
                <Section title="Phases">
                    <Phases phases />
                    <FieldMessage field="phases" request />
                </Section>
                <Section title="Tables that the destination already has">
                    <Existing existing />
                </Section>
            </div>
            <Section title="Databases and tables" hint="A whole database also brings the tables that it gains later.">
                <FieldMessage field="objects" request />
                <Picker task=setup.id selection />
            </Section>
        </Frame>
    }
}

#[component]
fn Phases(phases: RwSignal<Vec<Phase>>) -> impl IntoView {
    let has = move |phase| phases.read().contains(&phase);
    let choice = move |phase| {
        let explanation = match phase {
            Phase::Schema => "Create databases, tables, indexes and constraints.",
            Phase::Full => "Copy the rows that are there now.",
            Phase::Incremental => "Follow the binlog, and stay in step.",
        };
        let toggle =
            move || phases.set(Phase::ALL.into_iter().filter(|&p| untrack(|| has(p)) != (p == phase)).collect());
        let checked = Signal::derive(move || has(phase));
        view! { <Choice kind="checkbox" title=format::phase_title(phase) explanation checked on_change=toggle /> }
    };
    view! {
        <div class="flex flex-col gap-2">{Phase::ALL.into_iter().map(choice).collect_view()}</div>
        <Show when=move || has(Phase::Incremental) && !has(Phase::Full)>
            <Notice tone=Tone::Warn>
                <p class="font-medium">"The stream has no baseline."</p>
                <p>
                    "Without the full copy, only changes made after the start arrive. The two ends will be equal only if
                    the destination already holds the source's rows at that moment."
                </p>
            </Notice>
        </Show>
    }
}

#[component]
fn Existing(existing: RwSignal<ExistingTables>) -> impl IntoView {
    let choice = move |value, explanation| {
        let (title, checked) = (format::existing_tables(value), Signal::derive(move || existing.get() == value));
        view! { <Choice kind="radio" title explanation checked on_change=move || existing.set(value) /> }
    };
    view! {
        <div class="flex flex-col gap-2">
            {choice(ExistingTables::Report, "Such a table fails the precheck.")}
            {choice(
                ExistingTables::Proceed,
                "The copy keeps the rows that are already there, and the stream overwrites them. The ends may differ.",
            )}
        </div>
    }
}

#[component]
fn Choice(
    kind: &'static str,
    title: &'static str,
    explanation: &'static str,
    checked: Signal<bool>,
    #[prop(into)] on_change: Callback<()>,
) -> impl IntoView {
    view! {
        <label class="flex items-start gap-2.5">
            <input
                class="mt-1 flex-none"
                type=kind
                name=kind
                aria-label=title
                autocomplete="off"
                checked=checked.get_untracked()
                prop:checked=checked
                on:change=move |_| on_change.run(())
            />
            <span>
                <span class="mr-1 font-medium">{title}</span>
                " "
                <span class="text-muted">{explanation}</span>
            </span>
        </label>
    }
}
