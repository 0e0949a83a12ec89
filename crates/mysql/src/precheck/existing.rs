//! Selected tables that the destination already has, or lacks.

use std::sync::Arc;

use penstock_core::{ColumnType, Occupancy, Result, Table, TableName};
use penstock_model::{Check, ExistingTables, Finding, MethodKind, Phase, TaskDefinition};
use penstock_sql::{quote, quote_table, string_literal};

use super::arrivals::merge_faults;
use super::compatibility::clause;
use super::{Arrivals, counted};
use crate::connection::Connection;
use crate::destination::comparison::{as_stored, differences, local_keys, missing_cascades};
use crate::destination::session::share;

#[derive(Default)]
struct Survey<'a> {
    absent: Vec<&'a TableName>,
    present: Vec<&'a TableName>,
    filled: Vec<&'a TableName>,
    differences: Vec<String>,
    blockers: Vec<String>,
    mends: Vec<String>,
    /// Merged tables that have rows with this task's labels, each with the statement that removes them.
    shares: Vec<(String, String)>,
}

async fn survey<'a>(arrivals: &'a Arrivals, destination: &mut Connection, task: &TaskDefinition) -> Result<Survey<'a>> {
    let mut survey = Survey::default();
    for ((source, _), label) in arrivals.tables.iter().zip(&arrivals.labels) {
        let name = &source.layout.name;
        let Some((mut existing, spread)) = destination.spread_definition(name).await? else {
            survey.absent.push(name);
            continue;
        };
        let column = &task.merge.column;
        if let Some(label) = label.as_ref().filter(|_| existing.layout.column_index(column).is_some()) {
            survey
                .blockers
                .extend(merge_faults(&source.layout, &existing.layout).iter().map(|it| format!("{name}: {it}")));
            if destination.occupancy_of(&share(name, column, label)).await? == Occupancy::Filled {
                survey
                    .shares
                    .push((format!("{name}: {label}"), format!("DELETE FROM {};", share(name, column, label))));
            }
            continue;
        }
        survey.present.push(name);
        if source.layout.origin.is_some() {
            drop_display_widths(Arc::make_mut(&mut existing.layout));
        }
        if destination.occupancy(name).await? == Occupancy::Filled {
            survey.filled.push(name);
        }
        let has_more_columns = existing.layout.columns.iter().any(|it| source.layout.column_index(&it.name).is_none());
        if has_more_columns && destination.server.is_polardbx() {
            survey.differences.push(format!("{name}: an update at the source resets its extra columns"));
        }
        for difference in differences(&as_stored(&source.layout, &destination.server.profile()), &existing.layout)
            .into_iter()
            .chain(local_keys(&source.layout, &existing.layout, &spread))
            .chain(missing_cascades(&source.layout, &existing.layout))
        {
            let list = if difference.blocking { &mut survey.blockers } else { &mut survey.differences };
            list.push(format!("{name}: {}", difference.text));
        }
        if !existing.layout.transactional {
            survey.mends.push(format!("ALTER TABLE {} ENGINE = InnoDB;", quote_table(name)));
        }
        let [database, table] = [&name.database, &name.table].map(|part| string_literal(part));
        let triggers = format!(
            "SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema = {database} AND \
             event_object_table = {table}"
        );
        for trigger in destination.rows(&triggers).await?.iter().map(|row| row.text(0)) {
            survey.blockers.push(format!("{name}: trigger {trigger} would fire on replicated rows"));
            survey.mends.push(format!("DROP TRIGGER {};", quote_table(&TableName::new(&name.database, trigger))));
        }
    }
    Ok(survey)
}

/// MariaDB shows `int` as `int(11)`, which a translated table would seem to differ from.
fn drop_display_widths(table: &mut Table) {
    for column in table.columns.iter_mut().filter(|column| matches!(column.kind, ColumnType::Integer { .. })) {
        if let Some((start, end)) = column.declared.find('(').zip(column.declared.find(')')) {
            column.declared.replace_range(start..=end.max(start), "");
        }
    }
}

/// Into another database, because the names of their constraints would be in the way too.
fn move_aside(tables: &[&TableName]) -> String {
    let aside = |name: &TableName| TableName::new(format!("{}_old", name.database), &name.table);
    let mut statements: Vec<_> =
        tables.iter().map(|name| format!("CREATE DATABASE IF NOT EXISTS {};", quote(&aside(name).database))).collect();
    statements.dedup();
    statements.extend(
        tables.iter().map(|name| format!("RENAME TABLE {} TO {};", quote_table(name), quote_table(&aside(name)))),
    );
    statements.join("\n")
}

fn empty(tables: &[&TableName]) -> String {
    let statements = tables.iter().map(|name| format!("\nTRUNCATE TABLE {}; -- removes its rows", quote_table(name)));
    format!("SET foreign_key_checks = 0;{}", statements.collect::<String>())
}

