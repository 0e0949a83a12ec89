//! Creating, configuring, starting and ending a job.

use std::sync::Arc;

use penstock_model::console::editing::Labels;
use penstock_model::console::{Command, FormPart, TaskKind};
use penstock_model::{Check, EventLevel, ExistingTables, InstanceClass, Problem, TaskState};
use serde_json::{Value, json};

use super::definition::{Configuration, engine};
use super::job::{Job, JobType, Notes, instance_id};
use super::parameters::{Parameters, missing};
use super::{TopicAddress, invalid};
use crate::error::problem;
use crate::{Control, Error};

/// Those beyond Penstock's largest preset get no limit.
pub(super) const CLASSES: [(&str, InstanceClass); 9] = [
    ("micro", InstanceClass::Micro),
    ("small", InstanceClass::Small),
    ("medium", InstanceClass::Medium),
    ("large", InstanceClass::Large),
    ("xlarge", InstanceClass::Xlarge),
    ("unlimited", InstanceClass::Unlimited),
    ("xxlarge", InstanceClass::Unlimited),
    ("2xlarge", InstanceClass::Unlimited),
    ("4xlarge", InstanceClass::Unlimited),
];

impl Job {
    pub fn is_configured(&self) -> bool {
        self.task.state != TaskState::Draft || self.task.form.field_errors().is_empty()
    }
}

impl Control {
    /// Before any call is answered. It also takes up the starts that the last server owed.
    pub async fn open_dts_api(self: &Arc<Self>, topics: TopicAddress) -> Result<(), Error> {
        self.dts_topics.get_or_init(|| topics);
        for task in self.heads(None).await?.into_iter().filter(|task| task.state == TaskState::Draft) {
            if let Some(job) = self.as_job(task).await?.filter(|job| job.owes_start)
                && let Err(error) = self.go_on(job.id(), false).await
            {
                self.tell_not_started(job.id(), error).await;
            }
        }
        Ok(())
    }

    /// Has a draft start as it stands now, once its precheck allows that.
    pub(super) async fn want_start(self: &Arc<Self>, id: &str) -> Result<(), Error> {
        self.owe_start(id, true).await?;
        self.go_on(id, true).await
    }

    /// Prechecks a draft if need be, and starts it afterwards if that is wanted. A precheck that has failed is
    /// repeated only if asked `again`.
    pub(super) async fn go_on(self: &Arc<Self>, id: &str, again: bool) -> Result<(), Error> {
        let setup = self.setup(id).await?;
        match setup.precheck {
            Some(report) if report.allows_start(&setup.ignored) => return self.start_if_wanted(id).await,
            Some(report) if report.ended_at_ms.is_none() => {}
            Some(_) if !again => return Ok(()),
            _ => self.start_precheck(id).await?,
        }
        let (control, id) = (self.clone(), id.to_owned());
        tokio::spawn(async move {
            control.precheck_ended(&id).await;
            match control.start_if_wanted(&id).await {
                Ok(()) | Err(Error::NoSuchTask | Error::NoPrecheck | Error::Blocked(_)) => {}
                Err(error) => control.tell_not_started(&id, error).await,
            }
        });
        Ok(())
    }

    async fn tell_not_started(&self, id: &str, error: Error) {
        self.note(id, EventLevel::Error, format!("Could not be started: {}", Problem::from(error).message)).await;
    }

    async fn start_if_wanted(self: &Arc<Self>, id: &str) -> Result<(), Error> {
        let _paying = self.paying_starts.lock().await;
        if self.closing.is_cancelled() || !self.dts_job(id).await?.owes_start {
            return Ok(());
        }
        match self.command(id, Command::Start).await {
            // Another call has started it.
            Err(Error::WrongState(_)) => Ok(()),
            outcome => outcome,
        }
    }

    pub(super) async fn create_instance(
        self: &Arc<Self>,
        job: Option<Job>,
        mut parameters: Parameters,
    ) -> Result<Value, Error> {
        let (job_type, starts) = (parameters.choice("Type", &JobType::ALL)?, parameters.flag("AutoStart")?);
        let spelled = parameters.peek("InstanceClass").unwrap_or_default().to_owned();
        let class = parameters.choice("InstanceClass", &CLASSES)?.unwrap_or_default();
        let group = parameters.text("ResourceGroupId");
        Error::unless_empty(Labels { group: group.clone(), ..Labels::default() }.field_errors())?;
        engine(&mut parameters, "Source")?;
        engine(&mut parameters, "Destination")?;
        parameters.finish()?;
        let mut job = match job {
            Some(job) if job.notes.instance.is_some() => {
                return Err(invalid("JobId", "The job has its instance already."));
            }
            Some(job) => job.require_type("Type", job_type).map(|()| job)?,
            None => self.empty_job(job_type.ok_or_else(|| missing("Type"))?).await?,
        };
        let id = job.id().to_owned();
        let labels = job.task.form.settings.labels();
        let labels = Labels { class, group: group.or(labels.group), ..labels };
        match job.task.state {
            TaskState::Draft => self.save_draft(&id, FormPart::Labels(labels)).await?,
            _ => self.change_settings(&id, move |_, settings| settings.set_labels(labels)).await?,
        }
        let starts = starts == Some(true) || job.owes_start;
        job.notes.instance = Some(spelled);
        self.store_notes(&id, &job.notes).await?;
        if starts && job.is_configured() && job.task.state == TaskState::Draft {
            self.want_start(&id).await?;
        }
        Ok(json!({"InstanceId": instance_id(&id), "JobId": id}))
    }

