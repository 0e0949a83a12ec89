use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::thread::{self, JoinHandle};

use penstock_core::{Bookmark, Catalog, Result, SchemaChange, failpoint};

use crate::record::{self, Begin, Frame, Opening, Record};
use crate::shared::{End, SegmentStart};
use crate::{ChangeLog, Spool, segment};

/// Small transactions share a system call up to this size.
const QUEUE_BYTES: usize = 128 << 10;

pub struct Writer {
    log: ChangeLog,
    file: File,
    segment: u64,
    /// The address of the segment's first transaction.
    segment_body: u64,
    segment_bytes: u64,
    /// As of the last whole transaction: what the next segment would open with.
    state: Opening,
    /// The frames of whole transactions that are not yet in the file, and how the last of them begins.
    queue: Vec<u8>,
    last_queued: Option<Begin>,
    unsynced: bool,
    syncing: Option<JoinHandle<io::Result<()>>>,
    /// An append failed and may have left part of a transaction behind the end.
    torn: bool,
}

impl Writer {
    /// Starts an empty log at `start`, replacing whatever the folder holds.
    pub fn create(folder: &Path, lineage: &str, start: Bookmark, catalog: Catalog, segment_bytes: u64) -> Result<Self> {
        let state = Opening { lineage: lineage.into(), bookmark: start, catalog, next_offset: 0 };
        let replace = || {
            fs::create_dir_all(folder)?;
            // Oldest first, so that a crash leaves a log without a hole.
            for address in segment::list(folder)? {
                fs::remove_file(segment::path(folder, address))?;
            }
            segment::create(folder, 0, &state)
        };
        let (file, length) = replace().map_err(|error| segment::failure(folder, error))?;
        let position = state.bookmark.position;
        let segments = VecDeque::from([SegmentStart { address: 0, position }]);
        let log = ChangeLog::new(folder, lineage.into(), segments, End { address: length, position });
        let (segment, segment_body, queue, last_queued) = (0, length, Vec::new(), None);
        Ok(Self {
            log,
            file,
            segment,
            segment_body,
            segment_bytes,
            state,
            queue,
            last_queued,
            unsynced: false,
            syncing: None,
            torn: false,
        })
    }

    /// Opens the folder's log, if it has one, and cuts off whatever follows the last whole transaction.
    pub fn open(folder: &Path, segment_bytes: u64) -> Result<Option<Self>> {
        let addresses = match segment::list(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            listed => listed.map_err(|error| segment::failure(folder, error))?,
        };
        let Some(&last) = addresses.last() else { return Ok(None) };
        let failure = |address, error| segment::failure(&segment::path(folder, address), error);
        let mut segments = VecDeque::new();
        for address in addresses {
            let (_, opening, _) = segment::open(folder, address).map_err(|error| failure(address, error))?;
            segments.push_back(SegmentStart { address, position: opening.bookmark.position });
        }
        Self::recover(folder, last, segments, segment_bytes).map(Some).map_err(|error| failure(last, error))
    }

    fn recover(folder: &Path, last: u64, segments: VecDeque<SegmentStart>, segment_bytes: u64) -> io::Result<Self> {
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
        let file = File::options().write(true).open(segment::path(folder, last))?;
        let end = End { address: last + whole_length, position: state.bookmark.position };
        let log = ChangeLog::new(folder, state.lineage.clone(), segments, end);
        let (segment, segment_body, queue, last_queued) = (last, last + opening_length, Vec::new(), None);
        let mut writer = Self {
            log,
            file,
            segment,
            segment_body,
            segment_bytes,
            state,
            queue,
            last_queued,
            unsynced: true,
            syncing: None,
            torn: true,
        };
        writer.cut_torn_tail()?;
        Ok(writer)
    }

    pub fn log(&self) -> &ChangeLog {
        &self.log
    }

    /// Where capture goes on, and the catalog there. What is only queued does not count.
    pub fn resume_point(&self) -> (Bookmark, Catalog) {
        (self.state.bookmark.clone(), self.state.catalog.clone())
    }

    pub fn spool(&self) -> Spool {
        Spool::new(self.log.folder().into())
    }

    pub fn append_rows(&mut self, spool: Spool, end: Bookmark, committed_at_ms: i64) -> Result<()> {
        self.append(Some(spool), None, end, Some(committed_at_ms))
    }

    /// Like [`Self::append_rows`], but readers may have to wait for [`Self::flush`] or a later append.
    pub fn queue_rows(&mut self, spool: Spool, end: Bookmark, committed_at_ms: i64) -> Result<()> {
        let Some(frames) = spool.in_memory().filter(|frames| self.queue.len() + frames.len() < QUEUE_BYTES) else {
            return self.append_rows(spool, end, committed_at_ms);
        };
        let begin = self.begin(end, Some(committed_at_ms), spool.changes());
        let framed = record::put_begin(&mut self.queue, &begin).and_then(|()| {
            self.queue.extend_from_slice(frames);
            record::put_commit(&mut self.queue)
        });
        self.last_queued = framed.is_ok().then_some(begin);
        framed.map_err(|error| {
            self.queue.clear();
            self.failure(error)
        })
    }

