//! Fits a schema change to the task's settings, before it is replayed.

use std::sync::Arc;

use penstock_core::{ErrorKind, Result, SchemaChange, SchemaChangeKind, Table, TableFate, TableName};
use penstock_model::DdlOperation;
use penstock_transform::shape::{DdlOutcome, Shape};

use super::Applier;
use crate::record::TableRecord;

fn fate<'a>(change: &'a SchemaChange, name: &TableName) -> Option<&'a TableFate> {
    change.tables.iter().find(|(it, _)| it == name).map(|(_, fate)| fate)
}

fn is_drop(change: &SchemaChange) -> bool {
    change.renames.is_empty() && change.involved.iter().all(|name| fate(change, name) == Some(&TableFate::Gone))
}

/// The name that a table has after all the statement's renames.
fn final_name<'a>(change: &'a SchemaChange, name: &'a TableName) -> &'a TableName {
    change.renames.iter().fold(name, |name, (from, to)| if from == name { to } else { name })
}

impl Applier<'_> {
    fn layout_before(&self, name: &TableName) -> Option<&Arc<Table>> {
        self.checkpoint.tables().get(name)?.layout.as_ref()
    }

    fn layout_after<'a>(&'a self, change: &'a SchemaChange, name: &TableName) -> Option<&'a Arc<Table>> {
        match fate(change, name) {
            Some(TableFate::Known(layout)) => Some(layout),
            Some(_) => None,
            None => self.layout_before(name),
        }
    }

    /// Whether the user has left this kind of DDL out for the table.
    pub(super) fn leaves_out(&self, change: &SchemaChange, name: &TableName) -> bool {
        let creates = change.statement.as_ref().is_some_and(penstock_transform::shape::creates_table);
        let operations: &[_] = match (fate(change, name), self.checkpoint.tables().contains_key(name)) {
            _ if change.kind == SchemaChangeKind::Truncate => &[DdlOperation::Truncate],
            _ if change.renames.iter().any(|(from, _)| from == name) => &[DdlOperation::Rename],
            _ if !change.renames.is_empty() => &[],
            (Some(TableFate::Gone), _) if change.statement.is_some() => &[DdlOperation::Drop],
            (Some(_), false) => &[DdlOperation::Create],
            (Some(_), true) if creates => &[DdlOperation::Create, DdlOperation::Drop],
            (Some(_), true) if change.statement.is_some() => &[DdlOperation::Alter],
            _ => &[],
        };
        operations.iter().any(|&operation| !self.attempt.task.rules.allows(name, operation))
    }

    /// The statement of a DROP lacks the tables that are to stay, and only goes when all are.
    pub(super) fn is_left_out(&self, change: &SchemaChange) -> bool {
        let mut verdicts = change.involved.iter().map(|name| self.leaves_out(change, name));
        if is_drop(change) { !change.involved.is_empty() && verdicts.all(|it| it) } else { verdicts.any(|it| it) }
    }

    /// The merged tables that lose this task's rows in place of the statement.
    pub(super) fn emptied_shares(&self, change: &SchemaChange) -> Vec<TableName> {
        let removes_rows = change.kind == SchemaChangeKind::Truncate || is_drop(change);
        let is_emptied = |name: &&TableName| self.attempt.task.rules.is_merged(name) && !self.leaves_out(change, name);
        change.involved.iter().filter(|_| removes_rows).filter(is_emptied).cloned().collect()
    }

    /// Its statement is then the destination's, and empty if nothing is to run there.
    pub(super) fn reshape_schema_change(&self, mut change: SchemaChange) -> Result<SchemaChange> {
        use SchemaChangeKind::{Define, Recopy, Swap, Truncate};
        if !matches!(change.kind, Define | Swap | Truncate | Recopy) || change.involved.is_empty() {
            return Ok(change);
        }
        let rules = &self.attempt.task.rules;
        if self.is_left_out(&change) {
            let is_known = change.tables.iter().all(|(_, fate)| *fate != TableFate::Unknown);
            if change.kind == Recopy && change.statement.is_some() && is_known {
                change.kind = Define;
            }
            return Ok(change);
        }
        let carries_over = self.carries_over(&change)?;
        let Some(statement) = change.statement.clone() else { return Ok(change) };
        let outcome = if is_drop(&change) {
            let is_dropped = |name: &&TableName| !rules.is_merged(name) && !self.leaves_out(&change, name);
            rules.drop_statement(&statement, &change.involved, is_dropped)
        } else if change.kind == Recopy || !carries_over {
            DdlOutcome::NeedsCopy
        } else {
            let after = |name: &TableName| self.layout_after(&change, final_name(&change, name));
            let layouts = |name: &TableName| (self.layout_before(name).cloned(), after(name).cloned());
            rules.statement(&change, &statement, &layouts)?
        };
        match outcome {
            DdlOutcome::Run(sql) if sql != statement.sql => {
                change.original.get_or_insert(statement.sql);
                change.statement.iter_mut().for_each(|statement| statement.sql.clone_from(&sql));
            }
            DdlOutcome::Run(_) => {}
            DdlOutcome::NeedsCopy => change.kind = Recopy,
        }
        Ok(change)
    }

    /// Whether the rows at the destination are still the right ones afterwards. Fails if the settings no longer fit.
    fn carries_over(&self, change: &SchemaChange) -> Result<bool> {
        let rules = &self.attempt.task.rules;
        let is_there = |name: &TableName| self.checkpoint.tables().get(name).is_some_and(TableRecord::is_followed);
        let shape = |layout: Option<&Arc<Table>>| layout.map(|it| rules.shape(it)).transpose();
        let context = |error: penstock_core::Error| match error.kind() {
            ErrorKind::SettingsMismatch => error.context(&change.summary),
            _ => error,
        };
        let (mut carries_over, mut shapes) = (true, Vec::<Arc<Shape>>::new());
        for name in &change.involved {
            let before = shape(self.layout_before(name).filter(|_| is_there(name)))?;
            let successors = [name, final_name(change, name)].map(|name| self.layout_after(change, name));
            if let Some(before) = &before {
                let check = |after: &&Arc<Table>| before.require_named_columns(after, rules);
                successors.iter().flatten().try_for_each(check).map_err(context)?;
            }
            let is_followed = before.is_some() || !self.checkpoint.tables().contains_key(name);
            let after = shape(successors[1].filter(|_| is_followed)).map_err(context)?;
            if let Some((before, after)) = before.zip(after.as_ref()) {
                carries_over &= before.carries_over(after, rules);
            }
            shapes.extend(after);
        }
        // CREATE TABLE LIKE and EXCHANGE PARTITION make one table of another.
        if let ([first, second], true) = (&shapes[..], change.renames.is_empty()) {
            carries_over &= first.carries_over(second, rules);
        }
        Ok(carries_over)
    }
}
