//! A statement of the stream that the destination refuses waits for the user, who can edit or skip it.

use penstock_core::{Error, ErrorKind, Occupancy, Result, SchemaChange, Statement, checksum};
use penstock_model::{DdlItem, DdlOutcome, EventLevel};

use super::Applier;
use crate::record::TableState;

pub(super) enum Decided {
    Run(Statement),
    Edited(Statement),
    Skipped,
}

impl Applier<'_> {
    pub(super) fn item(&self, change: &SchemaChange, statement: &Statement) -> DdlItem {
        let place = self.current.as_ref().map(|begin| self.attempt.task.source.locate(&begin.end)).unwrap_or_default();
        let original = change.original.as_ref().unwrap_or(&statement.sql);
        DdlItem {
            id: format!("statement at {place}"),
            original: original.clone(),
            checksum: checksum(original),
            translation: statement.sql.clone(),
            ..DdlItem::default()
        }
    }

    pub(super) fn decide(&self, change: &SchemaChange, statement: &Statement) -> Decided {
        let task = &self.attempt.task;
        match task.decision(&self.item(change, statement)).map(|decision| &decision.sql) {
            None if !self.is_left_out(change) => Decided::Run(statement.clone()),
            Some(Some(sql)) => Decided::Edited(Statement { sql: sql.clone(), ..statement.clone() }),
            None | Some(None) => {
                task.monitor.ddl_event(DdlOutcome::Skipped, &change.summary);
                Decided::Skipped
            }
        }
    }

    /// The tables are now as the user made them, so the task may no longer throw them away.
    pub(super) async fn disown(&mut self, change: &SchemaChange) -> Result<()> {
        for name in &super::reshaping::subjects(change) {
            let is_absent = self.destination.occupancy(name).await? == Occupancy::Absent;
            if is_absent && self.checkpoint.tables().contains_key(name) {
                let message = format!("{name} does not exist at the destination, and is left out from now on.");
                self.attempt.task.monitor.event(EventLevel::Warning, message);
            }
            self.checkpoint.update(name, |record| {
                (record.owned, record.lacks_foreign_keys) = (false, false);
                if is_absent {
                    record.state = TableState::Skipped;
                }
            });
        }
        Ok(())
    }
}

/// The statements before the one that failed have run, so the edit is not tried again unasked.
pub(crate) fn edit_failed(error: Error) -> Error {
    if !crate::objects::is_refusal(error.kind()) {
        return error;
    }
    ErrorKind::EditFailed.because(format!("The edited DDL failed: {error}"))
}
