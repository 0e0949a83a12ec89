use std::fs::File;
use std::io::{self, BufReader, Read, Take};

use penstock_core::{Catalog, Position, Result};

use crate::record::{Frame, Record};
use crate::{ChangeLog, segment};

pub struct Reader {
    log: ChangeLog,
    segment: u64,
    /// Limited to whole transactions, so that the buffer never holds bytes that the writer may take back.
    input: BufReader<Take<File>>,
    address: u64,
    limit: u64,
    frame: Frame,
    after: Position,
    skipping: bool,
}

impl Reader {
    /// With the catalog at the segment's start.
    pub(crate) fn open(log: ChangeLog, segment: u64, after: Position) -> Result<(Self, Catalog)> {
        let path = segment::path(log.folder(), segment);
        let (input, address, catalog) = Self::enter(&log, segment).map_err(|error| segment::failure(&path, error))?;
        let frame = Frame::default();
        Ok((Self { log, segment, input, address, limit: address, frame, after, skipping: false }, catalog))
    }

    fn enter(log: &ChangeLog, segment: u64) -> io::Result<(BufReader<Take<File>>, u64, Catalog)> {
        let (input, opening, length) = segment::open(log.folder(), segment)?;
        let mut file = input.into_inner();
        io::Seek::seek(&mut file, io::SeekFrom::Start(length))?;
        Ok((BufReader::with_capacity(256 << 10, file.take(0)), segment + length, opening.catalog))
    }

    /// Just past the last record read; for [`ChangeLog::release`] and [`ChangeLog::grown_past`].
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Tells without touching the disk.
    pub fn is_at_end(&self) -> bool {
        self.address == self.log.end().address
    }

    /// `None` at the end of the log, which is always between two transactions.
    pub fn read(&mut self) -> Result<Option<Record>> {
        while let Some(record) = self.read_any(!self.skipping)? {
            if let Record::Begin(begin) = &record {
                self.skipping = begin.end.position <= self.after;
            }
            if !self.skipping {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// Whatever its position.
    pub(crate) fn read_any(&mut self, wants_rows: bool) -> Result<Option<Record>> {
        let mut read = || {
            while self.reach_more()? {
                self.address += self.frame.read_from(&mut self.input)?;
                if wants_rows || !self.frame.holds_rows() {
                    return self.frame.record().map(Some);
                }
            }
            Ok(None)
        };
        read().map_err(|error| segment::failure(&segment::path(self.log.folder(), self.segment), error))
    }

    fn reach_more(&mut self) -> io::Result<bool> {
        while self.address == self.limit {
            // The end is read first: a segment is listed before the end moves into it.
            let end = self.log.end().address;
            let next = self.log.segments().iter().map(|start| start.address).find(|&start| start > self.segment);
            if next == Some(self.address) {
                self.segment = self.address;
                (self.input, self.address, _) = Self::enter(&self.log, self.segment)?;
                self.limit = self.address;
                continue;
            }
            let limit = next.unwrap_or(end);
            if limit <= self.address {
                return Ok(false);
            }
            self.input.get_mut().set_limit(limit - self.address);
            self.limit = limit;
        }
        Ok(true)
    }
}
