//! Reads and repairs the destination from outside a run.

use std::sync::Arc;

use async_trait::async_trait;
use penstock_core::{
    Claim, Column, ColumnType, DestinationSession, ErrorKind, Inspector, Result, Row, SchemaFindings, Share, Slice,
    Table, TableName, Target, Value, Write,
};
use penstock_sql::quote;
use tokio::sync::mpsc;

use super::MysqlDestination;
use super::checkpoints::Checkpoints;
use super::pipeline::Script;
use super::session::{STRICT_MODE, Session, is_labelled};
use crate::connection::{Connection, Server};
use crate::errors::Side;
use crate::literal::charset_of;
use crate::source::slices::{self, Query};

pub(super) struct Inspection {
    destination: MysqlDestination,
    task: String,
    connection: Connection,
    checkpoints: Checkpoints,
    writer: Option<Session>,
}

impl Inspection {
    pub async fn open(destination: &MysqlDestination, task: &str) -> Result<Self> {
        let mut connection = Connection::open(&destination.endpoint, Side::Destination).await?;
        connection.keep_text_as_stored().await?;
        connection.run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ").await?;
        let checkpoints = Checkpoints::new(&destination.meta_database, task);
        Ok(Self { destination: destination.clone(), task: task.into(), connection, checkpoints, writer: None })
    }

    async fn writer(&mut self, target: &Target) -> Result<&mut Session> {
        match &mut self.writer {
            Some(writer) => Ok(writer),
            none => {
                let MysqlDestination { endpoint, wishes, .. } = self.destination.clone();
                let (connection, _) = self.destination.open(&self.task).await?;
                // It touches no checkpoint, and the database for them may not exist.
                let home = Checkpoints::new(&target.name.database, &self.task);
                let claim = Claim { task: self.task.clone(), runner: String::new(), epoch: 0 };
                Ok(none.insert(Session::new(endpoint, connection, home, claim, wishes).await?))
            }
        }
    }
}

/// With the places of the target's columns that the destination lacks.
fn query<'a>(share: &'a Share, server: &Server) -> (Query<'a>, Vec<usize>) {
    let (mut list, mut lacking) = (Vec::new(), Vec::new());
    let is_text = |column: &Column| matches!(column.kind, ColumnType::Text | ColumnType::Json);
    for (place, ours) in share.target.layout.columns.iter().enumerate() {
        match share.actual.column_index(&ours.name).map(|index| &share.actual.columns[index]) {
            Some(theirs) if is_text(ours) && is_text(theirs) && charset_of(ours) != charset_of(theirs) => {
                list.push((
                    format!("CAST(CONVERT({} USING {}) AS BINARY)", quote(&theirs.name), charset_of(ours)),
                    theirs,
                ));
            }
            Some(theirs) => list.push((slices::expression(theirs, server), theirs)),
            None => {
                list.push(("NULL".into(), ours));
                lacking.push(place);
            }
        }
    }
    let condition = share.label.as_ref().map(|(column, label)| is_labelled(column, label));
    (Query { table: &share.actual, list, condition }, lacking)
}

fn mark_lacking(mut rows: Vec<Row>, lacking: &[usize]) -> Vec<Row> {
    for row in &mut rows {
        lacking.iter().for_each(|&place| row[place] = Value::Unlogged);
    }
    rows
}

#[async_trait]
impl Inspector for Inspection {
    async fn checkpoint(&mut self, prefix: &str) -> Result<Vec<(String, String)>> {
        self.checkpoints.load(&mut self.connection, prefix).await
    }

    async fn has_runner(&mut self) -> Result<bool> {
        self.checkpoints.has_runner(&mut self.connection).await
    }

    async fn open_snapshot(&mut self) -> Result<()> {
        self.connection.run("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY").await
    }

    async fn close_snapshot(&mut self) -> Result<()> {
        self.connection.run("COMMIT").await
    }

    async fn layout(&mut self, table: &TableName) -> Result<Option<Arc<Table>>> {
        Ok(self.connection.definition(table).await?.map(|definition| definition.layout))
    }

    fn compare_schema(&self, expected: &Table, actual: &Table, is_strict: bool) -> SchemaFindings {
        super::likeness::compare(expected, actual, &self.connection.server.profile(), is_strict)
    }

    async fn scan(&mut self, share: &Share, slice_rows: u64, batches: mpsc::Sender<Vec<Row>>) -> Result<()> {
        let (connection, (read, mut queue)) = (&mut self.connection, mpsc::channel(1));
        let (query, lacking) = query(share, &connection.server);
        let reading = async move {
            let mut after = None;
            loop {
                let through = slices::next_bound(connection, &share.actual, after.as_ref(), slice_rows).await?;
                if through.is_some() && through == after {
                    let cause = format!("The destination does not order {} by its key's values", share.actual.name);
                    return Err(ErrorKind::Unsupported.because(cause));
                }
                query.slice(connection, &Slice { after, through: through.clone() }, &read).await?;
                after = through;
                if after.is_none() || read.is_closed() {
                    return Ok(());
                }
            }
        };
        let passing = async move {
            while let Some(rows) = queue.recv().await
                && batches.send(mark_lacking(rows, &lacking)).await.is_ok()
            {}
        };
        tokio::join!(reading, passing).0
    }

    async fn read_keys(&mut self, share: &Share, keys: &[Row]) -> Result<Vec<Row>> {
        let (query, lacking) = query(share, &self.connection.server);
        let connection = &mut self.connection;
        let read = |batches| async move { query.by_keys(connection, &share.target.layout, keys, &batches).await };
        Ok(mark_lacking(penstock_core::gather(read).await?, &lacking))
    }

    async fn repair(&mut self, target: &Target, writes: Vec<Write>) -> Result<()> {
        let writer = self.writer(target).await?;
        writer.write(&Vec::from_iter(writes.into_iter().map(|write| (target.clone(), write)))).await?;
        writer.commit_unclaimed().await
    }

    async fn script(&mut self, target: &Target, write: &Write) -> Result<Vec<u8>> {
        let writer = self.writer(target).await?;
        let mut script = Script::new(&writer.connection.server);
        writer.render(&mut script, target, (0, write), true).await?;
        Ok(script.into_text())
    }

    fn script_opening(&self) -> String {
        format!("SET NAMES utf8mb4;\nSET sql_mode = '{STRICT_MODE}', time_zone = '+00:00', foreign_key_checks = 0;\n")
    }
}
