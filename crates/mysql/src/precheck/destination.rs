//! The destination's items, for a source of any kind.

use penstock_core::{DestinationTraits, Result};
use penstock_model::{Check, Finding, TaskDefinition};

use super::{
    Arrivals, Report, capacity, compatibility, connect, dialect, existing, failure, objects, privileges, runs,
};
use crate::connection::Connection;
use crate::errors::Side;

/// For a source that is not of the MySQL family.
pub struct DestinationChecks {
    connection: Connection,
    pub traits: DestinationTraits,
}

impl DestinationChecks {
    /// With the finding for [`Check::DestinationConnection`].
    pub async fn connect(task: &TaskDefinition) -> (Finding, Option<Self>) {
        let connecting = async {
            let (mut connection, found) = connect(&task.destination, Side::Destination).await?;
            let traits = connection.profile().await?.traits();
            Result::Ok((Finding::passed(Check::DestinationConnection, found), Some(Self { connection, traits })))
        };
        connecting.await.unwrap_or_else(|error| (failure(Check::DestinationConnection, error), None))
    }

    pub fn version(&self) -> Finding {
        compatibility::version(Check::DestinationVersion, &self.connection.server)
    }

    /// Whether table names that differ only in letter case are one name there.
    pub fn ignores_case(&self) -> bool {
        self.connection.server.dialect.lower_case_names
    }

    /// Reports all the other items, planned or not.
    pub async fn run(&mut self, task: &TaskDefinition, arrivals: &Arrivals, report: &mut Report<'_>) {
        let mut report = |check, finding: Result<Finding>| report(finding.unwrap_or_else(|it| failure(check, it)));
        let connection = &mut self.connection;
        report(Check::DestinationPrivileges, privileges::destination(connection, task, &arrivals.objects).await);
        report(Check::Baseline, Ok(objects::baseline(task)));
        let whole = arrivals.objects.iter().filter(|object| object.is_whole());
        let triggers = whole.map(|object| format!("Any trigger of {}", object.database)).collect();
        report(Check::DestinationDialect, dialect::tables(arrivals, triggers, connection, task).await);
        report(Check::DestinationTables, existing::tables(arrivals, connection, task).await);
        report(Check::NullableColumns, existing::nullable_columns(arrivals, connection).await);
        report(Check::PacketSize, Ok(capacity::packet_size(arrivals, &connection.server, task)));
        report(Check::DestinationSpace, capacity::destination_space(arrivals, connection, task).await);
        if let Some(check) = runs::planned(task) {
            report(check, runs::judge(check, arrivals, connection, task).await);
        }
    }
}
