//! Takes row changes through their table's operations, filter, script and columns.

use std::collections::BTreeMap;
use std::sync::Arc;

use penstock_changelog::Record;
use penstock_core::{ErrorKind, Position, Result, Row, RowChange, RowChanges, TableName};
use penstock_model::Operation;
use penstock_transform::etl::Context;
use penstock_transform::shape::Shape;
use tokio::sync::mpsc;

use super::Applier;
use super::fold::is_complete;
use crate::judge::not_logged;
use crate::record::{Intake, TableRecord};

fn operation(change: &RowChange) -> Operation {
    match change {
        RowChange::Insert(_) => Operation::Insert,
        RowChange::Update { .. } => Operation::Update,
        RowChange::Delete(_) => Operation::Delete,
    }
}

fn images(change: &RowChange) -> impl Iterator<Item = &Row> {
    let (before, after) = change.images();
    before.into_iter().chain(after)
}

/// What the script has not set this time, it may have set before, so the destination's value cannot stand in for it.
fn require_assigned(shape: &Shape, row: &Row) -> Result<()> {
    let mut places = shape.program.iter().flat_map(|it| &it.assigned).filter_map(|&index| shape.place(index));
    let Some(place) = places.find(|&place| row[place].is_unlogged()) else { return Ok(()) };
    let (table, column) = (&shape.source.name, &shape.layout.columns[place].name);
    Err(not_logged(format!("column {column} of {table}, which the ETL script may set")))
}

/// The log has too little of a row that is to be written, and the source no longer has the rest.
struct Incomplete;

