//! Tries whether capture could start anew, before a change log is given up for that.

use penstock_core::{Error, ErrorKind, Result};

use super::{Seen, Watching};
use crate::Task;
use crate::checkpoint::Checkpoint;

/// `explain` is given the error if the source has lost them.
pub(crate) async fn require_logs(
    task: &Task,
    checkpoint: &Checkpoint,
    explain: impl FnOnce(Error) -> Error,
) -> Result<()> {
    let Some(from) = checkpoint.applied().cloned() else { return Ok(()) };
    let mut probe = Watching::new(|seen| matches!(seen, Seen::Answer).then_some(()));
    let Err(error) = task.source.capture(&task.selection, from, checkpoint.catalog(), &mut probe).await;
    match error.kind() {
        _ if probe.verdict.is_some() => Ok(()),
        ErrorKind::LogGone => Err(explain(error)),
        _ => Err(error),
    }
}
