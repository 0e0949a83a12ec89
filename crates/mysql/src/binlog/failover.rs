//! Finds a task's place on the server that has taken over from its source.
//!
//! A bookmark holds the GTIDs of everything up to its position. The place is where the new server's binlog has passed
//! all of them, provided that nothing which concerns the task comes before it and is not among them.

use std::ops::ControlFlow;

use mysql_async::binlog::events::Event;
use penstock_core::{Bookmark, Catalog, Error, Position, Result, Selection};
use penstock_model::Endpoint;

use super::cursor::{Cursor, unreadable};
use super::event::{self, TABLE_MAP};
use super::query::{QueryEvent, QueryFormat};
use super::statements::StatementReader;
use super::stretch::{Stretch, begins_transaction};
use super::table_map::TableMap;
use crate::connection::Connection;
use crate::errors::DENIED;
use crate::source::{Gtid, Gtids, Resume};

impl Connection {
    async fn has_gtids(&mut self) -> Result<bool> {
        Ok(!self.server.is_polardbx()
            && (self.server.dialect.mariadb || self.global("gtid_mode").await?.as_deref() == Some("ON")))
    }

    async fn gtid_variable(&mut self, name: &str) -> Result<Gtids> {
        let text = self.row(&format!("SELECT @@GLOBAL.{name}")).await?.text(0);
        Gtids::parse(&text).ok_or_else(|| unreadable(format!("The source's {name} is not a set of GTIDs")))
    }

    /// `None` if the account may not ask.
    async fn gtids_before(&mut self, file: &str) -> Result<Option<Gtids>> {
        let query = format!("SHOW BINLOG EVENTS IN {} LIMIT 3", penstock_sql::string_literal(file));
        let events = self.rows_unless(&query, DENIED).await?.unwrap_or_default();
        let list = events.iter().find(|it| matches!(it.text(2).as_str(), "Gtid_list" | "Previous_gtids"));
        let Some(mut before) = list.and_then(|it| Gtids::parse(&it.text(5))) else { return Ok(None) };
        // MySQL's list lacks what came from a backup.
        if !self.server.dialect.mariadb {
            before.extend(self.gtid_variable("gtid_purged").await?.iter());
        }
        Ok(Some(before))
    }

    /// Those of every transaction up to the position. `None` if the server has none to give.
    pub async fn gtids_at(&mut self, endpoint: &Endpoint, resume: &Resume, at: Position) -> Result<Option<Gtids>> {
        if !self.has_gtids().await? {
            return Ok(None);
        }
        // No server tells a past position's, but an idle MariaDB's state is that of its binlog's end.
        if self.server.dialect.mariadb {
            let state = self.gtid_variable("gtid_binlog_state").await?;
            if self.binlog_end().await?.1 == at {
                return Ok(Some(state));
            }
        }
        let file = resume.file(at);
        let is_kept = self.rows("SHOW BINARY LOGS").await?.iter().any(|it| it.text(0) == file);
        let Some(mut gtids) = (if is_kept { self.gtids_before(&file).await? } else { None }) else { return Ok(None) };
        let end = Position { step: 0, ..at }.min(self.binlog_end().await?.1);
        let mut stretch = Stretch::open(endpoint, &file, end).await?;
        while let Some((_, event)) = stretch.next().await? {
            if begins_transaction(&event) {
                let Some(gtid) = event::gtid(&event)? else { return Ok(None) };
                gtids.insert(gtid);
            }
        }
        Ok(Some(gtids))
    }

    /// Those of the task's GTIDs that this server's binlog must show.
    async fn awaited(&mut self, taken: &Gtids) -> Result<ControlFlow<Gtid, Gtids>> {
        if !self.server.dialect.mariadb {
            let lacking = taken.beyond(&self.gtid_variable("gtid_executed").await?);
            return Ok(lacking.map_or(ControlFlow::Continue(taken.clone()), ControlFlow::Break));
        }
        let (logged, restored) =
            (self.gtid_variable("gtid_binlog_state").await?, self.gtid_variable("gtid_slave_pos").await?);
        let domain = |gtid: &Gtid| gtid.origin.split('-').next().map(String::from);
        let mut awaited = Gtids::default();
        for gtid in taken.iter() {
            // A replica that was made from a backup has never logged what came before.
            let is_past = restored.iter().any(|it| it == gtid)
                || taken.iter().any(|later| domain(&later) == domain(&gtid) && later.numbers > gtid.numbers);
            if logged.contains(&gtid) {
                awaited.insert(gtid);
            } else if logged.has_origin(&gtid.origin) || !is_past {
                return Ok(ControlFlow::Break(gtid));
            }
        }
        Ok(ControlFlow::Continue(awaited))
    }

