//! What every reader of the binlog needs: the stream, the kinds of event, and where an event ends.

use std::panic::AssertUnwindSafe;

use futures::{FutureExt, StreamExt};
use mysql_async::binlog::events::{Event, GtidEvent};
use mysql_async::{BinlogStream, BinlogStreamRequest};
use penstock_core::{ErrorKind, Position, Result};

use super::HEARTBEAT;
use super::cursor::{Cursor, unreadable};
use crate::connection::Connection;
use crate::source::{Gtid, parse_position};

pub(super) const QUERY: u8 = 2;
pub(super) const ROTATE: u8 = 4;
pub(super) const FORMAT_DESCRIPTION: u8 = 15;
pub(super) const XID: u8 = 16;
pub(super) const EXECUTE_LOAD_QUERY: u8 = 18;
pub(super) const TABLE_MAP: u8 = 19;
pub(super) const INCIDENT: u8 = 26;
const PLAIN_GTID: u8 = 33;
const ANONYMOUS_GTID: u8 = 34;
pub(super) const XA_PREPARE: u8 = 38;
pub(super) const TRANSACTION_PAYLOAD: u8 = 40;
pub(super) const MARIADB_GTID: u8 = 162;
pub(super) const QUERY_COMPRESSED: u8 = 165;
pub(super) const HEARTBEATS: &[u8] = &[27, 41];
pub(super) const MYSQL_GTIDS: &[u8] = &[PLAIN_GTID, ANONYMOUS_GTID, 42];

pub(super) const ARTIFICIAL_FLAG: u16 = 0x20;

pub(super) async fn open_stream(mut connection: Connection, file: &str, offset: u64) -> Result<BinlogStream> {
    // Without the capability, MariaDB rewrites its own events for old replicas and cannot send XA at all.
    let nanoseconds = HEARTBEAT.as_nanos();
    let setup = format!(
        "SET @mariadb_slave_capability = 4, @master_heartbeat_period = {nanoseconds}, @source_heartbeat_period \
         = {nanoseconds}"
    );
    connection.run(&setup).await?;
    // A second reader with the same id would end the first one's stream.
    let request = BinlogStreamRequest::new(fastrand::u32(1 << 31..)).with_filename(file.as_bytes()).with_pos(offset);
    let server = connection.server.clone();
    let opened = server.answer(connection.into_driver()?.get_binlog_stream(request)).await;
    opened.map_err(|failure| server.error(&failure).context(format_args!("Reading the binlog from {file}")))
}

/// The driver inflates a compressed transaction before its checksum can be checked, and panics on some damage.
pub(super) async fn next(events: &mut BinlogStream) -> Result<Option<mysql_async::Result<Event>>> {
    AssertUnwindSafe(events.next())
        .catch_unwind()
        .await
        .map_err(|_| unreadable("The driver cannot frame an event of the binlog"))
}

/// From the fields before a compressed transaction: each is a kind, a length and a value, and kind 0 ends them.
pub(super) fn inflated_size(mut input: Cursor<'_>) -> Result<u64> {
    const INFLATED_SIZE: u64 = 3;
    loop {
        let kind = input.packed()?;
        if kind == 0 {
            return Ok(0);
        }
        let length = input.packed()?;
        let mut value = Cursor(input.take(length as usize)?);
        if kind == INFLATED_SIZE {
            return value.packed();
        }
    }
}

/// Headers hold the low 32 bits of the offset, or zero for none. A file's first events are sent again on resuming.
pub(super) fn pass(position: &mut Position, event: &Event) {
    let end = event.header().log_pos();
    let ahead = end.wrapping_sub(position.offset as u32);
    if end != 0 && ahead < 1 << 31 {
        position.offset += u64::from(ahead);
    }
}

/// Where the binlog goes on after a rotation at `position`.
pub(super) fn rotated(mut input: Cursor<'_>, base: &str, position: Position) -> Result<Position> {
    let offset = input.little_endian(8)?;
    let name = String::from_utf8_lossy(input.0);
    let next = parse_position(&name, Some(offset)).ok().filter(|(named, _)| named == base);
    let next = next.map(|(_, next)| next.in_generation(position.generation())).filter(|next| next.log >= position.log);
    next.map(|next| next.max(position)).ok_or_else(|| {
        ErrorKind::SourceChanged.because(format!("the binlog goes on in {name}, which does not follow this file"))
    })
}

/// Of an event that begins a transaction. `None` if it has none.
pub(super) fn gtid(event: &Event) -> Result<Option<Gtid>> {
    let (header, mut input) = (event.header(), Cursor(event.data()));
    match header.event_type_raw() {
        ANONYMOUS_GTID => Ok(None),
        MARIADB_GTID => {
            let (number, domain) = (input.little_endian(8)?, input.little_endian(4)?);
            Ok(Some(Gtid::of_mariadb(domain, header.server_id().into(), number)))
        }
        PLAIN_GTID => {
            let (_flags, server, number) = (input.byte()?, input.take(16)?, input.little_endian(8)?);
            let origin = uuid::Uuid::from_slice(server).unwrap_or_default().to_string();
            Ok(Some(Gtid { origin, numbers: (number, number) }))
        }
        _ => {
            let read = event.read_event::<GtidEvent>().map_err(|cause| unreadable(cause.to_string()))?;
            let tag = read.tag().map(|tag| format!(":{}", tag.as_str())).unwrap_or_default();
            let origin = format!("{}{tag}", uuid::Uuid::from_bytes(read.sid()));
            Ok(Some(Gtid { origin, numbers: (read.gno(), read.gno()) }))
        }
    }
}
