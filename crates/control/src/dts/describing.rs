//! Jobs in DTS's words.

use std::sync::Arc;

use penstock_model::console::{ConnectionForm, TaskSetup, TaskSummary};
use penstock_model::{DatabaseKind, Environment, Instance, Phase, Placement, Secret, Stage, TaskState};
use serde_json::{Value, json};

use super::definition::PHASES;
use super::job::{Job, JobType, instance_id};
use super::lifecycle::CLASSES;
use super::parameters::Parameters;
use super::{db_list, precheck, reserve};
use crate::{Control, Error, now_ms};

const MOST_ON_A_PAGE: usize = 30;
/// Below this, the stream counts as caught up.
const CAUGHT_UP_MS: u64 = 10_000;

pub(super) fn date(at_ms: i64) -> String {
    jiff::Timestamp::from_millisecond(at_ms).unwrap_or_default().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

pub(super) fn merged(mut all: Value, more: Value) -> Value {
    if let (Value::Object(all), Value::Object(more)) = (&mut all, more) {
        all.extend(more);
    }
    all
}

pub(super) fn without_nulls(fields: Value) -> serde_json::Map<String, Value> {
    let Value::Object(mut fields) = fields else { return serde_json::Map::new() };
    fields.retain(|_, value| !value.is_null() && *value != json!({}));
    fields
}

pub(super) fn engine_name(end: &ConnectionForm) -> &'static str {
    match end.kind {
        DatabaseKind::Oracle => "ORACLE",
        DatabaseKind::Mysql if end.polardbx => "POLARDBX20",
        DatabaseKind::Mysql => "MYSQL",
    }
}

fn status(job: &Job, task: &TaskSummary, setup: &TaskSetup) -> &'static str {
    let streams = task.stage >= Stage::Stream;
    match (task.state, job.job_type) {
        (TaskState::Draft, _) => match &setup.precheck {
            _ if !job.is_configured() => "NotConfigured",
            None => "NotStarted",
            Some(report) if report.ended_at_ms.is_none() => "Prechecking",
            Some(report) if report.allows_start(&setup.ignored) => "PreCheckPass",
            Some(_) => "PrecheckFailed",
        },
        (TaskState::Paused, _) => "Suspending",
        (TaskState::Finished, _) => "Finished",
        (TaskState::Retrying, _) => "Retrying",
        (TaskState::Failed, JobType::Migration) => "MigrationFailed",
        (TaskState::Failed, JobType::Sync) if streams => "Failed",
        (TaskState::Failed, JobType::Sync) => "InitializeFailed",
        (TaskState::Failed, JobType::Subscribe) => "Abnormal",
        (_, JobType::Migration) => "Migrating",
        (_, JobType::Sync) if streams => "Synchronizing",
        (_, JobType::Sync) => "Initializing",
        (_, JobType::Subscribe) if streams => "Normal",
        (_, JobType::Subscribe) => "Starting",
    }
}

fn trouble(task: &TaskSummary) -> Option<String> {
    let problem = task.problem.as_ref().or(task.retry.as_ref().map(|retry| &retry.problem))?;
    Some(format!("{} {}", problem.message, problem.remedy))
}

/// Null for a phase that the job does not have.
pub(super) fn phase_status(task: &TaskSummary, phase: Phase) -> Value {
    let (stage, done, progress) = match phase {
        _ if !task.phases.contains(&phase) => return Value::Null,
        Phase::Schema => (Stage::Schema, task.schema_done, None),
        Phase::Full => (Stage::Copy, task.copy_done, Some(task.rows_copied)),
        Phase::Incremental => (Stage::Stream, 0.0, Some(task.changes_applied)),
    };
    let has_caught_up = task.retry.is_none() && task.tables_ready && task.lag_ms.is_some_and(|lag| lag < CAUGHT_UP_MS);
    let (status, done) = match task.state {
        TaskState::Finished => ("Finished", 1.0),
        _ if task.stage > stage => ("Finished", 1.0),
        _ if task.stage < stage => ("NotStarted", 0.0),
        TaskState::Failed => ("Failed", done),
        TaskState::Paused => ("Suspending", done),
        _ if phase == Phase::Incremental && has_caught_up => ("Catched", 1.0),
        _ => ("Migrating", done),
    };
    json!({
        "Status": status,
        "Percent": format!("{:.0}", (done * 100.0).floor()),
        "Progress": progress.map(|count| count.to_string()),
        "ErrorMessage": trouble(task).filter(|_| task.stage == stage),
    })
}

