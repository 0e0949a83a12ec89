//! A task as DTS's OpenAPI knows it.

use std::collections::BTreeMap;

use penstock_model::console::TaskKind;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::types::Json;
use sqlx::{query, query_as};

use super::parameters::Parameters;
use super::{invalid, reserve};
use crate::store::TaskHead;
use crate::{Control, Error};

const INSTANCE_PREFIX: &str = "dts-";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum JobType {
    Migration,
    Sync,
    Subscribe,
}

impl JobType {
    pub const ALL: [(&str, Self); 3] =
        [("MIGRATION", Self::Migration), ("SYNC", Self::Sync), ("SUBSCRIBE", Self::Subscribe)];

    /// Of a task that was made elsewhere. DTS's API has no schedules or batch jobs.
    fn of(task: &TaskHead) -> Option<Self> {
        match task.form.kind {
            TaskKind::Sync if task.form.objects.streams() => Some(Self::Sync),
            TaskKind::Sync => Some(Self::Migration),
            TaskKind::Tracking => Some(Self::Subscribe),
            TaskKind::Scheduled | TaskKind::Job => None,
        }
    }
}

/// What the task's form does not hold.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    pub job_type: Option<JobType>,
    /// Once CreateDtsInstance has been called, the class as it was spelled there.
    pub instance: Option<String>,
    pub reserve: Map<String, Value>,
    /// The DbList as it was given, since some callers compare the text.
    pub db_list: String,
    /// Parameters that are only given back, such as regions and engine names.
    pub echoed: BTreeMap<String, String>,
    /// The names of consumer groups, by id.
    pub channels: BTreeMap<String, String>,
}

pub(super) struct Job {
    pub task: TaskHead,
    pub job_type: JobType,
    pub notes: Notes,
    /// The draft is to start once its precheck allows that. Any edit lets this lapse.
    pub owes_start: bool,
}

impl Job {
    pub fn id(&self) -> &str {
        &self.task.id
    }

    /// As it was given, unless the objects have been changed elsewhere since.
    pub fn current_db_list(&self) -> Option<&str> {
        let given = reserve::objects(&self.notes.db_list, &self.notes.reserve).ok()?;
        (given == self.task.form.objects.selection).then_some(&self.notes.db_list)
    }

    /// A job that was given no region is in each.
    pub fn may_be_in(&self, region: &str) -> bool {
        let own = ["SourceEndpointRegion", "DestinationEndpointRegion"].map(|name| self.notes.echoed.get(name));
        own == [None, None] || own.iter().flatten().any(|own| *own == region)
    }

    pub fn require_type(&self, name: &str, given: Option<JobType>) -> Result<(), Error> {
        match given.is_none_or(|given| given == self.job_type) {
            true => Ok(()),
            false => Err(invalid(name, format_args!("The job's type is {}.", serde_json::json!(self.job_type)))),
        }
    }
}

/// Each job has one instance.
pub(super) fn instance_id(task: &str) -> String {
    format!("{INSTANCE_PREFIX}{task}")
}

/// The task that a call is about, by the job's id or the instance's.
pub(super) fn id_among(parameters: &mut Parameters, action: &str) -> Result<Option<String>, Error> {
    let job = parameters.text(if action == "CreateDtsInstance" { "JobId" } else { "DtsJobId" });
    let instance = [parameters.text("DtsInstanceId"), parameters.text("DtsInstanceID")].into_iter().flatten().next();
    let of_instance = instance.map(|it| it.strip_prefix(INSTANCE_PREFIX).map(String::from).ok_or(Error::NoSuchTask));
    match (job, of_instance.transpose()?) {
        (Some(job), Some(other)) if job != other => Err(invalid("DtsInstanceId", "It is another job's instance.")),
        (job, other) => Ok(job.or(other)),
    }
}

impl Control {
    pub(super) async fn dts_job(&self, id: &str) -> Result<Job, Error> {
        self.as_job(self.head(id).await?).await?.ok_or(Error::NoSuchTask)
    }

    pub(super) async fn as_job(&self, task: TaskHead) -> Result<Option<Job>, Error> {
        let select = query_as("SELECT job, owes_start FROM dts_jobs WHERE task_id = ?").bind(&task.id);
        let (Json(notes), owes_start): (Json<Notes>, bool) =
            select.fetch_optional(&self.store.0).await?.unwrap_or_default();
        // The wizard may have made a draft another kind of task.
        let job_type = JobType::of(&task).map(|by_form| match notes.job_type {
            Some(noted) if (noted == JobType::Subscribe) == (by_form == JobType::Subscribe) => noted,
            _ => by_form,
        });
        Ok(job_type.map(|job_type| Job { task, job_type, notes, owes_start }))
    }

    pub(super) async fn store_notes(&self, id: &str, notes: &Notes) -> Result<(), Error> {
        let upsert = query(
            "INSERT INTO dts_jobs (task_id, job) SELECT id, ?1 FROM tasks WHERE id = ?2 ON CONFLICT DO UPDATE SET job = ?1",
        );
        Ok(upsert.bind(Json(notes)).bind(id).execute(&self.store.0).await.map(drop)?)
    }

    pub(super) async fn owe_start(&self, id: &str, is_owed: bool) -> Result<(), Error> {
        let upsert = query(
            "INSERT INTO dts_jobs (task_id, owes_start) SELECT id, ?1 FROM tasks WHERE id = ?2 ON CONFLICT DO UPDATE SET owes_start = ?1",
        );
        Ok(upsert.bind(is_owed).bind(id).execute(&self.store.0).await.map(drop)?)
    }
}
