//! The stream's DDL, as the destination is to run it.

use std::sync::Arc;

use penstock_core::{Result, SchemaChange, SchemaChangeKind, Statement, Table, TableName};
use penstock_sql::adapt::Refusal;
use penstock_sql::quote_table;
use penstock_sql::reshape::{self, Reshaping, Side};

use super::{Rules, mismatch};

pub enum DdlOutcome {
    /// Empty if nothing of it concerns the destination.
    Run(String),
    NeedsCopy,
}

/// Gives a table's layouts before and after a statement.
pub type Layouts<'a> = dyn Fn(&TableName) -> (Option<Arc<Table>>, Option<Arc<Table>>) + 'a;

pub fn creates_table(statement: &Statement) -> bool {
    reshape::creates_table(&statement.sql, &statement.settings)
}

/// Whether rows go with a partition.
pub fn removes_rows(statement: &Statement) -> bool {
    reshape::removes_rows(&statement.sql, &statement.settings)
}

/// The old and the new name, if one column has gone and one has come.
fn replaced_column<'a>(before: &'a Table, after: &'a Table) -> Option<(&'a str, &'a str)> {
    let only_in = |table: &'a Table, other: &Table| {
        let mut names = table.columns.iter().map(|it| it.name.as_str()).filter(|it| other.column_index(it).is_none());
        names.next().filter(|_| names.next().is_none())
    };
    only_in(before, after).zip(only_in(after, before))
}

impl Rules {
    /// For a table that cannot be copied again, whose settings the user has given a renamed column's new name. The
    /// destination has the column as the settings had it under its old one.
    pub fn mended_rename(&self, statement: &Statement, before: &Table, after: &Arc<Table>) -> Option<String> {
        let ((old, new), shape) = (replaced_column(before, after)?, self.shape(after).ok()?);
        let mut earlier = shape.reshaping.clone();
        let stored = shape.reshaping.column(new).map(|name| if name == new { old } else { name });
        earlier.columns.push((old.into(), stored.map(String::from)));
        let lookup = |name: &TableName, side| match side {
            _ if *name != after.name => self.reshaping_by_name(name),
            Side::Before => earlier.clone(),
            Side::After => shape.reshaping.clone(),
        };
        reshape::statement(&statement.sql, &statement.settings, &lookup).ok().filter(|_| shape.label.is_none())
    }

    /// In place of a statement that drops `tables`.
    pub fn drop_statement(
        &self,
        statement: &Statement,
        tables: &[TableName],
        is_dropped: impl Fn(&&TableName) -> bool,
    ) -> DdlOutcome {
        let names: Vec<_> = tables.iter().filter(is_dropped).map(|name| quote_table(&self.destination(name))).collect();
        DdlOutcome::Run(match names.len() {
            0 => String::new(),
            count if count == tables.len() && self.keeps_definitions() => statement.sql.clone(),
            _ => format!("DROP TABLE IF EXISTS {}", names.join(", ")),
        })
    }

    /// For any other statement.
    pub fn statement(&self, change: &SchemaChange, statement: &Statement, layouts: &Layouts) -> Result<DdlOutcome> {
        if self.keeps_definitions() {
            return Ok(DdlOutcome::Run(statement.sql.clone()));
        }
        if change.involved.iter().chain(change.renames.iter().map(|(_, to)| to)).any(|name| self.is_merged(name)) {
            return Ok(on_merged_table(change, statement, layouts));
        }
        let lookup = |name: &TableName, side| {
            let (before, after) = layouts(name);
            let layout = if side == Side::Before { before.or(after) } else { after.or(before) };
            let by_name = self.reshaping_by_name(name);
            match layout.and_then(|layout| self.shape(&layout).ok()) {
                Some(shape) => Reshaping { source: by_name.source, name: by_name.name, ..shape.reshaping.clone() },
                None => by_name,
            }
        };
        match reshape::statement(&statement.sql, &statement.settings, &lookup) {
            Ok(sql) => Ok(DdlOutcome::Run(sql)),
            Err(Refusal::NeedsCopy(_)) => Ok(DdlOutcome::NeedsCopy),
            Err(Refusal::Unsupported(cause)) => Err(mismatch(format!("{}: {cause}", change.summary))),
        }
    }
}

/// It would reach other sources' rows, so none runs. Where it bears on this source's, those are copied again.
fn on_merged_table(change: &SchemaChange, statement: &Statement, layouts: &Layouts) -> DdlOutcome {
    let keeps_rows = |name: &TableName| {
        let essence = |table: Arc<Table>| {
            (table.columns.clone(), Vec::from_iter(table.keys.iter().filter(|key| key.is_unique()).cloned()))
        };
        let (before, after) = layouts(name);
        before.map(essence) == after.map(essence)
    };
    let is_harmless = change.kind == SchemaChangeKind::Define
        && change.renames.is_empty()
        && change.involved.iter().all(keeps_rows)
        && !creates_table(statement)
        && !removes_rows(statement);
    match is_harmless || change.kind == SchemaChangeKind::Truncate {
        true => DdlOutcome::Run(String::new()),
        false => DdlOutcome::NeedsCopy,
    }
}
