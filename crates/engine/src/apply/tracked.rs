//! Writes the tables that a [`Tracker`] follows. That takes reads, of the destination or, in a window, of the source.

use penstock_core::{
    Error, ErrorKind, Position, Result, Row, RowChange, RowChanges, SourceSession, TableName, Target, Write,
};
use penstock_model::EventLevel;
use tokio::sync::mpsc;

use super::Applier;
use super::batch::Sealed;
use super::tracker::{Net, Tracked, Tracker, Untrackable};
use crate::copy::as_copied;
use crate::record::{TableState, Window};
use crate::schema::mark_stale;

/// Beyond this, the rows that wait for their keys are given up, and the table is copied again.
const MOST_PARKED_BYTES: usize = 64 << 20;

impl Applier<'_> {
    /// Gives the changes back if their table is not one for a tracker.
    pub(super) async fn track(
        &mut self,
        target: &Target,
        rows: RowChanges,
        has_all_rows: bool,
    ) -> Result<Option<RowChanges>> {
        if target.layout.origin.is_none() || target.layout.identity().is_none() {
            return Ok(Some(rows));
        }
        let transaction = self.current.as_ref().map_or(0, |begin| begin.offset);
        let addresses = rows.addresses.into_iter().chain(std::iter::repeat(None));
        for (change, address) in rows.changes.into_iter().zip(addresses) {
            if !self.trackers.contains_key(&rows.table) {
                let tracker = Tracker::new(&target.layout, has_all_rows);
                self.trackers.extend(tracker.map(|it| (rows.table.clone(), (target.clone(), it))));
            }
            if let Some((_, tracker)) = self.trackers.get_mut(&rows.table) {
                self.batch.reserve(tracker.note(change, address, transaction));
            }
            if self.batch.weight() >= self.attempt.task.piece_bytes() {
                self.write(false).await?;
            }
        }
        Ok(None)
    }

    /// Adds the trackers' writes to `sealed`. Returns the rows that are to follow them, and may yet collide.
    pub(super) async fn seal_trackers(
        &mut self,
        sealed: &mut Sealed,
        is_complete: bool,
    ) -> Result<Vec<(Target, Tracker, Vec<Tracked>)>> {
        let mut unfinished = Vec::new();
        for (name, (target, mut tracker)) in std::mem::take(&mut self.trackers) {
            match self.checkpoint.tables().get(&name).map(|record| &record.state) {
                Some(TableState::Live) => {}
                Some(&TableState::InWindow { window, .. }) => {
                    self.replay_window(&target, &mut tracker, window).await?;
                    continue;
                }
                _ => continue,
            }
            let stored = self.destination.read(&target, &tracker.keys_to_read()).await?;
            let Net { deleted, replaced, patched, added } = match tracker.settle(stored, is_complete) {
                Ok(net) => net,
                Err(Untrackable::RowMissing) => return Err(super::batch::row_missing(&target.layout)),
                Err(Untrackable::Ambiguous) => {
                    self.give_up(name, "rows that shared a key and cannot be told apart")?;
                    continue;
                }
            };
            sealed.expect(&target, true, deleted, Write::Delete);
            sealed.expect(&target, true, replaced, Write::Upsert);
            for row in patched {
                sealed.require(&target, RowChange::Update { before: row.clone(), after: row });
            }
            if is_complete {
                sealed.expect(&target, false, added.into_iter().map(Tracked::into_values).collect(), Write::Upsert);
            } else {
                unfinished.push((target, tracker, added));
            }
        }
        Ok(unfinished)
    }

    /// Rows whose keys are still taken stay with their tracker.
    pub(super) async fn add_unfinished(
        &mut self,
        target: Target,
        mut tracker: Tracker,
        rows: Vec<Tracked>,
    ) -> Result<()> {
        let taken = self.destination.insert_free(&target, rows.iter().map(Tracked::values).collect()).await?;
        rows.into_iter().zip(taken).filter(|(_, taken)| *taken).for_each(|(row, _)| tracker.park(row));
        let name = target.layout.name.clone();
        if tracker.parked_weight() > MOST_PARKED_BYTES {
            return self.give_up(name, "a transaction in which too many rows trade keys");
        }
        self.trackers.insert(name, (target, tracker));
        Ok(())
    }

    pub(super) fn give_up(&mut self, table: TableName, reason: &str) -> Result<()> {
        self.has_stale_tables = true;
        mark_stale(&self.attempt.task, self.checkpoint, vec![table], reason)
    }

    async fn replay_window(&mut self, target: &Target, tracker: &mut Tracker, window: Window) -> Result<()> {
        let (replay, name) = (tracker.replay(), &target.layout.name);
        let whole_rows = [(target.clone(), Write::Upsert(replay.whole_rows))];
        let written = crate::refusals::write(&self.attempt.task, self.destination, &whole_rows).await?;
        written.skipped.into_iter().for_each(|entry| self.checkpoint.put(entry));
        let keys = replay.keys_to_read;
        let Err(error) = self.read_again(target, &keys, window.to).await else { return Ok(()) };
        if !matches!(error.kind(), ErrorKind::HistoryGone | ErrorKind::SourceRefused) {
            return Err(error);
        }
        let mut source = self.attempt.source().await?;
        let Some(TableState::InWindow { definition, .. }) = self.checkpoint.tables().get(name).map(|it| &it.state)
        else {
            return Err(error);
        };
        if !source.is_intact(definition).await? {
            return self.give_up(name.clone(), "DDL during its copy");
        } else if error.kind() != ErrorKind::HistoryGone {
            return Err(error);
        }
        let now = source.floor(name).await?;
        self.source = Some(source);
        self.read_again(target, &keys, now).await?;
        self.checkpoint.update(name, |record| {
            if let TableState::InWindow { window, .. } = &mut record.state {
                window.to = now;
            }
        });
        self.review_windows();
        let message = format!("{name}: the source's undo has run out, so its window now ends later.");
        self.attempt.task.monitor.event(EventLevel::Info, message);
        Ok(())
    }

    /// To be put back into `self.source` unless it has failed.
    pub(super) async fn take_source(&mut self) -> Result<Box<dyn SourceSession>> {
        match self.source.take() {
            Some(source) => Ok(source),
            None => self.attempt.source().await,
        }
    }

    /// Makes the destination's rows under the keys what the source's are at the position.
    async fn read_again(&mut self, target: &Target, keys: &[Row], at: Position) -> Result<()> {
        let layout = self.checkpoint.tables().get(&target.layout.name).and_then(|record| record.layout.as_ref());
        let Some(layout) = layout.filter(|_| !keys.is_empty()) else { return Ok(()) };
        let shape = &*self.attempt.task.rules.shape(layout)?;
        // The label of a merged table ends its key.
        let at_source = |key: &Row| key[..key.len() - usize::from(shape.label.is_some())].to_vec();
        let source_keys: Vec<_> = keys.iter().map(at_source).collect();
        let mut source = self.take_source().await?;
        let history = source.history().ok_or_else(|| ErrorKind::Internal.because("The source cannot read its past"))?;
        self.destination.write(&[(target.clone(), Write::Delete(keys.to_vec()))]).await?;
        let (batches, mut queue) = mpsc::channel::<Vec<Row>>(1);
        let (attempt, destination, judge) = (self.attempt, &mut *self.destination, &mut self.judge);
        // Not cancelled by a failed read, because the destination's transaction goes on.
        let writing = async move {
            let mut skipped = Vec::new();
            while let Some(rows) = queue.recv().await {
                judge.hear(attempt, shape, Vec::from_iter(&rows)).await?;
                let passed = |row: Row| judge.passes(shape, &row).map(|passes| passes.then_some(row)).transpose();
                let rows = as_copied(shape, rows.into_iter().filter_map(passed).collect::<Result<_>>()?, Some(at))?;
                let writes = [(target.clone(), Write::Upsert(rows))];
                skipped.extend(crate::refusals::write(&attempt.task, destination, &writes).await?.skipped);
            }
            Ok::<_, Error>(skipped)
        };
        let (read, written) = tokio::join!(history.rows_at(&shape.source, &source_keys, at, batches), writing);
        written?.into_iter().for_each(|entry| self.checkpoint.put(entry));
        read.map_err(|error| error.context(format_args!("Reading rows of {} again", target.layout.name)))?;
        self.source = Some(source);
        Ok(())
    }
}
