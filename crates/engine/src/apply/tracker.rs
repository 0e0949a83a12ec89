//! The net effect of changes from a source that logs partial rows, and checks keys only when a statement ends.
//!
//! `SET id = id + 1` arrives as 1→2, 2→3, and the second change is not about the row that the first has moved. So rows
//! are followed one by one, and a key can have several holders. Rows whose unique values changed are all deleted
//! before any is written again, with the columns that the log lacks read from the destination.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexSet;
use penstock_core::{Address, Row, RowChange, Table, Value, row_weight};

/// Stands for a row that has to be read, whose size is not yet known.
const PLAIN_ROW_WEIGHT: usize = 1 << 10;
const LARGE_ROW_WEIGHT: usize = 256 << 10;

struct Noted {
    change: RowChange,
    address: Option<Address>,
    transaction: u64,
}

/// How a row came by its key.
#[derive(Clone, Copy)]
struct Arrival {
    transaction: u64,
    address: Option<Address>,
    by_insert: bool,
    /// Counts the tracker's changes.
    order: u64,
}

/// One row of the source.
pub(super) struct Tracked {
    /// The key under which the destination has it.
    stored: Option<Row>,
    /// `None` once it is deleted.
    values: Option<Row>,
    arrival: Option<Arrival>,
    is_changed: bool,
    is_rewritten: bool,
}

impl Tracked {
    fn stored(key: Row, values: Row) -> Self {
        Self { stored: Some(key), values: Some(values), arrival: None, is_changed: false, is_rewritten: false }
    }

    pub fn values(&self) -> Row {
        self.values.clone().unwrap_or_default()
    }

    pub fn into_values(self) -> Row {
        self.values.unwrap_or_default()
    }
}

/// To be written in the order of the fields.
#[derive(Default)]
pub(super) struct Net {
    pub deleted: Vec<Row>,
    /// Whole rows and partial ones, with the unique values that they had.
    pub replaced: Vec<Row>,
    pub patched: Vec<Row>,
    pub added: Vec<Tracked>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Untrackable {
    /// Rows shared a key, and the log does not tell which of them a change meant.
    Ambiguous,
    /// The destination lacks a row of which the log has only a part.
    RowMissing,
}

/// Inside a window the destination's rows prove nothing, so whatever depends on them is read from the source.
#[derive(Default)]
pub(super) struct Replay {
    pub whole_rows: Vec<Row>,
    pub keys_to_read: Vec<Row>,
}

pub(super) struct Tracker {
    layout: Arc<Table>,
    identity: Vec<usize>,
    unique_columns: Vec<usize>,
    unread_row_weight: usize,
    /// Otherwise inserts are left out, and so is an update to a row that the destination lacks.
    has_all_rows: bool,
    noted: Vec<Noted>,
    /// Rows that wait for a key which a later part of their transaction will free.
    parked: Vec<Tracked>,
    followed: u64,
}

fn is_whole(row: &Row) -> bool {
    !row.iter().any(Value::is_unlogged)
}

fn differ(columns: &[usize], before: &Row, after: &Row) -> bool {
    columns.iter().any(|&index| !after[index].is_unlogged() && before[index] != after[index])
}

impl Tracker {
    /// `None` for a table whose rows have no identity.
    pub fn new(layout: &Arc<Table>, has_all_rows: bool) -> Option<Self> {
        let unique_keys = layout.keys.iter().filter(|key| key.is_unique());
        let is_large = |declared: &str| declared.ends_with("text") || declared.ends_with("blob");
        let has_large_columns = layout.columns.iter().any(|column| is_large(&column.declared));
        Some(Self {
            identity: layout.identity_columns()?,
            unique_columns: unique_keys.filter_map(|key| layout.key_columns(key)).flatten().collect(),
            unread_row_weight: if has_large_columns { LARGE_ROW_WEIGHT } else { PLAIN_ROW_WEIGHT },
            has_all_rows,
            layout: layout.clone(),
            noted: Vec::new(),
            parked: Vec::new(),
            followed: 0,
        })
    }

    fn key(&self, row: &Row) -> Row {
        self.identity.iter().map(|&index| row[index].clone()).collect()
    }

