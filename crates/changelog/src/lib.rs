//! The change log: the source's committed transactions, in order, in checksummed segment files.
//!
//! One [`Writer`] appends whole transactions. A [`Reader`] sees a transaction only once all of it is written.
//! All calls block. The format is described in `docs/formats.md`.

mod cursor;
mod feed;
mod file;
mod reader;
mod record;
mod segment;
mod shared;
mod spool;
mod writer;

pub use cursor::{Content, Cursor, Entry};
pub use feed::{Age, DataRange, Found};
pub use file::replace_file;
pub use reader::Reader;
pub use record::{Begin, Record};
pub use shared::ChangeLog;
pub use spool::{Spool, Spools};
pub use writer::Writer;

#[cfg(test)]
mod tests;
