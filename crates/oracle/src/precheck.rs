//! The checks that need an Oracle server. They only read.

mod archives;
mod fidelity;
mod instance;
mod inventory;
mod logging;
mod objects;
mod privileges;
mod script;
mod types;
mod values;

use penstock_core::{DestinationTraits, Error, Result, Selection, TableDefinition};
use penstock_model::{Check, Finding, Phase, Problem, TaskDefinition, TlsMode};

use self::archives::Reach;
use self::inventory::Inventory;
use self::privileges::Audit;
use crate::connection::Connection;
use crate::mapper::Mapper;

/// The items for this task, the destination's included, in the order in which they are shown.
pub fn planned(task: &TaskDefinition) -> Vec<Check> {
    use Check::*;
    let [creates, copies, streams] = Phase::ALL.map(|phase| task.has(phase));
    let items = [
        (SourceConnection, true),
        (DestinationConnection, true),
        (SourceVersion, true),
        (DestinationVersion, true),
        (SourcePrivileges, true),
        (DatabaseRole, true),
        (ArchiveLog, streams),
        (SupplementalLogging, streams),
        (ForceLogging, streams),
        (ArchiveRetention, streams),
        (RedoAtStart, streams),
        (UndoRetention, copies),
        (RacAddress, streams),
        (SelectedObjects, true),
        (NameLengths, streams),
        (TableKeys, streams),
        (ForeignKeyParents, creates),
        (ColumnTypes, true),
        (ReadAsStored, copies || streams),
        (TextKeys, creates),
        (MappingNotes, creates),
        (ValueRanges, copies || streams),
        (DestinationPrivileges, true),
        (Baseline, streams),
        (DestinationDialect, true),
        (DestinationTables, true),
        (NullableColumns, copies || streams),
        (PacketSize, true),
        (DestinationSpace, copies),
        (ChangeLogDisk, streams),
        (DataPump, true),
    ];
    let is_about_arrival = [
        DestinationConnection,
        DestinationVersion,
        TableKeys,
        ValueRanges,
        DestinationPrivileges,
        Baseline,
        DestinationDialect,
        DestinationTables,
        NullableColumns,
        PacketSize,
    ];
    let planned = items.into_iter().filter_map(|(check, applies)| applies.then_some(check));
    planned.filter(|check| task.subscription.is_none() || !is_about_arrival.contains(check)).collect()
}

/// No server can tell whether one will run, so this is a reminder.
pub fn data_pump() -> Finding {
    let reminder = "Rows that Data Pump imports during capture may be missed. Finish imports before the task starts, \
        or copy their tables again.";
    Finding::passed(Check::DataPump, reminder)
}

pub struct SourceChecks(Connection);

impl SourceChecks {
    /// With the finding for [`Check::SourceConnection`].
    pub async fn connect(task: &TaskDefinition) -> (Finding, Option<Self>) {
        let (check, endpoint) = (Check::SourceConnection, &task.source);
        match Connection::open(endpoint).await {
            Ok(connection) => {
                let security = if endpoint.tls.mode == TlsMode::Disabled { "without TLS" } else { "over TLS" };
                let found = format!("Signed in to {} as {}, {security}.", endpoint.address(), endpoint.user);
                (Finding::passed(check, found), Some(Self(connection)))
            }
            Err(error) => (failure(check, error), None),
        }
    }

    pub fn version(&self) -> Finding {
        instance::version(&self.0.server)
    }

    /// As [`Self::run`], for a change-tracking task.
    pub async fn run_for_subscribers(&mut self, task: &TaskDefinition, report: &mut (dyn FnMut(Finding) + Send)) {
        self.run(task, Mapper::subscribers_traits(), false, report).await;
    }

    /// Reports the source's other items, planned or not, up to one that the rest depend on and that fails.
    /// Returns the tables as the destination would get them, each with its size.
    pub async fn run(
        &mut self,
        task: &TaskDefinition,
        traits: DestinationTraits,
        ignores_case: bool,
        report: &mut (dyn FnMut(Finding) + Send),
    ) -> Option<Vec<(TableDefinition, u64)>> {
        let mut report = |check, finding: Result<Finding>| report(finding.unwrap_or_else(|it| failure(check, it)));
        let (source, selection) = (&mut self.0, Selection::new(&task.objects));
        let audit = Audit::begin(source).await.map_err(|error| report(Check::SourcePrivileges, Err(error))).ok()?;
        if !audit.reads_dictionary {
            let named: Vec<_> = selection.named_tables().collect();
            report(Check::SourcePrivileges, audit.finish(source, task, &named).await);
            return None;
        }
        let database = source.database().await.map_err(|error| report(Check::DatabaseRole, Err(error))).ok()?;
        let inventory = Inventory::take(source, &database, task, &Mapper::new(task, traits)).await;
        let names: Vec<_> = inventory.iter().flat_map(|it| &it.tables).map(|table| table.name.clone()).collect();
        report(Check::SourcePrivileges, audit.finish(source, task, &names).await);
        report(Check::DatabaseRole, Ok(instance::role(&database)));
        let inventory = inventory.map_err(|error| report(Check::SelectedObjects, Err(error))).ok()?;

        if task.has(Phase::Incremental) {
            report(Check::ArchiveLog, Ok(logging::archive_log(&database)));
            report(Check::SupplementalLogging, logging::supplemental(source, &database, task, &inventory).await);
            report(Check::ForceLogging, Ok(logging::force_logging(&database)));
            match Reach::find(source, &database).await {
                Ok(reach) => {
                    report(Check::ArchiveRetention, Ok(archives::retention(&reach, task)));
                    report(Check::RedoAtStart, archives::redo_at_start(source, &reach, task).await);
                }
                Err(error) => report(Check::ArchiveRetention, Err(error)),
            }
        }
        report(Check::UndoRetention, instance::undo_retention(source, &database, &inventory).await);
        report(Check::RacAddress, instance::rac_address(source, &task.source).await);
        report(Check::SelectedObjects, Ok(objects::selected(&inventory, task, ignores_case)));
        report(Check::NameLengths, objects::name_lengths(source, &database, &inventory).await);
        report(Check::TableKeys, Ok(objects::keys(&database, &inventory)));
        report(Check::ForeignKeyParents, Ok(objects::parents(&inventory, &selection)));
        report(Check::ColumnTypes, Ok(types::supported(&inventory, task)));
        report(Check::ReadAsStored, fidelity::as_stored(source, &inventory).await);
        report(Check::TextKeys, Ok(types::text_keys(&inventory)));
        report(Check::MappingNotes, Ok(types::notes(&inventory)));
        if planned(task).contains(&Check::ValueRanges) {
            report(Check::ValueRanges, values::ranges(source, task, &inventory).await);
        }
        Some(inventory.tables.into_iter().filter_map(|table| Some((table.definition?, table.bytes))).collect())
    }
}

fn failure(check: Check, error: Error) -> Finding {
    let Problem { message, remedy, .. } = error.into();
    Finding::failed(check, message, remedy)
}

/// "1 table", "2 tables".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
