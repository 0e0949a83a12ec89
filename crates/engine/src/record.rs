//! What the checkpoint holds for each table.

use std::sync::Arc;

use penstock_core::{Position, Slice, Table, TableDefinition};
use penstock_model::TableStage;
use serde::{Deserialize, Serialize};

/// Joins a table's copy to the stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Window {
    /// Every slice includes the changes up to here, so they are skipped.
    pub from: Position,
    /// No slice includes a change after this. Those in between are replayed by key, whatever they find.
    pub to: Position,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TableState {
    /// To be created from this definition.
    Planned(TableDefinition),
    /// `floor` is set before the first slice is read, in a task that streams.
    Copying {
        definition: TableDefinition,
        floor: Option<Position>,
    },
    /// The rows are there. Only a task that streams has windows.
    Indexing {
        definition: TableDefinition,
        window: Option<Window>,
    },
    /// Its unique indexes wait until the window has closed, because slices read at different times may disagree.
    InWindow {
        definition: TableDefinition,
        window: Window,
    },
    Live,
    /// The destination's table can no longer be brought into step, and is to be dropped.
    Stale,
    /// Absent at the destination until it is described and copied again. Its changes are skipped.
    Waiting,
    /// The user has left it out.
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TableRecord {
    pub state: TableState,
    /// As of the applied position. `None` until a table that came from outside the selection is adopted.
    pub layout: Option<Arc<Table>>,
    /// The task created it, so it holds nobody else's rows, and may be emptied or dropped.
    pub owned: bool,
    pub lacks_foreign_keys: bool,
    /// It was created with explicit copies of indexes that the source may drop or rename by itself.
    pub has_doubtful_indexes: bool,
    /// It was created with its non-unique indexes, because it is small.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub began_with_indexes: bool,
    /// DDL up to here may have run before or during the copy, so it cannot be replayed.
    pub read_until: Option<Position>,
    pub rows_estimated: u64,
    /// While `layout` is `None`, that of the table which had this name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub former_layout: Option<Arc<Table>>,
}

/// How a table takes a row change at some position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intake {
    Skip,
    /// The row may already be as the change leaves it, or further on.
    Replay,
    Apply,
}

impl TableRecord {
    pub fn new(state: TableState, layout: Option<Arc<Table>>, owned: bool) -> Self {
        Self {
            state,
            layout,
            owned,
            lacks_foreign_keys: false,
            has_doubtful_indexes: false,
            began_with_indexes: false,
            read_until: None,
            rows_estimated: 0,
            former_layout: None,
        }
    }

    pub fn is_live(&self) -> bool {
        self.state == TableState::Live
    }

    /// Whether the destination has the table, or is about to get it as its layout is.
    pub fn is_followed(&self) -> bool {
        !matches!(self.state, TableState::Stale | TableState::Waiting | TableState::Skipped)
    }

    /// Nothing more is to be done before the task can finish.
    pub fn is_done(&self) -> bool {
        matches!(self.state, TableState::Live | TableState::Skipped)
    }

    pub fn intake(&self, position: Position) -> Intake {
        match &self.state {
            TableState::Live => Intake::Apply,
            TableState::InWindow { window, .. } if position > window.from => Intake::Replay,
            _ => Intake::Skip,
        }
    }

    /// Whether the destination's table is exactly what the source's was just before `position`.
    pub fn is_settled(&self, position: Position) -> bool {
        self.is_live() && !self.lacks_foreign_keys && self.read_until.is_none_or(|read| read < position)
    }

    pub fn stage(&self) -> TableStage {
        match self.state {
            TableState::Planned(_) | TableState::Stale | TableState::Waiting | TableState::Skipped => {
                TableStage::Waiting
            }
            TableState::Copying { .. } => TableStage::Created,
            TableState::Indexing { .. } => TableStage::Indexing,
            TableState::InWindow { .. } => TableStage::CatchingUp,
            TableState::Live => TableStage::Ready,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Counters {
    pub rows_copied: u64,
    pub rows_kept: u64,
    pub inserts: u64,
    pub updates: u64,
    pub deletes: u64,
    pub conflicts: u64,
    /// Changes that the operations, the filter or the script left out.
    pub left_out: u64,
}

/// Committed together with the slice's rows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DoneSlice {
    /// Rises with the key.
    pub number: u64,
    pub slice: Slice,
    pub rows: u64,
    pub kept: u64,
}
