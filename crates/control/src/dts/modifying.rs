//! Changes to a job that has been configured.

use std::sync::Arc;

use penstock_model::{TaskDefinition, TaskState};
use serde_json::{Value, json};

use super::definition::{PHASES, require_fit_for_subscription};
use super::job::Job;
use super::parameters::{Parameters, missing};
use super::reserve::{self, Throttling};
use super::{db_list, unsupported};
use crate::error::problem;
use crate::{Control, Error};

impl Control {
    async fn configured_task(&self, job: &Job) -> Result<TaskDefinition, Error> {
        if !job.is_configured() {
            return Err(problem("wrong-state", "The job is NotConfigured.", "Configure it first.").into());
        }
        let mut task = self.definition(&self.task(job.id()).await?)?;
        if let Some(subscription) = &mut task.subscription {
            subscription.groups = self.groups(job.id()).await?;
        }
        Ok(task)
    }

    pub(super) async fn modify_job(self: &Arc<Self>, mut job: Job, mut parameters: Parameters) -> Result<Value, Error> {
        let before = self.configured_task(&job).await?;
        let (mut task, mut starts) = (before.clone(), None);
        for (name, phase) in PHASES {
            if parameters.flag(name)?.is_some_and(|is_wanted| is_wanted != task.has(phase)) {
                let advice = format!("Added objects go through the job's own phases. Give {}.", task.has(phase));
                return Err(unsupported(name, &advice));
            }
        }
        if parameters.choice("ModifyTypeEnum", &[("UPDATE_RESERVED", ())])?.is_some() {
            let fields = parameters.object("Reserved")?.ok_or_else(|| missing("Reserved"))?;
            let is_turned_off = |key| {
                reserve::is_on(&job.notes.reserve, key) && fields.contains_key(key) && !reserve::is_on(&fields, key)
            };
            if let Some(key) = ["srcSSL", "destSSL"].into_iter().find(|key| is_turned_off(*key)) {
                return Err(unsupported(
                    &format!("turning Reserved.{key} off"),
                    "Change the task's connections instead.",
                ));
            } else if is_turned_off("filterDDL") {
                let advice = "The objects have been changed elsewhere. Choose their DDL there.";
                task.objects =
                    db_list::read(job.current_db_list().ok_or_else(|| unsupported("Reserved.filterDDL", advice))?)?;
            }
            let goes_on = reserve::apply("Reserved", fields.clone(), &mut task)?;
            starts =
                fields.contains_key("autoStartModulesAfterConfig").then_some(goes_on && job.notes.instance.is_some());
            job.notes.reserve.extend(fields);
        } else {
            job.notes.db_list = parameters.required("DbList")?;
            task.objects = reserve::objects(&job.notes.db_list, &job.notes.reserve)?;
        }
        parameters.finish()?;
        self.take_over(&job, before, task, starts).await?;
        Ok(json!({"DtsJobId": job.id(), "Status": self.status_of(&self.dts_job(job.id()).await?).await?}))
    }

    pub(super) async fn modify_throttles(
        self: &Arc<Self>,
        job: Job,
        mut parameters: Parameters,
    ) -> Result<Value, Error> {
        let before = self.configured_task(&job).await?;
        let modules = [
            ("03", reserve::throttle_copy as Throttling),
            ("04", reserve::throttle_stream),
            ("07", reserve::throttle_stream),
        ];
        let is_copy = parameters.peek("JobCode") == Some("03");
        let throttle = parameters.choice("JobCode", &modules)?.ok_or_else(|| missing("JobCode"))?;
        // Only the copy has this switch.
        let (mut task, is_on) = (before.clone(), parameters.flag("EnableLimit")? != Some(false) || !is_copy);
        match parameters.nested("ConfigList")?.filter(|_| is_on) {
            Some(mut limits) => throttle(&mut limits, &mut task.throttle).and_then(|()| limits.finish())?,
            None if is_on => return Err(missing("ConfigList")),
            None => {
                let lifted = [reserve::QUERIES, reserve::ROWS, reserve::BYTES].map(|key| (key.into(), "-1".into()));
                throttle(&mut Parameters::new(lifted), &mut task.throttle)?;
            }
        }
        parameters.finish()?;
        self.take_over(&job, before, task, None).await.map(|()| json!({}))
    }

    /// Stores the changed task, and the job's notes. Unless it is told whether it `starts`, a draft goes on as before.
    async fn take_over(
        self: &Arc<Self>,
        job: &Job,
        before: TaskDefinition,
        task: TaskDefinition,
        starts: Option<bool>,
    ) -> Result<(), Error> {
        require_fit_for_subscription(&task)?;
        Error::unless_empty(task.field_errors())?;
        let id = job.id();
        if job.task.state == TaskState::Draft {
            let was_checked = self.setup(id).await?.precheck.is_some();
            self.redefine(id, task).await?;
            self.accept_chosen_risks(id).await?;
            self.store_notes(id, &job.notes).await?;
            self.owe_start(id, false).await?;
            return match (starts.unwrap_or(job.owes_start), was_checked) {
                (true, _) => self.want_start(id).await,
                (_, true) => self.go_on(id, true).await,
                _ => Ok(()),
            };
        }
        let fixed = [
            ("targetTableMode", task.existing_tables != before.existing_tables),
            ("dbListCaseChangeMode", task.oracle != before.oracle),
            ("srcSSL or srcOracleType", task.source != before.source),
            ("destSSL", task.destination != before.destination),
            ("DbList", task.objects != before.objects && task.subscription.is_some()),
        ];
        if let Some((setting, _)) = fixed.into_iter().find(|(_, has_changed)| *has_changed) {
            return Err(unsupported(&format!("another {setting} for a job that has started"), "Create another job."));
        }
        let TaskDefinition { objects, retry, throttle, etl, .. } = task;
        let accepted = self.task(id).await?.ignored;
        // With both to change, neither is stored before the other is known to pass.
        if objects != before.objects && (retry, &throttle, &etl) != (before.retry, &before.throttle, &before.etl) {
            let obstacles = self.precheck_objects(id, objects.clone()).await?.obstacles(&accepted);
            if !obstacles.is_empty() {
                return Err(Error::Blocked(obstacles));
            }
        }
        self.change_settings(id, move |_, settings| {
            settings.set_retry(retry);
            (settings.throttle, settings.etl) = (throttle, etl.unwrap_or_default());
        })
        .await?;
        self.set_objects(id, objects, accepted).await?;
        self.store_notes(id, &job.notes).await
    }
}
