use std::collections::{BTreeMap, BTreeSet};

use penstock_model::{DatabaseSelection, TableSelection};
use serde::{Deserialize, Serialize};

use crate::TableName;

/// The databases and tables that a task follows, by their source names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection(BTreeMap<String, Option<BTreeSet<String>>>);

impl Selection {
    pub fn new(objects: &[DatabaseSelection]) -> Self {
        let tables = |object: &DatabaseSelection| {
            object.only_tables().map(|tables| tables.iter().map(|table| table.name.clone()).collect())
        };
        Self(objects.iter().map(|object| (object.database.clone(), tables(object))).collect())
    }

    pub fn objects(&self) -> Vec<DatabaseSelection> {
        let object = |(database, tables): (&String, &Option<BTreeSet<String>>)| DatabaseSelection {
            tables: tables.as_ref().map(|tables| tables.iter().map(TableSelection::named).collect()),
            ..DatabaseSelection::whole(database)
        };
        self.0.iter().map(object).collect()
    }

    pub fn contains(&self, name: &TableName) -> bool {
        self.0.get(&name.database).is_some_and(|tables| tables.as_ref().is_none_or(|it| it.contains(&name.table)))
    }

    /// Whether any of the database's tables is selected.
    pub fn touches(&self, database: &str) -> bool {
        self.0.contains_key(database)
    }

    pub fn has_whole(&self, database: &str) -> bool {
        matches!(self.0.get(database), Some(None))
    }

    pub fn databases(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The tables that are selected by name, not through their database.
    pub fn named_tables(&self) -> impl Iterator<Item = TableName> {
        self.0
            .iter()
            .flat_map(|(database, tables)| tables.iter().flatten().map(|it| TableName::new(database.clone(), it)))
    }
}
