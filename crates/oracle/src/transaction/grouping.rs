//! Finds the rows that make up one LOB statement, because a single undo row cancels them all.
//!
//! Such a statement is an insert or update with empty markers, then writes and trims, then an update with the small
//! values or an internal row with the real ROWID. Any of these can be missing, and nothing marks the boundaries.

use serde::{Deserialize, Serialize};

use crate::image::{self, Images, LobEdit, RedoText};
use crate::mined::Operation;
use crate::sql_redo::LobCall;
use crate::table::{Table, is_large};
use crate::{Row, RowId, TableId, Value};

/// An entry's statement, as far as it is known when the entry arrives.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Group {
    /// Rises within the transaction.
    pub number: u64,
    /// The entry is the statement's first.
    pub is_first: bool,
    /// LOB edits count as an update.
    pub operation: Operation,
    pub row_id: Option<RowId>,
    pub only_large_columns: bool,
    /// A savepoint could lie between its entries.
    pub may_be_several: bool,
}

/// A statement that further rows may join.
struct Open {
    table: TableId,
    group: Group,
    /// The row after the statement, without its large values. Empty if that is not known.
    row: Row,
    /// The columns whose values may still come.
    awaited: Vec<usize>,
    /// The columns that had a write or a trim.
    edited: Vec<usize>,
}

impl Open {
    fn is_about(&self, table: &Table, row: &[Value], row_id: Option<RowId>) -> bool {
        !self.row.is_empty() && RowId::may_match(self.group.row_id, row_id) && table.is_same_row(&self.row, row)
    }

    fn join(&mut self, row_id: Option<RowId>) -> Group {
        self.group = Group { is_first: false, row_id: self.group.row_id.or(row_id), ..self.group };
        self.group
    }

    fn is_closed_by(&self, table: &Table, update: &Images, row_id: Option<RowId>) -> bool {
        let mut assignments = update.large_assignments.iter();
        let belong =
            assignments.all(|it| match (self.awaited.contains(&it.column), self.edited.contains(&it.column)) {
                // A statement's first row has no ROWID, so a marker that has one is part of its last.
                (awaited, edited) if it.is_marker => row_id.is_some() && (awaited || edited),
                (awaited, edited) => awaited && !edited,
            });
        belong && sets_only_large_columns(update) && self.is_about(table, &update.before, row_id)
    }

    fn note(&mut self, edit: &LobEdit) {
        if !self.edited.contains(&edit.column) {
            self.edited.push(edit.column);
        }
        if edit.calls.iter().any(|call| matches!(call, LobCall::Write { .. })) {
            self.awaited.retain(|&column| column != edit.column);
        }
    }
}

fn sets_only_large_columns(images: &Images) -> bool {
    !images.assigns_small_columns && !images.large_assignments.is_empty()
}

fn large_columns(table: &Table) -> impl Iterator<Item = usize> {
    table.layout.columns().iter().enumerate().filter(|(_, column)| is_large(column)).map(|(index, _)| index)
}

#[derive(Default)]
pub(super) struct Grouping {
    statements: u64,
    open: Option<Open>,
}

impl Grouping {
    pub fn close(&mut self) {
        self.open = None;
    }

    fn open_on(&mut self, table: TableId) -> Option<&mut Open> {
        self.open.as_mut().filter(|open| open.table == table)
    }

    /// A statement of one row.
    pub fn single(&mut self, operation: Operation, row_id: Option<RowId>) -> Group {
        self.close();
        self.statements += 1;
        let number = self.statements;
        Group { number, is_first: true, operation, row_id, only_large_columns: false, may_be_several: false }
    }

    /// An insert or an update. Text that cannot be decoded stands alone, and fails only if it is committed.
    pub fn dml(&mut self, id: TableId, table: &Table, text: RedoText<'_>, row_id: Option<RowId>) -> Group {
        let images = table.has_large_columns.then(|| image::images(table, text).ok()).flatten();
        let Some(mut images) = images else { return self.single(text.operation, row_id) };
        let is_update = text.operation == Operation::Update;
        let marks = |column, is_marker| {
            images.large_assignments.iter().any(|it| it.column == column && it.is_marker == is_marker)
        };
        if let Some(open) = self.open_on(id).filter(|open| is_update && open.is_closed_by(table, &images, row_id)) {
            open.awaited.retain(|&column| !marks(column, false));
            let group = open.join(row_id);
            self.open.take_if(|_| row_id.is_some());
            return group;
        }
        let mut group = self.single(text.operation, row_id);
        group.only_large_columns = is_update && sets_only_large_columns(&images);
        let may_come =
            |&column: &usize| marks(column, true) || (is_update && row_id.is_none() && !marks(column, false));
        let awaited: Vec<_> = large_columns(table).filter(may_come).collect();
        if row_id.is_none() || !awaited.is_empty() {
            large_columns(table).for_each(|column| images.after[column] = Value::Unlogged);
            // With its real ROWID, the row may already be a whole statement.
            let group = Group { may_be_several: row_id.is_some(), ..group };
            self.open = Some(Open { table: id, group, row: images.after, awaited, edited: Vec::new() });
        }
        group
    }

    /// A write or a trim. `after_locator` says that a locator row came since the last one.
    pub fn lob_edit(
        &mut self,
        id: TableId,
        table: &Table,
        edit: LobEdit,
        row_id: Option<RowId>,
        after_locator: bool,
    ) -> Group {
        if let Some(open) = self.open_on(id).filter(|open| open.is_about(table, &edit.row, row_id)) {
            let was_edited = open.edited.contains(&edit.column);
            if open.awaited.contains(&edit.column) || (was_edited && !edit.calls.iter().any(LobCall::starts_over)) {
                open.group.may_be_several |= was_edited && after_locator;
                open.note(&edit);
                return open.join(row_id);
            }
        }
        let open = self.begin_large(id, row_id);
        open.awaited = large_columns(table).collect();
        open.note(&edit);
        open.row = edit.row;
        open.group
    }

    /// A piece of a large value whose row and column are not known.
    pub fn opaque(&mut self, id: TableId, row_id: Option<RowId>) -> Group {
        match self.open_on(id).filter(|open| RowId::may_match(open.group.row_id, row_id)) {
            Some(open) => {
                open.group.may_be_several = true;
                open.join(row_id)
            }
            None => self.begin_large(id, row_id).group,
        }
    }

    fn begin_large(&mut self, table: TableId, row_id: Option<RowId>) -> &mut Open {
        let group = Group { only_large_columns: true, ..self.single(Operation::Update, row_id) };
        self.open.insert(Open { table, group, row: Row::new(), awaited: Vec::new(), edited: Vec::new() })
    }

    /// An internal row with a real ROWID ends the open statement, if it can be about that.
    pub fn internal(&mut self, id: TableId, row_id: RowId) -> Option<Group> {
        let mut open = self.open.take_if(|open| open.table == id && open.group.row_id.is_none_or(|it| it == row_id))?;
        Some(open.join(Some(row_id)))
    }
}
