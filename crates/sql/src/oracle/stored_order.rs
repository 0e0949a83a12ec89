//! The order of a table's columns in its blocks, by which the redo numbers them.

use super::{Column, CreateTable, DataType, Organization};

/// What a stored position holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// By its place in the layout.
    Column(usize),
    Unused,
}

/// Known only as far as the DDL tells: Oracle adds columns of its own, depending on its version and settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct StoredOrder {
    known: Vec<Slot>,
    /// Nothing is known of the positions after `known`.
    has_unknown_tail: bool,
    /// Dropping a column from a compressed table may only mark it unused.
    pub compressed: bool,
}

impl StoredOrder {
    /// A LONG is stored last, and an index-organized table's key first.
    pub fn of(table: &CreateTable, columns: &[Column], primary_key: &[usize]) -> Self {
        let mut order = Self { compressed: table.compressed, ..Self::default() };
        order.has_unknown_tail = table.hidden_columns || table.organization == Organization::Cluster;
        let first = if table.organization == Organization::Index { primary_key } else { &[] };
        let mut others: Vec<_> = (0..columns.len()).filter(|index| !first.contains(index)).collect();
        others.sort_by_key(|&index| columns[index].data_type.as_ref().is_some_and(DataType::is_long));
        for &index in first.iter().chain(&others) {
            order.append(index, &columns[index]);
        }
        order
    }

    pub fn append(&mut self, index: usize, column: &Column) {
        if column.is_virtual {
            return;
        }
        // These types spread over hidden columns, and a default kept in the dictionary may bring a guard column.
        self.has_unknown_tail |=
            column.added_with_default || matches!(column.data_type, None | Some(DataType::Xml | DataType::Other(_)));
        if !self.has_unknown_tail {
            self.known.push(Slot::Column(index));
        }
    }

    pub fn append_hidden(&mut self) {
        self.has_unknown_tail = true;
    }

    /// The column leaves the layout and keeps its position.
    pub fn mark_unused(&mut self, removed: usize) {
        for slot in &mut self.known {
            match slot {
                Slot::Column(index) if *index == removed => *slot = Slot::Unused,
                Slot::Column(index) if *index > removed => *index -= 1,
                _ => {}
            }
        }
    }

    pub fn drop_unused(&mut self) {
        if !self.compressed {
            self.known.retain(|slot| *slot != Slot::Unused);
        } else if let Some(first) = self.known.iter().position(|slot| *slot == Slot::Unused) {
            self.known.truncate(first);
            self.has_unknown_tail = true;
        }
    }

    pub fn slots(&self) -> &[Slot] {
        &self.known
    }
}
