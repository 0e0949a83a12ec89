//! The sessions of a verification, and how far the stream between them has come.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::time::Duration;

use penstock_core::{ErrorKind, Inspector, Position, Result, SourceSession, TableName};
use tokio::time::Instant;

use super::Verifier;
use crate::checkpoint::{Checkpoint, WRITER_PREFIX};

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// A runner has no session between two attempts.
const RUNNER_AWAY_AT_MOST: Duration = Duration::from_secs(20);
const STREAM_STILL_AT_MOST: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stream {
    /// The task has not begun, has no stream, or has finished.
    Absent,
    Stopped,
    Running,
}

pub(super) struct Ends<'a> {
    pub verifier: &'a Verifier,
    pub source: Box<dyn SourceSession>,
    pub inspector: Box<dyn Inspector>,
    pub stream: Stream,
    applied_at_first: Position,
}

impl<'a> Ends<'a> {
    pub async fn open(verifier: &'a Verifier) -> Result<(Self, Checkpoint)> {
        let task = &verifier.task;
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&task.folder);
        made.map_err(|error| ErrorKind::Disk.because(format!("{}: {error}", task.folder.display())))?;
        let mut inspector = task.destination.inspect(task.definition.id()).await?;
        let checkpoint = Checkpoint::whole(inspector.checkpoint("").await?)?.unwrap_or_default();
        let applied = checkpoint.applied().filter(|_| !checkpoint.is_finished());
        let stream = match applied {
            None => Stream::Absent,
            Some(_) if inspector.has_runner().await? => Stream::Running,
            Some(_) => Stream::Stopped,
        };
        let applied_at_first = checkpoint.applied().map(|applied| applied.position).unwrap_or_default();
        let source = task.source.connect(applied).await?;
        Ok((Self { verifier, source, inspector, stream, applied_at_first }, checkpoint))
    }

    pub async fn checkpoint(&mut self) -> Result<Checkpoint> {
        Ok(Checkpoint::whole(self.inspector.checkpoint("").await?)?.unwrap_or_default())
    }

    pub async fn applied(&mut self) -> Result<Position> {
        let part = Checkpoint::part(self.inspector.checkpoint("applied").await?)?;
        Ok(part.applied().map(|applied| applied.position).unwrap_or_default())
    }

    /// Under a running stream, it shows the table exactly as of its applied position.
    pub async fn open_snapshot(&mut self, table: &TableName) -> Result<()> {
        loop {
            self.inspector.open_snapshot().await?;
            let marks = Checkpoint::part(self.inspector.checkpoint(WRITER_PREFIX).await?)?;
            if self.stream != Stream::Running || !marks.ahead().done.contains_key(table) {
                return Ok(());
            }
            // Parallel writers are in the middle of a batch.
            self.inspector.close_snapshot().await?;
            self.wait_for_stream().await?;
        }
    }

    /// For a stream that was not running: what was then taken for a difference may have arrived since.
    pub async fn has_moved(&mut self) -> Result<bool> {
        Ok(self.applied().await? != self.applied_at_first)
    }

    /// Until the stream has passed whatever the source has shown so far. Returns at once unless it runs.
    pub async fn wait_for_stream(&mut self) -> Result<()> {
        if self.stream != Stream::Running {
            return Ok(());
        }
        let head = self.source.head().await?.position;
        let (mut last, mut moved_at, mut runner_seen_at) = (Position::default(), Instant::now(), Instant::now());
        let outcome = loop {
            let applied = self.applied().await?;
            if applied >= head {
                break Ok(());
            }
            self.verifier.update(|found| found.waits_for_stream = true);
            if std::mem::replace(&mut last, applied) != applied {
                moved_at = Instant::now();
            }
            if self.inspector.has_runner().await? {
                runner_seen_at = Instant::now();
            }
            if runner_seen_at.elapsed() > RUNNER_AWAY_AT_MOST {
                break Err(
                    ErrorKind::Undecided.because("The task has stopped before it reached the source's last change")
                );
            }
            if moved_at.elapsed() > STREAM_STILL_AT_MOST {
                break Err(ErrorKind::Undecided.because("The task has applied no change for ten minutes"));
            }
            tokio::time::sleep(LOOK_EVERY).await;
        };
        self.verifier.update(|found| found.waits_for_stream = false);
        outcome
    }
}
