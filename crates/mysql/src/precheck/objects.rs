//! What is selected, and the checks that need nothing else.

use std::collections::HashMap;

use penstock_core::{Charset, Result, Selection, Table, TableDefinition, TableName};
use penstock_model::stray::revealed;
use penstock_model::{Check, Finding, Phase, StartPoint, TaskDefinition};
use penstock_sql::{is_supported_engine, is_transactional_engine, quote, quote_table};

use super::counted;
use crate::connection::{Connection, Server};
use crate::dictionary::{Listed, SYSTEM_DATABASES};
use crate::source::objects;

#[derive(Default)]
pub(super) struct Inventory {
    pub databases: Vec<(String, Charset)>,
    pub tables: Vec<(Listed, TableDefinition)>,
    versioned: Vec<TableName>,
    /// What is selected and cannot be used, each with the reason.
    pub faults: Vec<String>,
    /// Events, sequences, and the triggers of tables that are selected one by one.
    left_behind: Vec<String>,
}

impl Inventory {
    pub async fn take(source: &mut Connection, selection: &Selection) -> Result<Self> {
        let (mut inventory, known) = (Self::default(), source.databases().await?);
        for database in selection.databases() {
            match known.iter().find(|(name, _)| name == database) {
                _ if SYSTEM_DATABASES.contains(&database) => {
                    inventory.faults.push(format!("{database}: it is the server's own"))
                }
                Some(found) => {
                    inventory.databases.push(found.clone());
                    inventory.add_database(source, database, selection).await?;
                }
                None => inventory
                    .faults
                    .push(format!("{}: no such database, or the account cannot see it", revealed(database))),
            }
        }
        let missing = selection.named_tables().filter(|name| {
            !inventory.layouts().any(|table| table.name == *name) && !inventory.versioned.contains(name)
        });
        let missing: Vec<_> = missing
            .map(|name| format!("{}: no such table, or the account cannot read it", revealed(&name.to_string())))
            .collect();
        inventory.faults.extend(missing);
        Ok(inventory)
    }

    async fn add_database(&mut self, source: &mut Connection, database: &str, selection: &Selection) -> Result<()> {
        let mut tables = source.list(database, None).await?;
        tables.retain(|it| selection.contains(&it.name) && it.is_table());
        self.versioned.extend(tables.extract_if(.., |it| it.is_system_versioned()).map(|it| it.name));
        for (definition, listed) in source.definitions(&tables).await?.into_iter().zip(tables) {
            match definition {
                Ok(definition) => self.tables.extend(definition.map(|definition| (listed, definition))),
                Err(error) => self.faults.push(format!("{}: {error}", listed.name)),
            }
        }
        for listed in source.list_objects(database, selection).await? {
            if let objects::Listed::LeftBehind(other) = listed {
                self.left_behind.push(format!("{} {}", other.kind, other.name));
            }
        }
        Ok(())
    }

    pub fn extent(&self) -> String {
        format!("{} in {}", counted(self.tables.len(), "table"), counted(self.databases.len(), "database"))
    }

    pub fn layouts(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().map(|(_, definition)| &*definition.layout)
    }
}

pub(super) fn unusable(faults: Vec<String>) -> Finding {
    let found = format!("{} cannot be used.", counted(faults.len(), "selected object"));
    let remedy = "Check the names and their letter case, grant SELECT on them, or leave them out.";
    Finding::failed(Check::SelectedObjects, found, remedy).with_details(faults)
}

pub(super) fn selected(inventory: &Inventory, destination: &Server) -> Finding {
    let check = Check::SelectedObjects;
    let mut faults = inventory.faults.clone();
    let mut by_destination_name = HashMap::new();
    for table in inventory.layouts() {
        if let Some(twin) =
            by_destination_name.insert(destination.dialect.object_name(&table.name.to_string()), &table.name)
        {
            faults.push(format!("{twin} and {}: the destination ignores letter case in names", table.name));
        }
    }
    if !faults.is_empty() {
        return unusable(faults);
    }
    let found = inventory.extent();
    if inventory.left_behind.is_empty() {
        return Finding::passed(check, found + ".");
    }
    Finding::alert(
        check,
        format!("{found}; {} will not be carried over.", counted(inventory.left_behind.len(), "other object")),
        "Create them at the destination yourself, after the task has finished. Triggers come only with a whole \
         database.",
        "The destination will lack these objects. What triggers and events write at the source does arrive.",
    )
    .with_details(inventory.left_behind.clone())
}

pub(super) fn baseline(task: &TaskDefinition) -> Finding {
    if task.has(Phase::Full) {
        return Finding::passed(Check::Baseline, "The full copy is the stream's baseline.");
    }
    let chosen = match task.oracle.start.or(task.binlog_time.map(StartPoint::Time)) {
        Some(StartPoint::Scn(scn)) => Some(format!("SCN {scn}")),
        Some(StartPoint::Time(time)) => Some(time.to_string()),
        None => task.binlog_start.as_ref().map(ToString::to_string),
    };
    let moment = if chosen.is_some() { "as it was then" } else { "when the task starts" };
    let start = chosen.unwrap_or("the source's present position".into());
    Finding::alert(
        Check::Baseline,
        format!("The stream starts at {start}, without a full copy."),
        format!("Add the full phase, or make sure that the destination equals the source {moment}."),
        "Rows that the destination lacks at the start stay missing until they change, and a keyless table may \
         stop the task.",
    )
}

