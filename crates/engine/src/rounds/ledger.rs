//! What a scheduled migration remembers from run to run; see `docs/formats.md`.

use std::collections::BTreeSet;

use penstock_core::{DateTime, Swap, TableName};
use penstock_model::{MethodKind, Tally};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Ledger {
    pub kind: MethodKind,
    pub swap: bool,
    /// Of the latest run that has begun.
    pub key: String,
    pub step: Step,
    pub tally: Tally,
    /// It is noted before anything is created.
    pub copy: Option<Copy>,
    /// The databases of each complete run that still has them, oldest first.
    pub made: Vec<Vec<String>>,
    /// The destination's tables that a swap may replace: those that the first run found, and those swapped in since.
    pub owned: Option<BTreeSet<TableName>>,
    /// By the names that the tables' layouts carry.
    pub watermarks: Vec<(TableName, Watermark)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    #[default]
    Planning,
    Copying,
    Concluding,
    Done,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Copy {
    NewDatabases {
        stamp: String,
        databases: Vec<String>,
    },
    /// Here and below, `tables` has the source's own names.
    InPlace {
        tables: Vec<TableName>,
    },
    Beside {
        tables: Vec<TableName>,
        swaps: Vec<Swap>,
        in_place: bool,
        /// All the loaded tables were there, so one that is gone has been swapped in.
        is_swapping: bool,
    },
    /// It outlives a run that fails, and the next goes on with it.
    FirstRows {
        tables: Vec<TableName>,
        key: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Watermark {
    /// Every row with an earlier timestamp has arrived. `None` says that of no row.
    pub moment: Option<DateTime>,
    pub taken_at_ms: i64,
    /// The source's, just before then.
    pub utc_offset_minutes: i64,
    pub destination: TableName,
    /// A checksum of what decides which rows and values arrive.
    pub shape: String,
}
