//! Always the same database: into tables that have been cleared, or beside the present ones.

use std::collections::BTreeSet;

use penstock_core::{ErrorKind, Occupancy, Result, Swap, failpoint};
use penstock_model::EventLevel;
use penstock_transform::shape::placing::{swap_fault, swap_of};

use super::ledger::Copy;
use super::steps::{Steps, source_name};

impl Steps<'_> {
    pub async fn plan_in_place(&mut self) -> Result<()> {
        let (survey, mut tables, mut created) = (self.survey().await?, Vec::new(), Vec::new());
        for (definition, _) in &survey.tables {
            let layout = &definition.layout;
            match self.destination.occupancy(&layout.name).await? {
                Occupancy::Absent => created.push(source_name(layout)),
                Occupancy::Empty => {}
                Occupancy::Filled => {
                    let name = self.attempt.task.rules.destination(&layout.name);
                    return Err(ErrorKind::TableExists
                        .because(format!("The destination's table {name} has not been cleared"))
                        .with_remedy(
                            "Drop or empty the tables before each run, or have the task load and swap them.",
                        ));
                }
            }
            tables.push(source_name(layout));
        }
        self.create_databases(&survey).await?;
        self.ledger.copy = Some(Copy::InPlace { tables, created });
        Ok(())
    }

    pub async fn plan_swap(&mut self) -> Result<()> {
        let (survey, task) = (self.survey().await?, self.attempt.task.clone());
        let in_place = task.destination.traits().await?.renames_only_in_place;
        let layouts = || survey.tables.iter().map(|(definition, _)| &*definition.layout);
        if let Some(fault) = layouts().find_map(|table| swap_fault(table, &|it| task.rules.selects(it), in_place)) {
            return Err(ErrorKind::Unsupported.because(format!("The tables cannot be swapped: {fault}")));
        }
        let swap =
            |table: &penstock_core::Table| swap_of(task.definition.id(), task.rules.destination(&table.name), in_place);
        let swaps: Vec<_> = layouts().map(swap).collect();
        self.drop_aside(&swaps).await?;
        self.create_databases(&survey).await?;
        self.ledger.copy = Some(Copy::Beside { tables: layouts().map(source_name).collect(), swaps, in_place });
        Ok(())
    }

    pub async fn swap(&mut self) -> Result<()> {
        let Some(Copy::Beside { swaps, .. }) = self.ledger.copy.clone() else { return Ok(()) };
        let mut destination = self.attempt.task.destination.connect(&self.attempt.claim).await?;
        let charset = penstock_core::Charset { name: "utf8mb4".into(), collation: None };
        for database in BTreeSet::from_iter(swaps.iter().map(|swap| &swap.retired.database)) {
            destination.create_database(database, &charset).await?;
        }
        destination.swap_tables(&swaps).await?;
        failpoint("tables-swapped");
        self.attempt.task.monitor.event(EventLevel::Info, format!("Tables swapped: {}.", swaps.len()));
        self.drop_aside(&swaps).await
    }

    /// Their names hold a checksum of the task's id, so they are no one else's.
    pub async fn drop_aside(&mut self, swaps: &[Swap]) -> Result<()> {
        let (mut destination, mut databases) =
            (self.attempt.task.destination.connect(&self.attempt.claim).await?, BTreeSet::new());
        for Swap { loaded, live, retired } in swaps {
            for name in [loaded, retired] {
                if name.database == live.database {
                    destination.drop_table(name).await?;
                } else if databases.insert(&name.database) {
                    destination.drop_database(&name.database).await?;
                }
            }
        }
        Ok(())
    }
}
