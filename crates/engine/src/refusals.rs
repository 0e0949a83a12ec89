//! Finds the row that the destination refuses, and goes on without it if the user has chosen that.

use penstock_core::{Column, Destination, DestinationSession, Error, Result, RowChange, Target, Value, Write};
use penstock_model::{RefusedRow, SkippedRow};

use crate::Task;
use crate::checkpoint::{Checkpoint, Entry};
use crate::monitor::now_ms;

/// The list is part of the checkpoint, and so is held in memory.
const MOST_SKIPPED: usize = 10_000;
const MOST_SHOWN_CHARS: usize = 2000;

/// Oldest first.
pub async fn skipped_rows(destination: &dyn Destination, task: &str) -> Result<Vec<SkippedRow>> {
    let entries = destination.inspect(task).await?.checkpoint("skipped/").await?;
    let mut rows: Vec<_> = Checkpoint::part(entries)?.skipped().values().cloned().collect();
    rows.sort_by_key(|row| row.at_ms);
    Ok(rows)
}

#[derive(Default)]
pub(crate) struct Written {
    /// As the destination returns it, or `None` for a write that has lost a row.
    pub found: Vec<Option<u64>>,
    /// To be committed with the writes.
    pub skipped: Vec<Entry>,
}

pub(crate) async fn write(
    task: &Task,
    destination: &mut dyn DestinationSession,
    writes: &[(Target, Write)],
) -> Result<Written> {
    match destination.write(writes).await {
        Err(error) if error.kind().blames_a_row() => {}
        found => return Ok(Written { found: found?.into_iter().map(Some).collect(), skipped: Vec::new() }),
    }
    let mut written = Written::default();
    for whole in writes {
        let (mut found, mut parts) = (Some(0), vec![whole.clone()]);
        while let Some(part) = parts.pop() {
            let error = match destination.write(std::slice::from_ref(&part)).await {
                Ok(counts) => {
                    found = found.map(|so_far| so_far + counts.iter().sum::<u64>());
                    continue;
                }
                Err(error) if error.kind().blames_a_row() => error,
                Err(error) => return Err(error),
            };
            let (target, write) = &part;
            match write.halves() {
                Some(halves) => parts.extend(halves.into_iter().rev().map(|half| (target.clone(), half))),
                None => {
                    written.skipped.push(skip(task, target, write, error)?);
                    found = None;
                }
            }
        }
        written.found.push(found);
    }
    Ok(written)
}

/// For a write of one row. Unless the user has chosen to skip it, shows the row and gives the error back.
pub(crate) fn skip(task: &Task, target: &Target, write: &Write, error: Error) -> Result<Entry> {
    let Some(skipped) = describe(target, write, &error) else { return Err(error) };
    let row = &skipped.row;
    if ![row.skip(false), row.skip(true)].iter().any(|skip| task.definition.skip_rows.contains(skip)) {
        task.monitor.show_refused(Some(skipped.row));
        return Err(error);
    }
    if task.monitor.note_skipped(&skipped) > MOST_SKIPPED {
        let remedy = "Mend the cause at the destination, then resume the task and repair the table by verification.";
        return Err(error.context(format_args!("No more than {MOST_SKIPPED} rows can be skipped")).with_remedy(remedy));
    }
    Ok(Entry::Skipped(skipped))
}

/// Such as `id = 7, name = Ann`.
pub(crate) fn assignments<'a>(values: impl IntoIterator<Item = (&'a Column, &'a Value)>) -> String {
    let one = |(column, value): (&Column, _)| {
        format!("{} = {}", column.name, penstock_transform::etl::show(value, column).as_deref().unwrap_or("NULL"))
    };
    let all: Vec<_> = values.into_iter().filter(|(_, value)| !value.is_unlogged()).map(one).collect();
    all.join(", ").chars().take(MOST_SHOWN_CHARS).collect()
}

fn describe(target: &Target, write: &Write, error: &Error) -> Option<SkippedRow> {
    let (columns, identity) = (&target.layout.columns, target.layout.identity_columns());
    let key_of = |row: &[Value]| match &identity {
        Some(places) => assignments(places.iter().map(|&place| (&columns[place], &row[place]))),
        None => assignments(columns.iter().zip(row)),
    };
    let (key, values) = match write {
        Write::Delete(keys) => {
            (assignments(identity.iter().flatten().map(|&place| &columns[place]).zip(keys.first()?)), String::new())
        }
        Write::One { change: RowChange::Delete(row), .. } => (key_of(row), String::new()),
        Write::One { change, .. } => {
            let (before, after) = change.images();
            (key_of(before.or(after)?), assignments(columns.iter().zip(after?)))
        }
        Write::Insert(rows) | Write::InsertMissing(rows) | Write::Upsert(rows) => {
            (key_of(rows.first()?), assignments(columns.iter().zip(rows.first()?)))
        }
    };
    let name = target.layout.name.clone();
    let row = RefusedRow { database: name.database, table: name.table, key, cause: error.to_string() };
    Some(SkippedRow { row, at_ms: now_ms(), is_delete: values.is_empty(), values })
}
