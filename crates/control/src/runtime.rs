//! Connects a task definition to its connectors and the engine.

mod checklist;
mod disk;
mod oracle;
mod precheck;

use std::path::{Path, PathBuf};

use penstock_core::{Destination, ErrorKind, Source};
pub use penstock_engine::{Ending, Monitor as Handle, Verifier, Wishes};
use penstock_engine::{Round, Task};
use penstock_model::{
    DatabaseKind, DatabaseSummary, Endpoint, FieldError, MethodKind, Problem, ServerSummary, TableMapping, Tally,
    TaskDefinition, Throttle,
};
use penstock_mysql::{MysqlDestination, MysqlSource};
use penstock_oracle::OracleSource;
use penstock_transform::shape::placing;

pub(crate) use self::checklist::Checklist;
pub(crate) use self::disk::change_log_disk;
pub use self::precheck::{planned_checks, precheck};
use crate::runs::{self, Timetable};
use crate::tracking;

const READABLE_FOLDER_CHARS: usize = 48;

pub(crate) fn source(task: &TaskDefinition, folder: &Path, handle: &Handle) -> Box<dyn Source> {
    match task.source.kind {
        DatabaseKind::Mysql => Box::new(
            MysqlSource::new(task.source.clone())
                .starting_at(task.binlog_start.clone())
                .starting_at_time(task.binlog_time),
        ),
        DatabaseKind::Oracle => {
            Box::new(OracleSource::new(task.clone(), destination(task), folder.into(), Box::new(handle.clone())))
        }
    }
}

pub(crate) fn destination(task: &TaskDefinition) -> Box<dyn Destination> {
    Box::new(MysqlDestination::new(task))
}

fn require_destination(task: &TaskDefinition) -> Result<(), crate::Error> {
    if task.subscription.is_some() { Err(crate::Error::WrongKind) } else { Ok(()) }
}

/// An id can be any text, so the name is its harmless part and a checksum of all of it.
pub fn task_folder(id: &str, data_dir: &Path) -> PathBuf {
    let harmless = id.chars().filter(|it| it.is_ascii_alphanumeric() || matches!(it, '-' | '_'));
    let harmless: String = harmless.take(READABLE_FOLDER_CHARS).collect();
    data_dir.join("tasks").join(format!("{harmless}-{:08x}", crc32fast::hash(id.as_bytes())))
}

/// The browser has no time zones to check the name against.
pub fn check_time_zone(throttle: &Throttle) -> Vec<FieldError> {
    let unknown = throttle.copy_hours.iter().filter(|hours| jiff::tz::TimeZone::get(&hours.time_zone).is_err());
    let (field, message) = ("throttle.copy_hours.time_zone", "Enter a time zone such as Asia/Shanghai or UTC.");
    unknown.map(|_| FieldError { field: field.into(), message: message.into() }).collect()
}

/// Signs in to a server. Gives up after a few seconds.
pub async fn probe(endpoint: &Endpoint) -> Result<ServerSummary, Problem> {
    Ok(match endpoint.kind {
        DatabaseKind::Mysql => penstock_mysql::probe(endpoint).await?,
        DatabaseKind::Oracle => penstock_oracle::probe(endpoint).await?,
    })
}

/// The source's databases and tables, without the server's own.
pub async fn browse(endpoint: &Endpoint) -> Result<Vec<DatabaseSummary>, Problem> {
    Ok(match endpoint.kind {
        DatabaseKind::Mysql => penstock_mysql::browse(endpoint).await?,
        DatabaseKind::Oracle => penstock_oracle::browse(endpoint).await?,
    })
}

/// What these tables of an Oracle source, by owner and name, become at the task's destination.
pub async fn mapping(task: &TaskDefinition, tables: &[(String, String)]) -> Result<Vec<TableMapping>, Problem> {
    require_destination(task)?;
    Ok(penstock_oracle::mapping(task, destination(task).traits().await?, tables).await?)
}

