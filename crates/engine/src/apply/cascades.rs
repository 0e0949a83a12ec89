//! Which changes set off foreign-key actions that the source did not log.

use std::collections::{HashMap, HashSet};

use penstock_core::{ErrorKind, Result, RowChange, Selection, TableName};
use penstock_transform::shape::Rules;

use crate::checkpoint::Checkpoint;
use crate::record::TableState;

#[derive(Default)]
struct Parent {
    acts_on_delete: bool,
    /// The columns whose update reaches a child, in the destination's layout.
    acting_columns: Vec<usize>,
    children: Vec<TableName>,
}

#[derive(Default)]
pub(super) struct Cascades {
    parents: HashMap<TableName, Parent>,
    /// Every table at either end of a foreign key: an action can change it, or be refused because of it.
    linked: HashSet<TableName>,
}

impl Cascades {
    pub fn new(checkpoint: &Checkpoint, rules: &Rules) -> Self {
        let layouts = checkpoint.tables().values().filter_map(|record| record.layout.as_ref());
        let layouts: HashMap<_, _> = layouts.map(|layout| (&layout.name, layout)).collect();
        let mut cascades = Self::default();
        for (&child, key) in
            layouts.iter().flat_map(|(name, child)| child.foreign_keys.iter().map(move |key| (name, key)))
        {
            cascades.linked.extend([child.clone(), key.parent.clone()]);
            let Some(layout) = layouts.get(&key.parent).filter(|_| key.cascades()) else { continue };
            let parent = cascades.parents.entry(key.parent.clone()).or_default();
            parent.children.extend(layouts[child].origin.is_none().then(|| child.clone()));
            parent.acts_on_delete |= key.on_delete.changes_children();
            if key.on_update.changes_children() {
                let place = |name: &String| rules.shape(layout).ok()?.place(layout.column_index(name)?);
                parent.acting_columns.extend(key.parent_columns.iter().filter_map(place));
            }
        }
        cascades
    }

    pub fn set_off_by(&self, table: &TableName, change: &RowChange) -> bool {
        self.parents.get(table).is_some_and(|parent| match change {
            RowChange::Insert(_) => false,
            RowChange::Update { before, after } => {
                parent.acting_columns.iter().any(|&index| before[index] != after[index])
            }
            RowChange::Delete(_) => parent.acts_on_delete,
        })
    }

    /// The tables that a change to this one can reach without a trace in the log.
    pub fn descendants(&self, table: &TableName) -> HashSet<TableName> {
        let (mut pending, mut reached) = (vec![table], HashSet::new());
        while let Some(parent) = pending.pop() {
            let children = self.parents.get(parent).into_iter().flat_map(|it| &it.children);
            pending.extend(children.filter(|&child| reached.insert(child.clone())));
        }
        reached
    }

    pub fn links(&self, table: &TableName) -> bool {
        self.linked.contains(table)
    }
}

/// A cascade from a table that the task does not see would change selected rows without a trace.
pub(crate) fn require_cascade_parents(checkpoint: &Checkpoint, selection: &Selection) -> Result<()> {
    let is_skipped = |name| checkpoint.tables().get(name).is_some_and(|record| record.state == TableState::Skipped);
    let is_unseen = |name| !selection.contains(name) || is_skipped(name);
    match checkpoint.cascading_keys().find(|(child, key)| is_unseen(&key.parent) && !is_skipped(child)) {
        Some((child, key)) => Err(ErrorKind::Unsupported.because(format!(
            "Foreign key {} of {child} cascades from {}, which is not selected, and the source does not log cascades",
            key.name, key.parent
        ))),
        None => Ok(()),
    }
}
