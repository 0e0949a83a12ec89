//! Whether the redo holds what capture needs.

use std::collections::HashSet;

use penstock_core::{Result, TableName};
use penstock_model::{Check, Finding, TaskDefinition};
use penstock_transform::etl::Script as EtlScript;
use penstock_transform::names::SourceNames;

use super::counted;
use super::inventory::{Inventory, Selected};
use super::script::{Script, quote_table};
use crate::connection::Connection;
use crate::database::Database;

pub(super) fn archive_log(database: &Database) -> Finding {
    let check = Check::ArchiveLog;
    if database.archives {
        return Finding::passed(check, "The source archives its redo logs.");
    }
    let mut root = vec!["SHUTDOWN IMMEDIATE", "STARTUP MOUNT", "ALTER DATABASE ARCHIVELOG", "ALTER DATABASE OPEN"];
    root.extend(database.is_cdb.then_some("ALTER PLUGGABLE DATABASE ALL OPEN"));
    let script = Script { root: root.into_iter().map(String::from).collect(), ..Script::default() };
    let remedy = "Run this in SQL*Plus as SYSDBA. It restarts the database; on RAC, stop the other instances first.";
    Finding::failed(check, "The source is in NOARCHIVELOG mode, so its redo is overwritten.", remedy)
        .with_sql(script.render(database.container.as_ref()))
}

pub(super) fn force_logging(database: &Database) -> Finding {
    let check = Check::ForceLogging;
    if database.force_logging {
        return Finding::passed(check, "Force logging is on.");
    }
    let risk = "Rows from a NOLOGGING direct-path load are not in the redo. They never arrive, and nothing shows it.";
    Finding::alert(check, "Force logging is off.", "Run this at the source as an administrator.", risk)
        .with_sql(Script::in_root("ALTER DATABASE FORCE LOGGING").render(database.container.as_ref()))
}

/// Each table with the types of its log groups. 9i has no such types.
async fn log_groups(source: &mut Connection, task: &TaskDefinition) -> Result<Option<HashSet<(TableName, String)>>> {
    if !source.has_column("DBA_LOG_GROUPS", "LOG_GROUP_TYPE").await? {
        return Ok(None);
    }
    let mut groups = HashSet::new();
    for owner in task.objects.iter().map(|object| object.database.as_str()) {
        let rows =
            source.rows("SELECT TABLE_NAME, LOG_GROUP_TYPE FROM DBA_LOG_GROUPS WHERE OWNER = :1", &[owner]).await?;
        groups.extend(rows.iter().map(|row| (TableName::new(owner, row.text(0)), row.text(1).into())));
    }
    Ok(Some(groups))
}

/// The tables with a filter, and those whose columns the ETL script reads. An update of one column can take such a row
/// into the destination, or change what the script makes of the others. Subscribers expect whole rows of every table.
fn read_in_full<'a>(task: &TaskDefinition, inventory: &'a Inventory) -> Vec<&'a TableName> {
    let script = task.etl.as_deref().and_then(|text| EtlScript::parse(text).ok());
    let is_read = |table: &Selected| {
        let (script, layout) = (script.as_ref()?, &table.definition.as_ref()?.layout);
        let names = SourceNames::of(layout);
        script.bind(&table.name, layout, &|name| names.find(name)).ok().map(|program| !program.read.is_empty())
    };
    let mut filtered = HashSet::new();
    for object in &task.objects {
        let tables = object.tables.iter().flatten().filter(|table| table.filter.is_some());
        filtered.extend(tables.map(|table| TableName::new(&object.database, &table.name)));
    }
    let is_whole = |table: &&Selected| {
        task.subscription.is_some() || filtered.contains(&table.name) || is_read(table) == Some(true)
    };
    let tables = inventory.tables.iter().filter(is_whole);
    tables.map(|table| &table.name).collect()
}