/// What the task would do to the destination's schema. Writes nothing to either server.
pub async fn assess(task: &TaskDefinition) -> Result<penstock_model::Assessment, Problem> {
    require_destination(task)?;
    let source = source(task, &std::env::temp_dir(), &Handle::new().0);
    Ok(penstock_engine::assess(task, &*source, &*destination(task)).await?)
}

/// With the databases that a run would write to now.
pub(crate) fn as_of_now(task: &TaskDefinition) -> TaskDefinition {
    let zone = task.schedule.as_ref().and_then(|schedule| Timetable::zone_of(schedule).ok());
    match zone.filter(|_| task.method.as_ref().is_some_and(|method| method.kind == MethodKind::NewDatabase)) {
        Some(zone) => placing::stamped(task, &placing::stamp(zone.to_datetime(runs::now()))),
        None => task.clone(),
    }
}

/// Whether the destination has the task's checkpoint, so that starting it resumes it and needs no precheck.
/// While the destination is out of reach, a task that has run from this folder counts as started: its capture
/// can go on.
pub async fn has_started(task: &TaskDefinition, data_dir: &Path) -> Result<bool, Problem> {
    if task.subscription.is_some() {
        return Ok(tracking::has_begun(task.id(), data_dir));
    }
    match destination(task).has_checkpoint(&task.checkpoint_ids()[0]).await {
        Err(error) if error.kind() == ErrorKind::Connection && task_folder(task.id(), data_dir).exists() => Ok(true),
        answer => Ok(answer?),
    }
}

/// Removes a stopped task's change log, then its checkpoints at the destination. Replicated tables stay.
pub async fn forget(task: &TaskDefinition, data_dir: &Path) -> Result<(), Problem> {
    remove_folder(task.id(), data_dir).await?;
    for id in task.checkpoint_ids() {
        destination(task).remove_checkpoint(&id).await?;
    }
    Ok(())
}

pub(crate) async fn remove_folder(id: &str, data_dir: &Path) -> Result<(), Problem> {
    let folder = task_folder(id, data_dir);
    match tokio::fs::remove_dir_all(&folder).await {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(ErrorKind::Disk.because(format!("{} cannot be removed: {error}", folder.display())).into())
        }
        _ => Ok(()),
    }
}

/// Starts or resumes a task, and returns when it ends. Faults are retried in here for the task's retry times.
pub async fn run(task: TaskDefinition, data_dir: PathBuf, handle: Handle) -> Result<Ending, Problem> {
    match task.subscription {
        Some(_) => tracking::run(task, &data_dir, handle).await,
        None => Ok(penstock_engine::run(self::task(task, &data_dir, handle)).await?),
    }
}

pub(crate) fn task(task: TaskDefinition, data_dir: &Path, handle: Handle) -> Task {
    let folder = task_folder(task.id(), data_dir);
    let (source, destination) = (source(&task, &folder, &handle), destination(&task));
    Task::new(task, source, destination, folder, handle)
}

/// One run of a scheduled migration. `None` if it was stopped.
pub(crate) async fn run_round(
    task: &TaskDefinition,
    round: &Round,
    data_dir: &Path,
    handle: &Handle,
) -> Result<Option<Tally>, Problem> {
    let folder = task_folder(task.id(), data_dir);
    let connect = |part: TaskDefinition| {
        let (source, destination) = (source(&part, &folder, handle), destination(&part));
        Task::new(part, source, destination, folder.clone(), handle.clone())
    };
    Ok(penstock_engine::run_round(task, round, &connect).await?)
}

/// `scratch` is for its temporary files, which hold rows.
pub fn verifier(task: &TaskDefinition, scratch: &Path) -> Verifier {
    let handle = Handle::new().0;
    Verifier::new(Task::new(task.clone(), source(task, scratch, &handle), destination(task), scratch.into(), handle))
}