    fn needs_stored_row(&self, change: &RowChange) -> bool {
        matches!(change, RowChange::Update { before, after }
            if !self.has_all_rows || (!is_whole(after) && differ(&self.unique_columns, before, after)))
    }

    /// Returns the memory that the change will take.
    pub fn note(&mut self, change: RowChange, address: Option<Address>, transaction: u64) -> usize {
        let weight = change.weight() + if self.needs_stored_row(&change) { self.unread_row_weight } else { 0 };
        self.noted.push(Noted { change, address, transaction });
        weight
    }

    pub fn park(&mut self, row: Tracked) {
        self.parked.push(row);
    }

    pub fn parked_weight(&self) -> usize {
        self.parked.iter().filter_map(|row| row.values.as_deref()).map(row_weight).sum()
    }

    /// The keys whose rows [`Self::settle`] needs: for their columns, or to know that a key has another holder.
    pub fn keys_to_read(&self) -> Vec<Row> {
        let parked = self.parked.iter().filter_map(|row| Some((self.key(row.values.as_ref()?), row.arrival?)));
        let mut arrivals: HashMap<_, _> = parked.map(|(key, it)| (key, (it.transaction, it.address))).collect();
        let mut keys = IndexSet::new();
        for Noted { change, address, transaction } in &self.noted {
            if let RowChange::Update { before, .. } | RowChange::Delete(before) = change {
                let key = self.key(before);
                let may_be_another = |&(when, theirs): &(u64, Option<Address>)| {
                    when == *transaction && (theirs.is_none() || theirs != *address)
                };
                if self.needs_stored_row(change) || arrivals.get(&key).is_some_and(may_be_another) {
                    keys.insert(key);
                }
            }
            match change {
                RowChange::Update { before, after } if !differ(&self.identity, before, after) => {}
                RowChange::Insert(row) | RowChange::Update { after: row, .. } => {
                    arrivals.insert(self.key(row), (*transaction, *address));
                }
                RowChange::Delete(_) => {}
            }
        }
        keys.into_iter().collect()
    }

    /// `stored` is what the destination has under [`Self::keys_to_read`]. Unless `is_complete`, the last transaction
    /// goes on, and added rows may still collide.
    pub fn settle(&mut self, stored: Vec<Row>, is_complete: bool) -> Result<Net, Untrackable> {
        let mut rows = Rows::default();
        self.parked.sort_by_key(|row| row.arrival.map(|it| it.order));
        let stored: Vec<_> = stored.into_iter().map(|row| Tracked::stored(self.key(&row), row)).collect();
        for row in stored.into_iter().chain(std::mem::take(&mut self.parked)) {
            rows.add(self.key(row.values.as_ref().ok_or(Untrackable::Ambiguous)?), row);
        }
        for noted in std::mem::take(&mut self.noted) {
            self.followed += 1;
            self.follow(&mut rows, noted)?;
        }
        let is_contested = |holders: &Vec<usize>| holders.iter().filter(|&&at| rows.all[at].is_changed).count() > 1;
        if is_complete && rows.holders.values().any(is_contested) {
            return Err(Untrackable::Ambiguous);
        }
        // Only a key's oldest holder may be written, so that the order of its holders stays known.
        let queued = rows.holders.values().filter(|_| !is_complete).flat_map(|holders| holders.iter().skip(1));
        let (queued, mut net): (HashSet<_>, _) = (queued.copied().collect(), Net::default());
        for (place, mut row) in rows.all.into_iter().enumerate().filter(|(_, row)| row.is_changed) {
            net.deleted.extend(row.stored.take_if(|_| row.is_rewritten));
            match (&row.stored, row.values.as_ref().map(is_whole)) {
                (_, None) => {}
                (None, Some(true)) if queued.contains(&place) => self.parked.push(row),
                (None, Some(true)) => net.added.push(row),
                (None, Some(false)) => return Err(Untrackable::RowMissing),
                (Some(_), Some(true)) => net.replaced.extend(row.values),
                (Some(_), Some(false)) => net.patched.extend(row.values),
            }
        }
        Ok(net)
    }

