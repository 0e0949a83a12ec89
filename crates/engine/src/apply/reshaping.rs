//! Fits a schema change to the task's settings, before it is replayed.

use std::sync::Arc;

use penstock_core::{Result, SchemaChange, SchemaChangeKind, Table, TableFate, TableName};
use penstock_model::DdlOperation;
use penstock_transform::shape::{DdlOutcome, Shape, creates_table, removes_rows};

use super::Applier;
use crate::record::TableState;

fn fate<'a>(change: &'a SchemaChange, name: &TableName) -> Option<&'a TableFate> {
    change.tables.iter().find(|(it, _)| it == name).map(|(_, fate)| fate)
}

fn is_drop(change: &SchemaChange) -> bool {
    change.renames.is_empty() && change.involved.iter().all(|name| fate(change, name) == Some(&TableFate::Gone))
}

/// The involved tables but the model of a CREATE TABLE LIKE, which stays as it is.
pub(super) fn subjects(change: &SchemaChange) -> Vec<TableName> {
    let creates = change.statement.as_ref().is_some_and(creates_table);
    change.involved.iter().filter(|name| !creates || fate(change, name).is_some()).cloned().collect()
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

    pub(super) fn keeps_layouts(&self, change: &SchemaChange) -> bool {
        let is_kept = |name: &TableName| self.layout_before(name) == self.layout_after(change, name);
        change.renames.is_empty() && change.involved.iter().all(is_kept)
    }

    /// Whether the user has left this kind of DDL out for the table.
    pub(super) fn leaves_out(&self, change: &SchemaChange, name: &TableName) -> bool {
        let creates = change.statement.as_ref().is_some_and(creates_table);
        let operations: &[_] = match (fate(change, name), self.checkpoint.tables().contains_key(name)) {
            _ if change.kind == SchemaChangeKind::Truncate => &[DdlOperation::Truncate],
            _ if change.renames.iter().any(|(from, _)| from == name) => &[DdlOperation::Rename],
            _ if !change.renames.is_empty() => &[],
            (Some(TableFate::Gone), _) if change.statement.is_some() => &[DdlOperation::Drop],
            (Some(_), false) => &[DdlOperation::Create],
            (Some(_), true) if creates => &[DdlOperation::Create, DdlOperation::Drop],
            (Some(_), true) if change.statement.as_ref().is_some_and(removes_rows) => {
                &[DdlOperation::Alter, DdlOperation::Truncate]
            }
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
        let empties = change.kind == SchemaChangeKind::Truncate || is_drop(change);
        let is_emptied = |name: &&TableName| self.attempt.task.rules.is_merged(name) && !self.leaves_out(change, name);
        change.involved.iter().filter(|_| empties).filter(is_emptied).cloned().collect()
    }

    /// Its statement is then the destination's, and empty if nothing is to run there.
    pub(super) fn reshape_schema_change(&self, mut change: SchemaChange) -> Result<SchemaChange> {
        use SchemaChangeKind::{Define, Recopy, Swap, Truncate};
        if !matches!(change.kind, Define | Swap | Truncate | Recopy) || change.involved.is_empty() {
            return Ok(change);
        }
        let rules = &self.attempt.task.rules;
        self.require_named_columns(&change).map_err(|error| error.context(&change.summary))?;
        if self.is_left_out(&change) {
            let is_known = change.tables.iter().all(|(_, fate)| *fate != TableFate::Unknown);
            if change.kind == Recopy && change.statement.is_some() && is_known {
                change.kind = Define;
            }
            return Ok(change);
        }
        let mended = self.mended_rename(&change);
        let carries_over = mended.is_some() || self.carries_over(&change)?;
        let Some(statement) = change.statement.clone() else { return Ok(change) };
        let outcome = if let Some(sql) = mended {
            DdlOutcome::Run(sql)
        } else if is_drop(&change) {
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

    /// For each table, against whatever takes its name and against what it becomes under another.
    fn require_named_columns(&self, change: &SchemaChange) -> Result<()> {
        for name in &change.involved {
            let record = self.checkpoint.tables().get(name).filter(|record| record.state != TableState::Skipped);
            let Some(before) = record.and_then(|it| it.layout.as_ref().or(it.former_layout.as_ref())) else { continue };
            for after in [name, final_name(change, name)].into_iter().filter_map(|it| self.layout_after(change, it)) {
                self.attempt.task.rules.require_named_columns(before, after)?;
            }
        }
        Ok(())
    }

    /// The statement, if it renames a column of a table that new settings could not send back to the copy.
    fn mended_rename(&self, change: &SchemaChange) -> Option<String> {
        let ([name], task) = (&change.involved[..], &self.attempt.task) else { return None };
        self.checkpoint.tables().get(name).filter(|record| !(record.owned && task.copies()))?;
        let (before, after) = (self.layout_before(name)?, self.layout_after(change, name)?);
        let statement = change.statement.as_ref().filter(|_| change.kind == SchemaChangeKind::Define)?;
        task.rules.mended_rename(statement, before, after).filter(|_| !creates_table(statement))
    }

    /// Whether the rows at the destination are still the right ones afterwards. Fails if the settings no longer fit.
    fn carries_over(&self, change: &SchemaChange) -> Result<bool> {
        let rules = &self.attempt.task.rules;
        let (mut carries_over, mut shapes) = (true, Vec::<Arc<Shape>>::new());
        for name in &change.involved {
            let record = self.checkpoint.tables().get(name);
            if record.is_some_and(|record| !record.is_followed()) {
                continue;
            }
            let new_name = final_name(change, name);
            let Some(after) = self.layout_after(change, new_name) else { continue };
            let after = rules.shape(after).map_err(|error| error.context(&change.summary))?;
            if let Some(before) = self.layout_before(name) {
                carries_over &= rules.shape(before).is_ok_and(|before| before.carries_over(&after, rules));
                carries_over &= new_name == name || !rules.loses_history(name, new_name);
            }
            shapes.push(after);
        }
        // CREATE TABLE LIKE and EXCHANGE PARTITION make one table of another.
        if let ([first, second], true) = (&shapes[..], change.renames.is_empty()) {
            let is_empty_twin =
                change.statement.as_ref().is_some_and(creates_table) && first.layout.columns == second.layout.columns;
            carries_over &= is_empty_twin || first.carries_over(second, rules);
        }
        Ok(carries_over)
    }
}
