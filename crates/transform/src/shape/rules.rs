//! A task's settings, looked up by the names that layouts carry: for Oracle, in the task's letter case.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use penstock_core::{Result, RowFilter, Table, TableDefinition, TableName, same_identifier};
use penstock_model::{
    DatabaseKind, DatabaseSelection, DdlOperation, MergeSettings, NameCase, Operation, Phase, TableSelection,
    TaskDefinition,
};
use penstock_sql::reshape::Reshaping;
use serde::{Deserialize, Serialize};

use super::{Shape, mismatch};
use crate::etl::{Program, Script};
use crate::filter;
use crate::names::SourceNames;

/// gh-ost and pt-online-schema-change build `_orders_gho` or `_orders_new`, and then rename it to `orders`.
const SHADOW_SUFFIXES: [&str; 4] = ["_gho", "_del", "_new", "_old"];

/// All that decides what the destination holds. The checkpoint keeps it, to tell what the user has changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub objects: Vec<DatabaseSelection>,
    pub etl: Option<String>,
    pub charset: Option<String>,
    pub merge: MergeSettings,
}

struct Database {
    /// Without its tables.
    selection: DatabaseSelection,
    is_whole: bool,
    tables: HashMap<String, TableSelection>,
}

pub struct Rules {
    pub settings: Settings,
    pub(super) streams: bool,
    source: DatabaseKind,
    case: Option<NameCase>,
    label: String,
    script: Option<Result<Script>>,
    databases: HashMap<String, Database>,
    keeps_definitions: bool,
    has_filters: bool,
    shapes: Mutex<HashMap<TableName, Arc<Shape>>>,
}

fn cased(case: Option<NameCase>, name: &str) -> String {
    case.map_or(name.into(), |case| case.apply(name))
}

impl Rules {
    pub fn new(task: &TaskDefinition) -> Self {
        let TaskDefinition { objects, etl, charset, merge, .. } = task.clone();
        Self::with(
            task,
            Settings {
                objects,
                etl: etl.map(|it| it.trim_end().into()).filter(|it: &String| !it.is_empty()),
                charset,
                merge,
            },
        )
    }

    /// The task as it was under other settings.
    pub fn with(task: &TaskDefinition, settings: Settings) -> Self {
        let case = (task.source.kind == DatabaseKind::Oracle).then_some(task.oracle.name_case);
        let database = |object: &DatabaseSelection| {
            let tables = object.tables.iter().flatten().map(|it| (cased(case, &it.name), it.clone())).collect();
            let selection = DatabaseSelection { tables: None, ..object.clone() };
            (cased(case, &object.database), Database { selection, is_whole: object.is_whole(), tables })
        };
        let parse = |text: &String| Script::parse(text).map_err(|it| mismatch(format!("The ETL script, {it}")));
        let keeps_table =
            |it: &TableSelection| it.rename.is_none() && it.columns.is_none() && it.operations.is_none() && !it.merge;
        let keeps_database = |it: &DatabaseSelection| {
            it.rename.is_none() && it.operations.is_none() && !it.merge && it.tables.iter().flatten().all(keeps_table)
        };
        Self {
            streams: task.has(Phase::Incremental),
            source: task.source.kind,
            case,
            label: settings.merge.label.clone().unwrap_or(task.id().into()),
            script: settings.etl.as_ref().map(parse),
            databases: settings.objects.iter().map(database).collect(),
            keeps_definitions: settings.etl.is_none()
                && settings.charset.is_none()
                && settings.objects.iter().all(keeps_database),
            has_filters: settings
                .objects
                .iter()
                .flat_map(|it| it.tables.iter().flatten())
                .any(|it| it.filter.is_some()),
            shapes: Mutex::default(),
            settings,
        }
    }

    /// Whether every table arrives under its own name, with its own columns and keys.
    pub fn keeps_definitions(&self) -> bool {
        self.keeps_definitions
    }

    pub fn has_filters(&self) -> bool {
        self.has_filters
    }

