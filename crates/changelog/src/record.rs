//! Records and their frames: length, CRC-32, a tag, and the body.

use std::io::{self, Read};

use penstock_core::{Bookmark, Catalog, RowChanges, SchemaChange};
use serde::{Deserialize, Serialize};

const FRAME_HEADER_BYTES: usize = 8;

// Rows are postcard, for size and speed. The rest is JSON, so that fields can be added without a new format.
const OPENING: u8 = 0;
const BEGIN: u8 = 1;
const ROWS: u8 = 2;
const SCHEMA: u8 = 3;
const COMMIT: u8 = 4;
const ADDRESSED_ROWS: u8 = 5;

/// The first record of a segment: all that is needed to read on from there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Opening {
    /// Ties the log to one checkpoint.
    pub lineage: String,
    pub bookmark: Bookmark,
    pub catalog: Catalog,
    pub next_offset: u64,
    /// Set in a log that subscribers read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feed: Option<FeedTimes>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct FeedTimes {
    /// By this machine's clock. No earlier segment was written to after it.
    pub opened_at_ms: i64,
    /// The greatest commit time of the records so far.
    pub latest_ms: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Begin {
    /// Where the transaction ends in the source's log.
    pub end: Bookmark,
    /// `None` for a record that only moves the position.
    pub committed_at_ms: Option<i64>,
    /// How many row and schema changes the log has held before this transaction. It never changes.
    /// In a feed, this and `changes` count [entries](crate::Entry).
    pub offset: u64,
    pub changes: u64,
}

/// A transaction is `Begin`, then any number of `Rows` or one `Schema`, then `Commit`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    Begin(Begin),
    Rows(RowChanges),
    Schema(Box<SchemaChange>),
    Commit,
}

fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

fn frame(out: &mut Vec<u8>, tag: u8, body: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<()> {
    let start = out.len();
    out.extend([0; FRAME_HEADER_BYTES]);
    out.push(tag);
    body(out)?;
    let (header, payload) = out[start..].split_at_mut(FRAME_HEADER_BYTES);
    header[..4].copy_from_slice(&u32::try_from(payload.len()).map_err(invalid)?.to_le_bytes());
    header[4..].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
    Ok(())
}

fn compact(out: &mut Vec<u8>, value: &impl Serialize) -> io::Result<()> {
    *out = postcard::to_extend(value, std::mem::take(out)).map_err(invalid)?;
    Ok(())
}

pub(crate) fn put_opening(out: &mut Vec<u8>, opening: &Opening) -> io::Result<()> {
    frame(out, OPENING, |out| Ok(serde_json::to_writer(out, opening)?))
}

pub(crate) fn put_begin(out: &mut Vec<u8>, begin: &Begin) -> io::Result<()> {
    frame(out, BEGIN, |out| compact(out, begin))
}

pub(crate) fn put_rows(out: &mut Vec<u8>, rows: &RowChanges) -> io::Result<()> {
    match rows.addresses.is_empty() {
        true => frame(out, ROWS, |out| compact(out, rows)),
        false => frame(out, ADDRESSED_ROWS, |out| compact(out, &(rows, &rows.addresses))),
    }
}

pub(crate) fn put_schema(out: &mut Vec<u8>, change: &SchemaChange) -> io::Result<()> {
    frame(out, SCHEMA, |out| Ok(serde_json::to_writer(out, change)?))
}

pub(crate) fn put_commit(out: &mut Vec<u8>) -> io::Result<()> {
    frame(out, COMMIT, |_| Ok(()))
}

/// A frame's tag and body, verified but not yet decoded.
#[derive(Default)]
pub(crate) struct Frame(Vec<u8>);

impl Frame {
    /// Returns the bytes consumed. A short or damaged frame is `UnexpectedEof` or `InvalidData`.
    pub fn read_from(&mut self, input: &mut impl Read) -> io::Result<u64> {
        let (mut length, mut checksum) = ([0; 4], [0; 4]);
        input.read_exact(&mut length)?;
        input.read_exact(&mut checksum)?;
        let length = u64::from(u32::from_le_bytes(length));
        self.0.clear();
        self.0.shrink_to(1 << 20);
        // Grows as bytes arrive, so a damaged length cannot ask for more memory than the file has.
        if input.take(length).read_to_end(&mut self.0)? as u64 != length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if self.0.is_empty() || crc32fast::hash(&self.0) != u32::from_le_bytes(checksum) {
            return Err(invalid("a record does not match its checksum"));
        }
        Ok(FRAME_HEADER_BYTES as u64 + length)
    }

    pub fn holds_rows(&self) -> bool {
        matches!(self.0.first(), Some(&(ROWS | ADDRESSED_ROWS)))
    }

    pub fn opening(&self) -> io::Result<Opening> {
        match self.0.split_first() {
            Some((&OPENING, body)) => serde_json::from_slice(body).map_err(invalid),
            _ => Err(invalid("the segment lacks its opening record")),
        }
    }

    pub fn record(&self) -> io::Result<Record> {
        match self.0.split_first() {
            Some((&BEGIN, body)) => postcard::from_bytes(body).map(Record::Begin).map_err(invalid),
            Some((&ROWS, body)) => postcard::from_bytes(body).map(Record::Rows).map_err(invalid),
            Some((&ADDRESSED_ROWS, body)) => {
                let (rows, addresses) = postcard::from_bytes(body).map_err(invalid)?;
                Ok(Record::Rows(RowChanges { addresses, ..rows }))
            }
            Some((&SCHEMA, body)) => serde_json::from_slice(body).map(Record::Schema).map_err(invalid),
            Some((&COMMIT, [])) => Ok(Record::Commit),
            _ => Err(invalid("a record is of an unknown kind")),
        }
    }
}
