//! The two tables of the checkpoint database; see `docs/formats.md`.

use penstock_core::{Claim, Edit, ErrorKind, Result};
use penstock_sql::{quote, string_literal};

use super::leftovers;
use crate::connection::Connection;
use crate::errors::{DENIED, NO_SUCH_OBJECT};

const FORMAT_VERSION: u32 = 1;
const STATEMENT_BYTES: usize = 128 << 10;

#[derive(Clone)]
pub(super) struct Checkpoints {
    database: String,
    /// As a literal.
    task: String,
}

/// No UTF-8 text holds the byte FF.
fn begins_with(prefix: &str) -> String {
    let prefix = string_literal(prefix);
    format!("name >= {prefix} AND name < CONCAT(_binary{prefix}, X'FF')")
}

impl Checkpoints {
    pub fn new(database: &str, task: &str) -> Self {
        Self { database: quote(database), task: string_literal(task) }
    }

    async fn create_tables(&self, connection: &mut Connection) -> Result<()> {
        let database = &self.database;
        if connection
            .rows_unless(&format!("SELECT 1 FROM {database}.checkpoints LIMIT 0"), NO_SUCH_OBJECT)
            .await?
            .is_some()
        {
            return Ok(());
        }
        // On one data node, so that a commit's fence and its checkpoint are in the same branch.
        let (mode, spread) = if connection.server.is_polardbx() { (" MODE='auto'", " SINGLE") } else { ("", "") };
        connection.run(&format!("CREATE DATABASE IF NOT EXISTS {database}{mode}")).await?;
        let tables = [
            "claims (task VARBINARY(512) PRIMARY KEY, format INT NOT NULL, runner VARBINARY(64) NOT NULL, \
             epoch BIGINT UNSIGNED NOT NULL)",
            "checkpoints (task VARBINARY(512) NOT NULL, name VARBINARY(1024) NOT NULL, value LONGBLOB NOT NULL, \
             PRIMARY KEY (task, name))",
        ];
        for table in tables {
            connection
                .run(&format!("CREATE TABLE IF NOT EXISTS {database}.{table} ENGINE=InnoDB ROW_FORMAT=DYNAMIC{spread}"))
                .await?;
        }
        Ok(())
    }

    /// PolarDB-X refuses SHOW WARNINGS without a default database, and this one is never dropped.
    pub async fn enter(&self, connection: &mut Connection) -> Result<()> {
        if connection.server.is_polardbx() { connection.run(&format!("USE {}", self.database)).await } else { Ok(()) }
    }

    /// Returns the new epoch. Its exclusive lock waits for every commit that has passed [`Self::fence_query`].
    pub async fn claim(&self, connection: &mut Connection, runner: &str, renew: bool) -> Result<u64> {
        self.create_tables(connection).await?;
        self.enter(connection).await?;
        let (Self { database, task }, me) = (self, string_literal(runner));
        // One that was fenced off must leave its successor's sessions alone, and must not claim a deleted task anew.
        let is_still_ours = format!("SELECT 1 FROM {database}.claims WHERE task = {task} AND runner = {me}");
        if renew && connection.rows(&is_still_ours).await?.is_empty() {
            return Err(self.fenced());
        }
        leftovers::end_idle_sessions(connection, &self.lock_prefix()).await?;
        connection.run("START TRANSACTION").await?;
        if !renew {
            let row = format!("({task}, {FORMAT_VERSION}, {me}, 0)");
            connection
                .run(&format!("INSERT INTO {database}.claims VALUES {row} ON DUPLICATE KEY UPDATE epoch = epoch"))
                .await?;
        }
        let held = connection
            .row(&format!("SELECT runner, epoch, format FROM {database}.claims WHERE task = {task} FOR UPDATE"))
            .await?;
        if renew && held.text(0) != runner {
            return Err(self.fenced());
        }
        if held.number(2) != Some(FORMAT_VERSION) {
            let cause =
                format!("The checkpoint has format {}, and this Penstock reads format {FORMAT_VERSION}", held.text(2));
            return Err(ErrorKind::CheckpointUnusable.because(cause));
        }
        let epoch = held.number::<u64>(1).unwrap_or(0) + 1;
        connection
            .run(&format!("UPDATE {database}.claims SET runner = {me}, epoch = {epoch} WHERE task = {task}"))
            .await?;
        connection.run("COMMIT").await?;
        Ok(epoch)
    }

