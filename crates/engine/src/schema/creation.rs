//! Creates many tables side by side, because each waits for the destination's disk.

use std::collections::HashMap;

use penstock_core::{Indexes, Result, TableDefinition, TableName};
use penstock_model::TableStage;

use crate::side_by_side::Queue;
use crate::task::{Attempt, Task};

/// Fewer are left to the session that is already open.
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
    let queue = Queue::new(if tables.len() < FEWEST_TABLES { 0 } else { tables.len() });
    let worker = || async {
        let (mut destination, mut outcomes) = (attempt.destination().await?, Vec::new());
        while let Some(place) = queue.take() {
            let (definition, indexes) = tables[place];
            let (name, created) = (&definition.layout.name, destination.create_table(definition, indexes).await);
            match created {
                Ok(()) => attempt.task.monitor.table(name, |progress| progress.stage = TableStage::Created),
                Err(_) => queue.close(),
            }
            outcomes.push((name.clone(), created));
        }
        Ok(outcomes)
    };
    Ok(queue.serve(&attempt.task, worker).await?.into_iter().collect())
}