pub(super) async fn supplemental(
    source: &mut Connection,
    database: &Database,
    task: &TaskDefinition,
    inventory: &Inventory,
) -> Result<Finding> {
    let (check, logged, pdb) = (Check::SupplementalLogging, database.supplemental, database.container.as_ref());
    let levels =
        [("PRIMARY KEY", "PRIMARY KEY LOGGING", logged.primary_key), ("UNIQUE", "UNIQUE KEY LOGGING", logged.unique)];
    let lacking: Vec<_> = levels.into_iter().filter(|(.., is_on)| !is_on && !logged.all).collect();
    let mut partial = if logged.all { Vec::new() } else { read_in_full(task, inventory) };
    // Only the database's own logging reaches the tables that a schema gains later.
    let gains_tables = task.objects.iter().any(|object| object.is_whole());
    let wants_all = task.subscription.is_some() && gains_tables && !logged.all;
    if logged.minimal && lacking.is_empty() && partial.is_empty() && !wants_all {
        let what = if logged.all { "all columns" } else { "primary and unique keys" };
        return Ok(Finding::passed(check, format!("The database logs {what} for every table.")));
    }
    let groups = log_groups(source, task).await?;
    let has =
        |table: &TableName, kind: &str| groups.as_ref().is_some_and(|it| it.contains(&(table.clone(), kind.into())));
    partial.retain(|table| !has(table, "ALL COLUMN LOGGING"));
    let mut unlogged = Vec::new();
    for table in inventory.tables.iter().map(|table| &table.name).filter(|table| !has(table, "ALL COLUMN LOGGING")) {
        let missing: Vec<_> =
            lacking.iter().filter(|(_, kind, _)| !has(table, kind)).map(|(level, ..)| *level).collect();
        if !missing.is_empty() {
            unlogged.push((table, missing.join(", ")));
        }
    }

    let mut script = Script::default();
    script.root.extend((!logged.minimal).then(|| "ALTER DATABASE ADD SUPPLEMENTAL LOG DATA".into()));
    let add = |table: &TableName, levels: &str| {
        let table = quote_table(&table.database, &table.table);
        format!("ALTER TABLE {table} ADD SUPPLEMENTAL LOG DATA ({levels}) COLUMNS")
    };
    script.local.extend(partial.iter().filter(|_| !wants_all).map(|table| add(table, "ALL")));
    if wants_all {
        script.root.push("ALTER DATABASE ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS".into());
    } else if !gains_tables && groups.is_some() {
        let rest = unlogged.iter().filter(|(table, _)| !partial.contains(table));
        script.local.extend(rest.map(|(table, levels)| add(table, levels)));
    } else if !lacking.is_empty() {
        let levels = lacking.iter().map(|(level, ..)| *level).collect::<Vec<_>>().join(", ");
        let levels = if groups.is_some() { levels } else { levels.replace("UNIQUE", "UNIQUE INDEX") };
        script.root.push(format!("ALTER DATABASE ADD SUPPLEMENTAL LOG DATA ({levels}) COLUMNS"));
    }
    let remedy = "Run this at the source as an administrator. It affects only later redo, so let the transactions \
        that are open end before the task starts.";
    let finding = if !logged.minimal {
        Finding::failed(check, "Minimal supplemental logging is off.", remedy)
    } else if !unlogged.is_empty() {
        Finding::failed(check, format!("The redo of {} lacks key columns.", counted(unlogged.len(), "table")), remedy)
    } else if task.subscription.is_some() && (wants_all || !partial.is_empty()) {
        let risk = "An update's record has only the keys and the changed columns. The others are NONE.";
        Finding::alert(check, "Not every column is logged.", remedy, risk)
    } else if !partial.is_empty() {
        let tables = counted(partial.len(), "table");
        Finding::failed(check, format!("The redo of {tables} lacks columns that a filter or the script needs."), remedy)
    } else if gains_tables && !lacking.is_empty() {
        let risk = "A new table in a selected schema would be logged without its keys, and its first update or \
            delete could stop the task.";
        Finding::alert(check, "Each selected table logs its keys, but the database does not.", remedy, risk)
    } else {
        Finding::passed(check, "Minimal logging is on, and each selected table logs its keys.")
    };
    let details = unlogged.iter().map(|(table, levels)| format!("{table}: no {levels} logging"));
    let details = details.chain(partial.iter().map(|table| format!("{table}: no ALL logging")));
    Ok(finding.with_details(details.collect()).with_sql(script.render(pdb)))
}
