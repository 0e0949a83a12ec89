//! The contract of a source. A connector with a blocking driver runs it on a thread behind these calls.

use std::convert::Infallible;
use std::time::Duration;

use async_trait::async_trait;
use penstock_model::{EventLevel, NeededLogs};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use crate::{
    Bookmark, Catalog, DateTime, Objects, Position, Result, Row, RowChanges, RowFilter, SchemaChange, Selection, Table,
    TableDefinition, TableName, Value,
};

/// Where one slice ends and the next begins: key values, or a ROWID. Only the source compares bounds for order.
pub type Bound = Vec<Value>;

/// The rows after `after`, up to and including `through`. `None` is open-ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slice {
    pub after: Option<Bound>,
    pub through: Option<Bound>,
}

/// The rows whose timestamp is this or later, and those that have none.
#[derive(Clone, Copy, Debug)]
pub struct Since {
    /// By its place in the layout.
    pub column: usize,
    pub moment: DateTime,
}

/// The selected objects at the start of a task.
pub struct Survey {
    /// Where capture starts. The catalog and the definitions hold exactly there.
    pub start: Option<Bookmark>,
    pub catalog: Catalog,
    /// With an estimate of each table's rows.
    pub tables: Vec<(TableDefinition, u64)>,
}

/// The end of the source's log, and the source's clock.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    pub position: Position,
    /// What has reached the log by now, which is what lag is measured against.
    pub logged: Position,
    pub now_ms: i64,
}

#[async_trait]
pub trait Source: Send + Sync {
    /// With `expected`, refuses a server that is not the one which issued the bookmark.
    async fn connect(&self, expected: Option<&Bookmark>) -> Result<Box<dyn SourceSession>>;

    /// The position as the source's own tools write it.
    fn locate(&self, bookmark: &Bookmark) -> String;

    /// Hands every transaction that commits after `from` to the sink, once and in commit order, until an error.
    /// `catalog` holds at `from`. What it cannot understand is an error, never skipped.
    ///
    /// It runs on a thread of its own, so it and the sink may block.
    async fn capture(
        &self,
        selection: &Selection,
        from: Bookmark,
        catalog: Catalog,
        sink: &mut dyn ChangeSink,
    ) -> Result<Infallible>;
}

/// One connection. After an error, drop it.
#[async_trait]
pub trait SourceSession: Send {
    async fn survey(&mut self, selection: &Selection, with_start: bool) -> Result<Survey>;

    /// The table as it is now, with an estimate of its rows, or `None` if it does not exist.
    async fn describe(&mut self, table: &TableName) -> Result<Option<(TableDefinition, u64)>>;

    /// The next id that the table would generate, if it exists and has used its counter.
    async fn counter(&mut self, table: &TableName) -> Result<Option<u64>>;

    /// The views, routines and triggers of wholly selected databases, as they are now.
    async fn objects(&mut self, selection: &Selection) -> Result<Objects>;

    /// Whether the table is still as it was described, and its slices' bounds still cover its rows.
    async fn is_intact(&mut self, definition: &TableDefinition) -> Result<bool>;

    /// No read that has ended so far saw a change past this position. Capture reaches it without further writes
    /// by users.
    async fn head(&mut self) -> Result<Head>;

    /// Every later read of the table, in any session, includes all its changes up to this position.
    async fn floor(&mut self, table: &TableName) -> Result<Position>;

    /// Whether the table can be read in slices at different times and then mended by key.
    fn can_slice(&self, table: &Table) -> bool;

    /// The bound about `rows` rows after `after`, or `None` if the table ends sooner.
    async fn next_bound(&mut self, table: &Table, after: Option<&Bound>, rows: u64) -> Result<Option<Bound>>;

    /// Until [`Self::close_snapshot`], reads of these tables see one moment. With `locate`, returns its position:
    /// they hold every change up to it and none after.
    async fn open_snapshot(&mut self, tables: &[&Table], locate: bool) -> Result<Option<Position>>;

    async fn close_snapshot(&mut self) -> Result<()>;

    /// Sends the slice's rows in batches of bounded size. Ends early if the receiver is dropped.
    async fn read(
        &mut self,
        table: &Table,
        slice: &Slice,
        filter: Option<&RowFilter>,
        batches: mpsc::Sender<Vec<Row>>,
    ) -> Result<()>;

