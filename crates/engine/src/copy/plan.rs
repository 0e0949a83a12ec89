//! Decides how each table is read, and cuts slices just ahead of the workers.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use penstock_core::{Bound, DestinationSession, ErrorKind, Result, Slice, SourceSession, TableName};
use tokio::sync::mpsc;

use super::Job;
use super::table::{TableCopy, outdated};
use crate::checkpoint::Checkpoint;
use crate::pace::Limit;
use crate::record::{DoneSlice, TableState};
use crate::task::Attempt;

struct Planner<'a> {
    attempt: &'a Attempt,
    source: Box<dyn SourceSession>,
    destination: Box<dyn DestinationSession>,
    jobs: mpsc::Sender<Job>,
}

/// Returns `false` if the copy's hours have ended first.
pub(super) async fn hand_out(attempt: &Attempt, checkpoint: &Checkpoint, jobs: mpsc::Sender<Job>) -> Result<bool> {
    let mut planner =
        Planner { attempt, source: attempt.source().await?, destination: attempt.destination().await?, jobs };
    let mut copying = BTreeMap::new();
    for (name, record) in checkpoint.tables() {
        match &record.state {
            TableState::Copying { definition, .. } => {
                drop(copying.insert(name.clone(), TableCopy::new(definition, record, checkpoint)))
            }
            TableState::Indexing { definition, .. } => {
                planner.send(Job::Indexes(Box::new(TableCopy::new(definition, record, checkpoint)))).await?
            }
            _ => {}
        }
    }
    // Cascades are not logged, so linked tables must hold the same moment for their replay to come out right.
    let mut snapshots = if attempt.task.streams() { take_cascade_groups(&mut copying) } else { Vec::new() };
    let (mut sliced, whole): (Vec<_>, Vec<_>) =
        copying.into_values().partition(|table| planner.source.can_slice(table.layout()));
    snapshots.extend(whole.into_iter().map(|table| vec![table]));

    // The longest jobs go first, so that the workers end together.
    snapshots.sort_by_key(|group| Reverse(group.iter().map(|table| table.record.rows_estimated).sum::<u64>()));
    sliced.sort_by_key(|table| Reverse(table.record.rows_estimated));
    for group in snapshots {
        if !planner.may_read().await {
            return Ok(false);
        }
        planner.send(Job::Snapshot(group)).await?;
    }
    for table in sliced {
        let done = checkpoint.slices(table.name()).to_vec();
        if !planner.slice(table, done).await? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn take_cascade_groups(tables: &mut BTreeMap<TableName, TableCopy>) -> Vec<Vec<TableCopy>> {
    let mut links: BTreeMap<TableName, BTreeSet<TableName>> = BTreeMap::new();
    let children = || tables.values().filter(|table| table.layout().origin.is_none());
    let keys = || children().flat_map(|child| child.layout().foreign_keys.iter().map(move |key| (child, key)));
    let cascading: BTreeSet<_> =
        keys().filter(|(_, key)| key.cascades()).flat_map(|(child, key)| [child.name(), &key.parent]).collect();
    for (child, key) in keys() {
        // A table that was already there has its other foreign keys from the start, and a cascade is checked
        // against them.
        let is_in_the_way =
            !child.record.owned && (cascading.contains(child.name()) || cascading.contains(&key.parent));
        if key.cascades() || is_in_the_way {
            links.entry(child.name().clone()).or_default().insert(key.parent.clone());
            links.entry(key.parent.clone()).or_default().insert(child.name().clone());
        }
    }
    let mut groups = Vec::new();
    while let Some(first) = links.keys().next().cloned() {
        let (mut pending, mut group) = (vec![first], Vec::new());
        while let Some(name) = pending.pop() {
            pending.extend(links.remove(&name).unwrap_or_default());
            group.extend(tables.remove(&name));
        }
        groups.push(group);
    }
    groups
}

/// What earlier attempts have left of a table.
#[derive(Debug, PartialEq)]
struct Remainder {
    /// Between the slices that are done.
    gaps: Vec<(u64, Slice)>,
    /// The number and the start of the next slice to cut, unless the last one is done.
    tail: Option<(u64, Option<Bound>)>,
}

fn remainder(mut done: Vec<DoneSlice>) -> Remainder {
    done.sort_by_key(|done| done.number);
    let mut left = Remainder { gaps: Vec::new(), tail: Some((0, None)) };
    for DoneSlice { number, slice, .. } in done {
        if let Some((free_number, after)) = left.tail.filter(|(_, after)| *after != slice.after) {
            left.gaps.push((free_number, Slice { after, through: slice.after }));
        }
        left.tail = slice.through.map(|through| (number + 1, Some(through)));
    }
    left
}

impl Planner<'_> {
    async fn send(&mut self, job: Job) -> Result<()> {
        self.jobs.send(job).await.map_err(|_| ErrorKind::Internal.because("The copy's workers have gone"))
    }

    /// Waits until a worker is about to take another job.
    async fn may_read(&mut self) -> bool {
        drop(self.jobs.reserve().await);
        self.attempt.task.monitor.pace.is_time_to_copy()
    }

    /// Returns `false` if the copy's hours have ended first.
    async fn slice(&mut self, mut table: TableCopy, done: Vec<DoneSlice>) -> Result<bool> {
        let task = self.attempt.task.clone();
        if let Some(edits) = outdated(&task, &mut *self.source, &[&table]).await? {
            return self.destination.commit(&edits).await.map(|()| true);
        }
        if self.source.history().is_some() {
            // After a restart too: the undo of the first moment is likely gone, and the window closes the difference.
            table.move_on(self.source.floor(table.name()).await?);
        }
        let moment = table.moment();
        if let TableState::Copying { floor: floor @ None, .. } = &mut table.record.state
            && task.streams()
        {
            *floor = Some(match moment {
                Some(moment) => moment,
                None => self.source.floor(&table.definition.layout.name).await?,
            });
            self.destination.commit(&[table.put_state(table.record.state.clone())]).await?;
        }
        let (table, Remainder { gaps, mut tail }) = (Arc::new(table), remainder(done));
        for (number, slice) in gaps {
            table.open_job();
            self.send(Job::Slice(table.clone(), number, slice)).await?;
        }
        while let Some((number, after)) = tail {
            if !self.may_read().await {
                return Ok(false);
            }
            task.monitor.pace.take(Limit::CopyQueries, 1).await;
            let rows = task.definition.tuning.chunk_rows.min(table.slice_rows());
            let through = self.source.next_bound(table.layout(), after.as_ref(), rows).await?;
            if after.is_none() && through.is_none() {
                return self.send(Job::OnlySlice(table)).await.map(|()| true);
            }
            if through.is_some() && through == after {
                return Err(ErrorKind::Unsupported
                    .because(format!("The source does not order {} by its key's values", table.name())));
            }
            tail = through.clone().map(|bound| (number + 1, Some(bound)));
            table.open_job();
            self.send(Job::Slice(table.clone(), number, Slice { after, through })).await?;
        }
        self.send(Job::EndOfSlices(table)).await.map(|()| true)
    }
}

#[cfg(test)]
mod tests {
    use penstock_core::Value;

    use super::*;

    /// From one key to another; 0 is an open end.
    fn slice(after: i64, through: i64) -> Slice {
        let bound = |key| (key != 0).then(|| vec![Value::Int(key)]);
        Slice { after: bound(after), through: bound(through) }
    }

    fn left_after(done: &[(u64, i64, i64)]) -> Remainder {
        remainder(
            done.iter().map(|&(number, a, b)| DoneSlice { number, slice: slice(a, b), rows: 0, kept: 0 }).collect(),
        )
    }

    #[test]
    fn only_unfinished_ranges_are_copied_again() {
        assert_eq!(left_after(&[]), Remainder { gaps: vec![], tail: Some((0, None)) });
        assert_eq!(
            left_after(&[(4, 40, 50), (1, 10, 20)]),
            Remainder { gaps: vec![(0, slice(0, 10)), (2, slice(20, 40))], tail: Some((5, slice(50, 0).after)) }
        );
        assert_eq!(left_after(&[(0, 0, 20), (3, 30, 0)]), Remainder { gaps: vec![(1, slice(20, 30))], tail: None });
        assert_eq!(left_after(&[(0, 0, 20), (1, 20, 40), (4, 40, 0)]), Remainder { gaps: vec![], tail: None });
    }
}
