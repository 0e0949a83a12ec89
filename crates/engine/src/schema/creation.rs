//! Creates many tables side by side, because each waits for the destination's disk.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::try_join_all;
use penstock_core::{Error, Indexes, Result, TableDefinition, TableName};
use penstock_model::TableStage;

use crate::task::{Attempt, Task};

/// Fewer tables are not worth the sessions.
const FEWEST_TABLES: usize = 20;
/// Up to here, keeping an index up to date costs less than the statement that would build it afterwards.
const SMALL_TABLE_ROWS: u64 = 5000;

/// Those that a table is created with.
pub(super) fn first_indexes(task: &Task, definition: &TableDefinition, rows_estimated: u64) -> Indexes {
    match rows_estimated {
        _ if !task.copies() => Indexes::All,
        // Oracle has no statistics of it.
        0 if definition.layout.origin.is_some() => Indexes::Essential,
        ..=SMALL_TABLE_ROWS => Indexes::NonUnique,
        _ => Indexes::Essential,
    }
}

/// Returns how it went for each table that it has come to. It stops at the first that fails.
pub(super) async fn create_together(
    attempt: &Attempt,
    tables: &[(&TableDefinition, Indexes)],
) -> Result<HashMap<TableName, Result<()>>> {
    let next = AtomicUsize::new(0);
    let work = || async {
        let (mut destination, mut outcomes) = (attempt.destination().await?, Vec::new());
        while let Some(&(definition, indexes)) = tables.get(next.fetch_add(1, Ordering::Relaxed)) {
            let (name, created) = (&definition.layout.name, destination.create_table(definition, indexes).await);
            match created {
                Ok(()) => attempt.task.monitor.table(name, |progress| progress.stage = TableStage::Created),
                Err(_) => next.store(tables.len(), Ordering::Relaxed),
            }
            outcomes.push((name.clone(), created));
        }
        Ok::<_, Error>(outcomes)
    };
    let sessions = if tables.len() < FEWEST_TABLES { 0 } else { attempt.task.copy_workers() };
    Ok(try_join_all((0..sessions).map(|_| work())).await?.into_iter().flatten().collect())
}