    /// The newest file before which there is nothing but what the task has taken.
    async fn first_file_needed(&mut self, taken: &Gtids) -> Result<Option<(String, Gtids)>> {
        for file in self.rows("SHOW BINARY LOGS").await?.iter().rev().map(|row| row.text(0)) {
            if let Some(before) = self.gtids_before(&file).await?.filter(|before| before.beyond(taken).is_none()) {
                return Ok(Some((file, before)));
            }
        }
        Ok(None)
    }
}

async fn concerns_task(event: &Event, statements: &StatementReader<'_>, catalog: &Catalog) -> Result<bool> {
    let (kind, input, dialect) = (event.header().event_type_raw(), Cursor(event.data()), statements.dialect);
    if kind == TABLE_MAP {
        return Ok(statements.selection.contains(&TableMap::parse(input, dialect)?.name));
    }
    let Some(format) = QueryFormat::of(kind) else { return Ok(false) };
    let query = QueryEvent::parse(input, format, dialect)?;
    if penstock_sql::transaction_control(&String::from_utf8_lossy(&query.text), query.dialect(dialect)).is_some() {
        return Ok(false);
    }
    let change = statements.read(&query, event.header().timestamp(), catalog).await;
    Ok(!change.is_ok_and(|change| change.is_none_or(|change| change.involved.is_empty())))
}

/// Returns the bookmark on the server at hand that stands for `from`.
pub(super) async fn follow(
    connection: &mut Connection,
    endpoint: &Endpoint,
    selection: &Selection,
    from: &Bookmark,
    catalog: &Catalog,
) -> Result<Bookmark> {
    let (old, server) = (Resume::of(from)?, connection.identity().await?);
    let cannot = |cause: &str| -> Error { old.other_server(endpoint, &server, cause) };
    let Some(taken) = old.gtids.as_ref().filter(|_| from.position.step <= 1) else {
        return Err(cannot(Resume::NO_GTIDS));
    };
    let logs_all = connection.row("SELECT @@log_bin AND @@log_slave_updates").await?.number(0) == Some(1);
    if !logs_all || !connection.has_gtids().await? {
        return Err(cannot("it does not log its primary's changes with their GTIDs"));
    }
    let awaited = match connection.awaited(taken).await? {
        ControlFlow::Continue(awaited) => awaited,
        ControlFlow::Break(lacking) => {
            return Err(cannot(&format!("it lacks {lacking}, which the task has taken")).with_remedy(
                "If it is a replica that is still catching up, resume later. If the failover has lost transactions, \
                 copy again with a new task.",
            ));
        }
    };
    let gone = || cannot("its binlog does not reach back to the task's place");
    let (file, mut passed) = connection.first_file_needed(taken).await?.ok_or_else(gone)?;
    let statements = StatementReader::new(connection, endpoint, selection).await?;
    // By the clock, so that no number is used twice even if a change log is lost.
    let generation = (jiff::Timestamp::now().as_second() as u32).max(from.position.generation().saturating_add(1));
    let (base, end) = connection.binlog_end().await?;
    let mut stretch = Stretch::open(endpoint, &file, end.in_generation(generation)).await?;
    let mut stranger = None;
    let place = loop {
        let Some((start, event)) = stretch.next().await? else { break stretch.position };
        if begins_transaction(&event) {
            if awaited.beyond(&passed).is_none() {
                break start;
            }
            let gtid = event::gtid(&event)?.ok_or_else(|| cannot("some of its transactions have no GTID"))?;
            stranger = Some(gtid.clone()).filter(|gtid| !taken.contains(gtid));
            let is_overtaken = |it: Gtid| it.origin == gtid.origin && !passed.contains(&it);
            if stranger.is_some() && connection.server.dialect.mariadb && awaited.iter().any(is_overtaken) {
                return Err(gone());
            }
            passed.insert(gtid);
        } else if let Some(stranger) = &stranger
            && concerns_task(&event, &statements, catalog).await?
        {
            return Err(cannot(&format!(
                "its transaction {stranger} changes selected tables ahead of the task's place"
            )));
        }
    };
    if awaited.beyond(&passed).is_some() {
        return Err(gone());
    }
    passed.extend(taken.iter());
    Ok(Resume { server, base, gtids: Some(passed), ..Resume::default() }.at(place))
}