    async fn empty_job(self: &Arc<Self>, job_type: JobType) -> Result<Job, Error> {
        let id = self.create_draft().await?;
        if job_type == JobType::Subscribe {
            self.save_draft(&id, FormPart::Kind(TaskKind::Tracking)).await?;
        }
        self.store_notes(&id, &Notes { job_type: Some(job_type), ..Notes::default() }).await?;
        self.dts_job(&id).await
    }

    pub(super) async fn configure(
        self: &Arc<Self>,
        job: Option<Job>,
        parameters: Parameters,
        subscribes: bool,
    ) -> Result<Value, Error> {
        let mut notes = job.as_ref().map(|job| job.notes.clone()).unwrap_or_default();
        let topic = job.as_ref().and_then(|job| job.task.form.subscription()).map(|it| it.topic.clone());
        let topic =
            topic.filter(|it| !it.is_empty()).unwrap_or_else(|| format!("dts_{}", uuid::Uuid::new_v4().simple()));
        let Configuration { mut task, job_type, goes_on } =
            self.read_configuration(parameters, subscribes.then_some(topic), &mut notes).await?;
        Error::unless_empty(task.field_errors())?;
        let id = match job {
            Some(job) => {
                job.require_type(if subscribes { "DtsJobId" } else { "JobType" }, Some(job_type))?;
                let Labels { class, group, tags, .. } = job.task.form.settings.labels();
                (task.class, task.group, task.tags) = (class, task.group.or(group), tags);
                if let Some(subscription) = &mut task.subscription {
                    subscription.groups = self.groups(job.id()).await?;
                }
                self.redefine(job.id(), task).await.map(|()| job.task.id)?
            }
            None => {
                self.require_fit_for_console(&task).await?;
                self.draft_from(task, "Created through the API.").await?
            }
        };
        notes.job_type = Some(job_type);
        self.owe_start(&id, false).await?;
        self.accept_chosen_risks(&id).await?;
        self.store_notes(&id, &notes).await?;
        match (goes_on, notes.instance) {
            (true, Some(_)) => self.want_start(&id).await?,
            (true, None) => self.go_on(&id, true).await?,
            (false, _) => {}
        }
        Ok(json!({"DtsInstanceId": instance_id(&id), "DtsJobId": id}))
    }

    /// These two alerts only say what the caller has asked for, and DTS does not stop for them.
    pub(super) async fn accept_chosen_risks(self: &Arc<Self>, id: &str) -> Result<(), Error> {
        self.change(id, |control, mut task| async move {
            task.require_draft()?;
            let objects = &task.form.objects;
            let chosen = [
                (Check::DestinationTables, objects.existing_tables == ExistingTables::Proceed),
                (Check::Baseline, objects.can_choose_start() && task.form.kind == TaskKind::Sync),
            ];
            task.ignored = chosen.into_iter().filter_map(|(check, is_chosen)| is_chosen.then_some(check)).collect();
            Ok(control.store.put_task(&task).await?)
        })
        .await
    }

    /// Asking for the state that a job is in already is no error.
    pub(super) async fn steer(
        self: &Arc<Self>,
        job: Job,
        action: &str,
        mut parameters: Parameters,
    ) -> Result<Value, Error> {
        use TaskState::{Draft, Failed, Finished, Finishing, Paused, Running};
        job.require_type("JobType", parameters.choice("JobType", &JobType::ALL)?)?;
        parameters.finish()?;
        match (action, job.task.state) {
            ("DeleteDtsJob", _) => {
                let left = self.delete(job.id()).await?;
                return Ok(
                    json!({"DynamicCode": left.as_ref().map(|it| &it.code), "DynamicMessage": left.as_ref().map(|it| &it.message)}),
                );
            }
            ("StartDtsJob", Draft) if job.is_configured() => self.want_start(job.id()).await?,
            ("StartDtsJob", Running) | ("SuspendDtsJob", Paused) | ("StopDtsJob", Finishing | Finished) => {}
            ("StartDtsJob", Paused | Failed) => self.command(job.id(), Command::Resume).await?,
            ("SuspendDtsJob", Running | Finishing) => self.command(job.id(), Command::Pause).await?,
            ("StopDtsJob", Running | Paused) => self.command(job.id(), Command::Finish).await?,
            ("SuspendDtsJob" | "StopDtsJob", Draft) if job.owes_start => {
                let _paying = self.paying_starts.lock().await;
                self.owe_start(job.id(), false).await?;
                // It may have been started while this waited.
                if self.head(job.id()).await?.state == Running {
                    self.command(job.id(), if action == "StopDtsJob" { Command::Finish } else { Command::Pause })
                        .await?;
                }
            }
            _ => {
                let message = format!("{action} does not apply to a job that is {}.", self.status_of(&job).await?);
                return Err(problem("wrong-state", message, "Look at the job with DescribeDtsJobDetail.").into());
            }
        }
        Ok(json!({}))
    }
}
