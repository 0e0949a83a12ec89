//! What the picker has selected.

use std::collections::{BTreeMap, BTreeSet};

use penstock_model::{DatabaseSelection, DatabaseSummary, TableSelection};

/// By database. `None` is the whole database; a set is never empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection(BTreeMap<String, Option<BTreeSet<String>>>);

impl From<Vec<DatabaseSelection>> for Selection {
    fn from(objects: Vec<DatabaseSelection>) -> Self {
        let names = |tables: Vec<TableSelection>| tables.into_iter().map(|table| table.name).collect();
        Self(objects.into_iter().map(|object| (object.database, object.tables.map(names))).collect())
    }
}

impl Selection {
    pub fn objects(&self) -> Vec<DatabaseSelection> {
        let listed = |names: &BTreeSet<String>| names.iter().map(|name| TableSelection::named(name)).collect();
        let object = |(database, tables): (&String, &Option<_>)| DatabaseSelection {
            database: database.clone(),
            tables: tables.as_ref().map(listed),
            ..Default::default()
        };
        self.0.iter().map(object).collect()
    }

    pub fn is_whole(&self, database: &str) -> bool {
        self.0.get(database) == Some(&None)
    }

    pub fn is_partial(&self, database: &str) -> bool {
        matches!(self.0.get(database), Some(Some(_)))
    }

    pub fn has_table(&self, database: &str, table: &str) -> bool {
        self.0.get(database).is_some_and(|tables| tables.as_ref().is_none_or(|tables| tables.contains(table)))
    }

    pub fn set_database(&mut self, database: &str, selected: bool) {
        if selected {
            self.0.insert(database.into(), None);
        } else {
            self.0.remove(database);
        }
    }

    pub fn add_table(&mut self, database: &str, table: &str) {
        if let Some(tables) = self.0.entry(database.into()).or_insert_with(|| Some(BTreeSet::new())) {
            tables.insert(table.into());
        }
    }

    /// A whole database becomes the list of its other tables, which `catalog` gives.
    pub fn remove_table(&mut self, database: &str, table: &str, catalog: &[DatabaseSummary]) {
        let Some(entry) = self.0.get_mut(database) else { return };
        let known = catalog.iter().filter(|known| known.name == database).flat_map(|known| &known.tables);
        let tables = entry.get_or_insert_with(|| known.map(|table| table.name.clone()).collect());
        tables.remove(table);
        if tables.is_empty() {
            self.0.remove(database);
        }
    }

    /// The number and the size in bytes of the selected tables.
    pub fn totals(&self, catalog: &[DatabaseSummary]) -> (usize, u64) {
        let tables = catalog.iter().flat_map(|database| database.tables.iter().map(move |table| (database, table)));
        let selected = tables.filter(|(database, table)| self.has_table(&database.name, &table.name));
        selected.fold((0, 0), |(count, bytes), (_, table)| (count + 1, bytes + table.bytes))
    }
}

#[cfg(test)]
mod tests {
    use penstock_model::TableSummary;

    use super::*;

    #[test]
    fn a_whole_database_gives_way_to_its_other_tables_and_then_to_nothing() {
        let table = |name: &str| TableSummary { name: name.into(), rows: 1, bytes: 10 };
        let catalog = [DatabaseSummary { name: "shop".into(), tables: vec![table("a"), table("b")] }];
        let mut selection = Selection::default();
        selection.set_database("shop", true);
        selection.add_table("shop", "a");
        assert!(selection.is_whole("shop") && selection.totals(&catalog) == (2, 20));
        selection.remove_table("shop", "a", &catalog);
        assert_eq!(selection.objects()[0].tables, Some(vec![TableSelection::named("b")]));
        assert_eq!(Selection::from(selection.objects()), selection);
        selection.remove_table("shop", "b", &catalog);
        assert!(selection.objects().is_empty());
    }
}
