//! What a task is doing, as the console and the progress bars show it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DdlProgress, NeededLogs, Problem, RefusedRow};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TaskState {
    Draft,
    Running,
    /// Running, and waiting to try again after a fault; see [`Progress::retry`].
    Retrying,
    /// Running until the source's latest change has arrived.
    Finishing,
    /// Running, and waiting for the next time of its schedule.
    Scheduled,
    Paused,
    Finished,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    #[default]
    Connecting,
    Schema,
    Copy,
    /// Changes are being applied.
    Stream,
    /// A task without the stream, or one that was finished, has nothing left to do.
    Done,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub stage: Stage,
    pub tables: Vec<TableProgress>,
    /// Rows copied and changes applied, over the last few seconds.
    pub rows_per_second: f64,
    /// How old the destination's view of the source is. `None` until changes are being applied.
    pub lag_ms: Option<u64>,
    /// Captured and not yet applied.
    pub backlog_bytes: u64,
    pub retry: Option<Retry>,
    /// Known once an Oracle source's capture has made a pass.
    pub needed_logs: Option<NeededLogs>,
    /// Since the run began, in the columns for which the user chose rounding.
    pub values_rounded: u64,
    pub ddl: DdlProgress,
    /// The copy is held back, because the time is outside its hours.
    pub waits_for_copy_hours: bool,
    /// The row that holds up the task.
    pub refused_row: Option<RefusedRow>,
    pub rows_skipped: u64,
}

impl Progress {
    /// The share of tables that exist at the destination, from 0 to 1.
    pub fn schema_done(&self) -> f64 {
        let created = self.tables.iter().filter(|table| table.stage > TableStage::Waiting).count();
        match self.stage {
            Stage::Connecting | Stage::Schema => created as f64 / self.tables.len().max(1) as f64,
            _ => 1.0,
        }
    }

    /// The share of rows copied, from 0 to 1. It reaches 1 only when the copy has ended.
    pub fn copy_done(&self) -> f64 {
        if self.stage > Stage::Copy {
            return 1.0;
        }
        let expected: u64 = self.tables.iter().map(TableProgress::rows_expected).sum();
        (self.rows_copied() as f64 / expected.max(1) as f64).min(0.99)
    }

    pub fn rows_copied(&self) -> u64 {
        self.tables.iter().map(|table| table.rows_copied).sum()
    }

    pub fn changes_applied(&self) -> u64 {
        self.tables.iter().map(|table| table.inserts + table.updates + table.deletes).sum()
    }

    pub fn conflicts(&self) -> u64 {
        self.tables.iter().map(|table| table.conflicts).sum()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TableStage {
    #[default]
    Waiting,
    /// It exists at the destination and waits for its copy.
    Created,
    Copying,
    Indexing,
    /// Copied; the changes made meanwhile are still to be applied.
    CatchingUp,
    /// It follows the stream or, in a task without one, is complete.
    Ready,
}

/// The counters cover the task's whole life, across restarts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TableProgress {
    pub database: String,
    pub table: String,
    pub stage: TableStage,
    pub rows_estimated: u64,
    pub rows_copied: u64,
    pub inserts: u64,
    pub updates: u64,
    pub deletes: u64,
    /// Rows that were missing or already there when a change arrived, and were overwritten.
    pub conflicts: u64,
    /// Rows of the copy that were not written because the destination already had their key.
    pub rows_kept: u64,
    /// Changes that the table's operations, its filter or the ETL script left out.
    pub changes_left_out: u64,
    /// `database.table` at the destination, if it differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed: Option<String>,
}

impl TableProgress {
    /// The estimate, corrected by what the copy has seen.
    pub fn rows_expected(&self) -> u64 {
        if self.stage > TableStage::Copying { self.rows_copied } else { self.rows_estimated.max(self.rows_copied) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Retry {
    pub problem: Problem,
    pub attempt: u32,
    /// Milliseconds since 1970, UTC.
    pub gives_up_at_ms: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EventLevel {
    Info,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TaskEvent {
    /// Milliseconds since 1970, UTC.
    pub at_ms: i64,
    pub level: EventLevel,
    pub message: String,
    /// Set if the message is a statement of the source's, and says what became of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ddl: Option<DdlOutcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DdlOutcome {
    Applied,
    /// The user's edit ran in its place.
    Edited,
    Skipped,
    /// Its tables are copied again in its place.
    Copied,
}
