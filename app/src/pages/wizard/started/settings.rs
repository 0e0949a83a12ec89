use leptos::prelude::*;
use penstock_model::console::{SettingsForm, TaskKind, TaskSetup, WizardStep};
use penstock_model::{Phase, TaskState};

use super::super::binding::binding;
use super::super::etl::Etl;
use super::super::labels::{Classes, GroupAndTags, RunsOn};
use super::super::settings::{Alerts, Charset, EnvironmentField, RetryTime};
use super::super::throttles::Throttles;
use super::EditForm;
use crate::components::{Dialog, PageHeader, Section, TextField, load, redirect};
use crate::language::t;
use crate::remote::{Request, ask, navigator};
use crate::{api, paths};

#[component]
pub fn TaskSettings() -> impl IntoView {
    load(
        paths::task_id(),
        |id| ask(api::read_setup(id)),
        |setup: TaskSetup| match setup.state {
            TaskState::Draft => redirect(paths::wizard(&setup.id, WizardStep::Settings)),
            _ => view! { <Page setup /> }.into_any(),
        },
    )
}

#[component]
fn Page(setup: TaskSetup) -> impl IntoView {
    let (title, objects, state) = (setup.form.connections.name, setup.form.objects, setup.state);
    let (name, form) = (RwSignal::new(title.clone()), RwSignal::new(setup.form.settings.clone()));
    let (task, stored) = (StoredValue::new(setup.id.clone()), StoredValue::new(setup.form.settings));
    let (request, go, stored_name) = (Request::default(), navigator(), title.clone());
    let is_changed = Memo::new(move |_| *name.read() != stored_name || *form.read() != *stored.read_value());
    let effect = Signal::derive(move || effect(state, &stored.read_value(), &form.read()));
    let save = move || {
        let (task, name, settings) = (task.get_value(), name.get_untracked(), form.get_untracked());
        request.send(async move {
            ask(api::wizard::set_settings(task.clone(), name, settings)).await?;
            go(paths::task(&task));
            Ok(())
        });
    };
    let (kind, streams) = (setup.form.kind, objects.streams());
    let recreates = [Phase::Schema, Phase::Full].iter().all(|phase| objects.phases.contains(phase));
    let is_reshaped = move || form.read().shapes_rows_unlike(&stored.read_value());
    let warning = Signal::derive(move || is_reshaped().then(|| reshaping(recreates)));
    let is_confirming = RwSignal::new(false);
    let proceed = move || if recreates && untrack(is_reshaped) { is_confirming.set(true) } else { save() };
    let confirmation = move || {
        // A refusal belongs beside the page's fields.
        let confirm = move || {
            is_confirming.set(false);
            save();
        };
        view! {
            <Dialog
                title=t("Copy the tables again?")
                action=t("Save and copy again")
                danger=true
                request=Request::default()
                on_confirm=confirm
                on_close=move || is_confirming.set(false)
            >
                <p>{reshaping(true)}</p>
            </Dialog>
        }
    };
    // A task that has finished keeps only what organizes the list.
    let (pace, faults) = (state != TaskState::Finished || kind == TaskKind::Job)
        .then(|| {
            if kind == TaskKind::Job {
                return (().into_any(), view! { <Alerts form streams request /> }.into_any());
            } else if kind == TaskKind::Tracking {
                return (().into_any(), view! { <Alerts form streams has_backlog=false request /> <RetryTime form request /> }.into_any());
            }
            let pace = view! {
                <Throttles form phases=objects.phases request />
                <Classes form />
                {(kind == TaskKind::Sync).then(|| view! { <RunsOn form namespace=setup.namespace /> })}
            };
            let faults = view! {
                <Alerts form streams request />
                <RetryTime form request />
                {(!kind.has_runs()).then(|| view! { <Etl task=task.get_value() selection=objects.selection form request /> })}
                {(recreates && !kind.has_runs()).then(|| view! { <Charset form /> })}
            };
            (pace.into_any(), faults.into_any())
        })
        .unzip();
    view! {
        <PageHeader title=t("Edit settings") subtitle=title />
        <EditForm task=setup.id action=t("Save") effect warning is_changed request on_proceed=proceed>
            {pace}
            <Section title=t("Name, group and tags") hint=t("They organize the task list, and change nothing else.")>
                <div class="grid items-start gap-x-12 gap-y-4 md:grid-cols-2">
                    <TextField
                        label=t("Task name")
                        field="name"
                        value=binding(name)
                        request
                    />
                    <EnvironmentField form />
                </div>
                <GroupAndTags form />
            </Section>
            {faults}
        </EditForm>
        {move || is_confirming.get().then(confirmation)}
    }
}

fn effect(state: TaskState, stored: &SettingsForm, edited: &SettingsForm) -> &'static str {
    match state {
        TaskState::Finished => t("Not saved yet."),
        TaskState::Paused | TaskState::Failed => t("It takes effect when the task is resumed."),
        _ if edited.needs_another_run(stored) => t("The task restarts from its checkpoint, and loses no change."),
        _ => t("It takes effect at once, while the task runs."),
    }
}

fn reshaping(recreates: bool) -> &'static str {
    match recreates {
        true => t("Every table that the old or the new script or character set touches is dropped at the destination \
                   and copied again."),
        false => t("This task cannot copy its tables again, so the rows that have arrived stay as they are."),
    }
}
