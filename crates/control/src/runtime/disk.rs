//! The precheck item that needs no server.

use std::path::Path;

use bytesize::ByteSize;
use penstock_model::{Check, Finding, TaskDefinition};

const SMALLEST_CHANGE_LOG: u64 = 256 << 20;

pub(crate) fn change_log_disk(task: &TaskDefinition, data_dir: &Path) -> Finding {
    let check = Check::ChangeLogDisk;
    let (cap, remedy, risk) = match &task.subscription {
        Some(subscription) => (
            subscription.retention_mb << 20,
            "Free space there, choose another folder with --data-dir, or lower the retention's size.",
            "The disk may fill before retention frees any, and the task then stops.",
        ),
        None => (
            task.tuning.change_log_mb << 20,
            "Free space there, choose another folder with --data-dir, or lower tuning.change_log_mb in the task file.",
            "If the destination falls far behind, the disk fills and the task stops until space is freed.",
        ),
    };
    let existing = data_dir.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
    let free = match fs4::available_space(existing) {
        Ok(free) => free,
        Err(error) => {
            return Finding::failed(check, format!("{} cannot be examined: {error}.", data_dir.display()), remedy);
        }
    };
    let found =
        format!("{} is free in the data folder; the change log may grow to {}.", ByteSize::b(free), ByteSize::b(cap));
    if free >= cap {
        Finding::passed(check, found)
    } else if free >= SMALLEST_CHANGE_LOG {
        Finding::alert(check, found, remedy, risk)
    } else {
        Finding::failed(check, found, remedy)
    }
}
