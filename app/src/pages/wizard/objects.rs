use leptos::prelude::*;
use penstock_model::console::{FormPart, ObjectsForm, TaskKind, TaskSetup, WizardStep};
use penstock_model::{DatabaseKind, ExistingTables, Phase};

use super::autosave::Autosave;
use super::frame::{Frame, complete, load_step, next_label};
use super::picker::{Picker, PickerState};
use crate::components::{Choice, FieldMessage, Notice, Section, Tone};
use crate::format;
use crate::language::t;
use crate::remote::Request;

#[component]
pub fn ObjectsStep() -> impl IntoView {
    load_step(WizardStep::Objects, |setup| view! { <Page setup /> }.into_any())
}

#[component]
fn Page(setup: TaskSetup) -> impl IntoView {
    let (kind, source, request) = (setup.form.kind, setup.form.source_kind(), Request::default());
    let (state, form) = (PickerState::new(&setup, request), setup.form.objects);
    let (phases, existing) = (RwSignal::new(form.phases), RwSignal::new(form.existing_tables));
    let autosave = Autosave::watch(&setup.id, move || {
        let selection = state.selection.read().objects();
        FormPart::Objects(ObjectsForm { phases: phases.get(), existing_tables: existing.get(), selection })
    });
    Effect::watch(move || phases.track(), move |(), _, _| request.clear_field_error("phases"), false);
    let next = kind.step_after(WizardStep::Objects, source);
    let proceed = complete(&setup.id, WizardStep::Objects, next, &autosave, request);
    let (subtitle, title, hint) = match source {
        DatabaseKind::Mysql => (
            t("Choose what the task does, and to which databases and tables."),
            t("Databases and tables"),
            t("A whole database also brings the tables that it gains later."),
        ),
        DatabaseKind::Oracle => (
            t("Choose what the task does, and to which schemas and tables."),
            t("Schemas and tables"),
            t("Each schema becomes a database. A whole schema also brings the tables that it gains later."),
        ),
    };
    view! {
        <Frame
            id=setup.id.clone()
            step=WizardStep::Objects
            kind
            source
            reached=setup.reached
            subtitle
            action=next_label(next)
            request
            autosave
            on_proceed=move || state.unless_faulty(|| proceed.run(()))
        >
            <Show when=move || kind == TaskKind::Sync>
                <div class="grid gap-4 md:grid-cols-2">
                    <Section title=t("Phases")>
                        <Phases source phases />
                        <FieldMessage field="phases" request />
                    </Section>
                    <Section title=t("Tables that the destination already has")>
                        <Existing existing />
                    </Section>
                </div>
            </Show>
            <Show when=move || kind.has_runs()><ScheduledChoices phases existing request /></Show>
            <Section title hint><Picker state /></Section>
        </Frame>
    }
}

#[component]
fn Phases(source: DatabaseKind, phases: RwSignal<Vec<Phase>>) -> impl IntoView {
    let has = move |phase| phases.read().contains(&phase);
    let choice = move |phase| {
        let explanation = match phase {
            Phase::Schema => t("Create databases, tables, indexes and constraints."),
            Phase::Full => t("Copy the rows that are there now."),
            Phase::Incremental if source == DatabaseKind::Oracle => t("Mine the redo log, and stay in step."),
            Phase::Incremental => t("Follow the binlog, and stay in step."),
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
                <p class="font-medium">{t("The stream has no baseline.")}</p>
                <p>
                    {t("Without the full copy, only changes made after the start arrive. The two ends will be equal only if the destination already holds the source's rows at that moment.")}
                </p>
            </Notice>
        </Show>
    }
}

/// A scheduled migration always copies, and never streams.
#[component]
fn ScheduledChoices(
    phases: RwSignal<Vec<Phase>>,
    existing: RwSignal<ExistingTables>,
    request: Request,
) -> impl IntoView {
    let creates = Signal::derive(move || phases.read().contains(&Phase::Schema));
    let proceeds = Signal::derive(move || existing.get() == ExistingTables::Proceed);
    view! {
        <Section title=t("Tables at the destination")>
            <Choice
                kind="checkbox"
                title=t("Create those that are missing")
                explanation=t("Otherwise the task only fills tables that you have created.")
                checked=creates
                on_change=move || phases.set(if creates.get_untracked() { vec![Phase::Full] } else { Phase::WITHOUT_STREAM.into() })
            />
            <Choice
                kind="checkbox"
                title=t("Take over those that have rows")
                explanation=t("Only for timestamp differentials. The first run overwrites rows by their keys.")
                checked=proceeds
                on_change=move || existing.set(if proceeds.get_untracked() { ExistingTables::Report } else { ExistingTables::Proceed })
            />
            <FieldMessage field="phases" request />
        </Section>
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
            {choice(ExistingTables::Report, t("Such a table fails the precheck."))}
            {choice(
                ExistingTables::Proceed,
                t("The copy keeps the rows that are already there, and the stream overwrites them. The ends may differ."),
            )}
        </div>
    }
}
