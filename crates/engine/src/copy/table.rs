use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use penstock_core::{Edit, Position, Result, SourceSession, Table, TableDefinition, TableName};
use penstock_model::EventLevel;

use crate::checkpoint::{Checkpoint, Entry};
use crate::record::{Counters, TableRecord, TableState};
use crate::schema::require_copyable;
use crate::task::Task;

/// Wide rows are cut finer, so that they too keep every worker busy, and a restart repeats little.
const SLICE_BYTES: u64 = 16 << 20;
/// Until the rows have been weighed.
const FIRST_SLICE_ROWS: u64 = 5000;
const FEWEST_SLICE_ROWS: u64 = 100;

/// One table's copy, shared by the workers that do its slices.
pub(super) struct TableCopy {
    pub definition: TableDefinition,
    pub record: TableRecord,
    counters: Mutex<Counters>,
    /// Where slices are read, if the source can read its past.
    moment: Mutex<Option<Position>>,
    /// Jobs that have not ended, counting the one that ends the slices.
    open_jobs: AtomicUsize,
    /// In the latest batch; 0 before the first.
    row_bytes: AtomicU64,
}

impl TableCopy {
    pub fn new(definition: &TableDefinition, record: &TableRecord, checkpoint: &Checkpoint) -> Self {
        let name = &definition.layout.name;
        let counters = Mutex::new(checkpoint.counters(name));
        let table = Self {
            definition: definition.clone(),
            record: record.clone(),
            counters,
            moment: Mutex::default(),
            open_jobs: AtomicUsize::new(1),
            row_bytes: AtomicU64::new(0),
        };
        checkpoint.slices(name).iter().for_each(|done| table.count(done.rows, done.kept));
        table
    }

    pub fn layout(&self) -> &Table {
        &self.definition.layout
    }

    pub fn name(&self) -> &TableName {
        &self.definition.layout.name
    }

    pub fn count(&self, rows: u64, kept: u64) {
        let mut counters = self.counters.lock().unwrap_or_else(PoisonError::into_inner);
        counters.rows_copied += rows;
        counters.rows_kept += kept;
    }

    pub fn counters(&self) -> Counters {
        *self.counters.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn moment(&self) -> Option<Position> {
        *self.moment.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn move_on(&self, to: Position) {
        let mut moment = self.moment.lock().unwrap_or_else(PoisonError::into_inner);
        *moment = (*moment).max(Some(to));
    }

    pub fn awaits_indexes(&self) -> bool {
        self.record.owned && (!self.record.began_with_indexes || self.layout().other_unique_keys().next().is_some())
    }

    pub fn weigh(&self, rows: usize, bytes: usize) {
        self.row_bytes.store(bytes.div_ceil(rows.max(1)) as u64, Ordering::Relaxed);
    }

    pub fn slice_rows(&self) -> u64 {
        let fitting = SLICE_BYTES.checked_div(self.row_bytes.load(Ordering::Relaxed));
        fitting.map_or(FIRST_SLICE_ROWS, |rows| rows.max(FEWEST_SLICE_ROWS))
    }

    pub fn open_job(&self) {
        self.open_jobs.fetch_add(1, Ordering::AcqRel);
    }

    /// Returns whether it was the last.
    pub fn close_job(&self) -> bool {
        self.open_jobs.fetch_sub(1, Ordering::AcqRel) == 1
    }

    pub fn put_state(&self, state: TableState) -> Edit {
        Entry::Table(self.name().clone(), TableRecord { state, ..self.record.clone() }).put()
    }
}

/// If any of the tables is no longer as it was described, returns the edits that mark them all stale.
pub(super) async fn outdated(
    task: &Task,
    source: &mut dyn SourceSession,
    tables: &[&TableCopy],
) -> Result<Option<Vec<Edit>>> {
    for table in tables {
        if source.is_intact(&table.definition).await? {
            continue;
        }
        let reason = format!("a change to {} or its mapping during the copy", table.name());
        for table in tables {
            require_copyable(task, table.name(), table.record.owned, &reason)?;
            task.monitor
                .event(EventLevel::Warning, format!("{} will be copied again because of {reason}.", table.name()));
        }
        return Ok(Some(tables.iter().map(|table| table.put_state(TableState::Stale)).collect()));
    }
    Ok(None)
}