impl Applier<'_> {
    pub(super) fn position(&self) -> Position {
        self.current.as_ref().map(|begin| begin.end.position).unwrap_or_default()
    }

    /// `None` for a table that takes no changes at the position.
    pub(super) fn shape(&self, table: &TableName, position: Position) -> Result<Option<Arc<Shape>>> {
        let takes = |record: &&TableRecord| record.intake(position) != Intake::Skip;
        let layout = self.checkpoint.tables().get(table).filter(takes).and_then(|record| record.layout.as_ref());
        layout.map(|layout| self.attempt.task.rules.shape(layout)).transpose()
    }

    /// One question for each filtered table, instead of one for each transaction.
    pub(super) async fn judge_ahead(&mut self, records: &[(Record, u64)]) -> Result<()> {
        self.judge.make_room();
        if !self.attempt.task.rules.has_filters() {
            return Ok(());
        }
        let (mut position, mut cases) = (self.position(), BTreeMap::<_, (_, Vec<_>)>::new());
        for (record, _) in records {
            match record {
                Record::Begin(begin) => position = begin.end.position,
                Record::Rows(rows) => {
                    if let Some(shape) = self.shape(&rows.table, position)?.filter(|it| it.filter.is_some()) {
                        let (_, all) = cases.entry(&rows.table).or_insert((shape, Vec::new()));
                        all.extend(rows.changes.iter().flat_map(images));
                    }
                }
                Record::Schema(_) => break,
                Record::Commit => {}
            }
        }
        for (shape, rows) in cases.into_values() {
            self.judge.hear(self.attempt, &shape, rows).await?;
        }
        Ok(())
    }

    /// Returns the changes in the destination's layout, and the places of those that are left out. None is left of
    /// a table that has to be copied again.
    pub(super) async fn reshape_rows(
        &mut self,
        shape: &Shape,
        mut rows: RowChanges,
    ) -> Result<(RowChanges, Vec<usize>)> {
        let mut left_out = Vec::new();
        if !shape.changes_rows() && !shape.is_lossy() {
            return Ok((rows, left_out));
        }
        let (mut changes, addresses) = (std::mem::take(&mut rows.changes), std::mem::take(&mut rows.addresses));
        for change in &mut changes {
            if let RowChange::Update { before, after } = change {
                let columns = after.iter_mut().zip(&*before).zip(&shape.source.columns);
                let unchanged = columns.filter(|((new, _), column)| new.is_unlogged() && !column.generated);
                unchanged.for_each(|((new, old), _)| new.clone_from(old));
            }
        }
        let is_chosen = |change: &&RowChange| shape.operations.contains(&operation(change));
        self.judge.hear(self.attempt, shape, changes.iter().filter(is_chosen).flat_map(images).collect()).await?;

        let committed_at_ms = self.current.as_ref().and_then(|begin| begin.committed_at_ms).unwrap_or_default();
        let (scn, count) = (shape.source.origin.is_some().then(|| self.position().offset), changes.len());
        let addresses = addresses.into_iter().chain(std::iter::repeat(None));
        for (place, (change, address)) in changes.into_iter().zip(addresses).enumerate() {
            let context = Context { operation: operation(&change), committed_at_ms, scn, address };
            if !shape.operations.contains(&context.operation) {
                left_out.push(place);
                continue;
            }
            let Ok(reshaped) = self.reshape_change(shape, change, &context).await? else {
                self.give_up(rows.table.clone(), "a row that it now takes, of which the log has only a part")?;
                rows.changes.clear();
                return Ok((rows, (0..count).collect()));
            };
            // An update can have become an insert or a delete.
            let reshaped = reshaped.filter(|change| shape.operations.contains(&operation(change)));
            rows.addresses.extend(reshaped.as_ref().map(|_| address));
            left_out.extend(reshaped.is_none().then_some(place));
            rows.changes.extend(reshaped);
        }
        self.checkpoint.count(&rows.table, |counters| counters.left_out += left_out.len() as u64);
        Ok((rows, left_out))
    }

    async fn reshape_change(
        &mut self,
        shape: &Shape,
        change: RowChange,
        context: &Context,
    ) -> Result<Result<Option<RowChange>, Incomplete>> {
        let (mut before, mut after) = match change {
            RowChange::Insert(row) => (None, Some(row)),
            RowChange::Update { before, after } => (Some(before), Some(after)),
            RowChange::Delete(row) => (Some(row), None),
        };
        let is_update = context.operation == Operation::Update;
        for image in [&mut before, &mut after] {
            if let Some(row) = image
                && !self.judge.passes(shape, row)?
            {
                *image = None;
            }
        }
        if let Some(row) = after.as_mut().filter(|_| is_update) {
            let program = shape.program.as_ref();
            let may_arrive = before.is_none() || program.is_some_and(|it| it.drops_rows && it.drops_by_row);
            let read = program.map(|it| [&it.read[..], &it.assigned].concat()).unwrap_or_default();
            let is_needed = |index: usize| read.contains(&index) || (may_arrive && shape.place(index).is_some());
            self.fill_in(shape, row, before.as_mut(), is_needed).await?;
        }
        // A script that drops by more than the row decides about the change as a whole, not about each of its images.
        let (decides_by_row, drops_rows, is_repeatable) =
            shape.program.as_ref().map_or((true, false, true), |it| (it.drops_by_row, it.drops_rows, it.is_repeatable));
        let after = match after.map(|row| shape.convert(row, context)).transpose()? {
            Some(None) if !decides_by_row => return Ok(Ok(None)),
            converted => converted.flatten(),
        };
        if let Some(row) = after.as_ref().filter(|_| is_update) {
            require_assigned(shape, row)?;
        }
        let is_logged = |row: &Row| shape.program.iter().flat_map(|it| &it.read).all(|&at| !row[at].is_unlogged());
        let is_asked = match decides_by_row {
            true => {
                (drops_rows && before.iter().all(is_logged)) || (is_repeatable && shape.source.identity().is_none())
            }
            false => drops_rows && !is_update,
        };
        let before = match before {
            Some(row) if is_asked => shape.convert(row, context)?,
            other => other.map(|row| shape.project(row)),
        };
        let before = before.map(|row| if is_repeatable { row } else { shape.without_added(row) });
        Ok(Ok(match (before, after) {
            (Some(before), Some(after)) => Some(RowChange::Update { before, after }),
            (None, Some(row)) if is_update && !is_complete(&row, &shape.layout) => return Ok(Err(Incomplete)),
            (None, Some(row)) => Some(RowChange::Insert(row)),
            (before, None) => before.map(RowChange::Delete),
        }))
    }

    /// Oracle does not log large values that an update leaves alone. They are read as its transaction left them.
    async fn fill_in(
        &mut self,
        shape: &Shape,
        after: &mut Row,
        mut before: Option<&mut Row>,
        is_needed: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let table = &shape.source;
        let lacking: Vec<_> = (0..after.len()).filter(|&at| after[at].is_unlogged() && is_needed(at)).collect();
        let identity = table.identity_columns().filter(|_| table.origin.is_some() && !lacking.is_empty());
        let Some(key) = identity.map(|places| Row::from_iter(places.iter().map(|&at| after[at].clone()))) else {
            return Ok(());
        };
        let (position, mut source) = (self.position(), self.take_source().await?);
        let Some(history) = source.history() else { return Ok(()) };
        let (batches, mut queue) = mpsc::channel(1);
        match history.rows_at(table, &[key], position, batches).await {
            Err(error) if error.kind() == ErrorKind::HistoryGone => return Ok(()),
            read => read.map_err(|error| error.context(format_args!("Reading a row of {} again", table.name)))?,
        }
        self.source = Some(source);
        for stored in queue.try_recv().unwrap_or_default() {
            for &at in &lacking {
                after[at].clone_from(&stored[at]);
                before.iter_mut().for_each(|before| before[at].clone_from(&stored[at]));
            }
        }
        Ok(())
    }
}
