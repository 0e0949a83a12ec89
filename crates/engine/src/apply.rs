//! Replays the change log: many source transactions in one of the destination's, with the checkpoint.

mod batch;
mod cascades;
mod ddl;
mod decisions;
mod failover;
mod fold;
mod keys;
mod pieces;
mod reshaping;
mod shaping;
mod sharing;
mod tracked;
mod tracker;
mod writers;
mod writing;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

pub(crate) use cascades::require_cascade_parents;
pub(crate) use decisions::edit_failed;
pub(crate) use fold::is_complete;
use penstock_changelog::{Begin, Reader, Record};
use penstock_core::{
    Bookmark, DestinationSession, Position, Result, RowChange, RowChanges, SchemaChangeKind, SourceSession, TableName,
    Target, failpoint,
};
use penstock_model::{EventLevel, Operation, Stage};
use tokio::time::Instant;

use self::batch::Batch;
use self::cascades::Cascades;
use self::pieces::{Piece, Pieces};
use self::sharing::Footprints;
use self::tracker::Tracker;
use self::writers::Writer;
use self::writing::Outcome;
use crate::capture::Capture;
use crate::checkpoint::{Checkpoint, Entry};
use crate::judge::Judge;
use crate::monitor::Lane;
use crate::objects::Objects;
use crate::pace::Limit;
use crate::record::{Intake, TableRecord, TableState};
use crate::schema::Schema;
use crate::task::Attempt;

/// Under a throttle, a piece of the log takes long, and what has been let through is committed on the way.
const THROTTLED_COMMIT_EVERY: Duration = Duration::from_millis(250);
/// Under a steady load, a commit for every few changes would keep both ends busy, and so delay them all.
const SHORTEST_BATCH: Duration = Duration::from_millis(8);
/// How often a position is saved when no selected row has changed.
const SAVE_POSITION_EVERY: Duration = Duration::from_secs(1);
/// How soon an idle task notices that it has lost the destination or its claim.
const CHECK_IN_EVERY: Duration = Duration::from_secs(5);
/// A deployment changes many objects in a row.
const GATHER_OBJECT_CHANGES_FOR: Duration = Duration::from_secs(1);
const READ_OBJECTS_AGAIN_AFTER: Duration = Duration::from_secs(60);
const REPORT_CONFLICTS_EVERY: Duration = Duration::from_secs(60);

/// Why the stream has stopped being applied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    Finished,
    /// Tables wait to be copied again, and the DDL that was known of has gone by.
    ForCopy,
}

struct Applier<'a> {
    attempt: &'a Attempt,
    destination: &'a mut dyn DestinationSession,
    checkpoint: &'a mut Checkpoint,
    capture: &'a Capture,
    batch: Batch,
    trackers: BTreeMap<TableName, (Target, Tracker)>,
    /// Of the batch, as long as it may be shared among `writers`.
    footprints: Option<Footprints>,
    writers: Vec<Writer>,
    /// For reading rows again.
    source: Option<Box<dyn SourceSession>>,
    judge: Judge,
    cascades: Cascades,
    /// The transaction being read.
    current: Option<Begin>,
    /// The end of the last whole transaction read, in the source's log and in the change log.
    reached: (Bookmark, u64),
    /// The weight of the changes taken since the last commit.
    uncommitted_bytes: usize,
    committed_at: Instant,
    first_window_end: Option<Position>,
    has_waiting_tables: bool,
    has_stale_tables: bool,
    /// When views and routines are next to be read again.
    objects_due: Option<Instant>,
    conflicts: BTreeMap<TableName, u64>,
    conflicts_reported_at: HashMap<TableName, Instant>,
}

pub(crate) async fn run(
    attempt: &Attempt,
    destination: &mut dyn DestinationSession,
    checkpoint: &mut Checkpoint,
    capture: &Capture,
) -> Result<Pause> {
    let monitor = &attempt.task.monitor;
    let applied = checkpoint.applied().cloned().unwrap_or_default();
    if monitor.enter(Stage::Stream) {
        monitor.event(EventLevel::Info, format!("Applying changes from {}.", attempt.task.source.locate(&applied)));
    }
    monitor.show_all(checkpoint);
    let reader = capture.log().read_after(applied.position)?;
    let mut applier = Applier {
        attempt,
        destination,
        checkpoint,
        capture,
        batch: Batch::default(),
        trackers: BTreeMap::new(),
        footprints: None,
        writers: Vec::new(),
        source: None,
        judge: Judge::default(),
        cascades: Cascades::default(),
        current: None,
        reached: (applied, reader.address()),
        uncommitted_bytes: 0,
        committed_at: Instant::now(),
        first_window_end: None,
        has_waiting_tables: false,
        has_stale_tables: false,
        objects_due: None,
        conflicts: BTreeMap::new(),
        conflicts_reported_at: HashMap::new(),
    };
    applier.review_schema()?;
    applier.take_up_marks();
    applier.footprints = applier.new_footprints();
    applier.follow(reader).await
}

