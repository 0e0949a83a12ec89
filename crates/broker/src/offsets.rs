//! The groups' committed offsets, in one file that is replaced whole.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use penstock_changelog::replace_file;
use penstock_core::{ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::lock;

const FILE: &str = "offsets.json";
const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Commit {
    pub offset: i64,
    pub metadata: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    version: u32,
    groups: BTreeMap<String, Commit>,
}

pub(crate) struct Offsets {
    folder: PathBuf,
    /// Only what is on disk. Readers do not wait for a write.
    stored: Mutex<Stored>,
    writing: Mutex<()>,
}

impl Offsets {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let unusable = |cause: String| ErrorKind::CheckpointUnusable.because(format!("{} {cause}", path.display()));
        let stored = match fs::read(&path) {
            Ok(bytes) => {
                serde_json::from_slice(&bytes).map_err(|error| unusable(format!("cannot be read: {error}")))?
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Stored { version: FORMAT_VERSION, groups: BTreeMap::new() }
            }
            Err(error) => return Err(ErrorKind::Disk.because(format!("{}: {error}", path.display()))),
        };
        if stored.version != FORMAT_VERSION {
            return Err(unusable(format!("has format {}, and this Penstock reads {FORMAT_VERSION}", stored.version)));
        }
        Ok(Self { folder: folder.into(), stored: stored.into(), writing: Mutex::default() })
    }

    pub fn get(&self, group: &str) -> Option<Commit> {
        lock(&self.stored).groups.get(group).cloned()
    }

    /// Blocks until it would survive a power cut. `None` forgets the group.
    pub fn put(&self, group: &str, commit: Option<Commit>) -> Result<()> {
        let _turn = lock(&self.writing);
        let mut changed = lock(&self.stored).clone();
        let before = match commit.clone() {
            Some(commit) => changed.groups.insert(group.into(), commit),
            None => changed.groups.remove(group),
        };
        if before != commit {
            let path = self.folder.join(FILE);
            let write = || replace_file(&path, &serde_json::to_vec(&changed)?);
            write().map_err(|error| ErrorKind::Disk.because(format!("{}: {error}", path.display())))?;
            *lock(&self.stored) = changed;
        }
        Ok(())
    }
}
