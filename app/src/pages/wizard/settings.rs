use leptos::prelude::*;
use penstock_model::console::{FormPart, SettingsForm, TaskKind, TaskSetup, WizardStep};
use penstock_model::{Consistency, DatabaseKind, Environment, MergeSettings, TaskDefinition};

use super::autosave::Autosave;
use super::distribution::Distributions;
use super::etl::Etl;
use super::frame::{Frame, complete, load_step};
use super::mining::{Mining, Start};
use super::throttles::Throttles;
use crate::components::{Choice, Section, Select, TextField};
use crate::format;
use crate::language::t;
use crate::pages::access::AlertFields;
use crate::remote::Request;

#[component]
pub fn SettingsStep() -> impl IntoView {
    load_step(WizardStep::Settings, |setup| match setup.form.kind {
        TaskKind::Job | TaskKind::Tracking => view! { <ShortPage setup /> }.into_any(),
        _ => view! { <Page setup /> }.into_any(),
    })
}

/// For the kinds that shape no table.
#[component]
fn ShortPage(setup: TaskSetup) -> impl IntoView {
    let (kind, source) = (setup.form.kind, setup.form.source_kind());
    let (tracks, is_oracle) = (kind == TaskKind::Tracking, source == DatabaseKind::Oracle);
    let (form, request) = (RwSignal::new(setup.form.settings), Request::default());
    let autosave = Autosave::watch(&setup.id, move || FormPart::Settings(Box::new(form.get())));
    let on_proceed = complete(&setup.id, WizardStep::Settings, WizardStep::Precheck, &autosave, request);
    view! {
        <Frame
            id=setup.id
            step=WizardStep::Settings
            kind
            source
            reached=setup.reached
            subtitle=t("The defaults suit most tasks.")
            action=t("Next: Precheck")
            request
            autosave
            on_proceed
        >
            {(tracks && is_oracle).then(|| view! { <Start form request /> <Mining form request /> })}
            <Alerts form streams=tracks has_backlog=false request />
            {tracks.then(|| view! { <RetryTime form request /> })}
            <EnvironmentSection form />
        </Frame>
    }
}

#[component]
fn EnvironmentSection(form: RwSignal<SettingsForm>) -> impl IntoView {
    view! {
        <Section title=t("Environment") hint=t("A tag beside the task's name. It does not change what the task does.")>
            <div class="mt-auto max-w-xl"><EnvironmentField form /></div>
        </Section>
    }
}

#[component]
fn Page(setup: TaskSetup) -> impl IntoView {
    let (source, objects, task) = (setup.form.source_kind(), setup.form.objects, setup.id.clone());
    let (streams, merges) =
        (objects.streams(), objects.merges() || setup.form.settings.merge != MergeSettings::default());
    let mines = source == DatabaseKind::Oracle && streams;
    let has_start = mines && objects.can_choose_start();
    let spread = setup.form.connections.destination.polardbx.then(|| objects.selection.clone());
    let (form, request) = (RwSignal::new(setup.form.settings), Request::default());
    let autosave = Autosave::watch(&setup.id, move || FormPart::Settings(Box::new(form.get())));
    let on_proceed = complete(&setup.id, WizardStep::Settings, WizardStep::Precheck, &autosave, request);
    view! {
        <Frame
            id=setup.id
            step=WizardStep::Settings
            kind=setup.form.kind
            source
            reached=setup.reached
            subtitle=t("The defaults suit most tasks.")
            action=t("Next: Precheck")
            request
            autosave
            on_proceed
        >
            {has_start.then(|| view! { <Start form request /> })}
            {mines.then(|| view! { <Mining form request /> })}
            {spread.map(|selection| view! { <Distributions form selection request /> })}
            {merges.then(|| view! { <Merging form request /> })}
            {streams.then(|| view! { <ConsistencyChoice form /> })}
            <Throttles form phases=objects.phases request />
            <Etl task selection=objects.selection form request />
            <Alerts form streams request />
            <RetryTime form request />
            <div class="grid gap-4 md:grid-cols-2">
                <Charset form />
                <EnvironmentSection form />
            </div>
        </Frame>
    }
}