    /// For a name as the user writes it.
    pub fn name(&self, database: &str, table: &str) -> TableName {
        TableName::new(cased(self.case, database), cased(self.case, table))
    }

    pub fn selects(&self, name: &TableName) -> bool {
        self.databases.get(&name.database).is_some_and(|it| it.is_whole || it.tables.contains_key(&name.table))
    }

    pub(super) fn listed(&self, name: &TableName) -> Option<&TableSelection> {
        self.databases.get(&name.database)?.tables.get(&name.table)
    }

    /// A shadow table gets the rows and columns that its table does, so that it can take that table's place.
    pub(super) fn row_settings(&self, name: &TableName) -> Option<&TableSelection> {
        let tables = &self.databases.get(&name.database)?.tables;
        let mut shadowed = std::iter::successors(shadowed(&name.table), |it| it.strip_prefix('_'));
        tables.get(&name.table).or_else(|| shadowed.find_map(|table| tables.get(table)))
    }

    pub fn has_database(&self, name: &str) -> bool {
        self.databases.contains_key(name)
    }

    pub fn database(&self, name: &str) -> String {
        self.databases.get(name).and_then(|it| it.selection.rename.clone()).unwrap_or(name.into())
    }

    /// By the destination's names.
    pub fn whole_databases(&self) -> BTreeSet<String> {
        self.databases.iter().filter(|(_, it)| it.is_whole).map(|(name, _)| self.database(name)).collect()
    }

    pub fn destination(&self, name: &TableName) -> TableName {
        let table = self.listed(name).and_then(|it| it.rename.as_ref());
        TableName::new(self.database(&name.database), table.unwrap_or(&name.table))
    }

    /// The selection, as the destination will have it.
    pub fn arriving_objects(&self) -> Vec<DatabaseSelection> {
        let arriving = |object: &DatabaseSelection| {
            let name = |table: &TableSelection| self.destination(&self.name(&object.database, &table.name)).table;
            DatabaseSelection {
                tables: object.only_tables().map(|it| it.iter().map(name).map(TableSelection::named).collect()),
                ..DatabaseSelection::whole(self.database(&cased(self.case, &object.database)))
            }
        };
        self.settings.objects.iter().map(arriving).collect()
    }

    pub fn is_merged(&self, name: &TableName) -> bool {
        self.databases.get(&name.database).is_some_and(|it| it.selection.merge)
            || self.listed(name).is_some_and(|it| it.merge)
    }

    pub fn label(&self, name: &TableName) -> Option<String> {
        self.is_merged(name).then(|| format!("{}/{name}", self.label))
    }

    pub(super) fn operations(&self, name: &TableName) -> BTreeSet<Operation> {
        let of_database = || self.databases.get(&name.database)?.selection.operations.clone();
        let own = self.listed(name).and_then(|it| it.operations.clone());
        own.or_else(of_database).unwrap_or(Operation::ALL.into())
    }

    pub fn allows(&self, name: &TableName, operation: DdlOperation) -> bool {
        let of_database = || self.databases.get(&name.database)?.selection.ddl_operations.as_ref();
        let own = self.listed(name).and_then(|it| it.ddl_operations.as_ref());
        own.or_else(of_database).is_none_or(|allowed| allowed.contains(&operation))
    }

    /// Whether the destination is meant to keep rows that the source has lost, which a new copy would lose too.
    pub fn keeps_history(&self, name: &TableName) -> bool {
        !self.operations(name).contains(&Operation::Delete) || !self.allows(name, DdlOperation::Truncate)
    }

    /// Whether rows stay as the source no longer has them. Its keys need not hold among them.
    pub fn keeps_old_rows(&self, name: &TableName) -> bool {
        !self.operations(name).is_superset(&[Operation::Update, Operation::Delete].into())
    }

    /// Whether the rows that only the destination has would be bound for a table that does not keep them.
    pub fn loses_history(&self, from: &TableName, to: &TableName) -> bool {
        self.keeps_history(from) && (!self.keeps_history(to) || shadowed(&to.table).is_some())
    }

