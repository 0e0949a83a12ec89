//! What capture finds in the source's log.

use serde::{Deserialize, Serialize};

use crate::{Charset, Row, TableFate, TableName, data_bytes, row_weight};

/// Images may be partial; see [`crate::Value::Unlogged`]. A before image always identifies its row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RowChange {
    Insert(Row),
    Update { before: Row, after: Row },
    Delete(Row),
}

impl RowChange {
    /// The row before it, and the row after it.
    pub fn images(&self) -> (Option<&Row>, Option<&Row>) {
        match self {
            Self::Insert(row) => (None, Some(row)),
            Self::Update { before, after } => (Some(before), Some(after)),
            Self::Delete(row) => (Some(row), None),
        }
    }

    /// Of the row that it leaves, or else removes.
    pub fn data_bytes(&self) -> usize {
        let (Self::Insert(row) | Self::Update { after: row, .. } | Self::Delete(row)) = self;
        data_bytes(row)
    }

    pub fn weight(&self) -> usize {
        match self {
            Self::Insert(row) | Self::Delete(row) => row_weight(row),
            Self::Update { before, after } => row_weight(before) + row_weight(after),
        }
    }
}

/// Consecutive changes to one table, in the layout that the table had at their position.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowChanges {
    pub table: TableName,
    /// Foreign-key actions ran at the source without being logged, so they must run at the destination too.
    pub cascades: bool,
    pub changes: Vec<RowChange>,
    /// Empty, or one for each change. The change log stores them beside the rest.
    #[serde(skip)]
    pub addresses: Vec<Option<Address>>,
}

impl RowChanges {
    /// Whether they may have changed other tables' rows without a trace in the log.
    pub fn may_cascade(&self) -> bool {
        self.cascades && self.changes.iter().any(|change| !matches!(change, RowChange::Insert(_)))
    }
}

/// Where the source stores a row. Within one transaction it tells apart rows that share a key.
pub type Address = u128;

/// The session state that decides what a DDL statement does. `None` leaves the destination's default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionSettings {
    pub sql_mode: String,
    /// A fixed offset such as `+05:30`.
    pub time_zone: Option<String>,
    /// Microseconds since 1970.
    pub timestamp_us: Option<u64>,
    pub explicit_defaults_for_timestamp: Option<bool>,
    /// The increment and the offset.
    pub auto_increment: Option<(u16, u16)>,
    /// Whether MariaDB ran it, to which some words mean other things than to MySQL. `None` for a translation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mariadb: Option<bool>,
}

/// DDL in MySQL's dialect, with every table name qualified.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statement {
    pub sql: String,
    pub settings: SessionSettings,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SchemaChangeKind {
    /// If the tables look as they did before, it has not run or may safely run again.
    #[default]
    Define,
    /// It moves data between tables or columns that look alike, so the tables do not show whether it ran.
    Swap,
    /// It empties a table, and is replayed like a row change.
    Truncate,
    /// The log does not say which rows the involved tables now hold; they must be copied again.
    Recopy,
    /// The user has changed how the tables' values are converted. Those whose types change are copied again.
    Remap,
    /// The rows stay as they are, under new addresses. Slices that were read around it may have missed some.
    Relocate,
    /// A transaction committed whose rows lie before the start of capture. Any table may have changed.
    UnseenRows,
    /// A view, routine or trigger may have changed. They are read from the source again.
    Objects,
    /// It concerns an object that tasks do not carry, such as an event. Users are told.
    NotFollowed,
}

/// A change to anything but rows. It stands alone in its transaction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SchemaChange {
    pub kind: SchemaChangeKind,
    /// For events and errors.
    pub summary: String,
    /// The source's own text, if the statement is a translation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
    pub statement: Option<Statement>,
    /// The selected tables that the statement names, whether or not they exist before or after it.
    pub involved: Vec<TableName>,
    /// The new state of the catalog: the involved tables, and those whose foreign keys follow a rename.
    pub tables: Vec<(TableName, TableFate)>,
    /// Old and new names, in the statement's order.
    pub renames: Vec<(TableName, TableName)>,
    pub databases: Vec<(String, Charset)>,
    /// For subscribers. One that the source has made up has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_logged: Option<LoggedDdl>,
}

/// A statement in the source's own words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoggedDdl {
    /// Where its unqualified names are.
    pub database: String,
    pub sql: String,
}
