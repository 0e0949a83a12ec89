//! The selected databases, tables and columns, and their new names.

use std::collections::{HashMap, HashSet};

use super::{Errors, MAX_IDENTIFIER_CHARS};
use crate::{DatabaseKind, DatabaseSelection, TableSelection, TaskDefinition};

const MAX_FILTER_CHARS: usize = 16_000;

pub(super) fn check_objects(task: &TaskDefinition, errors: &mut Errors) {
    let TaskDefinition { objects, meta_database, .. } = task;
    let container = if task.source.kind == DatabaseKind::Oracle { "schema" } else { "database" };
    errors.require(!objects.is_empty(), "objects", format_args!("Choose at least one {container} or table."));
    let mut databases = HashSet::new();
    for (index, selection) in objects.iter().enumerate() {
        let (path, name) = (format!("objects[{index}]"), &selection.database);
        let field = format!("{path}.database");
        errors.text(&field, name, MAX_IDENTIFIER_CHARS);
        errors.require(databases.insert(name), &field, format_args!("{name} is listed twice; merge the entries."));
        errors.require(name != meta_database, &field, format_args!("{name} holds the checkpoints; leave it out."));
        check_rename(&path, selection.rename.as_deref(), errors);
        errors.require(
            selection.rename.as_ref() != Some(meta_database),
            format_args!("{path}.rename"),
            format_args!("{meta_database} holds the checkpoints; choose another name."),
        );
        let advice = format_args!("List a table, or leave the list out for the whole {container}.");
        errors.require(selection.only_tables().is_none_or(|it| !it.is_empty()), format_args!("{path}.tables"), advice);
        let mut names = HashSet::new();
        for (index, table) in selection.tables.iter().flatten().enumerate() {
            let path = format!("{path}.tables[{index}]");
            let field = format!("{path}.name");
            errors.text(&field, &table.name, MAX_IDENTIFIER_CHARS);
            errors.require(names.insert(&table.name), &field, format_args!("{} is listed twice.", table.name));
            check_table(&path, table, errors);
        }
    }
    check_clashes(task, errors);
}

fn check_rename(path: &str, rename: Option<&str>, errors: &mut Errors) {
    let Some(name) = rename else { return };
    let field = format!("{path}.rename");
    errors.text(&field, name, MAX_IDENTIFIER_CHARS);
    errors.require(name.trim().is_empty() || name.trim() == name, &field, "Remove the blank at its start or end.");
    errors.require(name.chars().all(|it| it <= '\u{ffff}'), &field, "MySQL's names cannot hold this character.");
}

fn check_table(path: &str, table: &TableSelection, errors: &mut Errors) {
    check_rename(path, table.rename.as_deref(), errors);
    if let Some(filter) = &table.filter {
        let (field, is_short) = (format!("{path}.where"), filter.chars().count() <= MAX_FILTER_CHARS);
        errors.require(!filter.trim().is_empty(), &field, "Enter a condition, or leave the filter out.");
        errors.require(is_short, &field, format_args!("Use at most {MAX_FILTER_CHARS} characters."));
    }
    let advice = "List a column, or leave the list out for all of them.";
    errors.require(table.only_columns().is_none_or(|it| !it.is_empty()), format_args!("{path}.columns"), advice);
    let (mut names, mut new_names) = (HashSet::new(), HashSet::new());
    for (index, column) in table.columns.iter().flatten().enumerate() {
        let (path, name) = (format!("{path}.columns[{index}]"), &column.name);
        errors.text(format_args!("{path}.name"), name, MAX_IDENTIFIER_CHARS);
        check_rename(&path, column.rename.as_deref(), errors);
        let (is_first, new_name) = (names.insert(name.to_lowercase()), column.rename.as_ref().unwrap_or(name));
        errors.require(is_first, format_args!("{path}.name"), format_args!("{name} is listed twice."));
        errors.require(
            new_names.insert(new_name.to_lowercase()) || !is_first,
            format_args!("{path}.rename"),
            format_args!("Two columns of {} would be called {new_name}.", table.name),
        );
    }
}

/// Among the listed tables. The precheck knows those of whole databases too.
fn check_clashes(task: &TaskDefinition, errors: &mut Errors) {
    let new_name = |name: &str, rename: &Option<String>| rename.clone().unwrap_or(task.oracle.name_case.apply(name));
    let mut arrivals: HashMap<_, (&DatabaseSelection, &TableSelection)> = HashMap::new();
    for (index, object) in task.objects.iter().enumerate() {
        for (place, table) in object.tables.iter().flatten().enumerate() {
            let (database, name) = (new_name(&object.database, &object.rename), new_name(&table.name, &table.rename));
            let Some((first, twin)) = arrivals.insert((database.clone(), name.clone()), (object, table)) else {
                continue;
            };
            let is_renamed = [&first.rename, &twin.rename, &object.rename, &table.rename].iter().any(|it| it.is_some());
            errors.require(
                !is_renamed || ((first.merge || twin.merge) && (object.merge || table.merge)),
                format_args!("objects[{index}].tables[{place}].rename"),
                format_args!(
                    "{}.{} and {}.{} would both become {database}.{name}. Rename one, or mark both as merged.",
                    first.database, twin.name, object.database, table.name
                ),
            );
        }
    }
}
