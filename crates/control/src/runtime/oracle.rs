//! The precheck of a task from Oracle, in which each connector answers for its own server.

use penstock_model::{Check, Finding, TaskDefinition};
use penstock_mysql::precheck::{Arrivals, DestinationChecks, has_object_settings, planned_for_method};
use penstock_oracle::precheck::{SourceChecks, data_pump};

pub(super) fn planned(task: &TaskDefinition) -> Vec<Check> {
    let mut planned = penstock_oracle::precheck::planned(task);
    let place = planned.iter().position(|&check| check == Check::SelectedObjects).map_or(0, |place| place + 1);
    planned.splice(place..place, has_object_settings(task).then_some(Check::ObjectSettings));
    planned.extend(planned_for_method(task));
    planned
}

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
    let (settings, arrivals) = Arrivals::of(task, &tables, penstock_oracle::MAX_VALUE_BYTES);
    report(settings);
    if let Some(arrivals) = arrivals {
        destination.run(task, &arrivals, report).await;
    }
}
