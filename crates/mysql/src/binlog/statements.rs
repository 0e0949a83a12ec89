//! Turns a logged statement into a schema change, asking the source about what only it knows.

use std::collections::HashMap;

use penstock_core::{
    Catalog, Charset, ErrorKind, LoggedDdl, Result, SchemaChange, Selection, SessionSettings, TableFate,
};
use penstock_model::Endpoint;
use penstock_sql::adapt::fills_from_clock;
use penstock_sql::{
    DefaultCollations, Dialect, Interpretation, Origin, is_transactional_engine, moments, quote, string_literal,
};

use super::polardbx::{Logged, refuse_cascades};
use super::query::QueryEvent;
use crate::connection::{Connection, Fields};
use crate::errors::Side;
use crate::literal::put_hex;

const EXCERPT_CHARS: usize = 200;
const SECONDS_IN_A_QUARTER: i64 = 91 * 86_400;

pub(super) struct StatementReader<'a> {
    pub endpoint: &'a Endpoint,
    pub selection: &'a Selection,
    pub dialect: Dialect,
    /// Alibaba's builds can give a table without a key a hidden one, and log it.
    pub hides_row_ids: bool,
    collations: HashMap<u16, Charset>,
    default_collations: DefaultCollations,
    transactional_by_default: bool,
    is_polardbx: bool,
}

/// A session's time zone, as one offset.
struct Zone {
    offset: Option<String>,
    /// The offset holds all through the year.
    is_fixed: bool,
    /// It holds for every moment that the statement names.
    fits: bool,
}

impl<'a> StatementReader<'a> {
    pub async fn new(connection: &mut Connection, endpoint: &'a Endpoint, selection: &'a Selection) -> Result<Self> {
        let engine = connection.global("default_storage_engine").await?;
        Ok(Self {
            endpoint,
            selection,
            dialect: connection.server.dialect,
            hides_row_ids: connection.global("implicit_primary_key").await?.is_some(),
            is_polardbx: connection.server.is_polardbx(),
            collations: connection.collations().await?.into_iter().collect(),
            default_collations: connection.default_collations().await?.clone(),
            transactional_by_default: engine.is_none_or(|engine| is_transactional_engine(&engine)),
        })
    }

    #[cfg(test)]
    pub fn offline(endpoint: &'a Endpoint, selection: &'a Selection, dialect: Dialect) -> Self {
        let charset = |id, name: &str| (id, Charset { name: name.into(), collation: None });
        Self {
            endpoint,
            selection,
            dialect,
            hides_row_ids: false,
            collations: [charset(45, "utf8mb4"), charset(255, "utf8mb4")].into(),
            default_collations: DefaultCollations::new(),
            transactional_by_default: true,
            is_polardbx: false,
        }
    }

    /// `None` if the statement does not concern the task.
    pub async fn read(
        &self,
        query: &QueryEvent<'_>,
        timestamp: u32,
        catalog: &Catalog,
    ) -> Result<Option<SchemaChange>> {
        let (mut text, mut verbatim) = self.decode(query).await?;
        let (dialect, transcoded) = (query.dialect(self.dialect), text.as_bytes() != &*query.text);
        if self.is_polardbx {
            let logged = Logged::read(&text)?;
            if let Some(change) = logged.removal(&query.database, dialect, catalog) {
                return Ok(Some(change));
            }
            text = logged.for_mysql.into();
            // Each partition is altered at a time of its own, and the event has yet another.
            verbatim &= !fills_from_clock(&text, dialect);
        }
        let zone = match &query.time_zone {
            Some(name) if !name.starts_with(['+', '-']) => self.zone(name, timestamp, moments(&text, dialect)).await?,
            offset => Zone { offset: offset.clone(), is_fixed: true, fits: true },
        };
        let chosen = query.default_collations.iter().filter_map(|id| self.collations.get(id).cloned());
        let chosen = chosen.filter_map(|charset| Some((charset.name, charset.collation?)));
        let origin = Origin {
            dialect,
            default_collations: self.default_collations.clone().into_iter().chain(chosen).collect(),
            transactional_by_default: self.transactional_by_default,
            database: self.dialect.object_name(&query.database),
            server_charset: self.collations.get(&query.server_collation).cloned().unwrap_or_default(),
            settings: SessionSettings {
                sql_mode: query.sql_modes(self.dialect).join(","),
                time_zone: zone.offset,
                auto_increment: query.auto_increment,
                mariadb: Some(dialect.mariadb),
                timestamp_us: Some(u64::from(timestamp) * 1_000_000 + query.microseconds),
                explicit_defaults_for_timestamp: query.explicit_defaults_for_timestamp,
            },
            zone_is_fixed: zone.is_fixed,
            verbatim: verbatim && zone.fits && !query.failed,
            transcoded,
        };
        // It ends before the first string, which could be a row's value or a password.
        let excerpt =
            || text.split(['\'', '"']).next().unwrap_or_default().chars().take(EXCERPT_CHARS).collect::<String>();
        match penstock_sql::interpret(&text, &origin, self.selection, catalog) {
            Ok(Interpretation::Unrelated) => Ok(None),
            Ok(Interpretation::Change(change)) => {
                for (_, fate) in change.tables.iter().filter(|_| self.is_polardbx) {
                    if let TableFate::Known(layout) = fate {
                        refuse_cascades(layout)?;
                    }
                }
                let as_logged = Some(LoggedDdl { database: origin.database, sql: text });
                Ok(Some(SchemaChange { as_logged, ..*change }))
            }
            Ok(Interpretation::RowsByStatement) => Err(ErrorKind::StatementLogged
                .because(format!("a session logged a statement in place of its rows: {}", excerpt()))),
            Err(error) => Err(ErrorKind::DdlNotUnderstood.because(format!("{error} in {}", excerpt()))),
        }
    }

