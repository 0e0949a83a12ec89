//! Making a log, and taking one up again after a crash.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use penstock_core::{Bookmark, Catalog, Result};

use super::Writer;
use crate::record::{FeedTimes, Frame, Opening, Record};
use crate::shared::Place;
use crate::{ChangeLog, segment};

impl Writer {
    /// Starts an empty log at `start`, replacing whatever the folder holds.
    pub fn create(folder: &Path, lineage: &str, start: Bookmark, catalog: Catalog, segment_bytes: u64) -> Result<Self> {
        let state = Opening { lineage: lineage.into(), bookmark: start, catalog, next_offset: 0, feed: None };
        Self::replace(folder, state, segment_bytes)
    }

    /// As [`Self::create`], for a log that subscribers read. Its offsets count [entries](crate::Entry), and a reader sees
    /// only what is on disk, since a transaction that was captured again might get other offsets.
    pub fn create_feed(folder: &Path, start: Bookmark, catalog: Catalog, segment_bytes: u64) -> Result<Self> {
        let feed = Some(FeedTimes { opened_at_ms: jiff::Timestamp::now().as_millisecond(), latest_ms: None });
        let state = Opening { lineage: String::new(), bookmark: start, catalog, next_offset: 0, feed };
        Self::replace(folder, state, segment_bytes)
    }

    fn replace(folder: &Path, state: Opening, segment_bytes: u64) -> Result<Self> {
        let replace = || {
            fs::create_dir_all(folder)?;
            // Oldest first, so that a crash leaves a log without a hole.
            for address in segment::list(folder)? {
                fs::remove_file(segment::path(folder, address))?;
            }
            segment::create(folder, 0, &state)
        };
        let (file, length) = replace().map_err(|error| segment::failure(folder, error))?;
        let segments = VecDeque::from([Place::new(0, &state)]);
        let log = ChangeLog::new(folder, state.lineage.clone(), segments, Place::new(length, &state));
        Ok(Self::new(log, file, [0, length], segment_bytes, state))
    }

    fn new(log: ChangeLog, file: File, [segment, segment_body]: [u64; 2], segment_bytes: u64, state: Opening) -> Self {
        let (queue, last_queued, unsynced, syncing, torn) = Default::default();
        Self {
            log,
            file,
            segment,
            segment_body,
            segment_bytes,
            state,
            queue,
            last_queued,
            queued_latest_ms: None,
            unsynced,
            syncing,
            torn,
        }
    }

    /// Opens the folder's log, if it has one, and cuts off whatever follows the last whole transaction.
    pub fn open(folder: &Path, segment_bytes: u64) -> Result<Option<Self>> {
        Self::open_feed(folder, segment_bytes, 0)
    }

    /// As [`Self::open`], but it is damage if fewer entries are left than the log has `served`.
    pub fn open_feed(folder: &Path, segment_bytes: u64, served: u64) -> Result<Option<Self>> {
        let addresses = match segment::list(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            listed => listed.map_err(|error| segment::failure(folder, error))?,
        };
        let Some(&last) = addresses.last() else { return Ok(None) };
        let failure = |address, error| segment::failure(&segment::path(folder, address), error);
        let mut segments = VecDeque::new();
        for address in addresses {
            let (_, opening, _) = segment::open(folder, address).map_err(|error| failure(address, error))?;
            segments.push_back(Place::new(address, &opening));
        }
        Self::recover(folder, last, segments, segment_bytes, served).map(Some).map_err(|error| failure(last, error))
    }

    fn recover(
        folder: &Path,
        last: u64,
        segments: VecDeque<Place>,
        segment_bytes: u64,
        served: u64,
    ) -> io::Result<Self> {
        let (mut input, mut state, opening_length) = segment::open(folder, last)?;
        let (mut length, mut whole_length) = (opening_length, opening_length);
        let (mut frame, mut open, mut schema_change) = (Frame::default(), None, None);
        loop {
            match frame.read_from(&mut input) {
                Ok(bytes) => length += bytes,
                Err(error) if segment::is_damage(&error) => break,
                Err(error) => return Err(error),
            }
            if frame.holds_rows() {
                continue;
            }
            match frame.record()? {
                Record::Begin(begin) => open = Some(begin),
                Record::Schema(change) => schema_change = Some(change),
                Record::Rows(_) => {}
                Record::Commit => {
                    let begin = open.take().ok_or(io::ErrorKind::InvalidData)?;
                    state.pass(begin, schema_change.take().as_deref());
                    whole_length = length;
                }
            }
        }
        if state.next_offset < served {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "it has lost records that were served"));
        }
        let file = File::options().write(true).open(segment::path(folder, last))?;
        let log = ChangeLog::new(folder, state.lineage.clone(), segments, Place::new(last + whole_length, &state));
        let writer = Self::new(log, file, [last, last + opening_length], segment_bytes, state);
        let mut writer = Self { unsynced: true, torn: true, ..writer };
        writer.cut_torn_tail()?;
        if writer.is_feed() {
            writer.file.sync_data()?;
        }
        Ok(writer)
    }
}
