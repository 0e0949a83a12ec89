//! The contracts of a batch job's two ends. Neither keeps anything on its server.

use std::ops::RangeInclusive;

use async_trait::async_trait;
use penstock_model::job::Query;
use tokio::sync::mpsc;

use crate::{Column, Result, Row};

#[async_trait]
pub trait JobSource: Send + Sync {
    async fn connect(&self) -> Result<Box<dyn QuerySession>>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReplicaDelay {
    NoReplica,
    Seconds(u64),
    /// It is a replica, and does not follow its primary.
    Stopped,
    /// With the reason.
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeyRange {
    NotInteger,
    /// No row has a value.
    Empty,
    Spans(RangeInclusive<i128>),
}

/// One connection. After an error, drop it.
#[async_trait]
pub trait QuerySession: Send {
    /// Fails if [`Self::read`] would be refused. It reads no row.
    async fn describe(&mut self, query: &Query, instants: &[usize]) -> Result<Vec<Column>>;

    async fn replica_delay(&mut self) -> Result<ReplicaDelay>;

    /// With the key as a condition is to spell it. It reads rows only `with_bounds`, and is otherwise `Empty`.
    async fn key_range(&mut self, query: &Query, key: &str, with_bounds: bool) -> Result<(String, KeyRange)>;

    /// Sends the rows in batches of bounded size, and ends early if the receiver is dropped. A timestamp is in UTC
    /// if its place is among `instants`, and otherwise as the server shows it.
    async fn read(
        &mut self,
        query: &Query,
        condition: Option<&str>,
        instants: &[usize],
        batches: mpsc::Sender<Vec<Row>>,
    ) -> Result<()>;
}

/// How a destination takes a reader's columns.
#[derive(Clone, Debug, Default)]
pub struct Reception {
    /// The places of the timestamps that it stores as instants.
    pub instants: Vec<usize>,
    pub notices: Vec<String>,
}

#[async_trait]
pub trait JobDestination: Send + Sync {
    /// Checks all that can be known without the reader, and changes nothing. Returns its columns' names, unless it
    /// takes any.
    async fn check(&self) -> Result<Option<Vec<String>>>;

    /// There are as many columns as it has. It changes nothing.
    async fn receive(&self, columns: &[Column]) -> Result<Reception>;

    async fn before(&self) -> Result<()>;

    async fn connect(&self, columns: &[Column]) -> Result<Box<dyn RowWriter>>;

    async fn after(&self) -> Result<()>;
}

#[async_trait]
pub trait RowWriter: Send {
    /// Writes all the rows for good. After an error that [blames a row](crate::ErrorKind::blames_a_row) it has
    /// written none, and can go on. No value is stored other than as given. It does not try again once `is_halted`.
    async fn write(&mut self, rows: &[Row], is_halted: &(dyn Fn() -> bool + Sync)) -> Result<()>;
}
