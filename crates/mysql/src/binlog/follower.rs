//! Takes the binlog's events one by one, and keeps track of the position and the tables' layouts.

use std::collections::HashMap;
use std::sync::Arc;

use mysql_async::binlog::BinlogChecksumAlg;
use mysql_async::binlog::events::Event;
use penstock_core::{Bookmark, Catalog, ChangeSink, ErrorKind, Position, Result, SchemaChange, Table, TableName};
use penstock_sql::TransactionControl;

use super::FILE_START;
use super::adoption::Adoption;
use super::cursor::{Cursor, unreadable};
use super::event::{
    self, ARTIFICIAL_FLAG, FORMAT_DESCRIPTION, HEARTBEATS, INCIDENT, MARIADB_GTID, MYSQL_GTIDS, ROTATE, TABLE_MAP,
    TRANSACTION_PAYLOAD, XA_PREPARE, XID,
};
use super::query::{QueryEvent, QueryFormat};
use super::rows::RowsFormat;
use super::statements::StatementReader;
use super::table_map::TableMap;
use super::transactions::{Moment, Transactions};
use super::value::Field;
use crate::source::Resume;

/// Stop; the context of a logged statement, which is judged by its own event; annotations; GTID and group
/// bookkeeping; checkpoints; the start of encryption.
const WITHOUT_EFFECT: &[u8] = &[3, 5, 9, 11, 13, 14, 17, 28, 29, 35, 36, 37, 160, 161, 163, 164];

const IGNORABLE_FLAG: u16 = 0x80;
const MARIADB_STANDALONE_FLAG: u8 = 1;
const MOST_MAPPED_TABLES: usize = 20_000;

struct Mapped {
    /// The table map's bytes, to notice when an id comes to mean something else.
    event: Vec<u8>,
    /// `None` for a table whose rows the task does not take.
    decoder: Option<(Arc<Table>, Vec<Field>)>,
    /// Set if that is because the table has no layout yet.
    awaited: Option<TableName>,
}

pub(super) struct Follower<'a> {
    statements: StatementReader<'a>,
    transactions: Transactions<'a>,
    catalog: Catalog,
    adoption: Adoption,
    tables: HashMap<u64, Mapped>,
    /// The end of the last event.
    position: Position,
    described_format: bool,
    /// What is still to come of a compressed transaction. The driver inflates it, and says nothing if it cannot.
    payload_bytes: u64,
}

impl<'a> Follower<'a> {
    pub fn new(
        statements: StatementReader<'a>,
        from: &Bookmark,
        catalog: Catalog,
        sink: &'a mut dyn ChangeSink,
    ) -> Result<Self> {
        let resume = Resume::of(from)?;
        let earliest = resume.prepared.iter().fold(from.position, |earliest, &start| earliest.min(start));
        // The request has 32 bits for the offset, so a larger one is reached by reading the file from its start.
        let offset = if earliest.offset > u32::MAX.into() { FILE_START } else { earliest.offset };
        let mut adoption = Adoption::default();
        adoption.review(&catalog);
        Ok(Self {
            statements,
            transactions: Transactions::new(sink, resume, from.position),
            catalog,
            adoption,
            tables: HashMap::new(),
            position: Position::new(earliest.log, offset),
            described_format: false,
            payload_bytes: 0,
        })
    }

    /// The file and offset to ask for.
    pub fn start(&self) -> (String, u64) {
        (self.transactions.resume.file(self.position), self.position.offset)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.transactions.flush()
    }

    pub fn tick(&mut self) -> Result<()> {
        self.transactions.tick()
    }

    pub async fn take(&mut self, event: &Event) -> Result<()> {
        let start = self.position;
        let taken = self.dispatch(event).await;
        taken.map_err(|error| {
            error.context(format_args!("Binlog {} at {}", self.transactions.resume.file(start), start.offset))
        })
    }

