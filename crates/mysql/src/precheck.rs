//! The checks that need a MySQL-family server. They only read.

mod arrivals;
mod binlog;
mod capacity;
mod compatibility;
mod destination;
mod dialect;
mod existing;
mod objects;
mod polardbx;
mod privileges;
mod runs;
pub mod tracking;

use penstock_core::{Error, Result, Selection};
use penstock_model::{Check, Endpoint, Finding, ObjectKind, Phase, Problem, TaskDefinition};
use penstock_transform::shape::Rules;

pub use self::arrivals::{Arrivals, has_object_settings};
pub use self::destination::DestinationChecks;
use self::objects::Inventory;
pub use self::runs::planned as planned_for_method;
use crate::connection::Connection;
use crate::errors::Side;
use crate::source::objects::Listed;

pub type Report<'a> = dyn FnMut(Finding) + Send + 'a;

/// The items for this task, in the order in which they are reported.
pub fn planned(task: &TaskDefinition) -> Vec<Check> {
    use Check::*;
    let streams = task.has(Phase::Incremental);
    let items = [
        (SourceConnection, true),
        (DestinationConnection, true),
        (SourceVersion, true),
        (DestinationVersion, true),
        (SameDatabase, true),
        (BinlogEnabled, streams),
        (BinlogFormat, streams),
        (BinlogRowImage, streams),
        (BinlogRetention, streams),
        (SourcePrivileges, true),
        (DestinationPrivileges, true),
        (SelectedObjects, true),
        (ObjectSettings, has_object_settings(task)),
        (Baseline, streams),
        (TableKeys, streams || task.has(Phase::Full)),
        (StorageEngines, true),
        (ForeignKeyParents, true),
        (ColumnTypes, true),
        (Collations, true),
        (DestinationDialect, true),
        (DestinationTables, true),
        (PacketSize, true),
        (DestinationSpace, task.has(Phase::Full)),
        (ChangeLogDisk, streams),
    ];
    items.into_iter().filter_map(|(check, applies)| applies.then_some(check)).chain(runs::planned(task)).collect()
}

/// Reports the planned items but [`Check::ChangeLogDisk`]. Those that need a server which is out of reach are left out.
pub async fn run(task: &TaskDefinition, report: &mut Report<'_>) {
    let planned = planned(task);
    let mut report = |check: Check, finding: Result<Finding>| {
        if planned.contains(&check) {
            report(finding.unwrap_or_else(|error| failure(check, error)));
        }
    };
    let (source, destination) =
        tokio::join!(connect(&task.source, Side::Source), connect(&task.destination, Side::Destination));
    let [source, destination] =
        [(Check::SourceConnection, source), (Check::DestinationConnection, destination)].map(|(check, opened)| {
            report(check, opened.as_ref().map(|(_, found)| Finding::passed(check, found)).map_err(Error::clone));
            opened.ok().map(|(connection, _)| connection)
        });
    let (Some(mut source), Some(mut destination)) = (source, destination) else { return };
    let (source, destination) = (&mut source, &mut destination);

    report(Check::SourceVersion, Ok(compatibility::version(Check::SourceVersion, &source.server)));
    report(Check::DestinationVersion, Ok(compatibility::version(Check::DestinationVersion, &destination.server)));
    report(Check::SameDatabase, compatibility::distinct_databases(source, destination, task).await);
    let selection = Selection::new(&task.objects);
    if task.has(Phase::Incremental) {
        binlog::all(source, &selection, task, &mut report).await;
    }
    let inventory = match Inventory::take(source, &selection).await {
        Ok(inventory) => inventory,
        Err(error) => return report(Check::SelectedObjects, Err(error)),
    };
    let tables: Vec<_> =
        inventory.tables.iter().map(|(listed, definition)| (definition.clone(), listed.bytes)).collect();
    let (settings, arrivals) = Arrivals::of(task, &tables, source.server.max_packet);
    report(Check::SourcePrivileges, privileges::source(source, task, &inventory).await);
    let arriving = Rules::new(task).arriving_objects();
    report(Check::DestinationPrivileges, privileges::destination(destination, task, &arriving).await);
    report(Check::SelectedObjects, Ok(objects::selected(&inventory, &destination.server)));
    report(Check::ObjectSettings, Ok(settings));
    report(Check::Baseline, Ok(objects::baseline(task)));
    let (keys, cascades) = match source.server.is_polardbx() {
        true => (polardbx::keys(&inventory, source, task).await, polardbx::cascades(&inventory, task)),
        false => (Ok(None), None),
    };
    report(Check::TableKeys, keys.map(|found| found.unwrap_or_else(|| objects::keys(&inventory))));
    report(Check::StorageEngines, Ok(objects::engines(&inventory, task)));
    report(Check::ForeignKeyParents, Ok(cascades.unwrap_or_else(|| objects::parents(&inventory, &selection, task))));
    report(Check::ColumnTypes, Ok(compatibility::types(&inventory, task)));
    report(Check::Collations, compatibility::collations(&inventory, destination, task).await);
    let Some(arrivals) = arrivals else { return };
    let adapted = async { dialect::tables(&arrivals, triggers(source, &selection).await?, destination, task).await };
    report(Check::DestinationDialect, adapted.await);
    report(Check::DestinationTables, existing::tables(&arrivals, destination, task).await);
    report(Check::PacketSize, Ok(capacity::packet_size(&arrivals, &destination.server, task)));
    report(Check::DestinationSpace, capacity::destination_space(&arrivals, destination, task).await);
    if let Some(check) = runs::planned(task) {
        report(check, runs::judge(check, &arrivals, destination, task).await);
    }
}

/// Those that the task would create.
async fn triggers(source: &mut Connection, selection: &Selection) -> Result<Vec<String>> {
    let mut triggers = Vec::new();
    for database in selection.databases() {
        for listed in source.list_objects(database, selection).await? {
            if let Listed::Carried(ObjectKind::Trigger, name) = listed {
                triggers.push(format!("Trigger {name}"));
            }
        }
    }
    Ok(triggers)
}

async fn connect(endpoint: &Endpoint, side: Side) -> Result<(Connection, String)> {
    let mut connection = Connection::open(endpoint, side).await?;
    let security = if connection.summary().await?.encrypted { "over TLS" } else { "without TLS" };
    Ok((connection, format!("Signed in to {} as {}, {security}.", endpoint.address(), endpoint.user)))
}

fn failure(check: Check, error: Error) -> Finding {
    let Problem { message, remedy, .. } = error.into();
    Finding::failed(check, message, remedy)
}

/// "1 table", "2 tables".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