    /// Gives a row if the claim holds. Inside a transaction, it then keeps any new claim waiting until the commit.
    pub fn fence_query(&self, Claim { runner, epoch, .. }: &Claim) -> String {
        let (Self { database, task }, runner) = (self, string_literal(runner));
        let is_ours = format!("task = {task} AND runner = {runner} AND epoch = {epoch}");
        format!("SELECT epoch FROM {database}.claims WHERE {is_ours} LOCK IN SHARE MODE")
    }

    pub fn fenced(&self) -> penstock_core::Error {
        ErrorKind::Fenced.because(format!("Task {} has been taken over by another runner, or deleted", self.task))
    }

    pub async fn load(&self, connection: &mut Connection, prefix: &str) -> Result<Vec<(String, String)>> {
        let Self { database, task } = self;
        let query =
            format!("SELECT name, value FROM {database}.checkpoints WHERE task = {task} AND {}", begins_with(prefix));
        let rows = connection.rows_unless(&query, NO_SUCH_OBJECT).await?.unwrap_or_default();
        Ok(rows.iter().map(|row| (row.text(0), row.text(1))).collect())
    }

    /// The first session of a claim keeps this lock, which shows that its runner is alive.
    fn presence(&self, epoch: u64) -> String {
        format!("'{}:epoch {epoch}'", self.lock_prefix())
    }

    fn lock_prefix(&self) -> String {
        format!("penstock:{:08x}", crc32fast::hash([&*self.database, &self.task].concat().as_bytes()))
    }

    pub async fn show_presence(&self, connection: &mut Connection, claim: &Claim) -> Result<()> {
        leftovers::take_seat(connection, &self.lock_prefix()).await?;
        connection.run(&format!("SELECT GET_LOCK({}, 0)", self.presence(claim.epoch))).await
    }

    pub async fn has_runner(&self, connection: &mut Connection) -> Result<bool> {
        let query = format!("SELECT epoch FROM {}.claims WHERE task = {}", self.database, self.task);
        let claims = connection.rows_unless(&query, NO_SUCH_OBJECT).await?.unwrap_or_default();
        let Some(epoch) = claims.first().and_then(|claim| claim.number(0)) else { return Ok(false) };
        Ok(connection.row(&format!("SELECT IS_FREE_LOCK({})", self.presence(epoch))).await?.number(0) == Some(0))
    }

    pub fn statements(&self, edits: &[Edit]) -> Vec<String> {
        let Self { database, task } = self;
        let replace = format!("REPLACE INTO {database}.checkpoints VALUES ");
        let mut statements: Vec<String> = Vec::new();
        for edit in edits {
            match edit {
                Edit::Put { name, value } => {
                    let row = format!("({task}, {}, {})", string_literal(name), string_literal(value));
                    match statements
                        .last_mut()
                        .filter(|last| last.starts_with(&replace) && last.len() < STATEMENT_BYTES)
                    {
                        Some(last) => last.extend([", ", &row]),
                        None => statements.push(format!("{replace}{row}")),
                    }
                }
                Edit::RemovePrefix(prefix) => {
                    let range = begins_with(prefix);
                    statements.push(format!("DELETE FROM {database}.checkpoints WHERE task = {task} AND {range}"));
                }
            }
        }
        statements
    }

    pub async fn exist(&self, connection: &mut Connection) -> Result<bool> {
        let query = format!("SELECT 1 FROM {}.checkpoints WHERE task = {} LIMIT 1", self.database, self.task);
        Ok(connection
            .rows_unless(&query, &[NO_SUCH_OBJECT, DENIED].concat())
            .await?
            .is_some_and(|rows| !rows.is_empty()))
    }

    /// The claim goes first, which fences off a runner that is still at work.
    pub async fn remove(&self, connection: &mut Connection) -> Result<()> {
        for table in ["claims", "checkpoints"] {
            connection
                .rows_unless(
                    &format!("DELETE FROM {}.{table} WHERE task = {}", self.database, self.task),
                    NO_SUCH_OBJECT,
                )
                .await?;
        }
        Ok(())
    }
}
