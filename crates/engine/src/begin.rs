//! A task's first checkpoint.

use penstock_core::{DestinationSession, ErrorKind, Occupancy, Result, TableDefinition, TableName};
use penstock_model::{EventLevel, ExistingTables, Phase};

use crate::checkpoint::{Checkpoint, Entry, FORMAT_VERSION, Header};
use crate::record::{TableRecord, TableState};
use crate::task::{Attempt, Task};

pub(crate) fn random_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}

pub(crate) fn header(task: &Task, lineage: String) -> Header {
    let phases = task.definition.phases.iter().copied().collect();
    Header {
        version: FORMAT_VERSION,
        lineage,
        selection: task.selection.clone(),
        phases,
        name_case: task.definition.oracle.name_case,
        settings: Some(task.rules.settings.clone()),
        recopy: task.definition.recopy.clone(),
    }
}

pub(crate) async fn load_or_begin(
    attempt: &Attempt,
    destination: &mut dyn DestinationSession,
    has_run_here: bool,
) -> Result<Checkpoint> {
    let task = &attempt.task;
    let id = task.definition.id();
    if let Some(mut checkpoint) = Checkpoint::load(destination).await? {
        crate::reconcile::run(attempt, destination, &mut checkpoint).await?;
        return Ok(checkpoint);
    }
    // Beginning again is exact only where the copy starts from nothing; otherwise it would skip changes.
    if has_run_here && !(task.copies() && task.definition.existing_tables == ExistingTables::Report) {
        let cause =
            format!("Task {id} has a change log in {}, but no checkpoint at the destination", task.folder.display());
        return Err(ErrorKind::CheckpointUnusable.because(cause));
    }

    let survey = attempt.source().await?.survey(&task.selection, task.streams()).await?;
    task.rules.check_anew(&survey.tables)?;
    let mut checkpoint = Checkpoint::default();
    checkpoint.put(Entry::Header(header(task, random_id())));
    checkpoint.put(Entry::Databases(survey.catalog.databases));
    for (definition, rows_estimated) in survey.tables {
        let name = definition.layout.name.clone();
        let record = first_record(task, definition, destination.occupancy(&name).await?)?;
        checkpoint.put(Entry::Table(name, TableRecord { rows_estimated, ..record }));
    }
    let from = survey.start.as_ref().map(|start| format!(" Capture starts at {}.", task.source.locate(start)));
    if let Some(start) = survey.start {
        crate::apply::require_cascade_parents(&checkpoint, &task.selection)?;
        checkpoint.put(Entry::Applied(start));
    }
    crate::objects::assume_present(attempt, &mut checkpoint).await?;
    checkpoint.commit(destination).await?;
    task.monitor.event(
        EventLevel::Info,
        format!("Tables selected: {}.{}", checkpoint.tables().len(), from.unwrap_or_default()),
    );
    Ok(checkpoint)
}

/// Whether the table is to be the task's own. Fails if what the destination has cannot take its rows.
pub(crate) fn may_own(task: &Task, name: &TableName, occupancy: Occupancy) -> Result<bool> {
    let (creates, is_merged) = (task.definition.has(Phase::Schema), task.rules.is_merged(name));
    let in_the_way = creates || (task.copies() && occupancy == Occupancy::Filled);
    let name = task.rules.destination(name);
    match occupancy {
        Occupancy::Absent if creates => Ok(true),
        Occupancy::Absent => {
            let cause = format!("The destination has no table {name}, and the task has no schema phase");
            Err(ErrorKind::ObjectMissing.because(cause))
        }
        // Of a merged table, a task owns its rows.
        Occupancy::Empty if is_merged && creates => Ok(true),
        _ if in_the_way && task.definition.existing_tables == ExistingTables::Report => {
            let what = if is_merged { "rows with this task's label in" } else { "table" };
            Err(ErrorKind::TableExists.because(format!("The destination already has {what} {name}")))
        }
        _ => Ok(false),
    }
}

fn first_record(task: &Task, definition: TableDefinition, occupancy: Occupancy) -> Result<TableRecord> {
    let (layout, owned) = (definition.layout.clone(), may_own(task, &definition.layout.name, occupancy)?);
    let state = match () {
        () if owned => TableState::Planned(definition),
        () if task.copies() => TableState::Copying { definition, floor: None },
        () => TableState::Live,
    };
    Ok(TableRecord::new(state, Some(layout), owned))
}
