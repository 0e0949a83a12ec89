use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use penstock_core::{Position, Result};
use tokio::sync::watch;

use crate::record::{FeedTimes, Opening};
use crate::{Reader, segment};

/// A place between two transactions: where a segment starts, or where the last whole transaction ends.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub address: u64,
    pub position: Position,
    pub offset: u64,
    pub times: FeedTimes,
}

impl Place {
    pub fn new(address: u64, state: &Opening) -> Self {
        let times = state.feed.unwrap_or_default();
        Self { address, position: state.bookmark.position, offset: state.next_offset, times }
    }
}

/// What the writer and the readers share. Cheap to clone.
#[derive(Clone)]
pub struct ChangeLog(Arc<Shared>);

struct Shared {
    folder: PathBuf,
    lineage: String,
    segments: Mutex<VecDeque<Place>>,
    end: watch::Sender<Place>,
    /// The address before which nothing is needed any more.
    released: watch::Sender<u64>,
}

impl ChangeLog {
    pub(crate) fn new(folder: &Path, lineage: String, segments: VecDeque<Place>, end: Place) -> Self {
        let released = watch::Sender::new(segments.front().map_or(0, |first| first.address));
        let (segments, end) = (Mutex::new(segments), watch::Sender::new(end));
        Self(Arc::new(Shared { folder: folder.into(), lineage, segments, end, released }))
    }

    pub fn lineage(&self) -> &str {
        &self.0.lineage
    }

    /// Whether a reader can go on from `position` without a gap.
    pub fn covers(&self, position: Position) -> bool {
        self.segments().front().is_some_and(|first| first.position <= position) && position <= self.end().position
    }

    /// Reads the transactions that end after `position`, which the log must cover.
    pub fn read_after(&self, position: Position) -> Result<Reader> {
        let start = self.segments().iter().rfind(|start| start.position <= position).map_or(0, |start| start.address);
        Ok(Reader::open(self.clone(), start, position)?.0)
    }

    /// Bytes written and not yet released.
    pub fn backlog_bytes(&self) -> u64 {
        self.end().address.saturating_sub(*self.0.released.borrow())
    }

    /// Waits until the backlog is at most `bytes`.
    pub async fn drained_to(&self, bytes: u64) {
        let end = self.end().address;
        // The sender lives as long as `self`, so the wait cannot fail.
        let _ = self.0.released.subscribe().wait_for(|&released| end.saturating_sub(released) <= bytes).await;
    }

    /// Waits until there is something to read at `address`.
    pub async fn grown_past(&self, address: u64) {
        let _ = self.0.end.subscribe().wait_for(|end| end.address > address).await;
    }

    /// Waits until a feed has the entry.
    pub async fn holds(&self, offset: u64) {
        let _ = self.0.end.subscribe().wait_for(|end| end.offset > offset).await;
    }

    /// Removes the segments that lie wholly before `address`.
    pub fn release(&self, address: u64) -> Result<()> {
        self.0.released.send_replace(address);
        let mut segments = self.segments();
        while segments.get(1).is_some_and(|next| next.address <= address) {
            let path = segment::path(self.folder(), segments[0].address);
            fs::remove_file(&path).map_err(|error| segment::failure(&path, error))?;
            segments.pop_front();
        }
        Ok(())
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.0.folder
    }

    pub(crate) fn end(&self) -> Place {
        *self.0.end.borrow()
    }

    pub(crate) fn publish(&self, end: Place) {
        self.0.end.send_replace(end);
    }

    pub(crate) fn segments(&self) -> MutexGuard<'_, VecDeque<Place>> {
        self.0.segments.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