    /// By the list of columns alone. `None` if it is left out.
    pub(super) fn column(&self, table: &TableName, name: &str) -> Option<String> {
        let Some(settings) = self.row_settings(table) else { return Some(name.into()) };
        match settings.columns.iter().flatten().find(|it| same_identifier(&it.name, name)) {
            Some(listed) => Some(listed.rename.clone().unwrap_or(name.into())),
            None => settings.only_columns().is_none().then(|| name.into()),
        }
    }

    /// As much as can be told without the table's layout.
    pub fn reshaping_by_name(&self, name: &TableName) -> Reshaping {
        let listed = self.row_settings(name).into_iter().flat_map(|it| it.columns.iter().flatten());
        Reshaping {
            source: name.clone(),
            name: self.destination(name),
            columns: listed.filter(|it| it.rename.is_some()).map(|it| (it.name.clone(), it.rename.clone())).collect(),
            source_column: self.is_merged(name).then(|| self.settings.merge.column.clone()),
            lacks_foreign_keys: self.is_merged(name) || self.keeps_old_rows(name),
            ..Reshaping::default()
        }
    }

    pub(super) fn filter_text(&self, name: &TableName) -> Option<&str> {
        self.row_settings(name)?.filter.as_deref().filter(|text| !text.trim().is_empty())
    }

    pub(super) fn filter(&self, table: &Table) -> Result<Option<RowFilter>> {
        let read = |text| {
            let names = SourceNames::of(table);
            filter::read(text, self.source, table, &|name| names.find(name))
        };
        let read = self.filter_text(&table.name).map(read).transpose();
        read.map_err(|mistake| mismatch(format!("The filter of {}, {mistake}", table.name)))
    }

    pub(super) fn script_names_tables(&self) -> bool {
        self.script.iter().flatten().any(Script::names_tables)
    }

    /// `None` if the script leaves the table alone.
    pub(super) fn program(&self, table: &Table) -> Result<Option<Program>> {
        let Some(script) = &self.script else { return Ok(None) };
        let names = SourceNames::of(table);
        let name = TableName::new(&names.table.database, scripted_name(&names.table.table));
        let bound = script.as_ref().map_err(Clone::clone)?.bind(&name, table, &|name| names.find(name));
        let program = bound.map_err(|mistake| mismatch(format!("The ETL script for {}, {mistake}", table.name)))?;
        Ok(Some(program).filter(|program| !program.is_empty()))
    }

    pub(super) fn shapes(&self) -> MutexGuard<'_, HashMap<TableName, Arc<Shape>>> {
        self.shapes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails if the settings do not fit the table.
    pub fn shape(&self, layout: &Arc<Table>) -> Result<Arc<Shape>> {
        if let Some(known) = self.shapes().get(&layout.name).filter(|known| Arc::ptr_eq(&known.source, layout)) {
            return Ok(known.clone());
        }
        let shape = Arc::new(Shape::new(self, layout)?);
        self.shapes().insert(layout.name.clone(), shape.clone());
        Ok(shape)
    }

    /// The table as the destination is to have it.
    pub fn definition(&self, definition: &TableDefinition) -> Result<TableDefinition> {
        self.shape(&definition.layout)?.definition(self, definition)
    }
}

/// pt-online-schema-change adds underscores in front while the name is taken, and gh-ost may add the time.
pub(super) fn shadowed(table: &str) -> Option<&str> {
    let name = SHADOW_SUFFIXES.iter().find_map(|suffix| table.strip_prefix('_')?.strip_suffix(suffix))?;
    let is_time = |digits: &str| digits.len() == 14 && digits.bytes().all(|it| it.is_ascii_digit());
    Some(name.rsplit_once('_').filter(|(_, last)| is_time(last)).map_or(name, |(first, _)| first))
}

/// The name by which a script knows the table.
pub(super) fn scripted_name(table: &str) -> &str {
    shadowed(table).map_or(table, |name| name.trim_start_matches('_'))
}
