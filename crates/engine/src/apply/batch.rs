//! Orders a batch's writes. Tables fold side by side; a change that cannot be folded keeps its place in the order.

use std::collections::HashSet;

use indexmap::IndexMap;
use penstock_core::{Error, ErrorKind, Row, RowChange, Table, TableName, Target, Write, WriteKind};

use super::cascades::Cascades;
use super::fold::Fold;
use crate::record::Intake;

/// What it means if a write does not find the rows that it should.
#[derive(Clone, Copy)]
pub(super) enum Expectation {
    /// Inside a window, or mended by the next write.
    Anything,
    /// All the rows, or none. Each row more or less is a conflict.
    Rows { exist: bool },
    /// The change holds too little to put the row right.
    RequiredRow,
}

pub(super) enum Mismatch {
    /// So many rows were missing or already there, and now follow the source.
    Conflicts(u64),
    RowMissing,
    /// Overwriting by address would keep the row that has moved away from it.
    AddressesMoved,
}

struct OpenTable {
    target: Target,
    intake: Intake,
    fold: Fold,
}

#[derive(Default)]
pub(super) struct Batch {
    open: IndexMap<TableName, OpenTable>,
    sealed: Sealed,
    weight: usize,
}

#[derive(Default)]
pub(super) struct Sealed {
    pub writes: Vec<(Target, Write)>,
    /// One for each write.
    pub expectations: Vec<Expectation>,
    pub changes: u64,
    /// The tables whose settings let them drift from the source.
    pub lossy: HashSet<TableName>,
}

impl Batch {
    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn note_lossy(&mut self, table: &TableName) {
        if !self.sealed.lossy.contains(table) {
            self.sealed.lossy.insert(table.clone());
        }
    }

    /// Counts a change that is kept elsewhere until the batch is written.
    pub fn reserve(&mut self, weight: usize) {
        self.weight += weight;
        self.sealed.changes += 1;
    }

    /// `cascades` is given if the source ran foreign-key actions for these changes. Unless the table `has_all_rows`,
    /// an update does not add the row that it misses.
    pub fn add(
        &mut self,
        target: &Target,
        intake: Intake,
        has_all_rows: bool,
        changes: Vec<RowChange>,
        cascades: Option<&Cascades>,
    ) {
        let (layout, sealed) = (&target.layout, &mut self.sealed);
        let place = self.open.get_index_of(&layout.name).unwrap_or_else(|| {
            let table = OpenTable { target: target.clone(), intake, fold: Fold::new(target) };
            self.open.insert_full(layout.name.clone(), table).0
        });
        sealed.changes += changes.len() as u64;
        for change in changes {
            self.weight += change.weight();
            if let Some(cascades) = cascades.filter(|cascades| cascades.set_off_by(&layout.name, &change)) {
                // The action must meet the linked tables exactly as they were at the source.
                self.open
                    .iter_mut()
                    .filter(|(name, _)| cascades.links(name))
                    .for_each(|(_, table)| sealed.take_fold(table));
                sealed.push_one(&self.open[place], change, true);
            } else if !has_all_rows && matches!(change, RowChange::Update { .. }) {
                sealed.take_fold(&mut self.open[place]);
                sealed.push(&self.open[place], Write::One { change, cascades: false }, Expectation::Anything);
            } else if let Some(change) = self.open[place].fold.absorb(change, layout) {
                sealed.take_fold(&mut self.open[place]);
                sealed.push_one(&self.open[place], change, false);
            }
        }
    }

    pub fn seal(mut self) -> Sealed {
        self.open.values_mut().for_each(|table| self.sealed.take_fold(table));
        self.sealed
    }
}

impl Sealed {
    fn push(&mut self, table: &OpenTable, write: Write, expectation: Expectation) {
        self.writes.push((table.target.clone(), write));
        self.expectations.push(if table.intake == Intake::Replay { Expectation::Anything } else { expectation });
    }

    /// Adds a write of rows that should already `exist` at the destination, or else not.
    pub fn expect(&mut self, target: &Target, exist: bool, rows: Vec<Row>, write: WriteKind) {
        if !rows.is_empty() {
            self.writes.push((target.clone(), write(rows)));
            self.expectations.push(Expectation::Rows { exist });
        }
    }

    pub fn require(&mut self, target: &Target, change: RowChange) {
        self.writes.push((target.clone(), Write::One { change, cascades: false }));
        self.expectations.push(Expectation::RequiredRow);
    }

    fn take_fold(&mut self, table: &mut OpenTable) {
        for (write, exist) in table.fold.drain() {
            self.push(table, write, Expectation::Rows { exist });
        }
    }

    fn push_one(&mut self, table: &OpenTable, change: RowChange, cascades: bool) {
        let has_identity = table.target.layout.identity().is_some();
        let (expectation, mend) = match &change {
            RowChange::Delete(_) if has_identity => (Expectation::Rows { exist: true }, None),
            RowChange::Update { after, .. } if has_identity && !after.iter().any(|value| value.is_unlogged()) => {
                (Expectation::Anything, Some(Write::Upsert(vec![after.clone()])))
            }
            _ => (Expectation::RequiredRow, None),
        };
        self.push(table, Write::One { change, cascades }, expectation);
        if let Some(mend) = mend {
            self.push(table, mend, Expectation::Rows { exist: true });
        }
    }

    /// `found` is what the destination returned for the writes.
    pub fn mismatches<'a>(
        &'a self,
        found: &'a [Option<u64>],
    ) -> impl Iterator<Item = (&'a Target, &'a Write, Mismatch)> {
        self.writes.iter().zip(&self.expectations).zip(found).filter_map(|(((target, write), expectation), &found)| {
            let expected = |exist| if exist { write.row_count() as u64 } else { 0 };
            let mismatch = match (*expectation, found?) {
                (Expectation::Rows { exist }, found) if expected(exist) == found => return None,
                (Expectation::Rows { .. }, _) if target.layout.address_column().is_some() => Mismatch::AddressesMoved,
                (Expectation::Rows { exist }, found) => Mismatch::Conflicts(expected(exist).abs_diff(found)),
                (Expectation::RequiredRow, 0) => Mismatch::RowMissing,
                _ => return None,
            };
            Some((target, write, mismatch))
        })
    }
}

pub(super) fn row_missing(layout: &Table) -> Error {
    let has_key = layout.identity().is_some() && layout.address_column().is_none();
    let lack = if has_key { "the log has only part of it" } else { "the table has no key" };
    ErrorKind::RowMissing.because(format!("A change to {} matches no row at the destination, and {lack}", layout.name))
}
