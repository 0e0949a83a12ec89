use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use penstock_core::{Result, RowChanges, TransactionId};

use crate::{record, segment};

const MEMORY_BYTES: usize = 4 << 20;

/// The rows of an open transaction, already framed. A large one spills into a file that has no name.
pub struct Spool {
    folder: PathBuf,
    file: Option<File>,
    file_bytes: u64,
    memory: Vec<u8>,
    changes: u64,
    /// Bytes and changes at each savepoint.
    savepoints: Vec<(u64, u64)>,
}

/// A spool for each transaction that is open at the source.
pub struct Spools {
    folder: PathBuf,
    open: HashMap<TransactionId, Spool>,
}

impl Spools {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, open: HashMap::new() }
    }

    pub fn of(&mut self, transaction: TransactionId) -> &mut Spool {
        self.open.entry(transaction).or_insert_with(|| Spool::new(self.folder.clone()))
    }

    /// Returns the transaction's rows, if it has any.
    pub fn close(&mut self, transaction: TransactionId) -> Option<Spool> {
        self.open.remove(&transaction).filter(|spool| spool.changes() > 0)
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }
}

impl Spool {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, file: None, file_bytes: 0, memory: Vec::new(), changes: 0, savepoints: Vec::new() }
    }

    pub fn changes(&self) -> u64 {
        self.changes
    }

    pub fn push(&mut self, rows: &RowChanges) -> Result<()> {
        self.changes += rows.changes.len() as u64;
        let pushed = record::put_rows(&mut self.memory, rows).and_then(|()| self.spill_if_large());
        pushed.map_err(|error| segment::failure(&self.folder, error))
    }

    fn spill_if_large(&mut self) -> io::Result<()> {
        if self.memory.len() > MEMORY_BYTES {
            let file = match &mut self.file {
                Some(file) => file,
                empty => empty.insert(tempfile::tempfile_in(&self.folder)?),
            };
            file.write_all(&self.memory)?;
            self.file_bytes += self.memory.len() as u64;
            self.memory.clear();
        }
        Ok(())
    }

    pub fn savepoint(&mut self) -> u64 {
        self.savepoints.push((self.file_bytes + self.memory.len() as u64, self.changes));
        self.savepoints.len() as u64 - 1
    }

    /// Drops what was pushed after the savepoint, which stays usable.
    pub fn roll_back_to(&mut self, savepoint: u64) -> Result<()> {
        self.savepoints.truncate(savepoint as usize + 1);
        let (bytes, changes) = self.savepoints.last().copied().unwrap_or_default();
        self.changes = changes;
        self.memory.truncate(bytes.saturating_sub(self.file_bytes) as usize);
        if let Some(file) = self.file.as_mut().filter(|_| bytes < self.file_bytes) {
            self.file_bytes = bytes;
            let cut = file.set_len(bytes).and_then(|()| file.seek(SeekFrom::End(0)));
            cut.map_err(|error| segment::failure(&self.folder, error))?;
        }
        Ok(())
    }

    /// Its frames, unless a part has spilled.
    pub(crate) fn in_memory(&self) -> Option<&[u8]> {
        self.file.is_none().then_some(&self.memory)
    }

    /// Moves the frames behind `pending`, which is first written to `output` if there is a spilled part.
    /// Returns the bytes written.
    pub(crate) fn drain(self, pending: &mut Vec<u8>, output: &mut File) -> io::Result<u64> {
        let mut written = 0;
        if let Some(mut file) = self.file {
            output.write_all(pending)?;
            file.rewind()?;
            written = pending.len() as u64 + io::copy(&mut file, output)?;
            pending.clear();
        }
        pending.extend(self.memory);
        Ok(written)
    }
}
