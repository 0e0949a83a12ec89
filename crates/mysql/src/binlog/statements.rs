//! Turns a logged statement into a schema change, asking the source about what only it knows.

use std::collections::HashMap;

use penstock_core::{Catalog, Charset, ErrorKind, Result, SchemaChange, Selection, SessionSettings};
use penstock_model::Endpoint;
use penstock_sql::{Dialect, Interpretation, Origin, quote, string_literal};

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
    pub collations: HashMap<u16, Charset>,
}

impl StatementReader<'_> {
    /// `None` if the statement does not concern the task.
    pub async fn read(
        &self,
        query: &QueryEvent<'_>,
        timestamp: u32,
        catalog: &Catalog,
    ) -> Result<Option<SchemaChange>> {
        let (text, verbatim) = self.decode(query).await?;
        let (time_zone, zone_is_fixed) = match &query.time_zone {
            Some(zone) if !zone.starts_with(['+', '-']) => self.offset_of(zone, timestamp).await?,
            fixed => (fixed.clone(), true),
        };
        let origin = Origin {
            dialect: query.dialect(self.dialect),
            database: self.dialect.object_name(&query.database),
            server_charset: self.collations.get(&query.server_collation).cloned().unwrap_or_default(),
            settings: SessionSettings {
                sql_mode: query.sql_modes(self.dialect).join(","),
                time_zone,
                timestamp_us: Some(u64::from(timestamp) * 1_000_000 + query.microseconds),
                explicit_defaults_for_timestamp: query.explicit_defaults_for_timestamp,
            },
            zone_is_fixed,
            verbatim: verbatim && !query.failed,
        };
        // It ends before the first string, which could be a row's value or a password.
        let excerpt =
            || text.split(['\'', '"']).next().unwrap_or_default().chars().take(EXCERPT_CHARS).collect::<String>();
        match penstock_sql::interpret(&text, &origin, self.selection, catalog) {
            Ok(Interpretation::Unrelated) => Ok(None),
            Ok(Interpretation::Change(change)) => Ok(Some(*change)),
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

    /// The destination may lack a named zone, and its SYSTEM is another. Returns the zone's offset at that time,
    /// and whether it is the same all through the year.
    async fn offset_of(&self, zone: &str, timestamp: u32) -> Result<(Option<String>, bool)> {
        let offsets = [0, 1, 2, 3].map(|quarter| {
            let moment = (i64::from(timestamp) - quarter * SECONDS_IN_A_QUARTER).max(0);
            format!("(TIMESTAMPDIFF(SECOND, '1970-01-01', FROM_UNIXTIME({moment})) - {moment}) DIV 60")
        });
        let setup = format!("SET time_zone = {}", string_literal(zone));
        let row = self.ask(&setup, &format!("SELECT {}", offsets.join(", "))).await?;
        let minutes: i32 = row.number(0).unwrap_or(0);
        let offset =
            format!("{}{:02}:{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60);
        Ok((Some(offset), (1..4).all(|quarter| row.number(quarter) == Some(minutes))))
    }
}
