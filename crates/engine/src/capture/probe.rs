//! Tries whether capture could start anew, before a change log is given up for that.

use async_trait::async_trait;
use penstock_core::{
    Bookmark, ChangeSink, Error, ErrorKind, Result, RowChanges, SchemaChange, TableName, TransactionId,
};

use crate::Task;
use crate::checkpoint::Checkpoint;

/// Ends capture as soon as the source has answered from its logs.
#[derive(Default)]
struct Probe {
    has_answered: bool,
}

impl Probe {
    fn end(&mut self) -> Result<()> {
        self.has_answered = true;
        Err(ErrorKind::Internal.because("The source has answered"))
    }
}

/// `explain` is given the error if the source has lost them.
pub(crate) async fn require_logs(
    task: &Task,
    checkpoint: &Checkpoint,
    explain: impl FnOnce(Error) -> Error,
) -> Result<()> {
    let Some(from) = checkpoint.applied().cloned() else { return Ok(()) };
    let mut probe = Probe::default();
    let Err(error) = task.source.capture(&task.selection, from, checkpoint.catalog(), &mut probe).await;
    match error.kind() {
        _ if probe.has_answered => Ok(()),
        ErrorKind::LogGone => Err(explain(error)),
        _ => Err(error),
    }
}

#[async_trait]
impl ChangeSink for Probe {
    fn push(&mut self, _: TransactionId, _: &RowChanges) -> Result<()> {
        Ok(())
    }

    fn savepoint(&mut self, _: TransactionId) -> u64 {
        0
    }

    fn roll_back_to(&mut self, _: TransactionId, _: u64) -> Result<()> {
        Ok(())
    }

    fn discard(&mut self, _: TransactionId) {}

    fn leave_out(&mut self, _: &TableName, _: &str) -> Result<()> {
        Ok(())
    }

    async fn commit(&mut self, _: TransactionId, _: Bookmark, _: i64) -> Result<()> {
        self.end()
    }

    /// A source can make one up before it has read anything.
    async fn change_schema(&mut self, _: SchemaChange, _: Bookmark, _: i64) -> Result<()> {
        Ok(())
    }

    fn advance(&mut self, _: Bookmark) {}

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn tick(&mut self) -> Result<()> {
        self.end()
    }
}
