//! Records in the manner of Debezium.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use penstock_changelog::{Content, Entry};
use penstock_core::{Column, ColumnType, DateTime, ErrorKind, Result, Row, RowChange, Table, Value};
use penstock_transform::etl::charset::Codec;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{position, values};
use crate::Topic;

const UNLOGGED: &str = "__debezium_unavailable_value";

/// Its columns keep their order.
pub(super) struct Image<'a> {
    table: &'a Table,
    row: &'a Row,
    columns: Vec<usize>,
}

impl<'a> Image<'a> {
    pub fn whole(table: &'a Table, row: &'a Row) -> Self {
        Self { table, row, columns: (0..row.len()).collect() }
    }
}

impl Serialize for Image<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        let cells = self.columns.iter().map(|&index| (&self.table.columns[index], &self.row[index]));
        to.collect_map(cells.map(|(column, stored)| (&column.name, value(column, stored))))
    }
}

#[derive(Serialize)]
struct Envelope<'a> {
    before: Option<Image<'a>>,
    after: Option<Image<'a>>,
    op: &'static str,
    ts_ms: i64,
    source: serde_json::Value,
    transaction: serde_json::Value,
}

/// Writes the key, if there is one, and then the value. Returns where the value starts.
pub(super) fn put(out: &mut Vec<u8>, entry: &Entry, topic: &Topic) -> Result<usize> {
    let (ts_ms, id, place) = (entry.at_ms, entry.transaction.to_string(), entry.offset - entry.transaction);
    let source = |database: &str, table: Option<&str>| {
        let (connector, position) = (topic.origin.kind.scheme(), position(entry.position, topic.origin.kind));
        json!({"connector": connector, "name": topic.name, "ts_ms": ts_ms, "db": database, "table": table, "position": position})
    };
    let mut start = out.len();
    let written = match &entry.content {
        Content::Heartbeat => serde_json::to_writer(out, &json!({"ts_ms": ts_ms})),
        Content::Begin => serde_json::to_writer(out, &json!({"status": "BEGIN", "id": id, "ts_ms": ts_ms})),
        Content::Commit => {
            serde_json::to_writer(out, &json!({"status": "END", "id": id, "event_count": place - 1, "ts_ms": ts_ms}))
        }
        Content::Ddl(ddl) => {
            let source = source(&ddl.database, None);
            serde_json::to_writer(
                out,
                &json!({"databaseName": ddl.database, "ddl": ddl.sql, "ts_ms": ts_ms, "source": source}),
            )
        }
        Content::Row(table, change) => {
            let (op, row) = match change {
                RowChange::Insert(row) => ("c", row),
                RowChange::Update { after, .. } => ("u", after),
                RowChange::Delete(row) => ("d", row),
            };
            let key = table.identity_columns().map(|columns| Image { table, row, columns });
            key.map_or(Ok(()), |key| serde_json::to_writer(&mut *out, &key)).and_then(|()| {
                start = out.len();
                let [before, after] = <[_; 2]>::from(change.images()).map(|row| Some(Image::whole(table, row?)));
                let source = source(&table.name.database, Some(&table.name.table));
                let transaction = json!({"id": id, "total_order": place});
                serde_json::to_writer(out, &Envelope { before, after, op, ts_ms, source, transaction })
            })
        }
    };
    written.map(|()| start).map_err(|error| ErrorKind::Internal.because(error.to_string()))
}

fn fraction(microseconds: u64, precision: u8) -> String {
    let digits = format!(".{microseconds:06}");
    if precision == 0 { String::new() } else { digits[..=usize::from(precision.min(6))].into() }
}

fn value(column: &Column, stored: &Value) -> serde_json::Value {
    let base64 = |bytes: &[u8]| BASE64_STANDARD.encode(bytes);
    let precision = match column.kind {
        ColumnType::Time { precision } | ColumnType::DateTime { precision } | ColumnType::Timestamp { precision } => {
            precision
        }
        _ => 0,
    };
    match (&column.kind, stored) {
        (_, Value::Null) => serde_json::Value::Null,
        (_, Value::Unlogged) => UNLOGGED.into(),
        (_, Value::Int(number)) => json!(number),
        (_, Value::Unsigned(number)) => values::labels(column, stored).map_or(json!(number), Into::into),
        (_, Value::Float(number)) => json!(f64::from(*number)),
        (_, Value::Double(number)) => json!(number),
        (_, Value::Decimal(digits)) => json!(digits),
        (kind, Value::DateTime(DateTime { year, month, day, hour, minute, second, microsecond })) => {
            let time = format!("T{hour:02}:{minute:02}:{second:02}{}", fraction((*microsecond).into(), precision));
            let zone = if matches!(kind, ColumnType::Timestamp { .. }) { "Z" } else { "" };
            format!("{year:04}-{month:02}-{day:02}{}{zone}", if *kind == ColumnType::Date { "" } else { &time }).into()
        }
        (_, Value::Time(microseconds)) => {
            let [hour, minute, second, rest] = values::time_parts(*microseconds).map(i64::unsigned_abs);
            let sign = if *microseconds < 0 { "-" } else { "" };
            format!("{sign}{hour:02}:{minute:02}:{second:02}{}", fraction(rest, precision)).into()
        }
        (_, Value::Text(bytes)) => {
            let charset = column.charset_name().unwrap_or("utf8mb4");
            let text = Codec::named(charset).and_then(|codec| codec.decode(bytes));
            text.map_or_else(|| json!({"charset": charset, "base64": base64(bytes)}), Into::into)
        }
        (ColumnType::Geometry, Value::Binary(stored)) => {
            let (srid, wkb) = values::geometry(stored);
            json!({"wkb": base64(wkb), "srid": srid})
        }
        (ColumnType::Packed { .. }, Value::Binary(bytes)) => {
            values::unpacked(column, bytes).unwrap_or_else(|| base64(bytes)).into()
        }
        (_, Value::Binary(bytes)) => base64(bytes).into(),
    }
}
