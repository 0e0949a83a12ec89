//! Trying a filter or a script before the task runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What is wrong with a filter or a script.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct Mistake {
    pub message: String,
    /// From 1, in characters.
    pub line: usize,
    pub column: usize,
    pub length: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ColumnSummary {
    pub name: String,
    pub declared: String,
    /// It is part of the key that names a row, so it cannot be left out.
    pub is_identity: bool,
}

/// Of a table's first rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FilterTrial {
    pub sampled: usize,
    pub matching: usize,
}

/// A table's first rows, as text. `None` is NULL.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ScriptTrial {
    pub columns_before: Vec<String>,
    pub columns_after: Vec<String>,
    pub rows: Vec<(Vec<Option<String>>, RowOutcome)>,
    /// Why the script, or a part of it, leaves this table alone.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RowOutcome {
    Written(Vec<Option<String>>),
    Dropped,
    /// The task would stop here.
    Failed(String),
}
