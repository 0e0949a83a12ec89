//! A batch job, read from a DataWorks or DataX script, with its parameters and datasources filled in.

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use crate::Endpoint;

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub reader: Reader,
    pub writer: Writer,
    pub channels: usize,
    pub bytes_per_second: Option<f64>,
    pub rows_per_second: Option<f64>,
    pub error_limit: ErrorLimit,
    /// What the script says, and the job does not act on.
    pub notices: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ErrorLimit {
    Rows(u64),
    /// Of all rows, from 0 to 1. It is judged at the end.
    Share(f64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Datasource {
    pub endpoint: Endpoint,
    /// Where tables without a database in their name are. On Oracle, a schema.
    pub database: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reader {
    Server(ServerReader),
    Stream { columns: Vec<StreamColumn>, rows_per_channel: u64 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerReader {
    pub connections: Vec<ReaderConnection>,
    pub split_key: Option<String>,
    pub most_replica_delay_seconds: Option<u64>,
    /// Statements that each session begins with.
    pub session: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReaderConnection {
    /// The first that answers is read.
    pub candidates: Vec<Datasource>,
    pub queries: Vec<Query>,
}

/// All of it is SQL in the reader's dialect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    Table { table: String, columns: Vec<String>, filter: Option<String> },
    Sql(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum StreamColumn {
    Text(StreamValue<String, usize>),
    Bytes(StreamValue<String, usize>),
    Long(StreamValue<i64>),
    Double(StreamValue<f64>),
    Date(StreamValue<DateTime>),
    /// How often it is false and true, in proportion.
    Bool(u32, u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StreamValue<T, Bound = T> {
    Constant(T),
    /// Both are included. For text they are lengths.
    Random(Bound, Bound),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Writer {
    Server(Box<ServerWriter>),
    Stream { prints: bool, delimiter: String },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerWriter {
    pub datasource: Datasource,
    pub database: String,
    pub table: String,
    /// `None` is all that `SELECT *` would give.
    pub columns: Option<Vec<String>>,
    pub mode: WriteMode,
    pub batch_rows: usize,
    pub pre_sql: Vec<String>,
    pub post_sql: Vec<String>,
    pub session: Vec<String>,
}

/// What becomes of a row whose key is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WriteMode {
    /// It is dirty.
    #[default]
    Insert,
    /// The old row is deleted first.
    Replace,
    /// The old row takes its values, and keeps its other columns.
    Update,
}