impl Applier<'_> {
    async fn follow(&mut self, reader: Reader) -> Result<Pause> {
        let (monitor, log) = (self.attempt.task.monitor.clone(), self.capture.log().clone());
        // The source's head at the time when a reason to pause came up.
        let mut goal: Option<Position> = None;
        let (mut finishing, mut pieces) = (false, Pieces::Resting(reader));
        loop {
            let (records, end, is_full);
            (pieces, Piece { records, end, is_full }) = pieces.next(self.attempt.task.piece_bytes()).await?;
            let (is_idle, next_batch_at) = (records.is_empty(), Instant::now() + SHORTEST_BATCH);
            self.judge_ahead(&records).await?;
            for (record, address) in records {
                self.take(record, address).await?;
            }
            if self.current.is_some() {
                continue;
            }
            if is_idle {
                self.reached.1 = end;
            }
            self.rest(is_idle).await?;

            if !finishing && monitor.finishing.is_cancelled() {
                (finishing, goal) = (true, None);
            }
            if goal.is_none() && (finishing || (self.has_waiting_tables && monitor.is_time_to_copy())) {
                goal = Some(self.attempt.source().await?.head().await?.position);
            }
            if goal.is_some_and(|goal| goal <= self.reached.0.position) {
                self.commit().await?;
                if self.has_waiting_tables {
                    return Ok(Pause::ForCopy);
                }
                if finishing && self.checkpoint.tables().values().all(TableRecord::is_done) {
                    return Ok(Pause::Finished);
                }
                goal = goal.filter(|_| finishing);
            }
            if is_idle {
                tokio::select! {
                    biased;
                    () = log.grown_past(end) => {}
                    error = self.capture.failure() => return Err(error),
                    () = monitor.finishing.cancelled(), if !finishing => {}
                    () = crate::beat::next() => {}
                }
            } else if !is_full {
                tokio::time::sleep_until(next_batch_at).await;
            }
        }
    }

    async fn take(&mut self, record: Record, address: u64) -> Result<()> {
        match record {
            Record::Begin(begin) => {
                let position = begin.end.position;
                self.retire_marks(|through| through < position)?;
                if position.generation() > self.reached.0.position.generation() {
                    self.follow_failover(&begin.end).await?;
                }
                self.close_windows(move |end| end < position).await?;
                if let Some(committed_at_ms) = begin.committed_at_ms {
                    self.attempt.task.monitor.lag(|lag| lag.took_up(committed_at_ms, Instant::now()));
                }
                self.current = Some(begin);
            }
            Record::Rows(rows) => {
                self.take_rows(rows).await?;
                if self.batch.weight() >= self.attempt.task.piece_bytes() {
                    self.write(false).await?;
                }
            }
            Record::Schema(change) => {
                self.commit().await?;
                let end = self.current.as_ref().map(|begin| begin.end.clone()).unwrap_or_default();
                let change = self.reshape_schema_change(*change)?;
                Objects::new(self.attempt, self.destination, self.checkpoint).make_way_for(&change.involved).await?;
                self.attempt.task.monitor.note_changes(|changes| {
                    let names = change.involved.iter().chain(change.tables.iter().map(|(name, _)| name));
                    names.for_each(|name| changes.note_table(name));
                });
                self.release_orphans(&change).await?;
                self.change_schema(&change, end.position).await?;
                if change.kind == SchemaChangeKind::Objects || !self.checkpoint.objects().is_empty() {
                    self.objects_due.get_or_insert(Instant::now() + GATHER_OBJECT_CHANGES_FOR);
                }
                failpoint("ddl-done");
                self.reached.0 = end;
                self.commit().await?;
                self.attempt.task.monitor.show(self.checkpoint, change.tables.iter().map(|(name, _)| name));
                self.review_schema()?;
            }
            Record::Commit => {
                self.reached = (self.current.take().map(|begin| begin.end).unwrap_or_default(), address);
                let (task, position) = (&self.attempt.task, self.reached.0.position);
                self.retire_marks(|through| through <= position)?;
                let is_throttled = [Limit::StreamRows, Limit::StreamBytes]
                    .iter()
                    .any(|&it| task.monitor.pace.per_second(it).is_some());
                let is_due = is_throttled && self.committed_at.elapsed() > THROTTLED_COMMIT_EVERY;
                if self.uncommitted_bytes >= task.piece_bytes() || self.has_stale_tables || is_due {
                    self.commit().await?;
                }
            }
        }
        Ok(())
    }

    async fn take_rows(&mut self, rows: RowChanges) -> Result<()> {
        let position = self.position();
        let Some((shape, record)) = self.shape(&rows.table, position)?.zip(self.checkpoint.tables().get(&rows.table))
        else {
            return Ok(());
        };
        let (intake, target) = (record.intake(position), shape.target(record.owned));
        self.uncommitted_bytes += rows.changes.iter().map(RowChange::weight).sum::<usize>();
        self.attempt.task.monitor.note_changes(|changes| {
            changes.note_rows(&shape.source, &rows.changes);
            if rows.may_cascade() {
                self.cascades.descendants(&rows.table).iter().for_each(|child| changes.note_table(child));
            }
        });
        let logged = rows.changes.len();
        let (mut rows, left_out) = self.reshape_rows(&shape, rows).await?;
        let is_kept = (0..logged).map(|place| left_out.binary_search(&place).is_err());
        self.checkpoint.count(&rows.table, |counters| {
            for change in &rows.changes {
                *match change {
                    RowChange::Insert(_) => &mut counters.inserts,
                    RowChange::Update { .. } => &mut counters.updates,
                    RowChange::Delete(_) => &mut counters.deletes,
                } += 1;
            }
        });
        self.pass_over_written(&mut rows, is_kept.clone())?;
        if let Some(footprints) = &mut self.footprints {
            let mut kept = rows.changes.iter();
            footprints.note(&target, intake == Intake::Apply, is_kept.map(|is_kept| is_kept.then(|| kept.next())?));
        }
        if shape.is_lossy() {
            self.batch.note_lossy(&rows.table);
        }
        let pace = &self.attempt.task.monitor.pace;
        pace.take(Limit::StreamRows, rows.changes.len()).await;
        if pace.per_second(Limit::StreamBytes).is_some() {
            pace.take(Limit::StreamBytes, rows.changes.iter().map(RowChange::data_bytes).sum()).await;
        }
        let has_all_rows = shape.operations.contains(&Operation::Insert);
        let Some(RowChanges { table, cascades, changes, .. }) = self.track(&target, rows, has_all_rows).await? else {
            return Ok(());
        };
        if intake == Intake::Replay && changes.iter().any(|change| fold::moves_partial_row(change, &target.layout)) {
            // The copy may have seen the row under neither key, and the log does not have all of it.
            return self.give_up(table, "a partly logged key change during its copy");
        }
        self.batch.add(&target, intake, has_all_rows, changes, cascades.then_some(&self.cascades));
        Ok(())
    }

    /// Unless `is_complete`, the last transaction goes on.
    async fn write(&mut self, is_complete: bool) -> Result<()> {
        let footprints = self.take_footprints().filter(|_| is_complete);
        let mut sealed = std::mem::take(&mut self.batch).seal();
        // A tracker's table can have writes in the next batch without a change of its own there.
        sealed.lossy.iter().filter(|_| !is_complete).for_each(|table| self.batch.note_lossy(table));
        let unfinished = self.seal_trackers(&mut sealed, is_complete).await?;
        let changes = sealed.changes;
        if let Some(footprints) = footprints {
            sealed = self.share_out(sealed, footprints).await?;
        }
        let outcome = writing::write(&self.attempt.task, self.destination, &sealed).await?;
        self.note_outcome(outcome);
        for (target, tracker, rows) in unfinished {
            self.add_unfinished(target, tracker, rows).await?;
        }
        if changes > 0 {
            self.attempt.task.monitor.wrote(changes);
        }
        Ok(())
    }

    fn note_outcome(&mut self, Outcome { skipped, conflicts }: Outcome) {
        skipped.into_iter().for_each(|entry| self.checkpoint.put(entry));
        for (table, conflicts) in conflicts {
            self.checkpoint.count(&table, |counters| counters.conflicts += conflicts);
            *self.conflicts.entry(table).or_default() += conflicts;
        }
    }

    /// Only between transactions, or before a schema change.
    async fn commit(&mut self) -> Result<()> {
        self.write(true).await?;
        let (monitor, (bookmark, address)) = (&self.attempt.task.monitor, &self.reached);
        let moved = self.checkpoint.applied() != Some(bookmark);
        if moved {
            self.checkpoint.put(Entry::Applied(bookmark.clone()));
        }
        let counted = self.checkpoint.commit(self.destination).await?;
        failpoint("rows-committed");
        (self.uncommitted_bytes, self.committed_at, self.footprints) = (0, Instant::now(), self.new_footprints());
        self.capture.log().release(*address)?;
        monitor.show(self.checkpoint, &counted);
        if moved {
            monitor.lag(|lag| lag.applied(bookmark.position));
            monitor.made_progress(Lane::Delivery);
        }
        self.report_conflicts();
        if std::mem::take(&mut self.has_stale_tables) {
            Schema::new(self.attempt, self.destination, self.checkpoint).drop_stale().await?;
            self.review_windows();
        }
        Ok(())
    }

    /// What is due whenever reading stops between two transactions.
    async fn rest(&mut self, is_idle: bool) -> Result<()> {
        let (monitor, position) = (&self.attempt.task.monitor, self.reached.0.position);
        let has_moved = self.checkpoint.applied() != Some(&self.reached.0);
        let patience = if has_moved { SAVE_POSITION_EVERY } else { CHECK_IN_EVERY };
        if self.uncommitted_bytes > 0 {
            self.commit().await?;
        } else if self.committed_at.elapsed() >= patience {
            self.writers.clear();
            self.commit().await?;
        } else if !has_moved {
            self.capture.log().release(self.reached.1)?;
        }
        monitor.lag(|lag| lag.applied(position));
        self.close_windows(move |end| end <= position).await?;
        if self.objects_due.is_some_and(|due| due <= Instant::now()) {
            self.commit().await?;
            let was_read = Objects::new(self.attempt, self.destination, self.checkpoint).bring_into_step().await?;
            self.objects_due = (!was_read).then(|| Instant::now() + READ_OBJECTS_AGAIN_AFTER);
        }
        if is_idle && !self.has_waiting_tables && !monitor.finishing.is_cancelled() {
            monitor.made_progress(Lane::Delivery);
        }
        Ok(())
    }

    async fn close_windows(&mut self, is_behind: impl Fn(Position) -> bool + Send) -> Result<()> {
        if self.first_window_end.is_some_and(&is_behind) {
            self.commit().await?;
            Schema::new(self.attempt, self.destination, self.checkpoint).close_windows(is_behind).await?;
            self.review_windows();
            self.source.take_if(|_| self.first_window_end.is_none());
            if self.first_window_end.is_none() && !self.has_waiting_tables {
                self.attempt.task.monitor.event(EventLevel::Info, "The stream has caught up with the copy.");
            }
        }
        Ok(())
    }

    fn review_windows(&mut self) {
        // What they know of the destination's tables may no longer hold.
        self.writers.clear();
        let states = || self.checkpoint.tables().values().map(|record| &record.state);
        let window_end =
            |state: &TableState| if let TableState::InWindow { window, .. } = state { Some(window.to) } else { None };
        self.first_window_end = states().filter_map(window_end).min();
        self.has_waiting_tables = states().any(|state| *state == TableState::Waiting);
    }

    fn review_schema(&mut self) -> Result<()> {
        self.review_windows();
        let rules = &self.attempt.task.rules;
        rules.check(self.checkpoint.followed_layouts())?;
        self.cascades = Cascades::new(self.checkpoint, rules);
        require_cascade_parents(self.checkpoint, &self.attempt.task.selection)
    }

    fn report_conflicts(&mut self) {
        let is_due = |table: &TableName| {
            self.conflicts_reported_at.get(table).is_none_or(|at| at.elapsed() > REPORT_CONFLICTS_EVERY)
        };
        let due: Vec<_> = self.conflicts.extract_if(.., |table, _| is_due(table)).collect();
        for (table, count) in due {
            let message =
                format!("{table}: rows that were missing or already there, and now follow the source: {count}.");
            self.attempt.task.monitor.event(EventLevel::Warning, message);
            self.conflicts_reported_at.insert(table, Instant::now());
        }
    }
}
