//! A tracking task's change log, which outlives its runs. It is the task's only checkpoint.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use penstock_changelog::{ChangeLog, Writer, replace_file};
use penstock_core::{Bookmark, Catalog, Error, ErrorKind, Result, Selection};
use penstock_model::{Subscription, TaskDefinition};
use serde::{Deserialize, Serialize};

use crate::Task;
use crate::run::lock_folder;

const FORMAT_VERSION: u32 = 1;
const HEADER_FILE: &str = "feed.json";
const LOG_FOLDER: &str = "feed";
/// A consumer that seeks reads up to one segment.
const LARGEST_SEGMENT: u64 = 16 << 20;
const LONGEST_SEGMENT_MS: i64 = 3_600_000;
/// Retention moves in steps of at most this share of its limits.
const STEPS: u32 = 8;
const HEADER_SAVED_EVERY_MS: u64 = 10_000;
const START_AFRESH: &str = "Restore the task's folder, or start afresh with a new task and a new topic.";

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    selection: Selection,
    source_version: String,
    /// The log once held this many entries. If it has fewer, capturing them again might number them otherwise.
    served: u64,
    #[serde(skip)]
    saved_at_ms: i64,
}

pub struct Feed {
    folder: PathBuf,
    log: ChangeLog,
    writer: Mutex<Writer>,
    header: Mutex<Header>,
    _lock: File,
}

fn disk(folder: &Path) -> impl Fn(io::Error) -> Error {
    move |error| ErrorKind::Disk.because(format!("{}: {error}", folder.join(HEADER_FILE).display()))
}

impl Header {
    fn save(&self, folder: &Path) -> io::Result<()> {
        replace_file(&folder.join(HEADER_FILE), &serde_json::to_vec(self)?).map(drop)
    }
}

impl Feed {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(HEADER_FILE).exists()
    }

    /// The header comes last: without it, the task has not begun.
    pub(super) fn create(task: &Task, start: Bookmark, catalog: Catalog, source_version: String) -> Result<Self> {
        let (folder, lock) = (&task.folder, lock_folder(&task.folder)?);
        if Self::is_in(folder) {
            return Err(
                ErrorKind::Fenced.because(format!("Another process has begun this task in {}", folder.display()))
            );
        }
        let writer = Writer::create_feed(&folder.join(LOG_FOLDER), start, catalog, LARGEST_SEGMENT)?;
        let selection = task.selection.clone();
        let header = Header { version: FORMAT_VERSION, selection, source_version, served: 0, saved_at_ms: 0 };
        header.save(folder).map_err(disk(folder))?;
        Ok(Self::new(folder, writer, header, lock))
    }

    /// It blocks.
    pub fn open(task: &TaskDefinition, folder: &Path) -> Result<Self> {
        let lock = lock_folder(folder)?;
        let unusable = |cause: &dyn std::fmt::Display| {
            ErrorKind::CheckpointUnusable
                .because(format!("The records in {} {cause}", folder.display()))
                .with_remedy(START_AFRESH)
        };
        let bytes = fs::read(folder.join(HEADER_FILE)).map_err(disk(folder))?;
        let header: Header =
            serde_json::from_slice(&bytes).map_err(|error| unusable(&format!("cannot be read: {error}")))?;
        if header.version != FORMAT_VERSION {
            return Err(unusable(&format!("have format {}, and this Penstock reads {FORMAT_VERSION}", header.version)));
        } else if header.selection != Selection::new(&task.objects) {
            return Err(
                ErrorKind::TaskChanged.because("The objects of a tracking task cannot change once it has begun")
            );
        }
        let opened =
            Writer::open_feed(&folder.join(LOG_FOLDER), LARGEST_SEGMENT, header.served).map_err(|error| match error
                .kind()
            {
                ErrorKind::ChangeLogDamaged => error.with_remedy(START_AFRESH),
                _ => error,
            })?;
        let writer = opened.filter(Writer::is_feed);
        Ok(Self::new(folder, writer.ok_or_else(|| unusable(&"are gone"))?, header, lock))
    }

    fn new(folder: &Path, writer: Writer, header: Header, _lock: File) -> Self {
        Self { folder: folder.into(), log: writer.log().clone(), writer: writer.into(), header: header.into(), _lock }
    }

    pub fn log(&self) -> &ChangeLog {
        &self.log
    }

    pub fn source_version(&self) -> String {
        self.header().source_version.clone()
    }

    pub(super) fn writer(&self) -> MutexGuard<'_, Writer> {
        self.writer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn header(&self) -> MutexGuard<'_, Header> {
        self.header.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets go of what retention no longer covers. To be called every second or so, whether or not capture runs. It blocks.
    pub fn retain(&self, subscription: &Subscription, now_ms: i64) -> Result<()> {
        let (kept_ms, kept_bytes) = (subscription.retention_ms(), subscription.retention_bytes());
        // First, since it is what frees a full disk.
        self.log.expire(now_ms - kept_ms, kept_bytes)?;
        let mut writer = self.writer();
        writer.set_segment_bytes(LARGEST_SEGMENT.min(kept_bytes / u64::from(STEPS)));
        writer.close_segment(now_ms - LONGEST_SEGMENT_MS.min(kept_ms / i64::from(STEPS)), now_ms)?;
        drop(writer);
        if now_ms.abs_diff(self.header().saved_at_ms) < HEADER_SAVED_EVERY_MS {
            return Ok(());
        }
        self.header().saved_at_ms = now_ms;
        self.note_served()
    }

    /// So that damage up to here is not taken for a torn end. It blocks.
    pub fn note_served(&self) -> Result<()> {
        let (mut header, served) = (self.header(), self.log.range().offsets.end);
        let before = std::mem::replace(&mut header.served, served);
        if served > before {
            // The next call must find it unsaved.
            header.save(&self.folder).inspect_err(|_| header.served = before).map_err(disk(&self.folder))?;
        }
        Ok(())
    }
}
