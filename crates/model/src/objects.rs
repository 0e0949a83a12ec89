//! What a task selects, and what it makes of each database, table and column. Names are the source's.

use std::collections::BTreeSet;
use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"database\": \"shop\"}")]
pub struct DatabaseSelection {
    pub database: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rename: Option<String>,
    /// `None` selects the whole database, with the tables that it gains later.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tables: Option<Vec<TableSelection>>,
    /// The whole database is selected, and `tables` only holds settings.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub all_tables: bool,
    /// For the tables that have no list of their own. `None` is all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operations: Option<BTreeSet<Operation>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ddl_operations: Option<BTreeSet<DdlOperation>>,
    /// Every table is merged; see [`TableSelection::merge`].
    #[serde(default, skip_serializing_if = "Not::not")]
    pub merge: bool,
}

impl DatabaseSelection {
    pub fn whole(database: impl Into<String>) -> Self {
        Self { database: database.into(), ..Self::default() }
    }

    /// `None` if the whole database is selected.
    pub fn only_tables(&self) -> Option<&[TableSelection]> {
        self.tables.as_deref().filter(|_| !self.all_tables)
    }

    /// The same tables, whole and under their own names.
    pub fn without_settings(&self) -> Self {
        let tables = self.only_tables().map(|tables| tables.iter().map(|it| TableSelection::named(&it.name)).collect());
        Self { tables, ..Self::whole(&self.database) }
    }

    pub fn is_whole(&self) -> bool {
        self.only_tables().is_none()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"name\": \"orders\"}")]
pub struct TableSelection {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rename: Option<String>,
    /// A condition in the source's dialect.
    #[serde(rename = "where", default, skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
    /// `None` leaves it to the database's list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operations: Option<BTreeSet<Operation>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ddl_operations: Option<BTreeSet<DdlOperation>>,
    /// `None` selects every column, with those that the table gains later.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<Vec<ColumnSelection>>,
    /// Every column is selected, and `columns` only holds new names.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub all_columns: bool,
    /// Other tables write to the same destination table, and a column says where each row came from.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub merge: bool,
}

impl TableSelection {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// `None` if every column is selected.
    pub fn only_columns(&self) -> Option<&[ColumnSelection]> {
        self.columns.as_deref().filter(|_| !self.all_columns)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"name\": \"total\"}")]
pub struct ColumnSelection {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rename: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Insert,
    Update,
    Delete,
}

impl Operation {
    pub const ALL: [Self; 3] = [Self::Insert, Self::Update, Self::Delete];
}

/// `Alter` includes CREATE INDEX and DROP INDEX.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DdlOperation {
    Create,
    Alter,
    Rename,
    Truncate,
    Drop,
}

impl DdlOperation {
    pub const ALL: [Self; 5] = [Self::Create, Self::Alter, Self::Rename, Self::Truncate, Self::Drop];
}

/// The column of merged tables, which holds `label/database.table` of each row's source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, expecting = "an object such as {\"label\": \"east\"}")]
pub struct MergeSettings {
    pub column: String,
    /// `None` is the task's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

impl Default for MergeSettings {
    fn default() -> Self {
        Self { column: "penstock_source".into(), label: None }
    }
}

/// Has a table copied again, once for each value of `round`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with \"database\", \"table\" and \"round\"")]
pub struct Recopy {
    pub database: String,
    pub table: String,
    pub round: u32,
}
