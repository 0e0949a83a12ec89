//! Binlog positions, and the notes that go with them into a bookmark.

use penstock_core::{Bookmark, Error, ErrorKind, Position, Result, SchemaChange};
use penstock_model::Endpoint;
use serde::{Deserialize, Serialize};

use super::Gtids;
use crate::connection::Connection;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Resume {
    /// MySQL's `server_uuid`, or else the `server_id`. Positions mean nothing on any other server.
    pub server: String,
    /// The binlog files' name before the number.
    pub base: String,
    /// When the position's file was begun, which tells it from a later file of the same name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created: Option<u32>,
    /// Where the XA transactions start that are prepared and undecided.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prepared: Vec<Position>,
    /// Of every transaction up to the position.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gtids: Option<Gtids>,
    /// After a start in the past, where the tables' definitions were read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub described_at: Option<Position>,
}

impl Resume {
    pub const NO_GTIDS: &str = "without GTIDs the task cannot find its place there";

    pub fn other_server(&self, endpoint: &Endpoint, found: &str, cause: &str) -> Error {
        let (expected, address) = (&self.server, endpoint.address());
        ErrorKind::SourceChanged.because(format!(
            "The task's binlog position belongs to server {expected}, but {address} is server {found}, and {cause}"
        ))
    }

    /// The layouts already show such DDL, so the rows before it have been read wrongly or could be.
    pub fn require_undescribed(&self, change: &SchemaChange, position: Position) -> Result<()> {
        if change.tables.is_empty() || self.described_at.is_none_or(|described| described < position) {
            return Ok(());
        }
        let cause = format!("DDL ran between the stream's start and the task's first run: {}", change.summary);
        Err(ErrorKind::DdlNotUnderstood.because(cause).with_remedy("Copy again with a new task."))
    }

    pub fn of(bookmark: &Bookmark) -> Result<Self> {
        let unusable =
            |error| ErrorKind::CheckpointUnusable.because(format!("The binlog position is damaged: {error}"));
        serde_json::from_str(&bookmark.resume).map_err(unusable)
    }

    pub fn at(&self, position: Position) -> Bookmark {
        Bookmark { position, resume: serde_json::to_string(self).unwrap_or_default() }
    }

    pub fn file(&self, position: Position) -> String {
        format!("{}.{:06}", self.base, position.file_number())
    }
}

pub(crate) fn parse_position(file: &str, offset: Option<u64>) -> Result<(String, Position)> {
    let parts = file
        .rsplit_once('.')
        .and_then(|(base, log)| Some((base.into(), Position::new(log.parse::<u32>().ok()?.into(), offset?))));
    parts.ok_or_else(|| ErrorKind::SourceRefused.because("The source writes no binlog; start it with log_bin"))
}

impl Connection {
    pub async fn identity(&mut self) -> Result<String> {
        // PolarDB-X's server_uuid is a data node's, which changes when that fails over.
        let has_own_id = self.server.dialect.mariadb || self.server.is_polardbx();
        let variable = if has_own_id { "server_id" } else { "server_uuid" };
        Ok(self.row(&format!("SELECT @@{variable}")).await?.text(0))
    }

    pub fn binlog_status_query(&self) -> &'static str {
        if self.server.is_at_least(80_200, u32::MAX) { "SHOW BINARY LOG STATUS" } else { "SHOW MASTER STATUS" }
    }

    /// The files' base name and the end of the binlog, which can be ahead of what readers see.
    pub async fn binlog_end(&mut self) -> Result<(String, Position)> {
        let status = self.row(self.binlog_status_query()).await?;
        self.locate(&status.text(0), status.number(1))
    }

    pub fn locate(&self, file: &str, offset: Option<u64>) -> Result<(String, Position)> {
        parse_position(file, offset).map(|(base, position)| (base, position.in_generation(self.generation)))
    }

    /// The same, once the binlog holds every commit so far.
    pub async fn complete_binlog_end(&mut self) -> Result<(String, Position)> {
        if self.server.is_polardbx() { self.caught_up_binlog_end().await } else { self.binlog_end().await }
    }

    /// MariaDB only: the position of the open snapshot or, outside one, of the last commit that readers see.
    pub async fn visible_position(&mut self) -> Result<(String, Position)> {
        let rows = self.rows("SHOW SESSION STATUS LIKE 'binlog\\_snapshot\\_%'").await?;
        let find = |name: &str| rows.iter().find(|row| row.text(0).eq_ignore_ascii_case(name));
        let file = find("binlog_snapshot_file").map(|row| row.text(1)).unwrap_or_default();
        self.locate(&file, find("binlog_snapshot_position").and_then(|row| row.number(1)))
    }
}