    /// As [`Self::read`] does, in one query that can use an index on the timestamp.
    async fn read_since(
        &mut self,
        table: &Table,
        since: Since,
        filter: Option<&RowFilter>,
        batches: mpsc::Sender<Vec<Row>>,
    ) -> Result<()>;

    /// The greatest value of a timestamp column that is not in the future by the server's clock.
    async fn latest(&mut self, table: &Table, column: usize) -> Result<Option<DateTime>>;

    /// How far the server's local time is ahead of UTC now.
    async fn utc_offset_minutes(&mut self) -> Result<i64>;

    /// The age of the oldest open transaction or statement. `None` if this account or server cannot tell.
    async fn oldest_open(&mut self) -> Result<Option<Duration>>;

    /// The rows that the server finds under these values of the table's identity.
    async fn read_keys(&mut self, table: &Table, keys: &[Row], batches: mpsc::Sender<Vec<Row>>) -> Result<()>;

    /// For each row, whether a read with the filter would return it. The filter's columns must not be `Unlogged`.
    /// It reads no table, so it also answers for a layout that the source no longer has.
    async fn matches(&mut self, table: &Table, filter: &RowFilter, rows: &[&Row]) -> Result<Vec<bool>>;

    /// `None` unless the source can read its tables as they were.
    fn history(&mut self) -> Option<&mut dyn History>;
}

/// Reads that hold every change up to a position from [`SourceSession::floor`], and none after. They send rows as
/// [`SourceSession::read`] does, and fail with `HistoryGone` when only a later position will do.
#[async_trait]
pub trait History: Send {
    async fn read_at(
        &mut self,
        table: &Table,
        slice: &Slice,
        filter: Option<&RowFilter>,
        at: Position,
        to: mpsc::Sender<Vec<Row>>,
    ) -> Result<()>;

    /// The rows that have these values of the table's identity.
    async fn rows_at(&mut self, table: &Table, keys: &[Row], at: Position, to: mpsc::Sender<Vec<Row>>) -> Result<()>;
}

/// The rows of a read that sends them in batches. For a bounded number.
pub async fn gather<Read: Future<Output = Result<()>>>(
    read: impl FnOnce(mpsc::Sender<Vec<Row>>) -> Read,
) -> Result<Vec<Row>> {
    let (batches, mut queue) = mpsc::channel(1);
    let gathering = async {
        let mut rows = Vec::new();
        while let Some(batch) = queue.recv().await {
            rows.extend(batch);
        }
        Ok(rows)
    };
    tokio::try_join!(read(batches), gathering).map(|((), rows)| rows)
}

/// Takes what a source has to show to the user.
pub trait Observer: Send + Sync {
    fn tell(&self, level: EventLevel, message: String);

    fn needs(&self, logs: NeededLogs);

    fn rounded(&self, values: u64);
}

/// Chosen by the source; unique among its open transactions.
pub type TransactionId = u64;

/// Holds open transactions, in memory or on disk, and makes them visible when they commit.
/// Bookmarks must come with rising positions. Times are the source's, in milliseconds since 1970.
#[async_trait]
pub trait ChangeSink: Send {
    fn push(&mut self, transaction: TransactionId, rows: &RowChanges) -> Result<()>;

    /// A mark for [`Self::roll_back_to`].
    fn savepoint(&mut self, transaction: TransactionId) -> u64;

    fn roll_back_to(&mut self, transaction: TransactionId, savepoint: u64) -> Result<()>;

    fn discard(&mut self, transaction: TransactionId);

    /// Rows of a selected table are not handed over here. A schema change has the table copied again instead.
    fn leave_out(&mut self, table: &TableName, cause: &str) -> Result<()>;

    /// Waits while the change log is at its cap. A transaction without rows only moves the position.
    async fn commit(&mut self, transaction: TransactionId, end: Bookmark, committed_at_ms: i64) -> Result<()>;

    async fn change_schema(&mut self, change: SchemaChange, end: Bookmark, committed_at_ms: i64) -> Result<()>;

    /// Nothing selected has changed up to `end`. The sink may hold this back until [`Self::tick`].
    fn advance(&mut self, end: Bookmark);

    /// To be called before waiting for the source: the sink may hold back commits until then, or [`Self::tick`].
    fn flush(&mut self) -> Result<()>;

    /// To be called while the source answers: soon after anything has come from it, and every few seconds if idle.
    fn tick(&mut self) -> Result<()>;
}
