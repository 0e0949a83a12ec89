//! The contract of a destination.

use std::sync::Arc;

use async_trait::async_trait;
use penstock_model::BinlogPosition;
use serde::{Deserialize, Serialize};

use crate::{
    Charset, ForeignKey, Inspector, Result, Row, RowChange, SourceObject, Statement, Table, TableDefinition, TableName,
};

/// The right to write for a task. A newer claim ends it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub task: String,
    pub runner: String,
    pub epoch: u64,
}

/// A change to the task's checkpoint, which is a map from names to text that only the engine reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Put { name: String, value: String },
    RemovePrefix(String),
}

/// A destination table, as the receiver of rows in a source layout.
#[derive(Clone, Debug)]
pub struct Target {
    /// Under the source's name, which tells apart the tables that are merged into one.
    pub layout: Arc<Table>,
    pub name: TableName,
    /// The task created it, so any difference from the layout is a fault.
    pub owned: bool,
    pub fit: Fit,
}

/// How a table that the task created matches the layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// Column for column, because it has run the source's own DDL.
    Mirror,
    /// It has the layout's columns in any order and character set, and perhaps more.
    ByName,
}

/// Unless a variant says otherwise, foreign keys are neither checked nor acted on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Write {
    /// Adds rows; a duplicate key is an error.
    Insert(Vec<Row>),
    /// Adds the rows whose keys are free, and keeps what is there.
    InsertMissing(Vec<Row>),
    /// Adds rows, replacing any that share a unique key with them.
    Upsert(Vec<Row>),
    /// Removes rows by the values of their identity, in the key's order.
    Delete(Vec<Row>),
    /// Updates or deletes one row, found by its identity or else by all its logged values.
    One { change: RowChange, cascades: bool },
}

impl Write {
    pub fn row_count(&self) -> usize {
        match self {
            Self::Insert(rows) | Self::InsertMissing(rows) | Self::Upsert(rows) | Self::Delete(rows) => rows.len(),
            Self::One { .. } => 1,
        }
    }

    /// The rows, and how to make such a write of others. [`Self::One`] gives its change and whether it cascades.
    pub fn into_rows(self) -> std::result::Result<(Vec<Row>, WriteKind), (RowChange, bool)> {
        match self {
            Self::Insert(rows) => Ok((rows, Self::Insert)),
            Self::InsertMissing(rows) => Ok((rows, Self::InsertMissing)),
            Self::Upsert(rows) => Ok((rows, Self::Upsert)),
            Self::Delete(keys) => Ok((keys, Self::Delete)),
            Self::One { change, cascades } => Err((change, cascades)),
        }
    }

    /// `None` for a write of one row.
    pub fn halves(&self) -> Option<[Self; 2]> {
        let (mut first, kind) = self.clone().into_rows().ok()?;
        let second = first.split_off(first.len() / 2);
        (!first.is_empty()).then(|| [kind(first), kind(second)])
    }
}

pub type WriteKind = fn(Vec<Row>) -> Write;

/// Which of a table's secondary indexes are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexes {
    /// Only what rows need to be stored and found by identity.
    Essential,
    NonUnique,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occupancy {
    Absent,
    Empty,
    Filled,
}

/// Three names of a table that is replaced as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Swap {
    pub loaded: TableName,
    pub live: TableName,
    pub retired: TableName,
}

/// What a table that is translated for this destination can use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DestinationTraits {
    /// A collation of utf8mb4 that compares code points and counts trailing blanks.
    pub exact_collation: Option<String>,
    pub has_checks: bool,
    /// A TEXT or BLOB column can have a default, in parentheses.
    pub has_expression_defaults: bool,
    /// A table cannot move to another database.
    pub renames_only_in_place: bool,
}

#[async_trait]
pub trait Destination: Send + Sync {
    async fn traits(&self) -> Result<DestinationTraits>;

    /// For each table, its whole CREATE TABLE as it would run here, and notes on what was changed or stands in the way.
    async fn preview(&self, definitions: &[TableDefinition]) -> Result<Vec<(String, Vec<String>)>>;

    /// Ends every earlier claim on the task, and returns only when their writes have committed or never will.
    /// With `renew`, fails with `Fenced` if another runner has claimed the task since `runner` did.
    async fn claim(&self, task: &str, runner: &str, renew: bool) -> Result<Claim>;

    async fn connect(&self, claim: &Claim) -> Result<Box<dyn DestinationSession>>;

    /// Needs no claim, and disturbs no runner.
    async fn inspect(&self, task: &str) -> Result<Box<dyn Inspector>>;

    /// The end of its own log, if it shows one.
    async fn log_position(&self) -> Result<Option<BinlogPosition>>;

    async fn has_checkpoint(&self, task: &str) -> Result<bool>;

