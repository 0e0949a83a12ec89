//! Sends many statements in one round trip, and treats their warnings as errors.

use std::collections::VecDeque;

use mysql_async::prelude::Queryable;
use mysql_async::{QueryResult, TextProtocol};
use penstock_core::{Error, ErrorKind, Result};

use crate::connection::{Connection, Fields, Server};
use crate::errors::{DUPLICATE_KEY, has_code};

const LARGEST_STATEMENT_BYTES: usize = 512 << 10;
/// Each packet costs a round trip.
const STATEMENT_SIZES_PER_PACKET: usize = 8;
/// The server's replies must fit in the socket's buffers or be read in time; this keeps them short.
const STATEMENTS_PER_PACKET: usize = 500;
/// PolarDB-X cuts a statement of more than 256 KB into pieces, which it runs one after the other.
const LARGEST_POLARDBX_STATEMENT_BYTES: usize = 120 << 10;
const TRUNCATED: u16 = 1265;
/// Deprecated syntax and character sets, and statements that are unsafe for a statement binlog.
const HARMLESS_WARNINGS: &[u16] = &[1287, 1592, 1681, 3719, 3778, 4079];

/// How to tell, from a statement's reply, how many of its rows were already there.
#[derive(Clone, Copy)]
pub(super) enum Count {
    Nothing,
    Affected,
    Matched,
    /// It is a query, which lists them.
    Listed,
    NotInserted {
        rows: u64,
    },
    Overwritten {
        rows: u64,
        tail_bytes: usize,
    },
    Replaced {
        rows: u64,
    },
}

pub(super) struct Pending {
    pub sql: Vec<u8>,
    /// `None` for a statement that only sets up the session.
    pub write: Option<usize>,
    pub count: Count,
    /// A truncation in these is expected: an ENUM's error value, or a generated column's own rounding.
    pub excused_columns: Vec<String>,
}

pub(crate) struct Script {
    statements: VecDeque<Pending>,
    /// A multi-row statement takes no more rows once it is this long.
    pub statement_bytes: usize,
    packet_bytes: usize,
    switched_on: [bool; 2],
}

/// Session settings that are off between scripts.
#[derive(Clone, Copy)]
pub(super) enum Switch {
    ForeignKeys,
    Checks,
}

struct Reply {
    affected: u64,
    rows: u64,
    /// The numbers in a message such as "Records: 3  Duplicates: 1  Warnings: 0", whatever its language.
    numbers: Vec<u64>,
    warning_count: u16,
    warnings: Vec<Fields>,
}

/// An error, and the write that caused it.
pub(super) type Failure = (Option<usize>, Error);

impl Script {
    pub fn new(server: &Server) -> Self {
        let (largest, per_packet) = match server.is_polardbx() {
            true => (LARGEST_POLARDBX_STATEMENT_BYTES, 2),
            false => (LARGEST_STATEMENT_BYTES, STATEMENT_SIZES_PER_PACKET),
        };
        Self {
            statements: VecDeque::new(),
            statement_bytes: largest.min(server.max_packet / 4),
            packet_bytes: (per_packet * largest).min(server.max_packet / 2),
            switched_on: [false; 2],
        }
    }

    pub fn into_text(self) -> Vec<u8> {
        self.statements.into_iter().flat_map(|statement| [statement.sql, b";\n".to_vec()]).flatten().collect()
    }

    pub(super) fn push(&mut self, statement: Pending) {
        self.statements.push_back(statement);
    }

    pub fn control(&mut self, sql: impl Into<Vec<u8>>) {
        self.push(Pending { sql: sql.into(), write: None, count: Count::Nothing, excused_columns: Vec::new() });
    }

    pub(super) fn switch(&mut self, switch: Switch, on: bool) {
        if std::mem::replace(&mut self.switched_on[switch as usize], on) != on {
            let variable = match switch {
                Switch::ForeignKeys => "foreign_key_checks",
                Switch::Checks => "check_constraint_checks",
            };
            self.control(format!("SET {variable} = {}", u8::from(on)));
        }
    }

