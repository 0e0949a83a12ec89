//! The precheck of a task from Oracle, in which each connector answers for its own server.

use penstock_model::{DatabaseSelection, Finding, TableSelection, TaskDefinition};
use penstock_mysql::precheck::{Arrivals, DestinationChecks};
use penstock_oracle::precheck::{SourceChecks, data_pump};

/// Items that are not planned may be reported too. Those that need a server which is out of reach are left out.
pub(super) async fn precheck(task: &TaskDefinition, report: &mut (dyn FnMut(Finding) + Send)) {
    check_servers(task, report).await;
    report(data_pump());
}

async fn check_servers(task: &TaskDefinition, report: &mut (dyn FnMut(Finding) + Send)) {
    let ((at_source, source), (at_destination, destination)) =
        tokio::join!(SourceChecks::connect(task), DestinationChecks::connect(task));
    report(at_source);
    report(at_destination);
    let (Some(mut source), Some(mut destination)) = (source, destination) else { return };
    report(source.version());
    report(destination.version());
    let Some(tables) = source.run(task, destination.traits.clone(), destination.ignores_case(), report).await else {
        return;
    };
    let case = task.oracle.name_case;
    let rename = |table: &TableSelection| TableSelection::named(case.apply(&table.name));
    let objects = task.objects.iter().map(|object| DatabaseSelection {
        database: case.apply(&object.database),
        tables: object.only_tables().map(|tables| tables.iter().map(rename).collect()),
        ..Default::default()
    });
    let arrivals = Arrivals { objects: objects.collect(), tables, largest_value: penstock_oracle::MAX_VALUE_BYTES };
    destination.run(task, &arrivals, report).await;
}
