//! A pass's rows, kept until the pass is known to be whole: in memory, or in a file that has no name.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use penstock_core::{Error, ErrorKind, Position, Result};
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use crate::{RowId, Xid};

const MEMORY_BYTES: usize = 8 << 20;
const BUFFER_BYTES: usize = 128 << 10;

/// A row of `V$LOGMNR_CONTENTS`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Mined<'a> {
    pub scn: u64,
    pub xid: Xid,
    pub operation_code: u16,
    pub rollback: bool,
    pub continued: bool,
    pub status: u16,
    pub info: &'a str,
    pub object: u64,
    pub owner: &'a str,
    pub table: &'a str,
    pub row_id: Option<RowId>,
    pub text: &'a str,
    /// Set for a commit.
    pub at_ms: i64,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Stashed<'a> {
    Start(Xid, u64),
    Row(#[serde(borrow)] Mined<'a>),
    Commit(Commit),
    /// It was rolled back, or handed over before.
    Discard(Xid),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Commit {
    pub position: Position,
    pub xid: Xid,
    pub scn: u64,
    pub at_ms: i64,
}

pub(super) struct Stash {
    file: BufWriter<SpooledTempFile>,
    frame: Vec<u8>,
    count: u64,
}

pub(super) struct StashReader {
    file: BufReader<SpooledTempFile>,
    frame: Vec<u8>,
    left: u64,
}

fn failed(error: impl std::fmt::Display) -> Error {
    ErrorKind::Disk.because(format!("Mined rows cannot be kept in the task's folder: {error}"))
}

impl Stash {
    pub fn new(folder: &Path) -> Self {
        Self {
            file: BufWriter::with_capacity(BUFFER_BYTES, tempfile::spooled_tempfile_in(MEMORY_BYTES, folder)),
            frame: Vec::new(),
            count: 0,
        }
    }

    pub fn push(&mut self, entry: &Stashed<'_>) -> Result<()> {
        self.frame.clear();
        postcard::to_io(entry, &mut self.frame).map_err(failed)?;
        self.count += 1;
        self.file
            .write_all(&self.frame.len().to_le_bytes())
            .and_then(|()| self.file.write_all(&self.frame))
            .map_err(failed)
    }

    pub fn into_reader(self) -> Result<StashReader> {
        let mut file = self.file.into_inner().map_err(io::IntoInnerError::into_error).map_err(failed)?;
        file.rewind().map_err(failed)?;
        Ok(StashReader { file: BufReader::with_capacity(BUFFER_BYTES, file), frame: self.frame, left: self.count })
    }
}

impl StashReader {
    pub fn read(&mut self) -> Result<Option<Stashed<'_>>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        let mut length = [0; size_of::<usize>()];
        self.left = left;
        self.file.read_exact(&mut length).map_err(failed)?;
        self.frame.resize(usize::from_le_bytes(length), 0);
        self.file.read_exact(&mut self.frame).map_err(failed)?;
        postcard::from_bytes(&self.frame).map(Some).map_err(failed)
    }
}
