//! Decodes a file of mined Oracle rows into JSON, for `penstock redo`.

use std::io;
use std::path::Path;
use std::str::FromStr;

use penstock_model::stray::explain_json;
pub use penstock_oracle::OpenTransaction;
use penstock_oracle::{Change, ChangeKind, Decoder, Layout, LayoutError, MinedRow, RedoError, RowId, Value, Xid};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

use crate::task_file::read_at_most;

const MAX_BYTES: u64 = 64 << 20;
const OPEN_TRANSACTION_BYTES: usize = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub enum RedoFileError {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is larger than {} MiB, the limit for a file of mined rows; mine a shorter range", MAX_BYTES >> 20)]
    TooLarge,
    #[error("is not UTF-8 text ({0}); save it as UTF-8")]
    NotUtf8(#[from] std::string::FromUtf8Error),
    #[error("is not valid JSON: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("is not a file of mined rows: {0}")]
    Mistyped(serde_path_to_error::Error<serde_json::Error>),
    #[error("has a \"table\" that cannot be used: {0}\nGive the table's CREATE TABLE statement, as of the first row.")]
    Table(#[from] LayoutError),
    #[error("cannot be decoded: {0}")]
    Undecodable(#[from] RedoError),
}

pub struct Decoded {
    /// An array, with one change on each line.
    pub json: Vec<u8>,
    /// Their changes are not in the array.
    pub still_open: Vec<OpenTransaction>,
}

/// Other fields are passed over, so that a report can hold notes and more columns of the view.
#[derive(Deserialize)]
#[serde(expecting = "an object with table and rows")]
struct RedoFile {
    table: String,
    rows: Vec<FileRow>,
}

/// What decides a row's meaning has no default, so that a misspelt name cannot pass.
#[derive(Deserialize)]
#[serde(expecting = "an object with a row's columns")]
struct FileRow {
    #[serde(deserialize_with = "whole_number")]
    scn: u64,
    #[serde(deserialize_with = "xid")]
    xid: Xid,
    #[serde(deserialize_with = "whole_number")]
    operation_code: u16,
    #[serde(deserialize_with = "flag")]
    rollback: bool,
    #[serde(deserialize_with = "flag")]
    csf: bool,
    #[serde(deserialize_with = "whole_number")]
    status: u16,
    #[serde(deserialize_with = "row_id")]
    row_id: Option<RowId>,
    #[serde(deserialize_with = "Option::deserialize")]
    sql_redo: Option<String>,
    info: Option<String>,
    #[serde(default, deserialize_with = "container")]
    src_con_id: u32,
}

/// Tools that export NUMBER columns often quote them, so that an SCN keeps its digits.
fn number<T: FromStr>(json: &Json) -> Option<T> {
    json.as_str().map_or_else(|| json.to_string().parse().ok(), |text| text.parse().ok())
}

fn whole_number<'de, D: Deserializer<'de>, T: FromStr>(deserializer: D) -> Result<T, D::Error> {
    number(&Json::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("expected a whole number in range"))
}

fn container<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    Option::<Json>::deserialize(deserializer)?.map_or(Ok(0), whole_number).map_err(D::Error::custom)
}

fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    let flag = number::<u8>(&Json::deserialize(deserializer)?).filter(|&flag| flag <= 1);
    flag.map(|flag| flag == 1).ok_or_else(|| D::Error::custom("expected 0 or 1"))
}

fn xid<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Xid, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
}

fn row_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<RowId>, D::Error> {
    RowId::parse(&Option::<String>::deserialize(deserializer)?.unwrap_or_default()).map_err(D::Error::custom)
}

fn read(path: &Path) -> Result<RedoFile, RedoFileError> {
    let text = String::from_utf8(read_at_most(path, MAX_BYTES)?.ok_or(RedoFileError::TooLarge)?)?;
    let text = text.trim_start_matches('\u{feff}');
    let mut json = serde_json::Deserializer::from_str(text);
    let file = serde_path_to_error::deserialize(&mut json).map_err(|error| match error.inner().is_data() {
        true => RedoFileError::Mistyped(error),
        false => RedoFileError::NotJson(explain_json(text, error.into_inner())),
    })?;
    json.end().map_err(|error| explain_json(text, error))?;
    Ok(file)
}

/// With `with_origin`, each change also has its SCN and its ROWID.
pub fn decode(path: &Path, with_origin: bool) -> Result<Decoded, RedoFileError> {
    let file = read(path)?;
    let mut decoder = Decoder::new(std::env::temp_dir(), OPEN_TRANSACTION_BYTES);
    let table = decoder.follow(Layout::from_script(&file.table)?);
    let mut json = Vec::new();
    for row in &file.rows {
        let row = MinedRow {
            scn: row.scn,
            container: row.src_con_id,
            xid: row.xid,
            operation_code: row.operation_code,
            rollback: row.rollback,
            continued: row.csf,
            status: row.status,
            info: row.info.as_deref().unwrap_or_default(),
            table: Some(table),
            row_id: row.row_id,
            sql_redo: row.sql_redo.as_deref().unwrap_or_default().as_bytes(),
        };
        decoder.push(&row, |change| {
            json.extend(if json.is_empty() { b"[\n" } else { b",\n" });
            serde_json::to_writer(&mut json, &Printed::new(&change, with_origin)).map_err(RedoFileError::from)
        })?;
    }
    json.extend(if json.is_empty() { b"[]\n" } else { b"\n]\n" });
    Ok(Decoded { json, still_open: decoder.open_transactions().collect() })
}

#[derive(Serialize)]
struct Printed<'a> {
    op: &'static str,
    before: Option<Image<'a>>,
    after: Option<Image<'a>>,
    #[serde(flatten)]
    origin: Option<Origin>,
}

#[derive(Serialize)]
struct Origin {
    scn: u64,
    row_id: Option<String>,
}

enum Image<'a> {
    Row(&'a Layout, &'a [Value]),
    Sql(&'a str),
}

impl<'a> Printed<'a> {
    fn new(change: &'a Change<'_>, with_origin: bool) -> Self {
        let image = |row: &'a [Value]| Some(Image::Row(change.layout, row));
        let (op, before, after) = match &change.kind {
            ChangeKind::Insert(row) => ("insert", None, image(row)),
            ChangeKind::Update { before, after } => ("update", image(before), image(after)),
            ChangeKind::Delete(row) => ("delete", image(row), None),
            ChangeKind::Truncate => ("truncate", None, None),
            ChangeKind::Drop => ("drop", None, None),
            ChangeKind::Ddl(sql) => ("ddl", None, Some(Image::Sql(sql))),
        };
        let origin = with_origin.then(|| Origin { scn: change.scn, row_id: change.row_id.map(|id| id.to_string()) });
        Self { op, before, after, origin }
    }
}

impl Serialize for Image<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Sql(sql) => serializer.collect_map([("sql", sql)]),
            Self::Row(layout, row) => {
                let logged = layout.columns().iter().zip(row).filter(|(_, value)| **value != Value::Unlogged);
                let text = |value: &Value| value.is_present().then(|| value.to_string());
                serializer.collect_map(logged.map(|(column, value)| (&column.name, text(value))))
            }
        }
    }
}
