//! The selected tables as wholes: their names, their keys and their parents.

use std::collections::{BTreeSet, HashMap};

use penstock_core::{Result, Selection, TableName};
use penstock_model::{Check, Finding, TaskDefinition};
use penstock_sql::oracle::KeyKind;
use penstock_sql::oracle::translate::Identity;

use super::counted;
use super::inventory::{Inventory, Selected};
use super::script::{Script, quote_table};
use crate::connection::{Connection, quote};
use crate::database::Database;
use crate::mapper::fault_text;

const MINED_NAME_BYTES: usize = 30;

pub(super) fn selected(inventory: &Inventory, task: &TaskDefinition, ignores_case: bool) -> Finding {
    let check = Check::SelectedObjects;
    let fold = |name: &str| if ignores_case { name.to_lowercase() } else { name.to_owned() };
    let mut faults = inventory.faults.clone();
    for owner in task.objects.iter().map(|object| &object.database) {
        if fold(&task.oracle.name_case.apply(owner)) == fold(&task.meta_database) {
            faults.push(format!("{owner}: it would become {}, which holds the checkpoints", task.meta_database));
        }
    }
    let mut by_destination_name = HashMap::new();
    for Selected { name, schema, translation, .. } in &inventory.tables {
        let becomes = fold(&translation.name.to_string());
        if let Some(twin) = by_destination_name.insert(becomes.clone(), name) {
            faults.push(format!("{twin} and {name}: both would become {becomes}"));
        }
        let whole = translation.faults.iter().filter(|fault| fault.column.is_none());
        faults.extend(whole.map(|fault| format!("{} {}", fault_text(schema, fault), fault.remedy)));
    }
    if !faults.is_empty() {
        let remedy = "Spell names as Oracle's dictionary does, usually in capitals, or leave these objects out.";
        return Finding::failed(check, format!("{} cannot be used.", counted(faults.len(), "selected object")), remedy)
            .with_details(faults);
    }
    let found = format!("{} in {}", counted(inventory.tables.len(), "table"), counted(task.objects.len(), "schema"));
    if inventory.left_behind.is_empty() || task.subscription.is_some() {
        return Finding::passed(check, found + ".");
    }
    Finding::alert(
        check,
        format!("{found}; {} will not be carried over.", counted(inventory.left_behind.len(), "other object")),
        "Replace them at the destination yourself. Triggers come only with a whole schema.",
        "The destination will lack these objects. What triggers write at the source does arrive.",
    )
    .with_details(inventory.left_behind.clone())
}

/// The bytes are those of the database's character set.
async fn is_too_long(source: &mut Connection, name: &str) -> Result<bool> {
    if name.is_ascii() || name.len() <= MINED_NAME_BYTES {
        return Ok(name.len() > MINED_NAME_BYTES);
    }
    Ok(source.row("SELECT LENGTHB(:1) FROM DUAL", &[name]).await?.number(0) > Some(MINED_NAME_BYTES))
}

pub(super) async fn name_lengths(
    source: &mut Connection,
    database: &Database,
    inventory: &Inventory,
) -> Result<Finding> {
    let check = Check::NameLengths;
    let (mut long, mut script) = (Vec::new(), Script::default());
    for owner in inventory.tables.iter().map(|table| &table.name.database).collect::<BTreeSet<_>>() {
        if is_too_long(source, owner).await? {
            long.push(format!("schema {owner}, which cannot be renamed"));
        }
    }
    let shorten = |name: &str, number: usize| {
        let ending = format!("_{number}");
        quote(&format!("{}{ending}", &name[..name.floor_char_boundary(MINED_NAME_BYTES - ending.len())]))
    };
    for Selected { name, schema, .. } in &inventory.tables {
        let table = quote_table(&name.database, &name.table);
        for column in schema.columns.iter().map(|column| &column.name) {
            if is_too_long(source, column).await? {
                long.push(format!("column {name}.{column}"));
                let shorter = shorten(column, long.len());
                script.local.push(format!("ALTER TABLE {table} RENAME COLUMN {} TO {shorter}", quote(column)));
            }
        }
        if is_too_long(source, &name.table).await? {
            long.push(format!("table {name}"));
            script.local.push(format!("ALTER TABLE {table} RENAME TO {}", shorten(&name.table, long.len())));
        }
    }
    if long.is_empty() {
        return Ok(Finding::passed(
            check,
            format!("No schema, table or column name is over {MINED_NAME_BYTES} bytes."),
        ));
    }
    let found = format!("{} over {MINED_NAME_BYTES} bytes, which LogMiner cannot follow.", counted(long.len(), "name"));
    let remedy = "Leave these tables out, or shorten the names at the source and in its applications, for example:";
    Ok(Finding::failed(check, found, remedy).with_details(long).with_sql(script.render(database.container.as_ref())))
}

pub(super) fn keys(database: &Database, inventory: &Inventory) -> Finding {
    let check = Check::TableKeys;
    let (mut details, mut script) = (Vec::new(), Script::default());
    for Selected { name, schema, translation, .. } in &inventory.tables {
        let found_by = match translation.identity {
            Identity::Key => continue,
            Identity::Address => "ROWID, which the destination keeps in an extra column until cutover",
            Identity::UncertainKey => "a unique key that Oracle may not log",
            Identity::Keyless => "all their values",
        };
        details.push(format!("{name}: rows are found by {found_by}"));
        if schema.keys.iter().all(|key| key.kind != KeyKind::Primary) {
            let column = if schema.position("ROW_KEY").is_none() { "ROW_KEY" } else { "PENSTOCK_KEY" };
            let table = quote_table(&name.database, &name.table);
            script.local.push(format!("ALTER TABLE {table} ADD ({column} RAW(16) DEFAULT SYS_GUID() PRIMARY KEY)"));
        }
    }
    if details.is_empty() {
        return Finding::passed(check, "Every table has a primary key, or a unique key on NOT NULL columns.");
    }
    Finding::alert(
        check,
        format!(
            "{} without a key that both Oracle logs and the destination can index.",
            counted(details.len(), "table")
        ),
        "Give each a primary key at the source, for example:",
        "Rows still arrive exactly once. But a table that is found by ROWID is copied again when it is moved, and a \
         change that finds no row stops the task.",
    )
    .with_details(details)
    .with_sql(script.render(database.container.as_ref()))
}

pub(super) fn parents(inventory: &Inventory, selection: &Selection) -> Finding {
    let check = Check::ForeignKeyParents;
    let mut orphans = Vec::new();
    for table in &inventory.tables {
        for key in table.schema.foreign_keys.iter().filter(|key| key.enabled) {
            let parent = TableName::new(&key.parent_owner, &key.parent_table);
            if !selection.contains(&parent) {
                orphans.push(format!("{} refers to {parent} through {}", table.name, key.name));
            }
        }
    }
    if orphans.is_empty() {
        return Finding::passed(check, "The parent of every foreign key is selected.");
    }
    Finding::alert(
        check,
        format!("{} to a table that is not selected.", counted(orphans.len(), "foreign key")),
        "Select the parent tables too, or leave their children out.",
        "Applications cannot add children at the destination until it has the parents' rows.",
    )
    .with_details(orphans)
}
