//! Drafts that a program makes or replaces whole. What the wizard would show, or have the user mend, is refused.

use std::collections::BTreeSet;
use std::sync::Arc;

use penstock_model::console::{ConnectionForm, JobForm, ScheduleForm, TaskForm, TaskKind, WizardStep};
use penstock_model::{EventLevel, FieldError, TaskDefinition};
use serde_json::{Map, Value, json};

use crate::drafts::require_sound;
use crate::store::TaskRecord;
use crate::transfer::{Unfilled, read_without_environment};
use crate::{Control, Error};

pub(crate) const NO_VARIABLES: &str = "The server fills in no variable. Write the password in its place.";
const GROUPS_FIELD: &str = "destination.subscription.groups";

/// The names of the fields in which two JSON objects differ.
pub(crate) fn differing_fields(one: &Value, other: &Value) -> Vec<String> {
    let names = BTreeSet::from_iter([one, other].into_iter().filter_map(Value::as_object).flat_map(Map::keys));
    names.into_iter().filter(|name| one[name] != other[name]).cloned().collect()
}

/// A draft drops what its kind and phases have no use for, and what belongs to another task's checkpoint.
fn require_nothing_dropped(task: &TaskDefinition) -> Result<(), Error> {
    let mut form = TaskForm::of(task.clone());
    form.forget_its_past();
    let kept = TaskDefinition {
        id: None,
        name: task.name.clone(),
        ..form.definition("", Default::default(), Default::default())
    };
    let refused = |field: String| {
        let message = match field.as_str() {
            "id" | "ddl" | "recopy" | "skip_rows" => {
                "It belongs to another task's checkpoint, in whole or in part. Leave that out."
            }
            _ => "This kind of task, with these phases, has no use for all or part of it. Leave that out.",
        };
        FieldError { field, message: message.into() }
    };
    Error::unless_empty(differing_fields(&json!(task), &json!(kept)).into_iter().map(refused).collect())
}

impl Control {
    /// Returns the id of a draft with a task file's settings.
    pub async fn create_task(&self, text: &str) -> Result<String, Error> {
        let task = self.read_in_place_of(None, text).await?;
        self.require_fit_for_console(&task).await?;
        self.draft_from(task, "Created through the API.").await
    }

    /// Gives a draft all the settings of a task file. A password that is a variable stays as it is.
    pub async fn define_task(self: &Arc<Self>, id: &str, text: &str) -> Result<(), Error> {
        let old = self.task(id).await?;
        old.require_draft()?;
        if old.form.kind == TaskKind::Job {
            return Err(Error::WrongKind);
        }
        self.redefine(id, self.read_in_place_of(Some(&old), text).await?).await
    }

    async fn read_in_place_of(&self, old: Option<&TaskRecord>, text: &str) -> Result<TaskDefinition, Error> {
        let (task, unfilled) = read_without_environment(text)?;
        require_nothing_dropped(&task)?;
        for password in unfilled {
            let (field, is_known) = match (password, old) {
                (Unfilled::End(side), old) => {
                    let ends = old.map(|old| &old.form.connections);
                    let (new, old) = match side {
                        "source" => (&task.source, ends.map(|ends| &ends.source)),
                        _ => (&task.destination, ends.map(|ends| &ends.destination)),
                    };
                    (side, old.is_some_and(|old| old.account() == ConnectionForm::of(new.clone()).account()))
                }
                (Unfilled::Group(id), Some(old)) => (GROUPS_FIELD, self.group(&old.id, &id).await.is_ok()),
                (Unfilled::Group(_), None) => (GROUPS_FIELD, false),
            };
            if !is_known {
                return Err(Error::field(field, NO_VARIABLES));
            }
        }
        Ok(task)
    }

    /// An empty password stays as it is, if its account does.
    pub(crate) async fn redefine(self: &Arc<Self>, id: &str, wanted: TaskDefinition) -> Result<(), Error> {
        self.change(id, |control, mut task| async move {
            task.require_draft()?;
            control.require_fit_for_console(&wanted).await?;
            control.prechecks.lock().remove(&task.id);
            control.forget_assessment(&task.id);
            (task.precheck, task.ignored, task.reached) = (None, Vec::new(), WizardStep::Precheck);
            control.store_definition(&mut task, wanted).await?;
            control.note(&task.id, EventLevel::Info, "Defined through the API.").await;
            Ok(())
        })
        .await
    }

    pub(crate) async fn require_fit_for_console(&self, task: &TaskDefinition) -> Result<(), Error> {
        let form = TaskForm::of(task.clone());
        require_sound(&form)?;
        self.require_means(&form).await
    }

    /// Returns the id of a draft, unless the job or its schedule is faulty.
    pub async fn create_job(&self, name: String, job: JobForm, schedule: ScheduleForm) -> Result<String, Error> {
        let mut task = TaskRecord::draft(TaskForm { schedule, ..TaskForm::default() });
        task.set_kind(TaskKind::Job);
        task.form.connections.name = name;
        require_sound(&task.form)?;
        // A job is read in its task's time zone.
        self.store.put_task(&task).await?;
        if let Err(error) = self.require_sound_job(&task.id, &job).await {
            self.store.delete_task(&task.id).await?;
            return Err(error);
        }
        task.form.job = self.storable_job(&task.id, job).await?;
        self.store.put_task(&task).await?;
        self.note(&task.id, EventLevel::Info, "Created through the API.").await;
        Ok(task.id)
    }
}
