//! What a comparison of both ends has found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Problem;

/// The worst of its parts is the whole's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Equal,
    /// It could not be told.
    Unknown,
    Different,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Verification {
    pub started_at_ms: i64,
    /// `None` while it runs.
    pub ended_at_ms: Option<i64>,
    pub verdict: Verdict,
    /// Why it ended early.
    pub problem: Option<Problem>,
    pub tables_total: usize,
    pub tables_done: usize,
    pub rows_estimated: u64,
    pub rows_compared: u64,
    /// Differences wait to be checked again, until the stream has passed them.
    pub waits_for_stream: bool,
    pub notes: Vec<String>,
    pub tables: Vec<TableVerdict>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TableVerdict {
    /// `database.table` at the source.
    pub table: String,
    pub destination: String,
    pub verdict: Verdict,
    pub schema_differences: Vec<String>,
    pub notes: Vec<String>,
    pub problem: Option<Problem>,
    pub rows_compared: u64,
    pub missing: u64,
    pub surplus: u64,
    pub changed: u64,
    pub repaired: u64,
    /// Rows that changed too often to be compared.
    pub undecided: u64,
    /// The destination's names for the samples' values.
    pub columns: Vec<String>,
    pub samples: Vec<RowDifference>,
}

/// Values are cut short, and `None` is NULL. An end that lacks the row has no list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RowDifference {
    /// Empty in a table without a key.
    pub key: String,
    /// Above one only for equal rows of a table without a key.
    pub count: u64,
    pub source: Option<Vec<Option<String>>>,
    pub destination: Option<Vec<Option<String>>>,
    /// The places of the values that differ.
    pub differing: Vec<usize>,
}

impl Verification {
    pub fn differing_rows(&self) -> u64 {
        self.tables.iter().map(TableVerdict::differing_rows).sum()
    }

    pub fn repaired_rows(&self) -> u64 {
        self.tables.iter().map(|table| table.repaired).sum()
    }
}

impl TableVerdict {
    /// As they were found, so with those that have been repaired since.
    pub fn differing_rows(&self) -> u64 {
        self.missing + self.surplus + self.changed
    }

    /// Whether there is more to say than that it is equal.
    pub fn is_notable(&self) -> bool {
        self.verdict != Verdict::Equal || self.repaired > 0 || !self.notes.is_empty()
    }

    pub fn conclude(&mut self) {
        self.verdict = match () {
            () if self.differing_rows() > self.repaired || !self.schema_differences.is_empty() => Verdict::Different,
            () if self.undecided > 0 || self.problem.is_some() => Verdict::Unknown,
            () => Verdict::Equal,
        };
    }
}