    fn follow(&self, rows: &mut Rows, Noted { change, address, transaction }: Noted) -> Result<(), Untrackable> {
        let arrival = |by_insert| Some(Arrival { transaction, address, by_insert, order: self.followed });
        let (before, after) = match change {
            RowChange::Insert(row) => {
                let (key, arrival) = (self.key(&row), arrival(true));
                rows.add(
                    key,
                    Tracked { stored: None, values: Some(row), arrival, is_changed: true, is_rewritten: true },
                );
                return Ok(());
            }
            RowChange::Update { before, after } => (before, Some(after)),
            RowChange::Delete(before) => (before, None),
        };
        let key = self.key(&before);
        let holder = rows.holder(&key, address, transaction)?;
        if holder.is_none() && after.is_some() && !self.has_all_rows {
            return Ok(());
        }
        let place = holder.unwrap_or_else(|| {
            rows.add(key.clone(), Tracked::stored(key.clone(), vec![Value::Unlogged; self.layout.columns.len()]))
        });
        let row = &mut rows.all[place];
        row.is_changed = true;
        row.is_rewritten |= after.as_ref().is_none_or(|after| differ(&self.unique_columns, &before, after));
        let leaves = after.as_ref().is_none_or(|after| differ(&self.identity, &before, after));
        row.values = row.values.take().zip(after).map(|(mut values, after)| {
            values.iter_mut().zip(after).filter(|(_, new)| !new.is_unlogged()).for_each(|(old, new)| *old = new);
            values
        });
        if leaves {
            row.arrival = arrival(false);
            if let Some(values) = &row.values {
                rows.holders.entry(self.key(values)).or_default().push(place);
            }
            rows.holders.entry(key).or_default().retain(|&holder| holder != place);
        }
        Ok(())
    }

    pub fn replay(&mut self) -> Replay {
        let (mut whole_rows, mut keys) = (Vec::new(), IndexSet::new());
        for Noted { change, .. } in std::mem::take(&mut self.noted) {
            match change {
                RowChange::Insert(row) => whole_rows.push(row),
                RowChange::Update { before, after } if is_whole(&after) && !differ(&self.identity, &before, &after) => {
                    whole_rows.push(after);
                }
                RowChange::Update { before, after } => keys.extend([self.key(&before), self.key(&after)]),
                // Another row may have taken the key a moment earlier.
                RowChange::Delete(before) => drop(keys.insert(self.key(&before))),
            }
        }
        whole_rows.retain(|row| !keys.contains(&self.key(row)));
        Replay { whole_rows, keys_to_read: keys.into_iter().collect() }
    }
}

#[derive(Default)]
struct Rows {
    all: Vec<Tracked>,
    /// Places in `all` by present key, oldest first.
    holders: HashMap<Row, Vec<usize>>,
}

impl Rows {
    fn add(&mut self, key: Row, row: Tracked) -> usize {
        self.holders.entry(key).or_default().push(self.all.len());
        self.all.push(row);
        self.all.len() - 1
    }

    /// Which of the key's holders a change means. Addresses last only as long as their transaction.
    fn holder(&mut self, key: &Row, address: Option<Address>, transaction: u64) -> Result<Option<usize>, Untrackable> {
        let Some(holders) = self.holders.get_mut(key) else { return Ok(None) };
        let fresh = |&place: &usize| self.all[place].arrival.filter(|it| it.transaction == transaction);
        // A surplus row at the destination is overwritten by the one that took its key in an earlier transaction.
        if holders.len() > 1 && !self.all[holders[0]].is_changed && fresh(&holders[1]).is_none() {
            holders.remove(0);
        }
        if holders.len() <= 1 {
            return Ok(holders.first().copied());
        }
        let their_address = |place: &usize| fresh(place).and_then(|it| it.address);
        if let Some(&same) = holders.iter().find(|place| address.is_some() && their_address(place) == address) {
            return Ok(Some(same));
        }
        let possible: Vec<_> = holders.iter().filter(|place| address.and(their_address(place)).is_none()).collect();
        // A statement changes a row once, so it cannot mean one that it has just moved here. An index-organized table
        // has no addresses, and logs a move as a delete and an insert.
        let has_just_moved = |place: &&usize| fresh(place).is_some_and(|it| !it.by_insert || address.is_none());
        match possible.split_first() {
            Some((oldest, others)) if others.iter().all(has_just_moved) => Ok(Some(**oldest)),
            _ => Err(Untrackable::Ambiguous),
        }
    }
}

#[cfg(test)]
mod tests;