fn endpoint(job: &Job, side: &str, end: &ConnectionForm) -> Value {
    let echoed = |name: &str| job.notes.echoed.get(&format!("{side}Endpoint{name}")).map(String::as_str);
    json!({
        "EngineName": echoed("EngineName").unwrap_or(engine_name(end)),
        "InstanceType": echoed("InstanceType").unwrap_or("OTHER"),
        "InstanceID": echoed("InstanceID"),
        "Region": echoed("Region"),
        "DatabaseName": echoed("DatabaseName").or(echoed("DataBaseName")),
        "Ip": end.host,
        "Port": end.port,
        "UserName": end.user,
        "OracleSID": end.instance.as_ref().map(Instance::name),
    })
}

impl Control {
    async fn summary_and_setup(&self, job: &Job) -> Result<(TaskSummary, TaskSetup), Error> {
        let setup = self.setup(job.id()).await?;
        Ok((self.summary(self.head(job.id()).await?).await?, setup))
    }

    pub(super) async fn status_of(&self, job: &Job) -> Result<&'static str, Error> {
        self.summary_and_setup(job).await.map(|(task, setup)| status(job, &task, &setup))
    }

    /// The delay, and the time up to which the destination has every change. A stream whose lag is not known is
    /// as late as it can be, so that no script takes it for caught up.
    async fn standing(&self, task: &TaskSummary) -> Result<(i64, Option<i64>), Error> {
        let now = now_ms();
        let until_ms = match task.lag_ms {
            _ if task.state == TaskState::Draft || !task.phases.contains(&Phase::Incremental) => return Ok((0, None)),
            Some(lag) => Some(now - lag as i64),
            None => self.store.known_until_ms(&task.id).await?,
        };
        let delay = if task.state == TaskState::Finished { 0 } else { now - until_ms.unwrap_or(task.created_at_ms) };
        Ok((delay.max(0), until_ms.map(|ms| ms / 1000)))
    }

    async fn described(self: &Arc<Self>, job: &Job) -> Result<Value, Error> {
        let ((task, setup), form) = (self.summary_and_setup(job).await?, &job.task.form);
        let (delay, checkpoint) = self.standing(&task).await?;
        let class =
            |word: &str| CLASSES.iter().any(|it| it.0.eq_ignore_ascii_case(word) && it.1 == form.settings.class);
        let class = job.notes.instance.as_deref().into_iter().chain(CLASSES.map(|it| it.0)).find(|word| class(word));
        let cluster = job.notes.echoed.get("DedicatedClusterId").cloned().or(self.namespace());
        let definition = form.definition(job.id(), Secret::default(), Secret::default());
        let described = json!({
            "DtsJobId": job.id(),
            "DtsInstanceID": instance_id(job.id()),
            "DtsJobName": task.name,
            "DtsJobClass": class,
            "DtsJobDirection": "Forward",
            "JobType": job.job_type,
            "DtsBisLabel": if task.environment == Some(Environment::Production) { "online" } else { "normal" },
            "DedicatedClusterId": cluster.filter(|_| task.runs_on == Placement::Kubernetes),
            "Status": status(job, &task, &setup),
            "Delay": delay,
            "Checkpoint": checkpoint,
            "DbObject": job.current_db_list().map_or_else(|| db_list::write(&form.objects.selection, form.mapping.name_case), String::from),
            "ResourceGroupId": task.group,
            "Reserved": Value::from(reserve::as_it_stands(&job.notes.reserve, &definition)).to_string(),
            "ErrorMessage": trouble(&task).or_else(|| precheck::obstacles(&setup)),
            "CreateTime": date(task.created_at_ms),
            "MigrationMode": serde_json::Map::from_iter(PHASES.map(|(name, it)| (name.into(), task.phases.contains(&it).into()))),
            "SourceEndpoint": endpoint(job, "Source", &form.connections.source),
            "StructureInitializationStatus": phase_status(&task, Phase::Schema),
            "DataInitializationStatus": phase_status(&task, Phase::Full),
            "DataSynchronizationStatus": phase_status(&task, Phase::Incremental),
            "Performance": {"Rps": format!("{:.0}", task.rows_per_second.unwrap_or_default())},
            "PrecheckStatus": precheck::overview(&setup),
        });
        let Some(subscription) = form.subscription() else {
            return Ok(merged(
                described,
                json!({"DestinationEndpoint": endpoint(job, "Destination", &form.connections.destination)}),
            ));
        };
        let (topic, address) = (self.topic_status(job.id()).await?, subscription.address());
        let slowest = topic.groups.iter().filter_map(|group| group.checkpoint_ms).min();
        let of_topic = json!({
            "SubscribeTopic": subscription.topic,
            "SubscriptionHost": {"PublicHost": address, "PrivateHost": address, "VpcHost": address},
            "SubscriptionDataType": {"Dml": subscription.dml, "Ddl": subscription.ddl},
            "BeginTimestamp": topic.range.as_ref().map(|range| date(range.first_at_ms)),
            "EndTimestamp": topic.range.as_ref().map(|range| date(range.last_at_ms)),
            "ConsumptionCheckpoint": slowest.map(date),
        });
        Ok(merged(described, of_topic))
    }

    pub(super) async fn describe_job(self: &Arc<Self>, job: Job, parameters: Parameters) -> Result<Value, Error> {
        parameters.finish()?;
        self.described(&job).await
    }

    pub(super) async fn describe_jobs(self: &Arc<Self>, mut parameters: Parameters) -> Result<Value, Error> {
        let job_type = parameters.choice("JobType", &JobType::ALL)?.unwrap_or(JobType::Migration);
        let [ids, instances, status, sought] =
            ["DtsJobId", "DtsInstanceId", "Status", "Params"].map(|it| parameters.text(it));
        let (group, region) = (parameters.text("ResourceGroupId"), parameters.text("Region"));
        let by_name = parameters.choice("Type", &[("name", true), ("instance", false)])?.unwrap_or(true);
        let is_online = parameters.choice("DtsBisLabel", &[("normal", false), ("online", true)])?;
        let is_descending = parameters.choice("OrderDirection", &[("ASC", false), ("DESC", true)])? == Some(true);
        let without_objects = parameters.flag("WithoutDbList")? == Some(true);
        parameters.only_as(&[("OrderColumn", "CreateTime")])?;
        let is_among = |list: &Option<String>, own: &str| {
            list.as_ref().is_none_or(|list| list.split(',').any(|it| it.trim().eq_ignore_ascii_case(own)))
        };
        let mut jobs = Vec::new();
        for task in self.heads(None).await? {
            let Some(job) = self.as_job(task).await?.filter(|job| job.job_type == job_type) else { continue };
            let (form, instance) = (&job.task.form, instance_id(job.id()));
            let is_sought = match sought.as_ref().filter(|_| by_name) {
                Some(words) => form.connections.name.to_lowercase().contains(&words.to_lowercase()),
                None => is_among(&sought, &instance),
            };
            let is_in_region = region.as_ref().is_none_or(|region| job.may_be_in(region));
            if is_sought
                && is_in_region
                && (group.is_none() || group == form.settings.group)
                && is_among(&ids, job.id())
                && is_among(&instances, &instance)
                && is_online.is_none_or(|it| it == (form.settings.environment == Some(Environment::Production)))
                && (status.is_none()
                    || unless_deleted(self.status_of(&job).await)?.is_some_and(|own| is_among(&status, own)))
            {
                jobs.push(job);
            }
        }
        if !is_descending {
            jobs.reverse();
        }
        let (jobs, counts) = parameters.page("PageNumber", MOST_ON_A_PAGE, jobs)?;
        parameters.finish()?;
        let mut list = Vec::new();
        for job in jobs {
            let Some(mut described) = unless_deleted(self.described(&job).await)? else { continue };
            // Text here, and a number in the detail.
            described["Checkpoint"] = json!(described["Checkpoint"].as_i64().map(|seconds| seconds.to_string()));
            if without_objects {
                described["DbObject"].take();
            }
            list.push(described);
        }
        Ok(merged(counts, json!({"DtsJobList": list})))
    }
}

fn unless_deleted<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(Error::NoSuchTask) => Ok(None),
        other => other.map(Some),
    }
}