    async fn remove_checkpoint(&self, task: &str) -> Result<()>;
}

/// One connection. Every call that changes something fails with `Fenced` once the claim has ended.
/// After an error, drop the session: what it had not committed is rolled back.
///
/// Calls that change the schema must not be made between a write and its commit.
#[async_trait]
pub trait DestinationSession: Send {
    async fn load_checkpoint(&mut self) -> Result<Vec<(String, String)>>;

    /// Runs the writes in order, in the open transaction or a new one. No value is stored other than as given.
    /// Returns, for each write, how many of its rows were already there.
    ///
    /// After an error that [blames a row](crate::ErrorKind::blames_a_row), none of the writes has happened, and the
    /// session can go on.
    async fn write(&mut self, writes: &[(Target, Write)]) -> Result<Vec<u64>>;

    /// The rows that have these values of the identity, as the writes so far have left them.
    async fn read(&mut self, target: &Target, keys: &[Row]) -> Result<Vec<Row>>;

    /// Like a write: adds the rows whose unique values are free, and returns for each row whether they were taken.
    async fn insert_free(&mut self, target: &Target, rows: Vec<Row>) -> Result<Vec<bool>>;

    /// Commits the writes so far and the edits together. If it fails, only the checkpoint tells whether it happened.
    async fn commit(&mut self, edits: &[Edit]) -> Result<()>;

    async fn occupancy(&mut self, table: &TableName) -> Result<Occupancy>;

    /// Of the rows that have the label in the column.
    async fn share_occupancy(&mut self, table: &TableName, column: &str, label: &str) -> Result<Occupancy>;

    /// Deletes the rows that have the label in the column, and commits. Does nothing if the table does not exist.
    async fn remove_share(&mut self, table: &TableName, column: &str, label: &str) -> Result<()>;

    /// Does nothing if it exists.
    async fn create_database(&mut self, name: &str, charset: &Charset) -> Result<()>;

    async fn has_database(&mut self, name: &str) -> Result<bool>;

    /// Does nothing if it does not exist.
    async fn drop_database(&mut self, name: &str) -> Result<()>;

    /// In one step, each loaded table takes the place of the live one, which is retired. The loaded tables and the
    /// retired tables' databases must exist.
    async fn swap_tables(&mut self, swaps: &[Swap]) -> Result<()>;

    /// Creates a transactional table without its foreign keys. Does nothing if it exists.
    async fn create_table(&mut self, definition: &TableDefinition, indexes: Indexes) -> Result<()>;

    /// Adds the columns that the table lacks. They, and those that the definition lacks, can then be NULL.
    async fn add_columns(&mut self, definition: &TableDefinition) -> Result<()>;

    /// Builds those of the wanted indexes that are missing.
    async fn add_indexes(&mut self, definition: &TableDefinition, indexes: Indexes) -> Result<()>;

    /// Adds those that are missing, without checking the rows.
    async fn add_foreign_keys(&mut self, table: &TableName, keys: &[&ForeignKey]) -> Result<()>;

    /// Drops the child's foreign keys to the parent, if there are any.
    async fn drop_foreign_keys(&mut self, child: &TableName, parent: &TableName) -> Result<()>;

    async fn has_counter(&mut self, table: &TableName) -> Result<bool>;

    /// Makes sure that the table generates no id below `next`.
    async fn raise_counter(&mut self, table: &TableName, next: u64) -> Result<()>;

    /// Does nothing if it does not exist.
    async fn drop_column(&mut self, table: &TableName, column: &str) -> Result<()>;

    async fn empty_table(&mut self, table: &TableName) -> Result<()>;

    /// Does nothing if it does not exist.
    async fn drop_table(&mut self, table: &TableName) -> Result<()>;

    /// Whether anything has a name that the object needs.
    async fn has_object(&mut self, object: &SourceObject) -> Result<bool>;

    /// Does nothing if it does not exist. After a refusal, here and below, the session can go on.
    async fn drop_object(&mut self, object: &SourceObject) -> Result<()>;

    /// Drops it, and runs `create` in its database with its settings.
    async fn replace_object(&mut self, object: &SourceObject, create: &str) -> Result<()>;

    /// Sums up the tables' definitions, absent ones included, once any DDL of an earlier claim has ended.
    async fn fingerprint(&mut self, tables: &[TableName]) -> Result<String>;

    /// After `Connection` it may have run; after any other error it has not, and the session can go on.
    /// `CopyNeeded` means that only a new copy gives its outcome here. Returns notes on what it had to change.
    async fn run_ddl(&mut self, statement: &Statement) -> Result<Vec<String>>;

    /// For the user's own text: one or more statements, run as they are, in the database.
    async fn run_edited(&mut self, database: &str, statement: &Statement) -> Result<()>;
}
