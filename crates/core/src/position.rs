use serde::{Deserialize, Serialize};

/// A point between two transactions of the source's log. Later commits have greater positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// The binlog file's number. A source with one counter, such as an SCN, leaves it at zero.
    pub log: u64,
    pub offset: u64,
    /// Orders what shares an offset.
    pub step: u32,
}

impl Position {
    pub fn new(log: u64, offset: u64) -> Self {
        Self { log, offset, step: 0 }
    }
}

/// Everything that capture needs to go on after `position`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    pub position: Position,
    /// The source's own notes: who it is, and which transactions are still open. Nothing else reads them.
    pub resume: String,
}
