//! Leaves the destination ready for applications, and records how.

use penstock_core::{Destination, DestinationSession, Result, failpoint};
use penstock_model::{EventLevel, Handover, ObjectKind};

use crate::checkpoint::{Checkpoint, Entry};
use crate::monitor::now_ms;
use crate::objects::{ObjectRecord, Objects, Presence};
use crate::record::TableRecord;
use crate::side_by_side::Queue;
use crate::task::Attempt;

/// `None` unless the task streams and has finished.
pub async fn handover(destination: &dyn Destination, task: &str) -> Result<Option<Handover>> {
    let entries = destination.inspect(task).await?.checkpoint("handover").await?;
    Ok(Checkpoint::part(entries)?.handover().cloned())
}

/// What needs the source. No row is applied after it.
pub(crate) async fn begin(
    attempt: &Attempt,
    destination: &mut dyn DestinationSession,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let task = &attempt.task;
    let counters = carry_counters(attempt, checkpoint).await?;
    Objects::new(attempt, destination, checkpoint).bring_into_step().await?;
    if let Some(source_position) = checkpoint.applied().map(|applied| task.source.locate(applied)) {
        checkpoint.put(Entry::Handover(Handover { source_position, counters, ..Handover::default() }));
    }
    checkpoint.put(Entry::Finished);
    checkpoint.commit(destination).await?;
    failpoint("finished");
    task.monitor.event(EventLevel::Info, "Every selected table has arrived.");
    Ok(())
}

/// Ids that were used at the source and deleted again must not be handed out a second time.
async fn carry_counters(attempt: &Attempt, checkpoint: &Checkpoint) -> Result<Vec<(String, u64)>> {
    let names = checkpoint.names_where(TableRecord::is_live);
    let queue = Queue::new(names.len());
    let worker = || async {
        let (mut source, mut destination) = tokio::try_join!(attempt.source(), attempt.destination())?;
        let mut counters = Vec::new();
        while let Some(place) = queue.take() {
            let name = &names[place];
            // Describing a table is slow on some sources, and most have no counter.
            if !destination.has_counter(name).await? {
                continue;
            }
            let Some(next) = source.counter(name).await? else {
                continue;
            };
            match destination.raise_counter(name, next).await {
                Ok(()) => counters.push((attempt.task.rules.destination(name).to_string(), next)),
                // The account need not be able to alter someone else's table.
                Err(error) if !checkpoint.tables()[name].owned && crate::objects::is_refusal(error.kind()) => {
                    let message = format!("{error}. Set its AUTO_INCREMENT to {next}.");
                    attempt.task.monitor.event(EventLevel::Warning, message);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(counters)
    };
    let mut counters = queue.serve(&attempt.task, worker).await?;
    counters.sort();
    Ok(counters)
}

/// It can be repeated, as to try a failed trigger again.
pub(crate) async fn complete(
    attempt: &Attempt,
    destination: &mut dyn DestinationSession,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let (task, mut without_helpers) = (&attempt.task, Vec::new());
    for layout in checkpoint.layouts() {
        if let Some(column) = layout.address_column() {
            destination.drop_column(&layout.name, column).await?;
            let name = Some(&layout.name).filter(|name| !task.rules.is_merged(name));
            without_helpers.extend(name.map(|name| task.rules.destination(name).to_string()));
        }
    }
    Objects::new(attempt, destination, checkpoint).bring_into_step().await?;
    let Some(mut handover) = checkpoint.handover().cloned() else { return Ok(()) };
    // Applications may have written since, and a way back must not start after that.
    if handover.ended_at_ms.is_none() {
        handover.destination_position = task.destination.log_position().await?;
        handover.ended_at_ms = Some(now_ms());
    }
    let ids = |test: fn(&ObjectRecord) -> bool| {
        checkpoint.objects().iter().filter(|(_, record)| test(record)).map(|(id, _)| id.clone()).collect()
    };
    checkpoint.put(Entry::Handover(Handover {
        without_helpers,
        triggers: ids(|it| it.object.kind == ObjectKind::Trigger && matches!(it.presence, Presence::Made(_))),
        missing_objects: ids(ObjectRecord::is_missing),
        rows_skipped: checkpoint.skipped().len() as u64,
        ..handover
    }));
    checkpoint.commit(destination).await.map(drop)
}
