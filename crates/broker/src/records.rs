//! Entries of the log as Kafka's records; see `docs/records.md`.

mod avro;
mod avro_values;
mod json;
mod oracle;
mod values;

use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use kafka_protocol::records::{Compression, Record, RecordBatchEncoder, RecordEncodeOptions, TimestampType};
use penstock_changelog::{Content, Cursor, Entry};
use penstock_core::{ErrorKind, Position, Result, RowChange};
use penstock_model::{DatabaseKind, RecordFormat, RecordLine};

use crate::Topic;

const BATCH_OVERHEAD: usize = 61;
const RECORD_OVERHEAD: usize = 24;
const DETAIL_CHARS: usize = 300;

pub(crate) struct Encoder {
    topic: Arc<Topic>,
    tables: avro::Tables,
}

impl Encoder {
    pub fn new(topic: Arc<Topic>) -> Self {
        Self { topic, tables: avro::Tables::default() }
    }

    /// Ends with the record that reaches `most_bytes`.
    pub fn batch(&mut self, cursor: &mut Cursor, most_bytes: usize) -> Result<Bytes> {
        let (mut texts, mut places) = (Vec::with_capacity(most_bytes.min(1 << 20)), Vec::new());
        while let Some(entry) = cursor.read()? {
            let start = texts.len();
            let written = match self.topic.format {
                RecordFormat::Avro => {
                    avro::put(&mut texts, &entry, &self.topic.origin, &mut self.tables).map(|()| start)
                }
                RecordFormat::Json => json::put(&mut texts, &entry, &self.topic),
            };
            let value_start = match written {
                // The next fetch begins with it.
                Err(_) if !places.is_empty() => break,
                written => written?,
            };
            places.push((entry.offset, entry.at_ms, start..value_start, value_start..texts.len()));
            if BATCH_OVERHEAD + places.len() * RECORD_OVERHEAD + texts.len() >= most_bytes {
                break;
            }
        }
        let (mut batch, texts) = (
            BytesMut::with_capacity(BATCH_OVERHEAD + places.len() * RECORD_OVERHEAD + texts.len()),
            Bytes::from(texts),
        );
        // The encoder starts another batch wherever sequences and offsets do not rise together.
        let records = places.into_iter().zip(-1..).map(|((offset, timestamp, key, value), sequence)| Record {
            transactional: false,
            control: false,
            delete_horizon: false,
            partition_leader_epoch: -1,
            producer_id: -1,
            producer_epoch: -1,
            timestamp_type: TimestampType::Creation,
            offset: offset.cast_signed(),
            sequence,
            timestamp,
            key: (!key.is_empty()).then(|| texts.slice(key)),
            value: Some(texts.slice(value)),
            headers: Default::default(),
        });
        let options = RecordEncodeOptions { version: 2, compression: Compression::None };
        RecordBatchEncoder::encode(&mut batch, &Vec::from_iter(records), &options)
            .map_err(|error| ErrorKind::Internal.because(error.to_string()))?;
        Ok(batch.freeze())
    }
}

fn position(position: Position, source: DatabaseKind) -> String {
    match source {
        DatabaseKind::Mysql => format!("{}@{}", position.offset, position.file_number()),
        DatabaseKind::Oracle => position.offset.to_string(),
    }
}

/// As DTS names it, with its place in the schema's enum.
fn operation(content: &Content) -> (&'static str, i64) {
    match content {
        Content::Row(_, RowChange::Insert(_)) => ("INSERT", 0),
        Content::Row(_, RowChange::Update { .. }) => ("UPDATE", 1),
        Content::Row(_, RowChange::Delete(_)) => ("DELETE", 2),
        Content::Ddl(_) => ("DDL", 3),
        Content::Begin => ("BEGIN", 4),
        Content::Commit => ("COMMIT", 5),
        Content::Heartbeat => ("HEARTBEAT", 8),
    }
}

pub(crate) fn line(entry: &Entry) -> RecordLine {
    let (object, detail) = match &entry.content {
        Content::Row(table, RowChange::Insert(row) | RowChange::Update { after: row, .. } | RowChange::Delete(row)) => {
            (table.name.to_string(), serde_json::to_string(&json::Image::whole(table, row)).unwrap_or_default())
        }
        Content::Ddl(ddl) => (ddl.database.clone(), ddl.sql.clone()),
        Content::Heartbeat | Content::Begin | Content::Commit => Default::default(),
    };
    let detail = detail.chars().take(DETAIL_CHARS).chain(detail.chars().nth(DETAIL_CHARS).map(|_| '…')).collect();
    RecordLine {
        offset: entry.offset,
        at_ms: entry.at_ms,
        operation: operation(&entry.content).0.into(),
        object,
        detail,
    }
}
