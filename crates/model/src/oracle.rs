//! The settings of a task whose source is Oracle, and what its tables become.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, expecting = "an object such as {\"name_case\": \"lower\"}")]
pub struct OracleSettings {
    pub name_case: NameCase,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub column_types: Vec<ColumnOverride>,
    /// Precheck reads the columns whose values may not fit.
    pub scan_values: bool,
    /// Online logs are left alone, so a change arrives only after its log is archived.
    pub archived_logs_only: bool,
    /// Where a task that only streams begins. `None` is the present.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<StartPoint>,
    /// A table in the account's own schema is written every second, which keeps an idle database's redo moving.
    pub heartbeat: bool,
}

impl OracleSettings {
    pub const HEARTBEAT_TABLE: &str = "PENSTOCK_HEARTBEAT";

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// The letter case of database, table, column and key names at the destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NameCase {
    #[default]
    Keep,
    Lower,
    Upper,
}

impl NameCase {
    pub const ALL: [Self; 3] = [Self::Keep, Self::Lower, Self::Upper];

    pub fn apply(self, name: &str) -> String {
        match self {
            Self::Keep => name.into(),
            Self::Lower => name.to_lowercase(),
            Self::Upper => name.to_uppercase(),
        }
    }
}

/// A column, by the source's names, and what it becomes in place of its usual type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with \"database\", \"table\", \"column\" and \"type\"")]
pub struct ColumnOverride {
    pub database: String,
    pub table: String,
    pub column: String,
    /// In MySQL's dialect, such as `DECIMAL(12,2)`. `None` keeps the usual type.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub destination_type: Option<String>,
    /// A number or a time with more digits than the type holds is rounded and counted, and does not stop the task.
    #[serde(default)]
    pub round: bool,
}

/// Transactions that commit after this arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase", expecting = "{\"scn\": 4711} or {\"time\": \"2031-05-09T14:00:00+08:00\"}")]
pub enum StartPoint {
    Scn(u64),
    Time(jiff::Timestamp),
}

/// What a source table becomes, as it is shown before the start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TableMapping {
    pub database: String,
    pub table: String,
    /// `database.table` at the destination.
    pub destination: String,
    pub columns: Vec<ColumnMapping>,
    /// What is left out or changed, apart from columns: a key, an index, a check.
    pub notes: Vec<String>,
    /// The CREATE TABLE, or why the table cannot be carried.
    pub create: Option<String>,
    pub fault: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ColumnMapping {
    pub name: String,
    pub source_type: String,
    pub destination_name: String,
    /// `None` for a column that is left out.
    pub destination_type: Option<String>,
    /// What it would be without an override.
    pub usual_type: Option<String>,
    /// Whether an override's `round` means anything for it.
    pub can_round: bool,
    /// Which values do not fit, or what is not kept.
    pub note: Option<String>,
    /// Why its type or its override cannot be used.
    pub fault: Option<String>,
}

/// The oldest redo that capture may still need. Anything older can be deleted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NeededLogs {
    pub scn: u64,
    /// Each thread's number, and the sequence that holds the SCN.
    pub sequences: Vec<(u32, u64)>,
    /// The open transaction that began there, as XIDUSN.XIDSLT.XIDSQN.
    pub transaction: Option<String>,
}
