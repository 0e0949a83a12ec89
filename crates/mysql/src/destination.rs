//! The destination: strict multi-row writes, with the checkpoint in the same transaction.

mod binding;
mod checkpoints;
pub(crate) mod comparison;
pub(crate) mod dialect;
mod inspector;
mod leftovers;
mod likeness;
mod lookup;
mod objects;
mod pipeline;
mod schema;
pub(crate) mod session;
mod statements;
mod swap;
mod triggers;

use async_trait::async_trait;
use penstock_core::{
    Claim, Destination, DestinationSession, DestinationTraits, ErrorKind, Inspector, Result, TableDefinition,
};
use penstock_model::{BinlogPosition, Endpoint, TaskDefinition};

pub(crate) use self::binding::Binding;
use self::checkpoints::Checkpoints;
use self::dialect::Wishes;
use self::inspector::Inspection;
pub(crate) use self::pipeline::Script;
use self::session::Session;
pub(crate) use self::statements::put_rows;
use crate::connection::Connection;
use crate::errors::Side;
use crate::source::Resume;

#[derive(Clone)]
pub struct MysqlDestination {
    endpoint: Endpoint,
    meta_database: String,
    wishes: Wishes,
}

impl MysqlDestination {
    pub fn new(task: &TaskDefinition) -> Self {
        Self { endpoint: task.destination.clone(), meta_database: task.meta_database.clone(), wishes: Wishes::of(task) }
    }

    async fn open(&self, task: &str) -> Result<(Connection, Checkpoints)> {
        let mut connection = Connection::open(&self.endpoint, Side::Destination).await?;
        connection.avoid_gap_locks().await?;
        Ok((connection, Checkpoints::new(&self.meta_database, task)))
    }
}

#[async_trait]
impl Destination for MysqlDestination {
    async fn traits(&self) -> Result<DestinationTraits> {
        Ok(Connection::open(&self.endpoint, Side::Destination).await?.profile().await?.traits())
    }

    async fn preview(&self, definitions: &[TableDefinition]) -> Result<Vec<(String, Vec<String>)>> {
        let adapter = Connection::open(&self.endpoint, Side::Destination).await?.adapter(&self.wishes).await?;
        Ok(definitions.iter().map(|definition| adapter.preview(definition)).collect())
    }

    async fn claim(&self, task: &str, runner: &str, renew: bool) -> Result<Claim> {
        let (mut connection, checkpoints) = self.open(task).await?;
        let epoch = checkpoints.claim(&mut connection, runner, renew).await?;
        Ok(Claim { task: task.into(), runner: runner.into(), epoch })
    }

    async fn connect(&self, claim: &Claim) -> Result<Box<dyn DestinationSession>> {
        let (mut connection, checkpoints) = self.open(&claim.task).await?;
        checkpoints.show_presence(&mut connection, claim).await?;
        Ok(Box::new(
            Session::new(self.endpoint.clone(), connection, checkpoints, claim.clone(), self.wishes.clone()).await?,
        ))
    }

    async fn inspect(&self, task: &str) -> Result<Box<dyn Inspector>> {
        Ok(Box::new(Inspection::open(self, task).await?))
    }

    async fn log_position(&self) -> Result<Option<BinlogPosition>> {
        let mut connection = Connection::open(&self.endpoint, Side::Destination).await?;
        let (base, end) = match connection.complete_binlog_end().await {
            Err(error) if error.kind() != ErrorKind::Connection => return Ok(None),
            found => found?,
        };
        let (file, server) = (Resume { base, ..Resume::default() }.file(end), connection.identity().await?);
        Ok(Some(BinlogPosition { file, offset: end.offset, server: Some(server) }))
    }

    async fn has_checkpoint(&self, task: &str) -> Result<bool> {
        let (mut connection, checkpoints) = self.open(task).await?;
        checkpoints.exist(&mut connection).await
    }

    async fn remove_checkpoint(&self, task: &str) -> Result<()> {
        let (mut connection, checkpoints) = self.open(task).await?;
        checkpoints.remove(&mut connection).await
    }
}
