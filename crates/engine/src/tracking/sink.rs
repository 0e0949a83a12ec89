//! Decides what of the source's changes becomes an entry of the feed. An entry's offset is then fixed for good.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use penstock_changelog::Spools;
use penstock_core::{
    Bookmark, ChangeSink, ErrorKind, Position, Result, RowChanges, SchemaChange, SchemaChangeKind, TableFate,
    TableName, TransactionId,
};
use penstock_model::{EventLevel, Subscription};
use tokio::sync::watch;

use super::Feed;
use crate::Task;
use crate::capture::STEADY_AFTER;
use crate::monitor::{Lane, now_ms};

const HEARTBEAT_EVERY: Duration = Duration::from_millis(1500);
/// While capture is too far behind for heartbeats.
const POSITION_EVERY: Duration = Duration::from_secs(5);
const MOST_AHEAD_MS: i64 = 60_000;

pub(super) struct FeedSink<'a> {
    task: &'a Task,
    subscription: &'a Subscription,
    feed: &'a Feed,
    reached: &'a watch::Sender<Position>,
    /// Tables without a layout, for which looking ahead is of no use before their next DDL.
    unknowable: &'a mut HashSet<TableName>,
    /// The table without a layout whose rows have ended capture.
    wanted: Option<TableName>,
    told_gaps: HashSet<String>,
    open: Spools,
    latest: Bookmark,
    started: Instant,
    written: Option<Instant>,
    beat_ms: Option<i64>,
}

impl<'a> FeedSink<'a> {
    pub fn new(
        task: &'a Task,
        subscription: &'a Subscription,
        feed: &'a Feed,
        reached: &'a watch::Sender<Position>,
        unknowable: &'a mut HashSet<TableName>,
    ) -> Self {
        let (latest, started) = (feed.writer().resume_point().0, Instant::now());
        let open = feed.writer().spools();
        let (wanted, told_gaps, written, beat_ms) = Default::default();
        Self {
            task,
            subscription,
            feed,
            reached,
            unknowable,
            wanted,
            told_gaps,
            open,
            latest,
            started,
            written,
            beat_ms,
        }
    }

    /// Returns the table whose layout is needed to go on, if that is why capture has ended.
    pub fn close(self) -> Result<Option<TableName>> {
        self.feed.writer().flush().map(|()| self.wanted)
    }

    fn gap(&mut self, message: String) -> Result<()> {
        if !self.subscription.allow_gaps {
            return Err(ErrorKind::Gap.because(message));
        } else if self.told_gaps.insert(message.clone()) {
            let at = self.task.source.locate(&self.latest);
            self.task.monitor.event(EventLevel::Warning, format!("A gap after {at}, as the user allows. {message}."));
        }
        Ok(())
    }

    /// The precheck has told of those that were there at the start.
    fn warn_of_cascades(&self, change: &SchemaChange) {
        for (name, fate) in change.tables.iter().filter(|_| self.subscription.dml) {
            let TableFate::Known(layout) = fate else { continue };
            let before = self.feed.writer().catalog().layout(name).map_or(0, |it| it.unlogged_cascades().count());
            if layout.unlogged_cascades().count() > before {
                let message =
                    format!("{name} now has a foreign key that cascades. Consumers get no record of what it does.");
                self.task.monitor.event(EventLevel::Warning, message);
            }
        }
    }

    /// A session can set its own clock. One time far ahead would spoil seeking by time until it has come.
    fn believable(&self, at_ms: i64) -> i64 {
        let now_ms = self.task.monitor.lag(|lag| lag.source_now_ms()).unwrap_or(0).max(now_ms());
        if at_ms > now_ms + MOST_AHEAD_MS { now_ms } else { at_ms }
    }

    fn wrote(&mut self, end: Bookmark) {
        self.advance(end);
        self.written = Some(Instant::now());
    }
}

#[async_trait]
impl ChangeSink for FeedSink<'_> {
    fn push(&mut self, transaction: TransactionId, rows: &RowChanges) -> Result<()> {
        if self.subscription.dml { self.open.of(transaction).push(rows) } else { Ok(()) }
    }

    fn savepoint(&mut self, transaction: TransactionId) -> u64 {
        self.open.of(transaction).savepoint()
    }

    fn roll_back_to(&mut self, transaction: TransactionId, savepoint: u64) -> Result<()> {
        self.open.of(transaction).roll_back_to(savepoint)
    }

    fn discard(&mut self, transaction: TransactionId) {
        self.open.close(transaction);
    }

    fn leave_out(&mut self, table: &TableName, cause: &str) -> Result<()> {
        if !self.subscription.dml {
            return Ok(());
        } else if self.feed.writer().catalog().tables.get(table) == Some(&None) && !self.unknowable.contains(table) {
            self.wanted = Some(table.clone());
            return Err(ErrorKind::Internal.because(format!("{table} has no layout yet")));
        }
        self.gap(format!("Changes to {table} cannot be read: {cause}"))
    }

    async fn commit(&mut self, transaction: TransactionId, end: Bookmark, committed_at_ms: i64) -> Result<()> {
        let Some(spool) = self.open.close(transaction) else {
            self.advance(end);
            return Ok(());
        };
        let committed_at_ms = self.believable(committed_at_ms);
        self.task.monitor.wrote(spool.changes());
        self.task.monitor.lag(|lag| lag.took_up(committed_at_ms, tokio::time::Instant::now()));
        self.feed.writer().queue_rows(spool, end.clone(), committed_at_ms)?;
        self.wrote(end);
        Ok(())
    }

    async fn change_schema(&mut self, mut change: SchemaChange, end: Bookmark, committed_at_ms: i64) -> Result<()> {
        if change.kind == SchemaChangeKind::UnseenRows && self.subscription.dml {
            self.gap(format!("The changes of {} cannot be read", change.summary))?;
        }
        self.warn_of_cascades(&change);
        change.as_logged.take_if(|_| !self.subscription.ddl);
        let committed_at_ms = self.believable(committed_at_ms);
        self.feed.writer().append_schema_change(&change, end.clone(), committed_at_ms)?;
        self.unknowable.retain(|table| !change.involved.contains(table));
        self.told_gaps.clear();
        self.wrote(end);
        Ok(())
    }

    fn advance(&mut self, end: Bookmark) {
        self.task.note_server(&end);
        self.latest = end;
    }

    fn flush(&mut self) -> Result<()> {
        self.feed.writer().flush()?;
        self.task.monitor.lag(|lag| lag.applied(self.latest.position));
        self.reached.send_replace(self.latest.position);
        Ok(())
    }

    fn tick(&mut self) -> Result<()> {
        self.flush()?;
        let (monitor, rest) = (&self.task.monitor, self.written.unwrap_or(self.started).elapsed());
        match monitor.lag(|lag| lag.complete_until_ms).filter(|at_ms| Some(*at_ms) > self.beat_ms) {
            Some(at_ms) if rest > HEARTBEAT_EVERY => {
                self.feed.writer().append_heartbeat(self.latest.clone(), at_ms)?;
                (self.written, self.beat_ms) = (Some(Instant::now()), Some(at_ms));
            }
            None if rest > POSITION_EVERY => {
                self.feed.writer().append_position(self.latest.clone())?;
                self.written = Some(Instant::now());
            }
            _ => {}
        }
        if self.written.is_some() || (self.open.is_empty() && self.started.elapsed() > STEADY_AFTER) {
            monitor.made_progress(Lane::Capture);
        }
        Ok(())
    }
}