#[component]
fn ConsistencyChoice(form: RwSignal<SettingsForm>) -> impl IntoView {
    let (chosen, choose) = slice!(form.consistency);
    let choice = move |value, explanation| {
        let (title, checked) = (format::consistency(value), Signal::derive(move || chosen.get() == value));
        view! { <Choice kind="radio" title explanation checked on_change=move || choose.set(value) /> }
    };
    view! {
        <FieldPair title=t("Consistency") hint=t("Either way, every change takes effect exactly once.")>
            {choice(Consistency::Transaction, t("A reader of the destination never sees part of a source transaction."))}
            {choice(Consistency::Row, t("Catches up faster. Until it has, a reader can see part of a transaction."))}
        </FieldPair>
    }
}

#[component]
pub fn Alerts(
    form: RwSignal<SettingsForm>,
    streams: bool,
    #[prop(default = true)] has_backlog: bool,
    request: Request,
) -> impl IntoView {
    view! { <Section title=t("Alerts")><AlertFields value=slice!(form.alerts) streams has_backlog request /></Section> }
}

#[component]
pub fn RetryTime(form: RwSignal<SettingsForm>, request: Request) -> impl IntoView {
    view! {
        <FieldPair
            title=t("Retry time")
            hint=t("A fault is tried again for this long. Then the task fails, and can be resumed where it stopped.")
        >
            <TextField
                label=t("Failed connections (minutes)")
                field="retry.connection_minutes"
                value=slice!(form.connection_minutes)
                request
                numeric=true
                hint=t("10 to 1440. Where tasks share a source or a destination, the shortest time applies to all.")
            />
            <TextField
                label=t("Other issues (minutes)")
                field="retry.other_minutes"
                value=slice!(form.other_minutes)
                request
                numeric=true
                hint=t("1 to 1440, and less than the first. For a refused statement.")
            />
        </FieldPair>
    }
}

#[component]
pub fn EnvironmentField(form: RwSignal<SettingsForm>) -> impl IntoView {
    let tags = std::iter::once(None).chain(Environment::ALL.map(Some));
    let options: Vec<_> = tags.map(|tag| (tag, tag.map_or(t("None"), format::environment).to_owned())).collect();
    view! { <Select label=t("Environment tag") id="environment" options value=slice!(form.environment) /> }
}

#[component]
pub fn Charset(form: RwSignal<SettingsForm>) -> impl IntoView {
    let named = TaskDefinition::CHARSETS.map(|name| (Some(name.to_owned()), name.to_owned()));
    let options: Vec<_> = std::iter::once((None, t("As at the source").to_owned())).chain(named).collect();
    view! {
        <Section
            title=t("Character set")
            hint=t("For the tables that the task creates. A character that does not fit stops the task.")
        >
            <div class="mt-auto max-w-xl">
                <Select label=t("Write text as") id="charset" options value=slice!(form.charset) />
            </div>
        </Section>
    }
}

#[component]
fn Merging(form: RwSignal<SettingsForm>, request: Request) -> impl IntoView {
    let label = create_slice(
        form,
        |form: &SettingsForm| form.merge.label.clone().unwrap_or_default(),
        |form: &mut SettingsForm, label: String| form.merge.label = Some(label).filter(|label| !label.is_empty()),
    );
    view! {
        <FieldPair
            title=t("Merged tables")
            hint=t("Each gains a column that says where a row came from, as label/database.table.")
        >
            <TextField
                label=t("Name of the column")
                field="merge.column"
                value=slice!(form.merge.column)
                request
                hint=t("The same in every task that writes to the table.")
            />
            <TextField
                label=t("Label of this task")
                field="merge.label"
                value=label
                request
                hint=t("Such as east, and another in each task. Leave it empty for the task's id.")
            />
        </FieldPair>
    }
}

#[component]
fn FieldPair(title: &'static str, hint: &'static str, children: Children) -> impl IntoView {
    view! { <Section title hint><div class="grid gap-x-12 gap-y-4 md:grid-cols-2">{children()}</div></Section> }
}
