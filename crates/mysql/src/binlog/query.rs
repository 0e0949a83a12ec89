//! Query events: a statement, and the state of the session that ran it.

use std::borrow::Cow;

use penstock_core::Result;
use penstock_sql::Dialect;

use super::cursor::Cursor;
use super::event::{EXECUTE_LOAD_QUERY, QUERY, QUERY_COMPRESSED};

/// The modes that bear on DDL and that every server of the family knows, by their bits.
const SQL_MODES: &[(u32, &str)] = &[
    (0, "REAL_AS_FLOAT"),
    (1, "PIPES_AS_CONCAT"),
    (2, "ANSI_QUOTES"),
    (3, "IGNORE_SPACE"),
    (6, "NO_UNSIGNED_SUBTRACTION"),
    (19, "NO_AUTO_VALUE_ON_ZERO"),
    (20, "NO_BACKSLASH_ESCAPES"),
    (21, "STRICT_TRANS_TABLES"),
    (22, "STRICT_ALL_TABLES"),
    (23, "NO_ZERO_IN_DATE"),
    (24, "NO_ZERO_DATE"),
    (25, "ALLOW_INVALID_DATES"),
    (26, "ERROR_FOR_DIVISION_BY_ZERO"),
    (29, "HIGH_NOT_PRECEDENCE"),
    (31, "PAD_CHAR_TO_FULL_LENGTH"),
];
const MYSQL_SQL_MODES: &[(u32, &str)] = &[(32, "TIME_TRUNCATE_FRACTIONAL")];
const MARIADB_SQL_MODES: &[(u32, &str)] = &[(9, "ORACLE"), (32, "EMPTY_STRING_IS_NULL"), (34, "TIME_ROUND_FRACTIONAL")];
const MARIADB_EXPLICIT_DEFAULTS: u64 = 1 << 24;
const ALTER_STARTED_OR_ROLLED_BACK: u8 = 2 | 8;
const ALTER_ENDED: u8 = 4 | 8;
const TOO_MANY_DATABASES: u8 = 254;

#[derive(Clone, Copy)]
pub(super) enum QueryFormat {
    Plain,
    Compressed,
    LoadData,
}

#[derive(Default)]
pub(super) struct QueryEvent<'a> {
    pub text: Cow<'a, [u8]>,
    pub database: String,
    /// The statement failed after it had done part of its work.
    pub failed: bool,
    /// MariaDB's two-phase ALTER is logged when it starts, and again when it commits or rolls back.
    pub without_effect: bool,
    sql_mode: u64,
    pub client_collation: u16,
    pub server_collation: u16,
    /// Only if the statement used it.
    pub time_zone: Option<String>,
    pub microseconds: u64,
    pub auto_increment: Option<(u16, u16)>,
    /// The ids of collations that the session has made the defaults of their character sets.
    pub default_collations: Vec<u16>,
    pub explicit_defaults_for_timestamp: Option<bool>,
}

impl<'a> QueryEvent<'a> {
    pub fn parse(mut input: Cursor<'a>, format: QueryFormat, dialect: Dialect) -> Result<Self> {
        input.take(8)?;
        let database_length = input.byte()?;
        let failed = input.little_endian(2)? != 0;
        let status_length = input.little_endian(2)?;
        input.take(if matches!(format, QueryFormat::LoadData) { 13 } else { 0 })?;
        let mut status = Cursor(input.take(status_length as usize)?);
        let database = String::from_utf8_lossy(input.take(database_length.into())?).into();
        input.byte()?;
        let text = if matches!(format, QueryFormat::Compressed) { input.inflate()?.into() } else { input.0.into() };
        let mut event = Self { text, database, failed, ..Self::default() };
        while !status.is_empty() && event.read_status(&mut status, dialect)? {}
        Ok(event)
    }

    /// Returns false at an unknown variable. Servers write newer ones last, so that older readers can stop there.
    fn read_status(&mut self, status: &mut Cursor<'_>, dialect: Dialect) -> Result<bool> {
        match status.byte()? {
            0 => {
                let flags = status.little_endian(4)?;
                if dialect.mariadb && dialect.version >= 101_000 {
                    self.explicit_defaults_for_timestamp = Some(flags & MARIADB_EXPLICIT_DEFAULTS != 0);
                }
            }
            1 => self.sql_mode = status.little_endian(8)?,
            4 => {
                self.client_collation = status.little_endian(2)? as u16;
                status.take(2)?;
                self.server_collation = status.little_endian(2)? as u16;
            }
            5 => self.time_zone = Some(String::from_utf8_lossy(status.counted(1)?).into()),
            6 => drop(status.counted(1)?),
            11 => drop((status.counted(1)?, status.counted(1)?)),
            12 => {
                let count = Some(status.byte()?).filter(|&count| count != TOO_MANY_DATABASES);
                for _ in 0..count.unwrap_or(0) {
                    while status.byte()? != 0 {}
                }
            }
            13 | 128 => self.microseconds = status.little_endian(3)?,
            16 => self.explicit_defaults_for_timestamp = Some(status.byte()? != 0),
            19 | 20 => drop(status.take(1)?),
            7 | 8 => drop(status.take(2)?),
            18 => self.default_collations.push(status.little_endian(2)? as u16),
            3 => self.auto_increment = Some((status.little_endian(2)? as u16, status.little_endian(2)? as u16)),
            10 => drop(status.take(4)?),
            9 | 17 | 129 => drop(status.take(8)?),
            130 => {
                let flags = status.byte()?;
                self.without_effect = flags & ALTER_STARTED_OR_ROLLED_BACK != 0;
                status.take(if flags & ALTER_ENDED == 0 { 0 } else { 8 })?;
            }
            131 => {
                for _ in 0..status.byte()? {
                    status.take(2)?;
                    self.default_collations.push(status.little_endian(2)? as u16);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn sql_modes(&self, dialect: Dialect) -> Vec<&'static str> {
        let own = if dialect.mariadb { MARIADB_SQL_MODES } else { MYSQL_SQL_MODES };
        SQL_MODES.iter().chain(own).filter(|(bit, _)| self.sql_mode >> bit & 1 == 1).map(|&(_, name)| name).collect()
    }

    /// The server's dialect under the session's modes.
    pub fn dialect(&self, server: Dialect) -> Dialect {
        let modes = self.sql_modes(server);
        Dialect {
            ansi_quotes: modes.contains(&"ANSI_QUOTES"),
            no_backslash_escapes: modes.contains(&"NO_BACKSLASH_ESCAPES"),
            real_as_float: modes.contains(&"REAL_AS_FLOAT"),
            ..server
        }
    }
}

impl QueryFormat {
    pub fn of(event_type: u8) -> Option<Self> {
        match event_type {
            QUERY => Some(Self::Plain),
            QUERY_COMPRESSED => Some(Self::Compressed),
            EXECUTE_LOAD_QUERY => Some(Self::LoadData),
            _ => None,
        }
    }
}
