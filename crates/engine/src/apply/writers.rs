//! Under row consistency, several sessions write a large batch. Each commits its share with a mark, and the applied
//! position moves once all have. After a fault, the changes that the marks list are passed over.

use penstock_core::{DestinationSession, ErrorKind, Position, Result, RowChanges, TableName, failpoint, is_forced};
use tokio::task::JoinSet;

use super::Applier;
use super::batch::Sealed;
use super::sharing::{Footprints, Share};
use super::writing::{self, Outcome};
use crate::ahead::Mark;
use crate::checkpoint::Entry;
use crate::record::TableRecord;
use crate::task::Attempt;

/// A smaller share gains less than its commit costs.
const FEWEST_CHANGES_PER_SHARE: usize = 100;

pub(super) type Writer = Box<dyn DestinationSession>;

struct Job {
    attempt: Attempt,
    number: usize,
    through: Position,
    share: Share,
}

enum Ending {
    Committed(Writer, Outcome),
    /// Nothing of it has happened. The cause may be a deadlock with another share.
    Refused(Box<Job>),
}

impl Job {
    /// A session that fails is dropped at once, so that no other waits for its locks.
    async fn run(self, writer: Option<Writer>, is_alone: bool) -> Result<Ending> {
        let mut writer = match writer {
            Some(writer) => writer,
            None => self.attempt.destination().await?,
        };
        let outcome = match writing::write(&self.attempt.task, &mut *writer, &self.share.sealed).await {
            Err(error) if error.kind() == ErrorKind::DestinationRefused && !is_alone => {
                return Ok(Ending::Refused(Box::new(self)));
            }
            outcome => outcome?,
        };
        let conflicts = outcome.conflicts.clone().into_iter().collect();
        let mark = Entry::Writer(self.number, Mark { through: self.through, done: self.share.done, conflicts });
        writer.commit(&Vec::from_iter(outcome.skipped.iter().chain([&mark]).map(Entry::put))).await?;
        failpoint("share-committed");
        Ok(Ending::Committed(writer, outcome))
    }
}

impl Applier<'_> {
    /// For a new batch. `None` if this session alone is to write it.
    pub(super) fn new_footprints(&self) -> Option<Footprints> {
        (self.attempt.task.stream_writers() > 1 && self.checkpoint.ahead().through.is_none()).then(Footprints::default)
    }

    /// `None` unless the batch may be divided. In a window, a tracker writes through this session.
    pub(super) fn take_footprints(&mut self) -> Option<Footprints> {
        let is_live = |name| self.checkpoint.tables().get(name).is_some_and(TableRecord::is_live);
        self.footprints.take().filter(|_| self.trackers.keys().all(is_live))
    }

    /// Gives back what is left for this session to write.
    pub(super) async fn share_out(&mut self, sealed: Sealed, footprints: Footprints) -> Result<Sealed> {
        let fewest = if is_forced("sharing") { 1 } else { FEWEST_CHANGES_PER_SHARE };
        let count = self.attempt.task.stream_writers().min(sealed.changes as usize / fewest);
        if count < 2 || self.has_stale_tables {
            return Ok(sealed);
        }
        let mut shares = footprints.divide(sealed, &self.cascades, count, fewest);
        if shares.len() < 2 {
            return Ok(shares.pop().unwrap_or_default().sealed);
        }
        let mut running = JoinSet::new();
        for (number, share) in shares.into_iter().enumerate() {
            let job = Job { attempt: self.attempt.clone(), number, through: self.reached.0.position, share };
            running.spawn(job.run(self.writers.pop(), false));
        }
        let mut endings = Vec::new();
        while let Some(ending) = running.join_next().await {
            endings.push(ending??);
        }
        while let Some(ending) = endings.pop() {
            match ending {
                Ending::Refused(job) => endings.push(job.run(self.writers.pop(), true).await?),
                Ending::Committed(writer, outcome) => {
                    self.writers.push(writer);
                    self.note_outcome(outcome);
                }
            }
        }
        // The marks go when the position moves.
        self.checkpoint.change_ahead();
        Ok(Sealed::default())
    }

    /// Counts the conflicts that an interrupted batch's writers have met.
    pub(super) fn take_up_marks(&mut self) {
        if self.checkpoint.ahead().through.is_some() {
            for conflicts in std::mem::take(&mut self.checkpoint.change_ahead().conflicts) {
                self.note_outcome(Outcome { conflicts: [conflicts].into(), ..Outcome::default() });
            }
        }
    }

    /// `is_kept` tells, for each change of the record, whether `rows` still has it.
    pub(super) fn pass_over_written(
        &mut self,
        rows: &mut RowChanges,
        is_kept: impl Iterator<Item = bool>,
    ) -> Result<()> {
        if !self.checkpoint.ahead().done.contains_key(&rows.table) {
            return Ok(());
        }
        let done = self.checkpoint.change_ahead().done.entry(rows.table.clone()).or_default();
        let written: Option<Vec<_>> = is_kept.map(|is_kept| Some((is_kept, done.0.pop_front()?))).collect();
        let Some(written) = written else {
            rows.changes.clear();
            return self.lose_marks(rows.table.clone());
        };
        let is_due = || written.iter().filter(|(is_kept, _)| *is_kept).map(|(_, is_written)| !is_written);
        let (mut changes, mut addresses) = (is_due(), is_due());
        rows.changes.retain(|_| changes.next() == Some(true));
        rows.addresses.retain(|_| addresses.next() == Some(true));
        Ok(())
    }

    /// Ends an interrupted batch for whose end `is_behind` holds.
    pub(super) fn retire_marks(&mut self, is_behind: impl Fn(Position) -> bool) -> Result<()> {
        if !self.checkpoint.ahead().through.is_some_and(is_behind) {
            return Ok(());
        }
        let left = std::mem::take(self.checkpoint.change_ahead()).done;
        left.into_iter().filter(|(_, done)| !done.0.is_empty()).try_for_each(|(table, _)| self.lose_marks(table))
    }

    /// The change log was lost, and has been captured again from another server or in another order.
    fn lose_marks(&mut self, table: TableName) -> Result<()> {
        self.checkpoint.change_ahead().done.remove(&table);
        self.give_up(table, "an interrupted batch that the source's log no longer has in the same form")
    }
}