pub(super) fn keys(inventory: &Inventory) -> Finding {
    let keyless: Vec<_> = inventory.layouts().filter(|table| table.identity().is_none()).collect();
    if keyless.is_empty() {
        return Finding::passed(
            Check::TableKeys,
            "Every table has a primary key, or a unique key on NOT NULL columns.",
        );
    }
    let add_key = |table: &&Table| {
        let name =
            ["id", "row_id"].into_iter().find(|name| table.column_index(name).is_none()).unwrap_or("penstock_id");
        format!("ALTER TABLE {} ADD {name} BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY;", quote_table(&table.name))
    };
    Finding::alert(
        Check::TableKeys,
        format!("{} without a primary key or a unique key on NOT NULL columns.", counted(keyless.len(), "table")),
        "Give each a primary key at the source, for example:",
        "Rows still arrive exactly once, but such a table is copied in one piece, starts again if that is \
         interrupted, and \
         may be scanned whole for each update or delete.",
    )
    .with_sql(keyless.iter().map(add_key).collect::<Vec<_>>().join("\n"))
    .with_details(keyless.iter().map(|table| table.name.to_string()).collect())
}

pub(super) fn engines(inventory: &Inventory, task: &TaskDefinition) -> Finding {
    let check = Check::StorageEngines;
    let others = inventory.tables.iter().map(|(listed, _)| listed).filter(|it| !is_transactional_engine(&it.engine));
    let (lockable, unsupported): (Vec<_>, Vec<_>) = others.partition(|it| is_supported_engine(&it.engine));
    let versioned = &inventory.versioned;
    let lines =
        |tables: &[&Listed], line: &dyn Fn(&Listed) -> String| tables.iter().map(|it| line(it)).collect::<Vec<_>>();
    let engine = |it: &Listed| format!("{}: {}", it.name, it.engine);
    let convert = |it: &Listed| format!("ALTER TABLE {} ENGINE = InnoDB;", quote_table(&it.name));
    if !unsupported.is_empty() || !versioned.is_empty() {
        let details =
            [lines(&unsupported, &engine), versioned.iter().map(|name| format!("{name}: system-versioned")).collect()];
        let unversion = |name: &TableName| {
            format!("ALTER TABLE {} DROP SYSTEM VERSIONING; -- discards its history", quote_table(name))
        };
        let found = format!("{} cannot be followed.", counted(unsupported.len() + versioned.len(), "table"));
        return Finding::failed(check, found, "Leave these tables out, or convert them at the source:")
            .with_details(details.concat())
            .with_sql([lines(&unsupported, &convert), versioned.iter().map(unversion).collect()].concat().join("\n"));
    }
    if lockable.is_empty() || !task.has(Phase::Full) {
        return Finding::passed(check, "Every table's engine is supported.");
    }
    let found = format!("{} without transactions, which will arrive as InnoDB.", counted(lockable.len(), "table"));
    let risk = "Writes to such a table wait at the source for as long as it is being copied.";
    Finding::alert(check, found, "Convert them at the source, or copy in a quiet hour:", risk)
        .with_details(lines(&lockable, &engine))
        .with_sql(lines(&lockable, &convert).join("\n"))
}

pub(super) fn parents(inventory: &Inventory, selection: &Selection, task: &TaskDefinition) -> Finding {
    let check = Check::ForeignKeyParents;
    let keys = inventory.layouts().flat_map(|table| table.foreign_keys.iter().map(move |key| (table, key)));
    let orphans: Vec<_> = keys.filter(|(_, key)| !selection.contains(&key.parent)).collect();
    if orphans.is_empty() {
        return Finding::passed(check, "The parent of every foreign key is selected.");
    }
    let found = format!("{} to a table that is not selected.", counted(orphans.len(), "foreign key"));
    let has_cascading_updates = |table: &Table| {
        inventory.layouts().any(|child| {
            child
                .foreign_keys
                .iter()
                .any(|key| key.on_update.changes_children() && (key.parent == table.name || child.name == table.name))
        })
    };
    let remedy = "Select the parent tables too, or leave their children out.";
    let finding = if task.has(Phase::Incremental) && orphans.iter().any(|(_, key)| key.cascades()) {
        Finding::failed(check, found + " The source does not log cascades, so theirs would never arrive.", remedy)
    } else if task.has(Phase::Incremental) && orphans.iter().any(|(table, _)| has_cascading_updates(table)) {
        Finding::failed(
            check,
            found + " The destination would refuse cascading updates for want of that parent.",
            remedy,
        )
    } else {
        Finding::alert(
            check,
            found,
            remedy,
            "Applications cannot add children at the destination until it has the parents' rows.",
        )
    };
    let line = |(table, key): &(&Table, &penstock_core::ForeignKey)| {
        format!(
            "{} refers to {} through {}{}",
            table.name,
            key.parent,
            quote(&key.name),
            if key.cascades() { ", which cascades" } else { "" }
        )
    };
    finding.with_details(orphans.iter().map(line).collect())
}
