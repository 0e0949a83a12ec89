//! Changes to the objects and settings of a task that has started.

mod changes;
mod objects;

use std::collections::BTreeSet;
use std::sync::Arc;

use penstock_model::alerts::AlertContact;
use penstock_model::console::{SettingsForm, TaskForm, TaskKind};
use penstock_model::{Check, EventLevel, Finding, Outcome, Placement, Problem, TaskDefinition, TaskState};

use crate::drafts::require_sound;
use crate::store::TaskRecord;
use crate::{Control, Error};

const DETAILS_TOLD: usize = 5;

impl Control {
    /// Those that any task is in, sorted.
    pub async fn resource_groups(&self) -> Result<Vec<String>, Error> {
        let groups = self.store.tasks().await?.into_iter().filter_map(|task| task.form.settings.group);
        Ok(groups.collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// Takes the name, and those of `settings` that a started task can change.
    pub async fn set_settings(self: &Arc<Self>, id: &str, name: String, settings: SettingsForm) -> Result<(), Error> {
        if self.head(id).await?.state == TaskState::Draft {
            return Err(wrong_state("The task has not started.", "Change its settings in the wizard."));
        }
        self.change_settings(id, |old_name, old_settings| (*old_name, *old_settings) = (name, settings)).await
    }

    /// As [`Self::set_settings`], from those that the task has, and for a draft too.
    pub async fn change_settings(
        self: &Arc<Self>,
        id: &str,
        edit: impl FnOnce(&mut String, &mut SettingsForm) + Send + 'static,
    ) -> Result<(), Error> {
        self.change(id, |control, task| async move {
            let (before, mut form) = (&task.form, task.form.clone());
            let (mut name, mut settings) = (form.connections.name.clone(), form.settings.clone());
            edit(&mut name, &mut settings);
            form.connections.name = name.trim().into();
            form.settings.set_labels(settings.labels());
            form.settings = SettingsForm {
                throttle: settings.throttle,
                typed_throttle: settings.typed_throttle,
                alerts: settings.alerts,
                etl: settings.etl,
                charset: settings.charset,
                environment: settings.environment,
                connection_minutes: settings.connection_minutes.trim().into(),
                other_minutes: settings.other_minutes.trim().into(),
                ..form.settings
            };
            if form.settings.runs_on != form.runs_on() && form.settings.runs_on != before.settings.runs_on {
                return Err(Error::field(
                    "runs_on",
                    "Only a synchronization or a one-off migration can run on Kubernetes.",
                ));
            }
            require_sound(&form)?;
            match form.runs_on() == before.runs_on() {
                true => control.require_contacts(&form.settings).await?,
                false => control.require_means(&form).await?,
            }
            form.settings.typed_throttle.clear();
            let changed = differences(before, &form);
            if changed.is_empty() {
                return Ok(());
            }
            if task.state == TaskState::Draft {
                // As in the wizard, where the labels are chosen after the precheck.
                let mut labelled = before.clone();
                labelled.settings.set_labels(form.settings.labels());
                let precheck = task.precheck.filter(|_| labelled == form);
                if labelled != form {
                    control.prechecks.lock().remove(&task.id);
                }
                return Ok(control.store.put_task(&TaskRecord { form, precheck, ..task }).await?);
            }
            if form.runs_on() != before.runs_on() && control.run(&task.id).is_none() {
                control.leave_cluster(&task).await?;
            }
            if form.settings.shapes_rows_unlike(&before.settings) {
                control.require_sync(&task.id).await?;
                control.require_fit(&task, &form).await?;
            }
            // The form alone, since a run may be storing how it ended.
            control.store.put_form(&task.id, &form).await?;
            control.note(&task.id, EventLevel::Info, format!("Changed the settings: {}.", changed.join(", "))).await;
            let can_restart = task.state != TaskState::Finished && form.kind != TaskKind::Job;
            if can_restart && form.settings.needs_another_run(&before.settings) {
                return control.restart_run(&task.id).await;
            }
            if let Some(run) = control.run(&task.id) {
                run.handle.set_throttle(form.settings.throttle_for(&form.objects.phases));
            }
            Ok(())
        })
        .await
    }

    /// Whether this server has what the settings count on.
    pub(crate) async fn require_means(&self, form: &TaskForm) -> Result<(), Error> {
        if form.runs_on() == Placement::Kubernetes && self.namespace().is_none() {
            return Err(Error::field(
                "runs_on",
                "This server has no Kubernetes cluster. Let the task run in the server.",
            ));
        }
        self.require_contacts(&form.settings).await
    }

    /// An alert to a contact that does not exist would go unheard.
    pub(crate) async fn require_contacts(&self, settings: &SettingsForm) -> Result<(), Error> {
        if settings.alerts.contacts.iter().any(|contact| matches!(contact, AlertContact::Inline(_))) {
            return Err(Error::field("alerts.contacts", "Save the contact first, and give its name here."));
        }
        let saved = self.contacts().await?;
        let mut names = settings.alerts.contacts.iter().map(|contact| contact.name());
        match names.find(|name| saved.iter().all(|it| it.contact.name != *name)) {
            Some(name) => Err(Error::field("alerts.contacts", format!("There is no contact named {name}."))),
            None => Ok(()),
        }
    }

    /// Tables are dropped for another script or character set, so it is prechecked first.
    async fn require_fit(&self, task: &TaskRecord, form: &TaskForm) -> Result<(), Error> {
        if task.state == TaskState::Finished {
            return Err(wrong_state("The task has finished.", "Clone it to copy the tables with other settings."));
        }
        let TaskDefinition { source, destination, .. } = self.definition(task)?;
        let changed = form.definition(&task.id, source.password, destination.password);
        // Any other alert is about the objects, which stay as they are.
        let blocks =
            |it: &Finding| it.outcome == Outcome::Failed || (it.check == Check::EtlScript && it.blocks(&task.ignored));
        let Some(finding) = self.findings_of_settings(changed).await.into_iter().find(blocks) else { return Ok(()) };
        let lines: Vec<_> = [finding.found].into_iter().chain(finding.details.into_iter().take(DETAILS_TOLD)).collect();
        let (message, remedy) =
            (lines.join("\n"), [finding.remedy, finding.sql].into_iter().flatten().collect::<Vec<_>>().join("\n"));
        Err(Problem { code: "precheck-blocks".into(), message, remedy }.into())
    }

    /// A run reads its definition when it starts. A task that is not running stays as it is.
    pub(crate) async fn restart_run(self: &Arc<Self>, id: &str) -> Result<(), Error> {
        let Some(run) = self.run(id) else { return Ok(()) };
        run.stop().await;
        // The run may have ended by itself before it was stopped.
        let task = self.task(id).await?;
        if matches!(task.state, TaskState::Running | TaskState::Finishing) {
            self.note(id, EventLevel::Info, "Restarted from its checkpoint to take up the change.").await;
            self.launch(&task, task.state);
        }
        Ok(())
    }
}

fn wrong_state(message: &str, remedy: &str) -> Error {
    Problem { code: "wrong-state".into(), message: message.into(), remedy: remedy.into() }.into()
}

fn differences(before: &TaskForm, after: &TaskForm) -> Vec<&'static str> {
    let [old, new] = [before, after].map(|form| form.definition("", Default::default(), Default::default()));
    let settings = [
        ("name", old.name != new.name),
        ("throttles", old.throttle != new.throttle),
        ("alerts", old.alerts != new.alerts),
        ("environment", old.environment != new.environment),
        ("resource group", old.group != new.group),
        ("tags", old.tags != new.tags),
        ("instance class", old.class != new.class),
        ("where it runs", old.runs_on != new.runs_on),
        ("retry times", old.retry != new.retry),
        ("ETL script", old.etl != new.etl),
        ("character set", old.charset != new.charset),
    ];
    settings.into_iter().filter_map(|(name, differs)| differs.then_some(name)).collect()
}
