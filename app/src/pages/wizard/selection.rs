//! What the picker has selected, and what it makes of each object.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use penstock_model::{DatabaseSelection, DatabaseSummary, DdlOperation, NameCase, Operation, TableSelection};

/// A database, or one of its tables, by the source's names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub database: String,
    pub table: Option<String>,
}

impl Object {
    pub fn database(name: &str) -> Self {
        Self { database: name.into(), table: None }
    }

    pub fn table(database: &str, name: &str) -> Self {
        Self { database: database.into(), table: Some(name.into()) }
    }

    pub fn name(&self) -> &str {
        self.table.as_ref().unwrap_or(&self.database)
    }

    pub fn is_table(&self) -> bool {
        self.table.is_some()
    }

    /// `search` is in lower case.
    pub fn matches(&self, search: &str) -> bool {
        search.is_empty() || self.to_string().to_lowercase().contains(search)
    }
}

impl fmt::Display for Object {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.database)?;
        self.table.iter().try_for_each(|table| write!(out, ".{table}"))
    }
}

/// What the source has: by database and table, the estimated rows and bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Catalog(pub BTreeMap<String, BTreeMap<String, (u64, u64)>>);

impl From<Vec<DatabaseSummary>> for Catalog {
    fn from(databases: Vec<DatabaseSummary>) -> Self {
        let entry = |DatabaseSummary { name, tables }| {
            (name, tables.into_iter().map(|table| (table.name, (table.rows, table.bytes))).collect())
        };
        Self(databases.into_iter().map(entry).collect())
    }
}

impl Catalog {
    fn tables(&self, database: &str) -> impl Iterator<Item = &String> {
        self.0.get(database).into_iter().flat_map(BTreeMap::keys)
    }

    /// A table's rows and bytes, or a database's tables and bytes.
    pub fn size(&self, object: &Object) -> Option<(u64, u64)> {
        let tables = self.0.get(&object.database)?;
        match &object.table {
            Some(table) => tables.get(table).copied(),
            None => Some((tables.len() as u64, tables.values().map(|(_, bytes)| bytes).sum())),
        }
    }
}

/// A database has a table's settings, but for the filter and the columns.
pub type Settings = TableSelection;