    async fn dispatch(&mut self, event: &Event) -> Result<()> {
        let (header, mut input, start) = (event.header(), Cursor(event.data()), self.position);
        let kind = header.event_type_raw();
        if !HEARTBEATS.contains(&kind) {
            self.verify_and_pass(event)?;
        }
        let moment = Moment { end: self.position, at_ms: i64::from(header.timestamp()) * 1000 };
        match kind {
            _ if let Some(format) = QueryFormat::of(kind) => self.query(input, format, start, moment).await?,
            TABLE_MAP => self.map_table(input)?,
            XID => self.transactions.commit(moment).await?,
            XA_PREPARE => self.transactions.prepare(input, moment).await?,
            MARIADB_GTID => {
                input.take(12)?;
                self.open_group(event, start, input.byte()? & MARIADB_STANDALONE_FLAG == 0)?;
            }
            _ if MYSQL_GTIDS.contains(&kind) => self.open_group(event, start, false)?,
            TRANSACTION_PAYLOAD => self.payload_bytes = event::inflated_size(input)?,
            // The first one only repeats the request, and comes before it is known whether events have checksums.
            ROTATE if self.described_format => {
                self.position = event::rotated(input, &self.transactions.resume.base, self.position)?;
                return Ok(());
            }
            FORMAT_DESCRIPTION => self.begin_file(header.timestamp())?,
            INCIDENT => return Err(unreadable("the source reports an incident: changes are missing from its binlog")),
            _ if let Some(format) = RowsFormat::of(kind) => self.rows(format, input)?,
            _ if kind == ROTATE || HEARTBEATS.contains(&kind) || WITHOUT_EFFECT.contains(&kind) => {}
            _ if header.flags_raw() & IGNORABLE_FLAG != 0 => {}
            _ => return Err(unreadable(format!("event type {kind} is not understood"))),
        }
        if self.described_format && !self.transactions.is_open() {
            self.transactions.advance(self.position);
            self.adopt(moment).await?;
        }
        Ok(())
    }

    fn verify_and_pass(&mut self, event: &Event) -> Result<()> {
        let header = event.header();
        let kind = header.event_type_raw();
        if self.payload_bytes > 0 {
            // The events inside have no checksums or positions of their own.
            let rest = self.payload_bytes.checked_sub(header.event_size().into());
            let inside = !MYSQL_GTIDS.contains(&kind) && kind != ROTATE && kind != FORMAT_DESCRIPTION;
            self.payload_bytes =
                rest.filter(|_| inside).ok_or_else(|| unreadable("a compressed transaction is damaged"))?;
            return Ok(());
        }
        if header.flags_raw() & ARTIFICIAL_FLAG != 0 {
            return Ok(());
        }
        // The server changes the format description after it has worked out the checksum.
        if let Some(checksum) = event.checksum().filter(|_| kind != FORMAT_DESCRIPTION)
            && u32::from_le_bytes(checksum) != event.calc_checksum(BinlogChecksumAlg::BINLOG_CHECKSUM_ALG_CRC32)
        {
            return Err(unreadable("the event does not match its checksum"));
        }
        event::pass(&mut self.position, event);
        Ok(())
    }

    fn open_group(&mut self, event: &Event, start: Position, explicit: bool) -> Result<()> {
        if self.transactions.is_open() {
            return Err(unreadable("a transaction begins before the last one has ended"));
        }
        if self.tables.len() > MOST_MAPPED_TABLES {
            self.tables.clear();
        }
        self.transactions.name_next(event::gtid(event)?);
        self.transactions.open(start, explicit);
        Ok(())
    }

    fn begin_file(&mut self, created: u32) -> Result<()> {
        // A transaction that a crash cut off at the end of the last file was never committed.
        self.transactions.forget_open();
        self.described_format = true;
        let (log, transactions) = (self.position.log, &mut self.transactions);
        if log == transactions.delivered.log && transactions.resume.created.is_some_and(|known| known != created) {
            return Err(
                ErrorKind::SourceChanged.because("the binlog was reset: this file is not the one that the task read")
            );
        }
        if log >= transactions.delivered.log {
            transactions.resume.created = Some(created);
        }
        Ok(())
    }

