//! Connects a task definition to its connectors and the engine.

mod disk;

use std::path::{Path, PathBuf};

use penstock_core::{Destination, ErrorKind, Source};
use penstock_engine::Task;
pub use penstock_engine::{Ending, Monitor as Handle};
use penstock_model::{Check, DatabaseKind, DatabaseSummary, Endpoint, Finding, Problem, ServerSummary, TaskDefinition};
use penstock_mysql::{MysqlDestination, MysqlSource};

const READABLE_FOLDER_CHARS: usize = 48;

fn source(task: &TaskDefinition) -> Box<dyn Source> {
    match task.source.kind {
        DatabaseKind::Mysql => Box::new(MysqlSource::new(task.source.clone())),
    }
}

fn destination(task: &TaskDefinition) -> Box<dyn Destination> {
    match task.destination.kind {
        DatabaseKind::Mysql => Box::new(MysqlDestination::new(task.destination.clone(), task.meta_database.clone())),
    }
}

/// An id can be any text, so the name is its harmless part and a checksum of all of it.
fn task_folder(task: &TaskDefinition, data_dir: &Path) -> PathBuf {
    let harmless = task.id().chars().filter(|it| it.is_ascii_alphanumeric() || matches!(it, '-' | '_'));
    let harmless: String = harmless.take(READABLE_FOLDER_CHARS).collect();
    data_dir.join("tasks").join(format!("{harmless}-{:08x}", crc32fast::hash(task.id().as_bytes())))
}

/// Signs in to a server. Gives up after a few seconds.
pub async fn probe(endpoint: &Endpoint) -> Result<ServerSummary, Problem> {
    Ok(penstock_mysql::probe(endpoint).await?)
}

/// The source's databases and tables, without the server's own.
pub async fn browse(endpoint: &Endpoint) -> Result<Vec<DatabaseSummary>, Problem> {
    Ok(penstock_mysql::browse(endpoint).await?)
}

/// The items that [`precheck`] reports for this task, in order.
pub fn planned_checks(task: &TaskDefinition) -> Vec<Check> {
    penstock_mysql::precheck::planned(task)
}

/// Calls `report` once for each planned item, as it is known. Writes nothing to either server.
/// `data_dir` need not exist yet.
pub async fn precheck(task: &TaskDefinition, data_dir: &Path, mut report: impl FnMut(Finding) + Send) {
    let mut unreported = planned_checks(task);
    penstock_mysql::precheck::run(task, &mut |finding| {
        unreported.retain(|&check| check != finding.check);
        report(finding);
    })
    .await;
    for check in unreported {
        report(match check {
            Check::ChangeLogDisk => disk::change_log_disk(task, data_dir),
            _ => Finding::failed(
                check,
                "Not checked, because an earlier item failed.",
                "Mend that item, then precheck again.",
            ),
        });
    }
}

/// Whether the destination has the task's checkpoint, so that starting it resumes it and needs no precheck.
/// While the destination is out of reach, a task that has run from this folder counts as started: its capture
/// can go on.
pub async fn has_started(task: &TaskDefinition, data_dir: &Path) -> Result<bool, Problem> {
    match destination(task).has_checkpoint(task.id()).await {
        Err(error) if error.kind() == ErrorKind::Connection && task_folder(task, data_dir).exists() => Ok(true),
        answer => Ok(answer?),
    }
}

/// Removes a stopped task's change log, then its checkpoints at the destination. Replicated tables stay.
pub async fn forget(task: &TaskDefinition, data_dir: &Path) -> Result<(), Problem> {
    let folder = task_folder(task, data_dir);
    match tokio::fs::remove_dir_all(&folder).await {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(ErrorKind::Disk.because(format!("{} cannot be removed: {error}", folder.display())).into())
        }
        _ => Ok(destination(task).remove_checkpoint(task.id()).await?),
    }
}

/// Starts or resumes a task, and returns when it ends. Faults are retried in here for the task's retry times.
pub async fn run(task: TaskDefinition, data_dir: PathBuf, handle: Handle) -> Result<Ending, Problem> {
    let (source, destination, folder) = (source(&task), destination(&task), task_folder(&task, &data_dir));
    Ok(penstock_engine::run(Task::new(task, source, destination, folder, handle)).await?)
}
