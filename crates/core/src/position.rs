use serde::{Deserialize, Serialize};

/// A point between two transactions of the source's log. Later commits have greater positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// The binlog file's number, under the [generation](Self::generation). A source with one counter, such as an SCN, leaves it at zero.
    pub log: u64,
    pub offset: u64,
    /// Orders what shares an offset.
    pub step: u32,
}

impl Position {
    pub fn new(log: u64, offset: u64) -> Self {
        Self { log, offset, step: 0 }
    }

    /// Rises with each failover, so that a new server's positions follow the old one's.
    pub fn generation(self) -> u32 {
        (self.log >> 32) as u32
    }

    pub fn file_number(self) -> u32 {
        self.log as u32
    }

    pub fn in_generation(self, generation: u32) -> Self {
        Self { log: u64::from(generation) << 32 | u64::from(self.file_number()), ..self }
    }
}

/// Everything that capture needs to go on after `position`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    pub position: Position,
    /// The source's own notes: who it is, and which transactions are still open. Nothing else reads them.
    pub resume: String,
}
