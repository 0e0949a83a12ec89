//! Turns one committed transaction's decoded changes into the destination's values.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use penstock_core::{ColumnType, ErrorKind, Result, Row, RowChange, RowChanges, Value};

use crate::capture::followed::Followed;
use crate::capture::handover::Handover;
use crate::capture::rereads::{Found, Rereads};
use crate::{Cause, ChangeKind, Decoded, RedoError, RowId, TableId};

const RECORD_BYTES: usize = 256 << 10;

pub(super) struct Committed<'h, 'a> {
    handover: &'h mut Handover<'a>,
    tables: &'h [Arc<Followed>],
    scn: u64,
    /// Consecutive changes to one table, and their weight.
    pending: Option<(RowChanges, usize)>,
    rereads: BTreeMap<usize, Rereads>,
    lost: BTreeMap<usize, RedoError>,
    rounded: u64,
}

impl<'h, 'a> Committed<'h, 'a> {
    pub fn new(handover: &'h mut Handover<'a>, tables: &'h [Arc<Followed>], scn: u64) -> Self {
        Self { handover, tables, scn, pending: None, rereads: BTreeMap::new(), lost: BTreeMap::new(), rounded: 0 }
    }

    pub fn take(&mut self, decoded: Decoded<'_>) -> Result<()> {
        let TableId(place) = match &decoded {
            Decoded::Change(change) => change.table,
            Decoded::Unsure { table, .. } | Decoded::Lost { table, .. } => *table,
        };
        let table = &self.tables[place];
        let tables = &self.handover.tables;
        if self.lost.contains_key(&place) {
            return Ok(());
        } else if !tables.takes(table, self.scn) {
            if tables.with_object(table.source.objects.table).is_some_and(|now| tables.takes(now, self.scn)) {
                let cause = format!("{} was altered while the transaction was open", table.source);
                self.lost.insert(place, Cause::DictionaryMismatch.because(cause));
            }
            return self.handover.leave_out(&table.layout.name, "they precede the reading of its new definition");
        }
        let located = |error: penstock_core::Error| error.context(format_args!("At SCN {}", self.scn));
        match decoded {
            Decoded::Change(change) => {
                let converted = convert(table, change.kind, change.row_id, &mut self.rounded).map_err(located)?;
                converted.map_or(Ok(()), |converted| self.add(place, converted, change.row_id))
            }
            Decoded::Unsure { row, row_id, cause, .. } => {
                let row = row.map(|row| table.source.convert_old(row, row_id)).transpose().map_err(located)?;
                match row.map(|row| table.key(&row)) {
                    Some(None) => drop(self.lost.insert(place, cause)),
                    key => self.want(place, key.flatten(), row_id, cause),
                }
                Ok(())
            }
            Decoded::Lost { cause, .. } => {
                self.lost.insert(place, cause);
                Ok(())
            }
        }
    }

    fn want(&mut self, place: usize, key: Option<Row>, row_id: Option<RowId>, cause: RedoError) {
        let rereads = self.rereads.entry(place).or_insert_with(|| Rereads::new(cause));
        rereads.want(key, row_id);
        if rereads.is_too_long() {
            self.lost.extend(self.rereads.remove(&place).map(|rereads| (place, rereads.cause)));
        }
    }

    fn add(&mut self, place: usize, mut change: RowChange, row_id: Option<RowId>) -> Result<()> {
        let table = &self.tables[place];
        let fault = |cause: Cause, what: &str| cause.because(format!("{}, SCN {}: {what}", table.source, self.scn));
        if !is_identified(table, &mut change) {
            self.lost.insert(place, fault(Cause::NoRowIdentity, "the redo does not hold what identifies the row"));
            return Ok(());
        }
        if let Some(rereads) = self.rereads.get_mut(&place) {
            rereads.follow(table, &change, row_id);
        }
        if let RowChange::Insert(row) = &mut change
            && row.iter().any(Value::is_unlogged)
        {
            let cause = fault(Cause::LobValueNotInRedo, "an insert leaves out a column");
            match table.key(row).filter(|_| fill_for_now(table, row)) {
                Some(key) => self.want(place, Some(key), row_id, cause),
                None => {
                    self.lost.insert(place, cause);
                    return Ok(());
                }
            }
        }
        self.push(table, change, row_id)
    }

