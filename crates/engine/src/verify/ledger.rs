//! Finds what only one end has, whatever the order of their rows. Equal entries cancel; the rest may spill to disk.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use penstock_core::{Error, ErrorKind, Result, Row, row_weight};
use serde::{Deserialize, Serialize};

const MOST_BYTES: usize = 24 << 20;
const PARTS: usize = 64;

/// The source's rows under a key, less the destination's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Balance {
    count: i64,
    digests: u64,
}

pub(super) struct Ledger {
    folder: PathBuf,
    most_bytes: usize,
    open: HashMap<Row, Balance>,
    weight: usize,
    /// Empty until the first spill. Each key has its own part.
    parts: Vec<BufWriter<File>>,
    spreader: RandomState,
    unread: Vec<File>,
}

pub(super) fn scratch_failed(error: io::Error) -> Error {
    ErrorKind::Disk.because(format!("A file of the verification cannot be written or read: {error}"))
}

impl Ledger {
    pub fn new(folder: &Path) -> Self {
        let (open, parts, unread, spreader) = Default::default();
        Self { folder: folder.into(), most_bytes: MOST_BYTES, open, weight: 0, parts, spreader, unread }
    }

    /// `count` is 1 for a row of the source, and -1 for one of the destination.
    pub fn add(&mut self, key: Row, digest: u64, count: i64) -> Result<()> {
        self.book(key, Balance { count, digests: digest.wrapping_mul(count.cast_unsigned()) }).map_err(scratch_failed)
    }

    /// Some of the keys that have not cancelled, each with its count. Nothing may be added once this has been called.
    pub fn take_unsettled(&mut self) -> Result<Option<Vec<(Row, i64)>>> {
        self.settle_a_part().map_err(scratch_failed)?;
        self.weight = 0;
        let unsettled: Vec<_> = self.open.drain().map(|(key, balance)| (key, balance.count)).collect();
        Ok(Some(unsettled).filter(|it| !it.is_empty()))
    }

    fn book(&mut self, key: Row, change: Balance) -> io::Result<()> {
        let weight = row_weight(&key) + size_of::<Balance>();
        match self.open.entry(key) {
            Entry::Vacant(entry) => {
                entry.insert(change);
                self.weight += weight;
            }
            Entry::Occupied(mut entry) => {
                let balance = entry.get_mut();
                *balance = Balance {
                    count: balance.count + change.count,
                    digests: balance.digests.wrapping_add(change.digests),
                };
                if *balance == Balance::default() {
                    entry.remove();
                    self.weight -= weight;
                }
            }
        }
        if self.weight > self.most_bytes && self.open.len() > 1 { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> io::Result<()> {
        while self.parts.len() < PARTS {
            self.parts.push(BufWriter::new(tempfile::tempfile_in(&self.folder)?));
        }
        self.weight = 0;
        for entry in self.open.drain() {
            let part = &mut self.parts[self.spreader.hash_one(&entry.0) as usize % PARTS];
            let bytes = postcard::to_stdvec(&entry).map_err(io::Error::other)?;
            part.write_all(&bytes.len().to_le_bytes())?;
            part.write_all(&bytes)?;
        }
        Ok(())
    }

    /// Ends with whole balances in memory, unless none are left. A part that is too large is split again.
    fn settle_a_part(&mut self) -> io::Result<()> {
        loop {
            if !self.parts.is_empty() {
                self.spill()?;
                for part in self.parts.drain(..) {
                    self.unread.push(part.into_inner()?);
                }
                self.spreader = RandomState::new();
            }
            let Some(mut file) = self.unread.pop_if(|_| self.open.is_empty()) else { return Ok(()) };
            file.rewind()?;
            let (mut reader, mut length, mut bytes) = (BufReader::new(file), [0; size_of::<usize>()], Vec::new());
            while !reader.fill_buf()?.is_empty() {
                reader.read_exact(&mut length)?;
                bytes.resize(usize::from_le_bytes(length), 0);
                reader.read_exact(&mut bytes)?;
                let (key, balance) = postcard::from_bytes(&bytes).map_err(io::Error::other)?;
                self.book(key, balance)?;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use penstock_core::Value;

    use super::*;

    #[test]
    fn finds_the_same_with_any_memory_and_in_any_order() {
        let folder = tempfile::tempdir().unwrap();
        let mut entries: Vec<_> = (0..3000).flat_map(|key| [(key, key as u64, 1), (key, key as u64, -1)]).collect();
        entries.extend([(7, 7, 1), (7, 7, 1), (-1, 0, -1), (-2, 5, 1), (-2, 6, -1)]);
        fastrand::Rng::with_seed(1).shuffle(&mut entries);
        for most_bytes in [MOST_BYTES, 20_000, 2000] {
            let (mut ledger, mut unsettled) = (Ledger { most_bytes, ..Ledger::new(folder.path()) }, HashMap::new());
            for &(key, digest, count) in &entries {
                ledger.add(vec![Value::Int(key)], digest, count).unwrap();
                assert!(ledger.weight <= most_bytes);
            }
            while let Some(some) = ledger.take_unsettled().unwrap() {
                unsettled.extend(some);
            }
            let expected = [(7, 2), (-1, -1), (-2, 0)].map(|(key, count)| (vec![Value::Int(key)], count));
            assert_eq!(unsettled, expected.into(), "{most_bytes}");
        }
    }
}
