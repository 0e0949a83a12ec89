//! What the source's log says of one table between the destination's checkpoint and a later position.
//!
//! With it, rows that were read at that position can be taken back to the checkpoint's, however often they change.

use std::collections::HashSet;

use async_trait::async_trait;
use penstock_changelog::{Reader, Record, Spools, Writer};
use penstock_core::{
    Bookmark, ChangeSink, ErrorKind, Position, Result, RowChange, RowChanges, SchemaChange, Table, TableName,
    TransactionId,
};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::ends::Ends;
use super::ledger::scratch_failed;
use crate::checkpoint::Checkpoint;

const SEGMENT_BYTES: u64 = 64 << 20;

pub(super) struct Excerpt {
    table: TableName,
    reader: Option<(Reader, TempDir)>,
    /// The table may have changed in ways that the log does not show, as by a cascade or DDL.
    pub has_gaps: bool,
}

/// The tables from which cascades reach this one.
fn ancestors(checkpoint: &Checkpoint, table: &TableName) -> HashSet<TableName> {
    let (mut pending, mut reached) = (vec![table], HashSet::new());
    while let Some(name) = pending.pop() {
        let parents = checkpoint.cascading_keys().filter(|(child, _)| *child == name).map(|(_, key)| &key.parent);
        pending.extend(parents.filter(|&parent| reached.insert(parent.clone())));
    }
    reached
}

impl Excerpt {
    /// From the checkpoint as the inspector now sees it.
    pub async fn take(ends: &mut Ends<'_>, layout: &Table, until: Position) -> Result<Self> {
        let table = layout.name.clone();
        if ends.applied().await? >= until {
            return Ok(Self { table, reader: None, has_gaps: false });
        }
        let (task, checkpoint, stop) = (ends.verifier.task.clone(), ends.checkpoint().await?, CancellationToken::new());
        let (from, catalog) = (checkpoint.applied().cloned().unwrap_or_default(), checkpoint.catalog());
        let folder = tempfile::tempdir_in(&task.folder).map_err(scratch_failed)?;
        let writer = Writer::create(folder.path(), "excerpt", from.clone(), catalog.clone(), SEGMENT_BYTES)?;
        let mut sink = Sink {
            open: writer.spools(),
            writer,
            ancestors: ancestors(&checkpoint, &table),
            has_gaps: catalog.layout(&table).is_none_or(|known| known.columns.len() != layout.columns.len()),
            table: table.clone(),
            cascading: HashSet::new(),
            reached: from.position,
            until,
        };
        let (runtime, _stop_on_drop) = (tokio::runtime::Handle::current(), stop.clone().drop_guard());
        let capture = move || {
            let start = from.position;
            match runtime.block_on(stop.run_until_cancelled(task.source.capture(
                &task.selection,
                from,
                catalog,
                &mut sink,
            ))) {
                Some(Err(error)) if sink.reached < until => Err(error.context("Reading the source's latest changes")),
                _ => Ok(Self {
                    table,
                    reader: Some((sink.writer.log().read_after(start)?, folder)),
                    has_gaps: sink.has_gaps,
                }),
            }
        };
        tokio::task::spawn_blocking(capture).await?
    }

    /// In the source's order.
    pub fn next_changes(&mut self) -> Result<Option<Vec<RowChange>>> {
        let Some((reader, _)) = &mut self.reader else { return Ok(None) };
        while let Some(record) = reader.read()? {
            if let Record::Rows(rows) = record
                && rows.table == self.table
            {
                return Ok(Some(rows.changes));
            }
        }
        Ok(None)
    }
}

struct Sink {
    writer: Writer,
    table: TableName,
    ancestors: HashSet<TableName>,
    open: Spools,
    /// The open transactions that may have set off a cascade to the table.
    cascading: HashSet<TransactionId>,
    has_gaps: bool,
    reached: Position,
    until: Position,
}

#[async_trait]
impl ChangeSink for Sink {
    fn push(&mut self, transaction: TransactionId, rows: &RowChanges) -> Result<()> {
        if rows.may_cascade() && self.ancestors.contains(&rows.table) {
            self.cascading.insert(transaction);
        }
        if rows.table == self.table { self.open.of(transaction).push(rows) } else { Ok(()) }
    }

    fn savepoint(&mut self, transaction: TransactionId) -> u64 {
        self.open.of(transaction).savepoint()
    }

    fn roll_back_to(&mut self, transaction: TransactionId, savepoint: u64) -> Result<()> {
        self.open.of(transaction).roll_back_to(savepoint)
    }

    fn discard(&mut self, transaction: TransactionId) {
        self.open.close(transaction);
        self.cascading.remove(&transaction);
    }

    fn leave_out(&mut self, _: &TableName, _: &str) -> Result<()> {
        Ok(())
    }

    async fn commit(&mut self, transaction: TransactionId, end: Bookmark, committed_at_ms: i64) -> Result<()> {
        let (spool, is_within) = (self.open.close(transaction), end.position <= self.until);
        self.has_gaps |= self.cascading.remove(&transaction) && is_within;
        let position = end.position;
        if let Some(spool) = spool.filter(|_| is_within) {
            self.writer.append_rows(spool, end, committed_at_ms)?;
        }
        self.reached = position;
        self.tick()
    }

    async fn change_schema(&mut self, change: SchemaChange, end: Bookmark, _: i64) -> Result<()> {
        let is_relevant = |name: &TableName| *name == self.table || self.ancestors.contains(name);
        self.has_gaps |= end.position <= self.until && change.involved.iter().any(is_relevant);
        self.advance(end);
        self.tick()
    }

    fn advance(&mut self, end: Bookmark) {
        self.reached = end.position;
    }

    /// Capture ends only by an error.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn tick(&mut self) -> Result<()> {
        if self.reached < self.until { Ok(()) } else { Err(ErrorKind::Internal.because("The excerpt is complete")) }
    }
}
