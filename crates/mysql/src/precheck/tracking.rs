//! The precheck of a change-tracking task, which has only a source.

use penstock_core::{Result, Selection};
use penstock_model::{Check, Finding, TaskDefinition};

use super::objects::{self, Inventory};
use super::{Report, binlog, compatibility, connect, counted, failure, polardbx, privileges};
use crate::errors::Side;

pub const PLANNED: [Check; 11] = [
    Check::SourceConnection,
    Check::SourceVersion,
    Check::BinlogEnabled,
    Check::BinlogFormat,
    Check::BinlogRowImage,
    Check::BinlogRetention,
    Check::SourcePrivileges,
    Check::SelectedObjects,
    Check::StorageEngines,
    Check::ColumnTypes,
    Check::UnloggedCascades,
];

/// Items that depend on one which fails are left out.
pub async fn run(task: &TaskDefinition, report: &mut Report<'_>) {
    let mut report = |check, finding: Result<Finding>| report(finding.unwrap_or_else(|error| failure(check, error)));
    let (mut source, found) = match connect(&task.source, Side::Source).await {
        Ok(opened) => opened,
        Err(error) => return report(Check::SourceConnection, Err(error)),
    };
    let (source, selection) = (&mut source, Selection::new(&task.objects));
    report(Check::SourceConnection, Ok(Finding::passed(Check::SourceConnection, found)));
    report(Check::SourceVersion, Ok(compatibility::version(Check::SourceVersion, &source.server)));
    binlog::all(source, &selection, task, &mut report).await;
    let inventory = match Inventory::take(source, &selection).await {
        Ok(inventory) => inventory,
        Err(error) => return report(Check::SelectedObjects, Err(error)),
    };
    report(Check::SourcePrivileges, privileges::source(source, task, &inventory).await);
    let selected = match inventory.faults.is_empty() {
        true => Finding::passed(Check::SelectedObjects, inventory.extent() + "."),
        false => objects::unusable(inventory.faults.clone()),
    };
    report(Check::SelectedObjects, Ok(selected));
    report(Check::StorageEngines, Ok(objects::engines(&inventory, task)));
    report(Check::ColumnTypes, Ok(compatibility::types(&inventory, task)));
    let refusal = polardbx::cascades(&inventory, task).filter(|_| source.server.is_polardbx());
    let check = Check::UnloggedCascades;
    report(check, Ok(refusal.map_or_else(|| cascades(&inventory), |finding| Finding { check, ..finding })));
}

fn cascades(inventory: &Inventory) -> Finding {
    let keys = inventory
        .layouts()
        .flat_map(|table| table.unlogged_cascades().map(|key| format!("{}: {}", table.name, key.name)));
    let keys: Vec<_> = keys.collect();
    if keys.is_empty() {
        return Finding::passed(Check::UnloggedCascades, "No foreign key cascades.");
    }
    Finding::alert(
        Check::UnloggedCascades,
        format!("{} with CASCADE or SET NULL.", counted(keys.len(), "foreign key")),
        "Have the application change the children itself, or the consumers repeat the cascades.",
        "The binlog lacks what a cascade does, so consumers get no record of it.",
    )
    .with_details(keys)
}