pub(super) async fn tables(
    arrivals: &Arrivals,
    destination: &mut Connection,
    task: &TaskDefinition,
) -> Result<Finding> {
    let check = Check::DestinationTables;
    let Survey { absent, present, filled, differences, blockers, mends, shares } =
        survey(arrivals, destination, task).await?;
    let names = |tables: &[&TableName]| tables.iter().map(ToString::to_string).collect::<Vec<_>>();
    if !task.has(Phase::Schema) && !absent.is_empty() {
        let found =
            format!("The destination lacks {}, and the task has no schema phase.", counted(absent.len(), "table"));
        return Ok(Finding::failed(check, found, "Add the schema phase, or create the tables first.")
            .with_details(names(&absent)));
    }
    if task.method.as_ref().is_some_and(|method| method.swap) && !present.is_empty() {
        let found = format!("The first run replaces {} at the destination.", counted(present.len(), "existing table"));
        let remedy = "Save their rows first if you need them, or choose other names.";
        return Ok(Finding::alert(check, found, remedy, "Their rows are lost.").with_details(names(&present)));
    }
    // A scheduled migration takes tables that have been emptied.
    let wants_names = task.has(Phase::Schema) && task.method.is_none();
    let in_the_way = if wants_names {
        &present[..]
    } else if task.has(Phase::Full) {
        &filled[..]
    } else {
        &[]
    };
    if task.existing_tables == ExistingTables::Report && !in_the_way.is_empty() {
        let (state, sql) =
            if wants_names { ("of the same name", move_aside(in_the_way)) } else { ("with rows", empty(in_the_way)) };
        let found = format!("The destination already has {} {state}.", counted(in_the_way.len(), "table"));
        let remedy = match task.method.as_ref().is_some_and(|method| method.kind == MethodKind::SameDatabase) {
            true => "Have the task load and swap the tables, or run this at the destination before each run:",
            false => "Choose \"Ignore errors and proceed\" for existing tables, or run this at the destination:",
        };
        return Ok(Finding::failed(check, found, remedy).with_details(names(in_the_way)).with_sql(sql));
    }
    if task.existing_tables == ExistingTables::Report && task.has(Phase::Full) && !shares.is_empty() {
        let (details, statements): (Vec<_>, Vec<_>) = shares.into_iter().unzip();
        let remedy = "Give the task another label for merged tables, or run this at the destination:";
        let finding = Finding::failed(check, "Merged tables already have rows with this task's label.", remedy);
        return Ok(finding.with_details(details).with_sql(statements.join("\n")));
    }
    if !blockers.is_empty() {
        let remedy =
            "Alter them at the destination to match the source, or drop them and let the schema phase create them.";
        let finding = Finding::failed(check, "Existing tables cannot take the source's rows exactly.", remedy);
        return Ok(finding.with_details([blockers, differences].concat()).with_sql(mends.join("\n")));
    }
    let kept = if task.has(Phase::Full) { names(&filled) } else { Vec::new() };
    if present.is_empty() {
        return Ok(Finding::passed(
            check,
            if absent.len() == arrivals.tables.len() {
                "No selected table exists at the destination yet."
            } else {
                "The merged tables at the destination can take these rows too."
            },
        ));
    }
    if kept.is_empty() && differences.is_empty() {
        return Ok(Finding::passed(
            check,
            format!("{} there, with the source's columns and keys.", counted(present.len(), "table")),
        ));
    }
    Ok(Finding::alert(
        check,
        format!("{} at the destination will be used as found.", counted(present.len(), "existing table")),
        "For an exact copy, drop these tables at the destination and let the schema phase create them.",
        "The copy keeps rows that are already there, even where they differ from the source, and the stream \
         overwrites them. \
         A value that does not fit stops the task.",
    )
    .with_details(kept.into_iter().map(|name| format!("{name}: it has rows")).chain(differences).collect()))
}

/// Oracle stores an empty string as NULL, so such a column holds NULLs that its applications never wrote.
pub(super) async fn nullable_columns(arrivals: &Arrivals, destination: &mut Connection) -> Result<Finding> {
    let check = Check::NullableColumns;
    let (mut details, mut mends) = (Vec::new(), Vec::new());
    for source in arrivals.layouts() {
        let Some(existing) = destination.definition(&source.name).await? else { continue };
        let is_nullable = |name: &str| source.column_index(name).is_some_and(|index| source.columns[index].nullable);
        for column in existing.layout.columns.iter().filter(|it| !it.nullable && is_nullable(&it.name)) {
            details.push(format!("{}.{}", source.name, column.name));
            let relaxed = clause(&existing, column).trim().trim_end_matches(',').replacen(" NOT NULL", " NULL", 1);
            mends.push(format!("ALTER TABLE {} MODIFY {relaxed};", quote_table(&source.name)));
        }
    }
    if details.is_empty() {
        return Ok(Finding::passed(check, "No nullable column goes to an existing NOT NULL column."));
    }
    let found = format!("{} can be NULL at the source, and not at the destination.", counted(details.len(), "column"));
    let risk = "Oracle stores an empty string as NULL. The first NULL in one of these columns stops the task.";
    Ok(Finding::alert(check, found, "Run this at the destination:", risk)
        .with_details(details)
        .with_sql(mends.join("\n")))
}
