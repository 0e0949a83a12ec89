//! Whether the redo holds what capture needs.

use std::collections::HashSet;

use penstock_core::{Result, TableName};
use penstock_model::{Check, Finding, TaskDefinition};

use super::counted;
use super::inventory::Inventory;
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
    if logged.minimal && lacking.is_empty() {
        let what = if logged.all { "all columns" } else { "primary and unique keys" };
        return Ok(Finding::passed(check, format!("The database logs {what} for every table.")));
    }
    let groups = log_groups(source, task).await?;
    let has =
        |table: &TableName, kind: &str| groups.as_ref().is_some_and(|it| it.contains(&(table.clone(), kind.into())));
    let mut unlogged = Vec::new();
    for table in inventory.tables.iter().map(|table| &table.name).filter(|table| !has(table, "ALL COLUMN LOGGING")) {
        let missing: Vec<_> =
            lacking.iter().filter(|(_, kind, _)| !has(table, kind)).map(|(level, ..)| *level).collect();
        if !missing.is_empty() {
            unlogged.push((table, missing.join(", ")));
        }
    }

    // Only the database's own logging reaches the tables that a schema gains later.
    let gains_tables = task.objects.iter().any(|object| object.is_whole());
    let mut script = Script::default();
    script.root.extend((!logged.minimal).then(|| "ALTER DATABASE ADD SUPPLEMENTAL LOG DATA".into()));
    if !gains_tables && groups.is_some() {
        script.local.extend(unlogged.iter().map(|(table, levels)| {
            format!(
                "ALTER TABLE {} ADD SUPPLEMENTAL LOG DATA ({levels}) COLUMNS",
                quote_table(&table.database, &table.table)
            )
        }));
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
    } else if gains_tables {
        let risk = "A new table in a selected schema would be logged without its keys, and its first update or \
            delete could stop the task.";
        Finding::alert(check, "Each selected table logs its keys, but the database does not.", remedy, risk)
    } else {
        Finding::passed(check, "Minimal logging is on, and each selected table logs its keys.")
    };
    let details = unlogged.iter().map(|(table, levels)| format!("{table}: no {levels} logging"));
    Ok(finding.with_details(details.collect()).with_sql(script.render(pdb)))
}
