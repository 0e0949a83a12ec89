//! The contract of a look at the destination from outside a run.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::mpsc;

use crate::{Result, Row, Table, TableName, Target, Write};

/// The rows of a destination's table that are a source table's.
///
/// They are read in the target's layout and its character sets, but in the types that the destination has. A column
/// that it lacks is `Unlogged`.
pub struct Share {
    pub target: Target,
    pub actual: Arc<Table>,
    /// The column and the label, if the table is merged.
    pub label: Option<(String, String)>,
}

#[derive(Debug, Default)]
pub struct SchemaFindings {
    pub differences: Vec<String>,
    /// What differs by design, or does no harm.
    pub notes: Vec<String>,
}

/// One connection. After an error, drop it.
#[async_trait]
pub trait Inspector: Send {
    /// The checkpoint's entries whose names begin so, at one moment.
    async fn checkpoint(&mut self, prefix: &str) -> Result<Vec<(String, String)>>;

    /// Whether a runner holds the task's latest claim and is connected.
    async fn has_runner(&mut self) -> Result<bool>;

    /// Until [`Self::close_snapshot`], rows and checkpoint are read at one moment.
    async fn open_snapshot(&mut self) -> Result<()>;

    async fn close_snapshot(&mut self) -> Result<()>;

    /// `None` if there is no such table.
    async fn layout(&mut self, table: &TableName) -> Result<Option<Arc<Table>>>;

    /// Unless `is_strict`, only what could make rows go wrong counts as a difference.
    fn compare_schema(&self, expected: &Table, actual: &Table, is_strict: bool) -> SchemaFindings;

    /// Sends all rows in batches of bounded size, with a query for every `slice_rows` where a key allows it.
    async fn scan(&mut self, share: &Share, slice_rows: u64, batches: mpsc::Sender<Vec<Row>>) -> Result<()>;

    /// The rows that the server finds under these values of the identity.
    async fn read_keys(&mut self, share: &Share, keys: &[Row]) -> Result<Vec<Row>>;

    /// Runs the writes in one transaction.
    async fn repair(&mut self, target: &Target, writes: Vec<Write>) -> Result<()>;

    /// The write as statements for the server's own client, to follow the [opening](Self::script_opening).
    async fn script(&mut self, target: &Target, write: &Write) -> Result<Vec<u8>>;

    fn script_opening(&self) -> String;
}
