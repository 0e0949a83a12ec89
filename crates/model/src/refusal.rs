//! Rows that the destination refuses, and the user's choice to go on without them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// By the source's names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RefusedRow {
    pub database: String,
    pub table: String,
    /// Such as `id = 7`. In a table without a key, all the row's values.
    pub key: String,
    pub cause: String,
}

/// It takes effect only when the destination refuses the row, so a later version that fits does arrive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with \"database\", \"table\" and \"key\"")]
pub struct RowSkip {
    pub database: String,
    pub table: String,
    /// `None` is every row of the table that is refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SkippedRow {
    pub row: RefusedRow,
    pub at_ms: i64,
    /// It was to be deleted, not written.
    pub is_delete: bool,
    /// In the form of a key. Long values are cut short.
    pub values: String,
}

impl RefusedRow {
    pub fn skip(&self, whole_table: bool) -> RowSkip {
        let key = (!whole_table).then(|| self.key.clone());
        RowSkip { database: self.database.clone(), table: self.table.clone(), key }
    }
}