    /// If it fails, what was queued is lost, and has to be captured again.
    pub fn flush(&mut self) -> Result<()> {
        match self.last_queued.take() {
            Some(last) => self.publish(last, None, |_, _, _| Ok(0)),
            None => Ok(()),
        }
    }

    pub fn append_schema_change(&mut self, change: &SchemaChange, end: Bookmark, committed_at_ms: i64) -> Result<()> {
        self.append(None, Some(change), end, Some(committed_at_ms))
    }

    pub fn append_position(&mut self, end: Bookmark) -> Result<()> {
        self.append(None, None, end, None)
    }

    /// Makes what was appended survive a power cut. Nothing depends on that but the time to capture it again.
    pub fn sync(&mut self) -> Result<()> {
        self.flush()?;
        if self.unsynced {
            self.file.sync_data().map_err(|error| self.failure(error))?;
            self.unsynced = false;
        }
        Ok(())
    }

    /// Like [`Self::sync`], without holding up the next append. A failure comes out of a later call.
    pub fn sync_in_background(&mut self) -> Result<()> {
        self.flush()?;
        if let Some(Ok(synced)) = self.syncing.take_if(|it| it.is_finished()).map(JoinHandle::join) {
            synced.map_err(|error| self.failure(error))?;
        }
        if self.unsynced && self.syncing.is_none() {
            let started = self.file.try_clone().and_then(|file| thread::Builder::new().spawn(move || file.sync_data()));
            (self.syncing, self.unsynced) = (Some(started.map_err(|error| self.failure(error))?), false);
        }
        Ok(())
    }

    fn append(
        &mut self,
        rows: Option<Spool>,
        schema: Option<&SchemaChange>,
        end: Bookmark,
        at: Option<i64>,
    ) -> Result<()> {
        let changes = rows.as_ref().map_or(0, Spool::changes) + u64::from(schema.is_some());
        let begin = self.begin(end, at, changes);
        self.publish(begin, schema, |begin, pending, file| {
            record::put_begin(pending, begin)?;
            let spilled = rows.map_or(Ok(0), |rows| rows.drain(pending, file))?;
            if let Some(change) = schema {
                record::put_schema(pending, change)?;
            }
            record::put_commit(pending).map(|()| spilled)
        })
    }

    fn begin(&self, end: Bookmark, committed_at_ms: Option<i64>, changes: u64) -> Begin {
        let offset = self.last_queued.as_ref().map_or(self.state.next_offset, |last| last.offset + last.changes);
        Begin { end, committed_at_ms, offset, changes }
    }

    /// Writes the queue and what `extend` puts behind it. That returns how much it has itself written to the file.
    fn publish(
        &mut self,
        last: Begin,
        schema: Option<&SchemaChange>,
        extend: impl FnOnce(&Begin, &mut Vec<u8>, &mut File) -> io::Result<u64>,
    ) -> Result<()> {
        let mut pending = std::mem::take(&mut self.queue);
        self.last_queued = None;
        let write = || {
            self.cut_torn_tail()?;
            if self.log.end().address - self.segment_body >= self.segment_bytes {
                self.start_segment()?;
            }
            (self.torn, self.unsynced) = (true, true);
            let spilled = extend(&last, &mut pending, &mut self.file)?;
            failpoint("log-before-append");
            self.file.write_all(&pending)?;
            failpoint("log-after-append");
            self.torn = false;
            Ok(spilled + pending.len() as u64)
        };
        let written = write().map_err(|error| self.failure(error))?;
        self.log.publish(End { address: self.log.end().address + written, position: last.end.position });
        self.state.pass(last, schema);
        Ok(())
    }

    fn cut_torn_tail(&mut self) -> io::Result<()> {
        if self.torn {
            self.file.set_len(self.log.end().address - self.segment)?;
            self.file.seek(SeekFrom::End(0))?;
            self.torn = false;
        }
        Ok(())
    }

    fn start_segment(&mut self) -> io::Result<()> {
        // Only the last segment may ever be torn.
        self.file.sync_data()?;
        let End { address, position } = self.log.end();
        let (file, length) = segment::create(self.log.folder(), address, &self.state)?;
        failpoint("log-new-segment");
        (self.file, self.segment, self.segment_body) = (file, address, address + length);
        self.log.segments().push_back(SegmentStart { address, position });
        self.log.publish(End { address: self.segment_body, position });
        Ok(())
    }

    fn failure(&self, error: io::Error) -> penstock_core::Error {
        segment::failure(&segment::path(self.log.folder(), self.segment), error)
    }
}

impl Opening {
    fn pass(&mut self, begin: Begin, schema_change: Option<&SchemaChange>) {
        self.next_offset = begin.offset + begin.changes;
        self.bookmark = begin.end;
        if let Some(change) = schema_change {
            self.catalog.apply(change);
        }
    }
}