    fn push(&mut self, table: &Followed, change: RowChange, row_id: Option<RowId>) -> Result<()> {
        let name = &table.layout.name;
        if let Some((rows, _)) = self.pending.take_if(|(rows, weight)| rows.table != *name || *weight > RECORD_BYTES) {
            self.handover.push(&rows)?;
        }
        let (rows, weight) = self.pending.get_or_insert_with(|| {
            (RowChanges { table: name.clone(), cascades: false, changes: Vec::new(), addresses: Vec::new() }, 0)
        });
        *weight += change.weight();
        rows.changes.push(change);
        rows.addresses.push(row_id.map(RowId::number));
        Ok(())
    }

    /// Pushes the rest. Returns the tables whose changes cannot be derived.
    pub async fn finish(mut self) -> Result<Vec<(Arc<Followed>, RedoError)>> {
        for (place, mut rereads) in mem::take(&mut self.rereads) {
            let table = &self.tables[place];
            while !self.lost.contains_key(&place) {
                match self.read_some(table, &mut rereads).await? {
                    Found::Rows(rows) => rows.into_iter().try_for_each(|change| self.push(table, change, None))?,
                    Found::Lost => drop(self.lost.insert(place, rereads.cause.clone())),
                    Found::Done => break,
                }
            }
        }
        if let Some((rows, _)) = self.pending {
            self.handover.push(&rows)?;
        }
        if self.rounded > 0 {
            self.handover.session.context.observer.rounded(self.rounded);
        }
        let now = |table: &Arc<Followed>| {
            self.handover.tables.with_object(table.source.objects.table).unwrap_or(table).clone()
        };
        Ok(self.lost.into_iter().map(|(place, cause)| (now(&self.tables[place]), cause)).collect())
    }

    async fn read_some(&mut self, table: &Followed, rereads: &mut Rereads) -> Result<Found> {
        let session = &mut self.handover.session;
        match rereads.read_some(session, table, self.scn).await {
            Err(error) if error.kind() == ErrorKind::SourceRefused && session.has_changed(&table.source).await? => {
                Ok(Found::Lost)
            }
            found => found.map_err(|error| error.context(format_args!("Reading a row of {} again", table.source))),
        }
    }
}

fn convert(table: &Followed, kind: ChangeKind, row_id: Option<RowId>, rounded: &mut u64) -> Result<Option<RowChange>> {
    let old = |row| table.source.convert_old(row, row_id);
    Ok(match kind {
        ChangeKind::Insert(row) => Some(RowChange::Insert(table.source.convert(row, row_id, rounded)?)),
        ChangeKind::Delete(row) => Some(RowChange::Delete(old(row)?)),
        ChangeKind::Update { before, after } => {
            Some(RowChange::Update { before: old(before)?, after: table.source.convert(after, row_id, rounded)? })
        }
        ChangeKind::Truncate | ChangeKind::Drop | ChangeKind::Ddl(_) => None,
    })
}

/// A table without an identity is matched by all its columns.
fn is_identified(table: &Followed, change: &mut RowChange) -> bool {
    let (first, second) = match change {
        RowChange::Insert(row) | RowChange::Delete(row) => (row, None),
        RowChange::Update { before, after } => (before, Some(after)),
    };
    [first].into_iter().chain(second).all(|row| match table.identity {
        Some(_) => table.key(row).is_some(),
        None => restore_nulls(table, row),
    })
}

/// The decoder distrusts the NULL of a column with a default, for which older rows may store nothing. Where that is
/// so, Oracle keeps a hidden column, which shows as a gap in the stored order.
fn restore_nulls(table: &Followed, row: &mut Row) -> bool {
    let mut stored = table.source.schema.columns.iter().filter_map(|column| column.stored_at);
    let count = stored.clone().count();
    let is_known = table.source.schema.columns.iter().all(|it| it.is_virtual || it.stored_at.is_some());
    let is_plain = is_known && stored.all(|place| place <= count);
    for (value, column) in row.iter_mut().zip(&table.layout.columns) {
        if value.is_unlogged() && column.nullable && is_plain {
            *value = Value::Null;
        }
    }
    !row.iter().any(Value::is_unlogged)
}

/// The row is read again before its transaction ends.
fn fill_for_now(table: &Followed, row: &mut Row) -> bool {
    for (value, column) in row.iter_mut().zip(&table.layout.columns).filter(|(value, _)| value.is_unlogged()) {
        *value = match column.kind {
            _ if column.nullable => Value::Null,
            ColumnType::Text => Value::Text(Vec::new()),
            ColumnType::Binary => Value::Binary(Vec::new()),
            _ => return false,
        };
    }
    true
}
