//! Always the same database: into tables that have been cleared, or beside the present ones.

use std::collections::BTreeSet;

use penstock_core::{ErrorKind, Occupancy, Result, Swap, TableName, failpoint};
use penstock_model::EventLevel;
use penstock_transform::shape::placing::{swap_fault, swap_of};

use super::ledger::Copy;
use super::steps::{Steps, source_name};
use crate::begin::may_own;

impl Steps<'_> {
    pub async fn plan_in_place(&mut self) -> Result<()> {
        let (survey, mut tables) = (self.survey().await?, Vec::new());
        for (definition, _) in &survey.tables {
            let layout = &definition.layout;
            match self.destination.occupancy(&layout.name).await? {
                Occupancy::Absent => may_own(&self.attempt.task, &layout.name, Occupancy::Absent).map(drop)?,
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
        self.ledger.copy = Some(Copy::InPlace { tables });
        Ok(())
    }

    /// A copy into a table that was already there passes over the rows whose unique values are taken.
    pub async fn require_no_rows_kept(&mut self) -> Result<()> {
        let Some(Copy::InPlace { .. }) = self.ledger.copy else { return Ok(()) };
        let (copy, destination) = self.open_copy().await?;
        let Some(name) = copy.tables().keys().find(|name| copy.counters(name).rows_kept > 0) else { return Ok(()) };
        let (kept, name) = (copy.counters(name).rows_kept, destination.rules.destination(name));
        Err(ErrorKind::TableMismatch
            .because(format!("Table {name} at the destination: rows that a unique key has kept out: {kept}"))
            .with_remedy("Drop the table, or empty it and give it the source's unique keys."))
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
        // A name is no longer the task's once the user has dropped its table.
        let claimed = self.ledger.owned.take().unwrap_or_else(|| swaps.iter().map(|it| it.live.clone()).collect());
        self.ledger.owned = Some(self.present(&claimed).await?);
        self.require_own(&swaps).await?;
        self.drop_aside(&swaps).await?;
        self.create_databases(&survey).await?;
        self.ledger.copy =
            Some(Copy::Beside { tables: layouts().map(source_name).collect(), swaps, in_place, is_swapping: false });
        Ok(())
    }

    /// By the destination's names.
    async fn present(&mut self, tables: &BTreeSet<TableName>) -> Result<BTreeSet<TableName>> {
        let (mut destination, mut present) =
            (self.attempt.task.destination.connect(&self.attempt.claim).await?, BTreeSet::new());
        for name in tables {
            if destination.occupancy(name).await? != Occupancy::Absent {
                present.insert(name.clone());
            }
        }
        Ok(present)
    }

    async fn require_own(&mut self, swaps: &[Swap]) -> Result<()> {
        let is_foreign = |name: &TableName| !self.ledger.owned.as_ref().is_some_and(|owned| owned.contains(name));
        let foreign = swaps.iter().map(|swap| swap.live.clone()).filter(is_foreign).collect();
        let Some(name) = self.present(&foreign).await?.pop_first() else { return Ok(()) };
        Err(ErrorKind::TableExists
            .because(format!("The destination has a table {name}, which this task did not make"))
            .with_remedy("Drop or rename it at the destination, or leave the source's table out of the task."))
    }

    /// Those that have yet to be swapped.
    async fn pending(&mut self, swaps: &[Swap], is_swapping: bool) -> Result<Vec<Swap>> {
        let names = swaps.iter().flat_map(|swap| [swap.loaded.clone(), swap.live.clone()]).collect();
        let present = self.present(&names).await?;
        let (pending, gone): (Vec<_>, Vec<_>) = swaps.iter().cloned().partition(|swap| present.contains(&swap.loaded));
        match gone.iter().find(|swap| !(is_swapping && present.contains(&swap.live))) {
            Some(Swap { loaded, .. }) => Err(ErrorKind::ObjectMissing
                .because(format!("The loaded table {loaded} is gone"))
                .with_remedy("Run the task again.")),
            None => Ok(pending),
        }
    }

    pub async fn swap(&mut self) -> Result<()> {
        let Some(Copy::Beside { swaps, is_swapping, .. }) = self.ledger.copy.clone() else { return Ok(()) };
        let pending = self.pending(&swaps, is_swapping).await?;
        self.require_own(&pending).await?;
        if let Some(Copy::Beside { is_swapping, .. }) = &mut self.ledger.copy {
            *is_swapping = true;
        }
        self.commit().await?;
        let mut destination = self.attempt.task.destination.connect(&self.attempt.claim).await?;
        let charset = penstock_core::Charset { name: "utf8mb4".into(), collation: None };
        for database in BTreeSet::from_iter(swaps.iter().map(|swap| &swap.retired.database)) {
            destination.create_database(database, &charset).await?;
        }
        destination.swap_tables(&pending).await?;
        failpoint("tables-swapped");
        self.ledger.owned.get_or_insert_default().extend(swaps.iter().map(|swap| swap.live.clone()));
        self.commit().await?;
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
