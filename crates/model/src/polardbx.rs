//! How the tables that a task creates are spread over the data nodes of a PolarDB-X destination.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DatabaseSelection, TableSelection};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, expecting = "an object such as {\"tables\": []}")]
pub struct PolardbxSettings {
    /// Tables that are not listed are partitioned by their primary key.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<TableDistribution>,
}

impl PolardbxSettings {
    pub const TABLES_FIELD: &str = "polardbx.tables";
    pub const MOST_KEY_COLUMNS: usize = 5;

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub fn choice(&self, database: &str, table: &str) -> Option<&TableDistribution> {
        self.tables.iter().find(|choice| choice.names(database, table))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with \"database\", \"table\" and \"distribution\"")]
pub struct TableDistribution {
    pub database: String,
    pub table: String,
    pub distribution: Distribution,
    /// Only with [`Distribution::Key`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
}

impl TableDistribution {
    /// PolarDB-X ignores letter case in names.
    pub fn names(&self, database: &str, table: &str) -> bool {
        self.database.to_lowercase() == database.to_lowercase() && self.table.to_lowercase() == table.to_lowercase()
    }

    /// Whether any of the selection arrives in its database.
    pub fn is_in(&self, object: &DatabaseSelection) -> bool {
        self.database.to_lowercase() == object.rename.as_ref().unwrap_or(&object.database).to_lowercase()
    }

    /// Whether one of the selection's tables may be the one that it names.
    pub fn is_of(&self, object: &DatabaseSelection) -> bool {
        let is_named =
            |table: &TableSelection| self.names(&self.database, table.rename.as_ref().unwrap_or(&table.name));
        self.is_in(object) && object.only_tables().is_none_or(|tables| tables.iter().any(is_named))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Distribution {
    /// On one data node.
    #[default]
    Single,
    /// A whole copy on every data node.
    Broadcast,
    /// Partitioned by a hash of columns.
    Key,
}
