//! Writes a sealed batch, and judges what the destination found.

use std::collections::BTreeMap;

use penstock_core::{DestinationSession, Result, TableName, failpoint};

use super::batch::{Mismatch, Sealed, row_missing};
use crate::checkpoint::Entry;
use crate::{Task, refusals};

/// To be committed with the rows.
#[derive(Default)]
pub(super) struct Outcome {
    pub skipped: Vec<Entry>,
    pub conflicts: BTreeMap<TableName, u64>,
}

pub(super) async fn write(task: &Task, destination: &mut dyn DestinationSession, sealed: &Sealed) -> Result<Outcome> {
    if sealed.writes.is_empty() {
        return Ok(Outcome::default());
    }
    let written = refusals::write(task, destination, &sealed.writes).await?;
    failpoint("rows-written");
    let mut outcome = Outcome { skipped: written.skipped, ..Outcome::default() };
    for (target, write, mismatch) in sealed.mismatches(&written.found) {
        let table = &target.layout.name;
        match mismatch {
            // It is meant to differ.
            _ if sealed.lossy.contains(table) => {}
            Mismatch::Conflicts(conflicts) => *outcome.conflicts.entry(table.clone()).or_default() += conflicts,
            Mismatch::RowMissing => {
                outcome.skipped.push(refusals::skip(task, target, write, row_missing(&target.layout))?);
            }
            Mismatch::AddressesMoved => return Err(row_missing(&target.layout)),
        }
    }
    Ok(outcome)
}
