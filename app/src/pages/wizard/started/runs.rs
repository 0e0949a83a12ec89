//! The schedule and the script of a task that has started.

use leptos::prelude::*;
use penstock_model::console::{SavedConnection, TaskKind, TaskSetup};
use penstock_model::{MethodKind, TaskState};

use super::super::job::JobEditor;
use super::super::schedule::{KeepField, Times};
use super::EditForm;
use crate::components::{PageHeader, Section, load, redirect};
use crate::language::t;
use crate::remote::{Request, ask, navigator};
use crate::{api, format, paths};

#[component]
pub fn TaskSchedule() -> impl IntoView {
    load(
        paths::task_id(),
        |id| ask(api::read_setup(id)),
        |setup: TaskSetup| match setup.state != TaskState::Draft && setup.form.kind.has_runs() {
            true => view! { <SchedulePage setup /> }.into_any(),
            false => redirect(paths::task(&setup.id)),
        },
    )
}

#[component]
fn SchedulePage(setup: TaskSetup) -> impl IntoView {
    let makes_databases = setup.form.method().is_some_and(|method| method.kind == MethodKind::NewDatabase);
    let (task, form, stored) =
        (StoredValue::new(setup.id.clone()), RwSignal::new(setup.form.schedule.clone()), setup.form.schedule);
    let (request, go, is_changed) = (Request::default(), navigator(), Memo::new(move |_| *form.read() != stored));
    let save = move || {
        let (task, schedule) = (task.get_value(), form.get_untracked());
        request.send(async move {
            ask(api::runs::set_schedule(task.clone(), schedule)).await?;
            go(paths::task(&task));
            Ok(())
        });
    };
    view! {
        <PageHeader title=t("Edit schedule") subtitle=setup.form.connections.name />
        <EditForm task=setup.id action=t("Save") effect=t("It holds from the next run.") is_changed request on_proceed=save>
            <Times form is_optional=setup.form.kind == TaskKind::Job request />
            {makes_databases.then(|| view! { <Section title=format::method_kind(MethodKind::NewDatabase)><KeepField form request /></Section> })}
        </EditForm>
    }
}

#[component]
pub fn TaskJob() -> impl IntoView {
    let read = |id| async { Ok((ask(api::read_setup(id)).await?, ask(api::list_connections()).await?)) };
    load(paths::task_id(), read, |(setup, saved): (TaskSetup, _)| {
        match setup.state != TaskState::Draft && setup.form.kind == TaskKind::Job {
            true => view! { <JobPage setup saved /> }.into_any(),
            false => redirect(paths::task(&setup.id)),
        }
    })
}

#[component]
fn JobPage(setup: TaskSetup, saved: Vec<SavedConnection>) -> impl IntoView {
    let (task, form, stored) =
        (StoredValue::new(setup.id.clone()), RwSignal::new(setup.form.job.clone()), setup.form.job);
    let (request, go, is_changed) = (Request::default(), navigator(), Memo::new(move |_| *form.read() != stored));
    let save = move || {
        let (task, job) = (task.get_value(), form.get_untracked());
        request.send(async move {
            ask(api::runs::set_job(task.clone(), job)).await?;
            go(paths::task(&task));
            Ok(())
        });
    };
    view! {
        <PageHeader title=t("Edit job") subtitle=setup.form.connections.name />
        <EditForm task=setup.id action=t("Save") effect=t("It holds from the next run.") is_changed request on_proceed=save>
            <JobEditor task=task.get_value() form saved request />
        </EditForm>
    }
}
