//! Appends whole transactions to the log.

mod opening;

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::thread::{self, JoinHandle};

use penstock_core::{Bookmark, Catalog, Result, SchemaChange, failpoint};

use crate::record::{self, Begin, Opening};
use crate::shared::Place;
use crate::{ChangeLog, Spool, Spools, segment};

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
    /// The greatest of their commit times, which need not rise.
    queued_latest_ms: Option<i64>,
    unsynced: bool,
    syncing: Option<JoinHandle<io::Result<()>>>,
    /// An append failed and may have left part of a transaction behind the end.
    torn: bool,
}

impl Writer {
    pub fn log(&self) -> &ChangeLog {
        &self.log
    }

    /// Where capture goes on, and the catalog there. What is only queued does not count.
    pub fn resume_point(&self) -> (Bookmark, Catalog) {
        (self.state.bookmark.clone(), self.state.catalog.clone())
    }

    pub fn catalog(&self) -> &Catalog {
        &self.state.catalog
    }

    pub fn is_feed(&self) -> bool {
        self.state.feed.is_some()
    }

    pub fn set_segment_bytes(&mut self, bytes: u64) {
        self.segment_bytes = bytes;
    }

    /// Ends a feed's last segment if it has entries and was opened by `opened_by_ms`, so that it can expire.
    pub fn close_segment(&mut self, opened_by_ms: i64, now_ms: i64) -> Result<()> {
        let last = self.log.segments().back().copied();
        if last.is_some_and(|last| last.times.opened_at_ms <= opened_by_ms && last.offset < self.state.next_offset) {
            self.cut_torn_tail().and_then(|()| self.start_segment(now_ms)).map_err(|error| self.failure(error))?;
        }
        Ok(())
    }

    pub fn spool(&self) -> Spool {
        Spool::new(self.log.folder().into())
    }

    pub fn spools(&self) -> Spools {
        Spools::new(self.log.folder().into())
    }

    pub fn append_rows(&mut self, spool: Spool, end: Bookmark, committed_at_ms: i64) -> Result<()> {
        let begin = self.begin(end, Some(committed_at_ms), self.count(&spool));
        self.append(begin, Some(spool), None)
    }

    /// Like [`Self::append_rows`], but readers may have to wait for [`Self::flush`] or a later append.
    pub fn queue_rows(&mut self, spool: Spool, end: Bookmark, committed_at_ms: i64) -> Result<()> {
        let Some(frames) = spool.in_memory().filter(|frames| self.queue.len() + frames.len() < QUEUE_BYTES) else {
            return self.append_rows(spool, end, committed_at_ms);
        };
        let begin = self.begin(end, Some(committed_at_ms), self.count(&spool));
        self.queued_latest_ms = self.queued_latest_ms.max(Some(committed_at_ms));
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
        let counts = !self.is_feed() || change.as_logged.is_some();
        self.append(self.begin(end, Some(committed_at_ms), counts.into()), None, Some(change))
    }

    /// Tells a feed's subscribers that nothing else has committed before that time.
    pub fn append_heartbeat(&mut self, end: Bookmark, at_ms: i64) -> Result<()> {
        self.append(self.begin(end, Some(at_ms), 1), None, None)
    }

    pub fn append_position(&mut self, end: Bookmark) -> Result<()> {
        self.append(self.begin(end, None, 0), None, None)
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

    /// A feed's subscribers also get the transaction's start and its end.
    fn count(&self, rows: &Spool) -> u64 {
        rows.changes() + if self.is_feed() { 2 } else { 0 }
    }

    fn append(&mut self, begin: Begin, rows: Option<Spool>, schema: Option<&SchemaChange>) -> Result<()> {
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
        let queued_latest_ms = self.queued_latest_ms.take();
        self.last_queued = None;
        let write = || {
            self.cut_torn_tail()?;
            if self.log.end().address - self.segment_body >= self.segment_bytes {
                self.start_segment(jiff::Timestamp::now().as_millisecond())?;
            }
            (self.torn, self.unsynced) = (true, true);
            let spilled = extend(&last, &mut pending, &mut self.file)?;
            failpoint("log-before-append");
            self.file.write_all(&pending)?;
            failpoint("log-after-append");
            if self.is_feed() {
                self.file.sync_data()?;
            }
            self.torn = false;
            Ok(spilled + pending.len() as u64)
        };
        let written = write().map_err(|error| self.failure(error))?;
        self.state.pass(last, schema);
        self.state.note_time(queued_latest_ms);
        self.log.publish(Place::new(self.log.end().address + written, &self.state));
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

    fn start_segment(&mut self, now_ms: i64) -> io::Result<()> {
        // Only the last segment may ever be torn.
        self.file.sync_data()?;
        let address = self.log.end().address;
        self.state.feed.iter_mut().for_each(|times| times.opened_at_ms = now_ms);
        let (file, length) = segment::create(self.log.folder(), address, &self.state)?;
        failpoint("log-new-segment");
        (self.file, self.segment, self.segment_body) = (file, address, address + length);
        self.log.segments().push_back(Place::new(address, &self.state));
        self.log.publish(Place::new(self.segment_body, &self.state));
        Ok(())
    }

    fn failure(&self, error: io::Error) -> penstock_core::Error {
        segment::failure(&segment::path(self.log.folder(), self.segment), error)
    }
}

impl Opening {
    fn note_time(&mut self, at_ms: Option<i64>) {
        self.feed.iter_mut().for_each(|times| times.latest_ms = times.latest_ms.max(at_ms));
    }

    fn pass(&mut self, begin: Begin, schema_change: Option<&SchemaChange>) {
        self.next_offset = begin.offset + begin.changes;
        self.note_time(begin.committed_at_ms.filter(|_| begin.changes > 0));
        self.bookmark = begin.end;
        if let Some(change) = schema_change {
            self.catalog.apply(change);
        }
    }
}
