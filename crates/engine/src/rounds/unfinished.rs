//! A copy that a run has left behind. The user may have changed its tables since, so its checkpoint is checked.

use std::collections::BTreeSet;
use std::sync::Arc;

use penstock_core::{DestinationSession, Indexes, Occupancy, Result, TableName};
use penstock_model::EventLevel;
use penstock_transform::shape::Rules;

use super::ledger::{Copy, Step};
use super::steps::Steps;
use crate::begin::random_id;
use crate::checkpoint::Checkpoint;
use crate::record::{TableRecord, TableState};
use crate::renaming::Renaming;

fn has_begun(record: &TableRecord) -> bool {
    !matches!(record.state, TableState::Planned(_) | TableState::Waiting)
}

impl Steps<'_> {
    /// With a session that goes by the names which the copy has recorded. The checkpoint is empty if it has not begun.
    pub async fn open_copy(&mut self) -> Result<(Checkpoint, Renaming)> {
        let task = &self.attempt.task;
        let claim = task.destination.claim(&self.copy_id, &random_id(), false).await?;
        let mut inner = task.destination.connect(&claim).await?;
        let copy = Checkpoint::load(&mut *inner).await?.unwrap_or_default();
        let rules = Arc::new(Rules::with(&task.definition, copy.header().settings.clone().unwrap_or_default()));
        Ok((copy, Renaming { inner, rules }))
    }

    /// Whether the task still wants this copy, and its tables are as it left them.
    pub async fn is_copy_intact(&mut self) -> Result<bool> {
        let Some(wanted) = self.copy_definition() else { return Ok(false) };
        let (copy, mut destination) = self.open_copy().await?;
        if destination.rules.settings != Rules::new(&wanted).settings
            || copy.header().phases != BTreeSet::from_iter(wanted.phases)
        {
            return Ok(false);
        }
        for (name, record) in copy.tables() {
            let has_rows = copy.counters(name).rows_copied > 0 || copy.slices(name).iter().any(|it| it.rows > 0);
            let is_as_left = match destination.occupancy(name).await? {
                Occupancy::Absent => !has_begun(record),
                Occupancy::Empty => !has_rows,
                // A snapshot commits rows that its checkpoint does not count.
                Occupancy::Filled => has_rows || (record.owned && matches!(record.state, TableState::Copying { .. })),
            };
            if !is_as_left {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Gives up the copy, and removes what is surely its own. `is_watched` if this process has run all of it.
    pub async fn clear_away(&mut self, is_watched: bool) -> Result<()> {
        match self.ledger.copy.take() {
            None => return Ok(()),
            Some(Copy::NewDatabases { databases, .. }) => self.drop_databases(&databases).await?,
            Some(Copy::Beside { swaps, .. }) => self.drop_aside(&swaps).await?,
            Some(_) if self.ledger.step != Step::Copying => {}
            Some(Copy::InPlace { .. }) => self.drop_created(is_watched).await?,
            Some(Copy::FirstRows { tables, .. }) => {
                self.drop_created(is_watched).await?;
                self.take_back_marks(&tables).await?;
            }
        }
        self.ledger.step = Step::Planning;
        self.commit().await?;
        self.attempt.task.destination.remove_checkpoint(&self.copy_id).await
    }

    /// Others use these names, so rows may be theirs once the copy has been left alone.
    async fn drop_created(&mut self, is_watched: bool) -> Result<()> {
        let (copy, mut destination) = self.open_copy().await?;
        for (name, record) in copy.tables().iter().filter(|(_, record)| has_begun(record)) {
            let is_filled = destination.occupancy(name).await? == Occupancy::Filled;
            if record.owned && (is_watched || !is_filled) {
                destination.drop_table(name).await?;
            } else if is_filled && !record.is_live() {
                let message = format!("{} may lack rows, and is not dropped.", destination.rules.destination(name));
                self.attempt.task.monitor.event(EventLevel::Warning, message);
            }
        }
        Ok(())
    }

    /// They were taken for whole tables. Differentials complete those that the copy has begun and that are still there.
    async fn take_back_marks(&mut self, tables: &[TableName]) -> Result<()> {
        let (copy, mut destination) = self.open_copy().await?;
        for name in tables.iter().map(|it| self.attempt.task.rules.name(&it.database, &it.table)) {
            let marks = &mut self.ledger.watermarks;
            match copy.tables().get(&name).filter(|record| has_begun(record)).map(|record| &record.state) {
                Some(TableState::Live) => {}
                Some(TableState::Copying { definition, .. } | TableState::Indexing { definition, .. })
                    if destination.occupancy(&name).await? == Occupancy::Filled =>
                {
                    destination.add_indexes(definition, Indexes::All).await?;
                    marks.iter_mut().filter(|(it, _)| *it == name).for_each(|(_, mark)| mark.moment = None);
                }
                _ => marks.retain(|(it, _)| *it != name),
            }
        }
        Ok(())
    }
}
