//! Reads a stretch of the binlog from the start of a file, to find a place in it.

use mysql_async::binlog::events::Event;
use penstock_core::{ErrorKind, Position, Result};
use penstock_model::Endpoint;

use super::cursor::Cursor;
use super::event::{self, ARTIFICIAL_FLAG, HEARTBEATS, MARIADB_GTID, MYSQL_GTIDS, ROTATE};
use super::{FILE_START, LONGEST_SILENCE};
use crate::connection::{Connection, Server};
use crate::errors::Side;
use crate::source::parse_position;

pub(super) struct Stretch {
    events: mysql_async::BinlogStream,
    server: Server,
    base: String,
    /// The end of the last event.
    pub position: Position,
    end: Position,
}

impl Stretch {
    pub async fn open(endpoint: &Endpoint, file: &str, end: Position) -> Result<Self> {
        let (base, start) = parse_position(file, Some(FILE_START))?;
        let connection = Connection::open(endpoint, Side::Source).await?;
        let (server, position) = (connection.server.clone(), start.in_generation(end.generation()));
        Ok(Self { events: event::open_stream(connection, file, FILE_START).await?, server, base, position, end })
    }

    /// With the position at which it starts.
    pub async fn next(&mut self) -> Result<Option<(Position, Event)>> {
        while self.position < self.end {
            let event =
                tokio::time::timeout(LONGEST_SILENCE, event::next(&mut self.events)).await.unwrap_or(Ok(None))?;
            let event = event.ok_or_else(|| ErrorKind::Connection.because("The source ended the binlog stream"))?;
            let (event, start) = (event.map_err(|failure| self.server.error(&failure))?, self.position);
            let (kind, is_made_up) =
                (event.header().event_type_raw(), event.header().flags_raw() & ARTIFICIAL_FLAG != 0);
            // The first one only repeats the request.
            if kind == ROTATE && start.offset > FILE_START {
                self.position = event::rotated(Cursor(event.data()), &self.base, start)?;
            } else if !is_made_up && !HEARTBEATS.contains(&kind) {
                event::pass(&mut self.position, &event);
                return Ok(Some((start, event)));
            }
        }
        Ok(None)
    }
}

pub(super) fn begins_transaction(event: &Event) -> bool {
    let kind = event.header().event_type_raw();
    kind == MARIADB_GTID || MYSQL_GTIDS.contains(&kind)
}
