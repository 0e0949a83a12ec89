mod assess;
mod cluster;
mod convert;
mod cutover;
mod job;
mod mapping;
mod precheck;
mod redo;
mod reset_password;
mod run;
mod selftest;
mod serve;
mod skipped;
mod test_alerts;
mod token;
mod verify;

use std::path::Path;

pub use assess::assess;
pub use cluster::Clustering;
pub use convert::{Conversion, convert};
pub use cutover::{CuttingOver, cutover};
pub use job::{RunningJob, job};
pub use mapping::mapping;
use penstock_control::runs::Timetable;
use penstock_control::runtime;
use penstock_control::task_file::{self, TaskFileError};
use penstock_model::TaskDefinition;
pub use precheck::precheck;
pub use redo::redo;
pub use reset_password::reset_password;
pub use run::{RunningTask, run};
pub use selftest::{Selftest, selftest};
pub use serve::{Listening, serve};
pub use skipped::skipped;
pub use test_alerts::test_alerts;
pub use token::token;
pub use verify::{Verifying, verify};

use crate::failure::Failure;

fn read_task(path: &Path) -> Result<TaskDefinition, Failure> {
    let refused = |cause| Failure::TaskFile { path: path.into(), cause };
    let task = task_file::read(path).map_err(refused)?;
    let mut errors = runtime::check_time_zone(&task.throttle);
    errors.extend(task.schedule.as_ref().and_then(|schedule| Timetable::new(schedule).err()));
    if errors.is_empty() { Ok(task) } else { Err(refused(TaskFileError::Fields(errors))) }
}

/// For the commands that look at a destination server.
fn read_copying_task(path: &Path) -> Result<TaskDefinition, Failure> {
    Some(read_task(path)?).filter(|task| task.subscription.is_none()).ok_or(Failure::Tracking)
}

/// For the commands that go by a task's one checkpoint.
fn read_sync_task(path: &Path) -> Result<TaskDefinition, Failure> {
    let task = read_copying_task(path)?;
    if task.schedule.is_some() { Err(Failure::Scheduled) } else { Ok(task) }
}