    async fn ask(&self, setup: &str, query: &str) -> Result<Fields> {
        let mut connection = Connection::open(self.endpoint, Side::Source).await?;
        connection.run(setup).await?;
        connection.row(query).await
    }

    /// The statement is in its client's character set. Returns it as UTF-8, and whether nothing was lost.
    async fn decode(&self, query: &QueryEvent<'_>) -> Result<(String, bool)> {
        let charset = self.collations.get(&query.client_collation).map_or("utf8mb4", |charset| &charset.name);
        if query.text.is_ascii() || charset.starts_with("utf8") || charset == "binary" {
            return Ok((String::from_utf8_lossy(&query.text).into(), std::str::from_utf8(&query.text).is_ok()));
        }
        let mut hex = Vec::new();
        put_hex(&mut hex, &query.text);
        let charset = quote(charset);
        let converted = self
            .ask(
                &format!("SET @raw = {}", String::from_utf8_lossy(&hex)),
                &format!(
                    "SELECT utf8, CAST(CONVERT(utf8 USING {charset}) AS BINARY) = @raw \
                     FROM (SELECT CONVERT(CONVERT(@raw USING {charset}) USING utf8mb4) AS utf8) AS converted"
                ),
            )
            .await?;
        Ok(match converted.text(0) {
            text if text.is_empty() => (String::from_utf8_lossy(&query.text).into(), false),
            text => (text, converted.number(1) == Some(1)),
        })
    }

    /// The destination may lack a named zone, and its SYSTEM is another, so the source is asked for offsets.
    async fn zone(&self, name: &str, timestamp: u32, moments: Vec<Option<String>>) -> Result<Zone> {
        let instant = |seconds: i64| format!("FROM_UNIXTIME({})", seconds.max(SECONDS_IN_A_QUARTER));
        let quarters = [0, 1, 2, 3].map(|quarter| instant(i64::from(timestamp) - quarter * SECONDS_IN_A_QUARTER));
        let named = moments.iter().map(|moment| moment.as_deref().map_or(instant(timestamp.into()), string_literal));
        let offsets = quarters.into_iter().chain(named).map(|local| {
            format!("(TIMESTAMPDIFF(SECOND, '1970-01-01', {local}) - NULLIF(FLOOR(UNIX_TIMESTAMP({local})), 0)) DIV 60")
        });
        let query = format!("SELECT {}", offsets.collect::<Vec<_>>().join(", "));
        let row = self.ask(&format!("SET time_zone = {}", string_literal(name)), &query).await?;
        let named: Vec<i32> = (4..4 + moments.len()).filter_map(|index| row.number(index)).collect();
        let minutes = named.first().copied().or(row.number(0)).unwrap_or(0);
        Ok(Zone {
            offset: Some(format!(
                "{}{:02}:{:02}",
                if minutes < 0 { '-' } else { '+' },
                minutes.abs() / 60,
                minutes.abs() % 60
            )),
            is_fixed: (0..4).all(|quarter| row.number(quarter) == Some(minutes)),
            fits: named.iter().all(|&offset| offset == minutes),
        })
    }
}