fn is_plain(settings: &Settings) -> bool {
    *settings == Settings::named(&settings.name)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operations {
    pub rows: BTreeSet<Operation>,
    pub ddl: BTreeSet<DdlOperation>,
}

impl Default for Operations {
    fn default() -> Self {
        Self { rows: Operation::ALL.into(), ddl: DdlOperation::ALL.into() }
    }
}

impl Operations {
    pub fn overridden_by(self, settings: Option<&Settings>) -> Self {
        Self {
            rows: settings.and_then(|it| it.operations.clone()).unwrap_or(self.rows),
            ddl: settings.and_then(|it| it.ddl_operations.clone()).unwrap_or(self.ddl),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Database {
    settings: Settings,
    is_whole: bool,
    /// Of a whole database, only those with settings. Of any other, at least one.
    tables: BTreeMap<String, Settings>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// For the names that are not given.
    case: NameCase,
    databases: BTreeMap<String, Database>,
}

impl Selection {
    pub fn new(objects: Vec<DatabaseSelection>, case: NameCase) -> Self {
        let entry = |object: DatabaseSelection| {
            let is_whole = object.is_whole();
            let DatabaseSelection { database, rename, tables, operations, ddl_operations, merge, .. } = object;
            let settings = Settings { rename, operations, ddl_operations, merge, ..Settings::named(&database) };
            let tables = tables.into_iter().flatten().map(|table| (table.name.clone(), table)).collect();
            (database, Database { settings, is_whole, tables })
        };
        Self { case, databases: objects.into_iter().map(entry).collect() }
    }

    pub fn objects(&self) -> Vec<DatabaseSelection> {
        let object = |Database { settings, is_whole, tables }: &Database| {
            let Settings { name: database, rename, operations, ddl_operations, merge, .. } = settings.clone();
            let all_tables = *is_whole && !tables.is_empty();
            let tables = (!is_whole || all_tables).then(|| tables.values().cloned().collect());
            DatabaseSelection { database, rename, tables, all_tables, operations, ddl_operations, merge }
        };
        self.databases.values().map(object).collect()
    }

    /// Each selected database, followed by its selected tables.
    pub fn list(&self, catalog: &Catalog) -> Vec<Object> {
        let mut list = Vec::new();
        for (name, database) in &self.databases {
            let mut tables: Vec<_> = database.tables.keys().collect();
            if database.is_whole {
                tables.extend(catalog.tables(name));
                tables.sort();
                tables.dedup();
            }
            list.push(Object::database(name));
            list.extend(tables.into_iter().map(|table| Object::table(name, table)));
        }
        list
    }

    pub fn is_empty(&self) -> bool {
        self.databases.is_empty()
    }

    pub fn clear(&mut self) {
        self.databases.clear();
    }

    /// A database counts only if it is selected whole.
    pub fn has(&self, object: &Object) -> bool {
        let has_table = |it: &Database| object.table.as_ref().is_some_and(|table| it.tables.contains_key(table));
        self.databases.get(&object.database).is_some_and(|it| it.is_whole || has_table(it))
    }

    pub fn has_part_of(&self, object: &Object) -> bool {
        !object.is_table() && self.databases.get(&object.database).is_some_and(|it| !it.is_whole)
    }

    pub fn add(&mut self, object: &Object) {
        self.edit(object, |_| ());
        if let Some(database) = self.databases.get_mut(&object.database).filter(|_| !object.is_table()) {
            database.is_whole = true;
            database.tables.retain(|_, table| !is_plain(table));
        }
    }

    /// A whole database that loses a table becomes the list of its others, which `catalog` gives.
    pub fn remove(&mut self, object: &Object, catalog: &Catalog) {
        if let (Some(database), Some(table)) = (self.databases.get_mut(&object.database), &object.table) {
            if std::mem::take(&mut database.is_whole) {
                for name in catalog.tables(&object.database) {
                    database.tables.entry(name.clone()).or_insert_with(|| Settings::named(name));
                }
            }
            database.tables.remove(table);
            if !database.tables.is_empty() {
                return;
            }
        }
        self.databases.remove(&object.database);
    }

    pub fn settings(&self, object: &Object) -> Option<&Settings> {
        let database = self.databases.get(&object.database)?;
        object.table.as_ref().map_or(Some(&database.settings), |table| database.tables.get(table))
    }

    pub fn has_settings(&self, object: &Object) -> bool {
        self.settings(object).is_some_and(|settings| !is_plain(settings))
    }

    /// Those of the database that holds a table.
    fn inherited(&self, object: &Object) -> Option<&Settings> {
        self.databases.get(&object.database).filter(|_| object.is_table()).map(|database| &database.settings)
    }

    /// Selects the object too, if it is not.
    pub fn edit(&mut self, object: &Object, edit: impl FnOnce(&mut Settings)) {
        let database = self.databases.entry(object.database.clone()).or_insert_with(|| Database {
            settings: Settings::named(&object.database),
            is_whole: !object.is_table(),
            tables: BTreeMap::new(),
        });
        let Some(name) = &object.table else { return edit(&mut database.settings) };
        let table = database.tables.entry(name.clone()).or_insert_with(|| Settings::named(name));
        edit(table);
        if database.is_whole && is_plain(table) {
            database.tables.remove(name);
        }
    }

    pub fn usual_name(&self, source_name: &str) -> String {
        self.case.apply(source_name)
    }

    pub fn new_name(&self, object: &Object) -> String {
        self.settings(object).and_then(|it| it.rename.clone()).unwrap_or_else(|| self.usual_name(object.name()))
    }

    pub fn rename(&mut self, object: &Object, name: String) {
        let rename = (name != self.usual_name(object.name())).then_some(name);
        self.edit(object, |settings| settings.rename = rename);
    }

    pub fn renames_anything(&self) -> bool {
        let mut all = self.databases.values().flat_map(|it| std::iter::once(&it.settings).chain(it.tables.values()));
        all.any(|settings| settings.rename.is_some())
    }

    pub fn is_merged(&self, object: &Object) -> bool {
        [self.inherited(object), self.settings(object)].into_iter().flatten().any(|settings| settings.merge)
    }

    pub fn operations(&self, object: &Object) -> Operations {
        Operations::default().overridden_by(self.inherited(object)).overridden_by(self.settings(object))
    }

    /// A list that says no more than the database's is not kept, so that the table goes on following that.
    pub fn set_operations(&mut self, object: &Object, Operations { rows, ddl }: Operations) {
        let usual = Operations::default().overridden_by(self.inherited(object));
        self.edit(object, |settings| {
            settings.operations = (rows != usual.rows).then_some(rows);
            settings.ddl_operations = (ddl != usual.ddl).then_some(ddl);
        });
    }
}

#[cfg(test)]
pub mod tests;