    /// Adds to `found`, by write, the rows that were already there.
    pub async fn run(mut self, connection: &mut Connection, found: &mut [u64]) -> Result<(), Failure> {
        self.switch(Switch::ForeignKeys, false);
        self.switch(Switch::Checks, false);
        let server = connection.server.clone();
        while !self.statements.is_empty() {
            let (packet, count) = self.next_packet();
            let driver = connection.driver().map_err(|error| (None, error))?;
            let mut result = match server.answer(driver.query_iter(packet)).await {
                Ok(result) => result,
                Err(failure) => {
                    self.recover(&failure).map_err(|write| (write, server.error(&failure)))?;
                    continue;
                }
            };
            for _ in 0..count {
                let is_write = self.statements.front().is_some_and(|it| it.write.is_some());
                match server.answer(read_reply(&mut result, is_write)).await {
                    Ok(reply) => {
                        if let Err(failure) = self.accept(&reply, found) {
                            // The statements after it have run too. They are undone with it, however they ended.
                            let _ = server.answer(result.drop_result()).await;
                            return Err(failure);
                        }
                    }
                    Err(failure) => {
                        self.recover(&failure).map_err(|write| (write, server.error(&failure)))?;
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    fn next_packet(&self) -> (Vec<u8>, usize) {
        let (mut packet, mut count) = (Vec::new(), 0);
        for statement in self.statements.iter().take(STATEMENTS_PER_PACKET) {
            if count > 0 && packet.len() + statement.sql.len() > self.packet_bytes {
                break;
            }
            packet.extend_from_slice(if count == 0 { b"" } else { b";" });
            packet.extend_from_slice(&statement.sql);
            // The next statement would clear them.
            packet.extend_from_slice(if statement.write.is_some() { b";SHOW WARNINGS" } else { b"" });
            count += 1;
        }
        (packet, count)
    }

    /// The server ran nothing after the statement that failed. An upsert fails when its row collides with two others,
    /// by different keys; REPLACE then removes both.
    fn recover(&mut self, failure: &mysql_async::Error) -> Result<(), Option<usize>> {
        let statement = self.statements.front_mut().ok_or(None)?;
        let (Count::Overwritten { rows, tail_bytes }, true) = (statement.count, has_code(failure, &[DUPLICATE_KEY]))
        else {
            return Err(statement.write);
        };
        statement.sql = [b"REPLACE", &statement.sql["INSERT".len()..statement.sql.len() - tail_bytes]].concat();
        statement.count = Count::Replaced { rows };
        Ok(())
    }

    fn accept(&mut self, reply: &Reply, found: &mut [u64]) -> Result<(), Failure> {
        let Some(Pending { write: Some(write), count, excused_columns, .. }) = self.statements.pop_front() else {
            return Ok(());
        };
        let expected = |warning: &&Fields| match warning.number(1) {
            Some(TRUNCATED) => excused_columns.iter().any(|name| warning.text(2).contains(&format!("'{name}'"))),
            code => code.is_some_and(|code| HARMLESS_WARNINGS.contains(&code)),
        };
        let unexpected = reply.warnings.iter().find(|warning| !expected(warning)).map(|warning| warning.text(2));
        let unlisted =
            (usize::from(reply.warning_count) > reply.warnings.len()).then(|| "more warnings than it lists".into());
        if let Some(warning) = unexpected.or(unlisted) {
            return Err((
                Some(write),
                ErrorKind::ValueChanged.because(format!("The destination would change a value: {warning}")),
            ));
        }
        let number = |index: usize| reply.numbers.get(index).copied().unwrap_or(0);
        found[write] += match count {
            Count::Nothing => 0,
            Count::Affected => reply.affected,
            Count::Matched => number(0),
            Count::Listed => reply.rows,
            Count::NotInserted { rows } => rows.saturating_sub(reply.affected),
            // A new row counts once, a changed row twice and an equal row not at all.
            Count::Overwritten { rows: 1, .. } => u64::from(reply.affected != 1),
            Count::Overwritten { rows, .. } => rows.saturating_sub(reply.affected.saturating_sub(2 * number(1))),
            Count::Replaced { rows } => reply.affected.saturating_sub(rows),
        };
        Ok(())
    }
}

async fn read_reply(result: &mut QueryResult<'_, '_, TextProtocol>, with_warnings: bool) -> mysql_async::Result<Reply> {
    let numbers = result.info().split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect();
    let mut reply = Reply {
        affected: result.affected_rows(),
        rows: 0,
        numbers,
        warning_count: result.warnings(),
        warnings: Vec::new(),
    };
    // This ends the statement's own result, and is where its error comes out.
    while result.next().await?.is_some() {
        reply.rows += 1;
    }
    while with_warnings && let Some(row) = result.next().await? {
        reply.warnings.push(Fields::new(row));
    }
    Ok(reply)
}