    fn map_table(&mut self, input: Cursor<'_>) -> Result<()> {
        let known = self.tables.get(&input.clone().little_endian(6)?).is_some_and(|mapped| mapped.event == input.0);
        if known || !self.transactions.wants_rows() {
            return Ok(());
        }
        let StatementReader { selection, dialect, hides_row_ids, .. } = self.statements;
        let map = TableMap::parse(input, dialect)?;
        let decoder = match self.catalog.tables.get(&map.name) {
            Some(Some(layout)) => Some((layout.clone(), map.fields(layout, dialect, hides_row_ids)?)),
            None if selection.contains(&map.name) && !map.is_sequence() => {
                return Err(unreadable(format!("it changes {}, whose creation is not in the binlog", map.name)));
            }
            _ => None,
        };
        let awaited = (self.catalog.tables.get(&map.name) == Some(&None)).then_some(map.name);
        self.tables.insert(map.id, Mapped { event: input.0.into(), decoder, awaited });
        Ok(())
    }

    fn rows(&mut self, format: RowsFormat, mut input: Cursor<'_>) -> Result<()> {
        if !self.transactions.wants_rows() {
            return Ok(());
        }
        let mapped =
            self.tables.get(&input.little_endian(6)?).ok_or_else(|| unreadable("its rows have no table map"))?;
        let Some((layout, fields)) = &mapped.decoder else {
            return mapped.awaited.as_ref().map_or(Ok(()), |table| self.transactions.leave_out(table));
        };
        let rows = format.decode(input, layout, fields).map_err(|error| error.context(&layout.name))?;
        self.transactions.push(&rows, layout.transactional)
    }

    async fn query(&mut self, input: Cursor<'_>, format: QueryFormat, start: Position, moment: Moment) -> Result<()> {
        let query = QueryEvent::parse(input, format, self.statements.dialect)?;
        let transactions = &mut self.transactions;
        let dialect = query.dialect(self.statements.dialect);
        match penstock_sql::transaction_control(&String::from_utf8_lossy(&query.text), dialect) {
            Some(control) => match control {
                TransactionControl::Begin => transactions.open(start, true),
                TransactionControl::Commit => transactions.commit(moment).await?,
                TransactionControl::Rollback => transactions.roll_back(moment.end)?,
                TransactionControl::Savepoint(name) => transactions.savepoint(name)?,
                TransactionControl::RollbackTo(name) => transactions.roll_back_to(&name)?,
                TransactionControl::XaCommit(xid) => transactions.decide(&xid, true, moment).await?,
                TransactionControl::XaRollback(xid) => transactions.decide(&xid, false, moment).await?,
                TransactionControl::NoEffect => {}
            },
            None => {
                let moment = Moment { end: transactions.statement_position(moment.end), ..moment };
                if !transactions.is_explicit() {
                    transactions.abandon();
                }
                if moment.end > transactions.delivered
                    && !query.without_effect
                    && let Some(change) =
                        self.statements.read(&query, (moment.at_ms / 1000) as u32, &self.catalog).await?
                {
                    transactions.resume.require_undescribed(&change, moment.end)?;
                    self.change_schema(change, moment).await?;
                }
            }
        }
        Ok(())
    }

    async fn adopt(&mut self, moment: Moment) -> Result<()> {
        let end = Position { step: 1, ..self.position };
        let StatementReader { endpoint, selection, .. } = self.statements;
        if end > self.transactions.delivered
            && let Some(change) =
                self.adoption.due(&self.transactions.resume, self.position, endpoint, selection).await?
        {
            self.change_schema(change, Moment { end, ..moment }).await?;
        }
        Ok(())
    }

    async fn change_schema(&mut self, change: SchemaChange, moment: Moment) -> Result<()> {
        self.catalog.apply(&change);
        self.adoption.review(&self.catalog);
        self.tables.clear();
        self.transactions.change_schema(change, moment).await
    }
}
