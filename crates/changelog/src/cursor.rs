//! A feed as its subscribers see it: one entry for each offset.

use std::sync::Arc;
use std::vec;

use penstock_core::{Catalog, ErrorKind, LoggedDdl, Position, Result, RowChange, RowChanges, Table};

use crate::{ChangeLog, Reader, Record};

#[derive(Debug, PartialEq, Eq)]
pub enum Content {
    Heartbeat,
    Begin,
    Row(Arc<Table>, RowChange),
    Commit,
    Ddl(LoggedDdl),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Entry {
    pub offset: u64,
    /// The offset of its transaction's first entry.
    pub transaction: u64,
    /// When and where that committed.
    pub at_ms: i64,
    pub position: Position,
    pub content: Content,
}

pub struct Cursor {
    reader: Reader,
    catalog: Catalog,
    /// Earlier entries are passed over.
    wanted: u64,
    next: u64,
    transaction: Transaction,
    rows: Option<(Arc<Table>, vec::IntoIter<RowChange>)>,
}

#[derive(Default)]
struct Transaction {
    offset: u64,
    end: u64,
    at_ms: i64,
    position: Position,
}

impl Cursor {
    pub(crate) fn open(log: &ChangeLog, segment: u64, wanted: u64) -> Result<Self> {
        let (reader, catalog) = Reader::open(log.clone(), segment, Position::default())?;
        Ok(Self { reader, catalog, wanted, next: 0, transaction: Transaction::default(), rows: None })
    }

    /// Of the entry that comes next.
    pub fn offset(&self) -> u64 {
        self.wanted
    }

    /// `None` at the end of the log.
    pub fn read(&mut self) -> Result<Option<Entry>> {
        while let Some(content) = self.content()? {
            let (offset, Transaction { offset: transaction, at_ms, position, .. }) = (self.next, &self.transaction);
            self.next += 1;
            if offset >= self.wanted {
                self.wanted = self.next;
                return Ok(Some(Entry {
                    offset,
                    transaction: *transaction,
                    at_ms: *at_ms,
                    position: *position,
                    content,
                }));
            }
        }
        Ok(None)
    }

    /// The first entry of the next transaction. No row is decoded.
    pub(crate) fn read_start(&mut self) -> Result<Option<Entry>> {
        self.wanted = self.wanted.max(self.transaction.end);
        self.read()
    }

    pub(crate) fn transaction_end(&self) -> u64 {
        self.transaction.end
    }

    fn content(&mut self) -> Result<Option<Content>> {
        loop {
            if let Some((layout, changes)) = &mut self.rows
                && let Some(change) = changes.next()
            {
                return Ok(Some(Content::Row(layout.clone(), change)));
            }
            let Transaction { offset, end, .. } = self.transaction;
            let Some(record) = self.reader.read_any(end > self.wanted)? else { return Ok(None) };
            match record {
                Record::Begin(begin) => {
                    let (at_ms, position) = (begin.committed_at_ms.unwrap_or_default(), begin.end.position);
                    self.next = begin.offset;
                    self.transaction =
                        Transaction { offset: self.next, end: self.next + begin.changes, at_ms, position };
                    if begin.changes > 1 {
                        return Ok(Some(Content::Begin));
                    }
                }
                Record::Rows(rows) => self.take_up(rows)?,
                Record::Schema(change) => {
                    self.catalog.apply(&change);
                    if let Some(ddl) = change.as_logged {
                        return Ok(Some(Content::Ddl(ddl)));
                    }
                }
                Record::Commit if self.next < end => {
                    self.next = end - 1;
                    return Ok(Some(if end - offset == 1 { Content::Heartbeat } else { Content::Commit }));
                }
                Record::Commit => {}
            }
        }
    }

    fn take_up(&mut self, RowChanges { table, changes, .. }: RowChanges) -> Result<()> {
        let fits = |layout: &&Arc<Table>| {
            let mut images = changes.iter().flat_map(|change| <[_; 2]>::from(change.images())).flatten();
            images.all(|row| row.len() == layout.columns.len())
        };
        let unfit = || ErrorKind::Internal.because(format!("The change log has rows of {table} without their layout"));
        self.rows = Some((self.catalog.layout(&table).filter(fits).ok_or_else(unfit)?.clone(), changes.into_iter()));
        Ok(())
    }
}
