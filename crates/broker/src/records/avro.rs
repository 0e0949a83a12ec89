//! DTS's `Record`, as `examples/record.avsc` has it. It is written straight into the batch: building a library's tree of
//! values for each row would cost more than all the rest of a fetch.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use penstock_changelog::{Content, Entry};
use penstock_core::{ColumnType, ErrorKind, KeyKind, Result, Row, RowChange, Table, TableName, Value};
use penstock_model::DatabaseKind;

use super::avro_values::Field;
use super::{operation, position, values};
use crate::Origin;

const RECORD_VERSION: i64 = 1;
// The branches of the unions.
const NULL: i64 = 0;
const TEXT: i64 = 1;
const LIST: i64 = 2;

pub(super) trait Avro {
    fn long(&mut self, number: i64) -> &mut Self;

    fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self;
}

impl Avro for Vec<u8> {
    fn long(&mut self, number: i64) -> &mut Self {
        let mut zigzag = ((number << 1) ^ (number >> 63)).cast_unsigned();
        while zigzag >= 0x80 {
            self.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        self.push(zigzag as u8);
        self
    }

    fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.long(bytes.as_ref().len() as i64).extend_from_slice(bytes.as_ref());
        self
    }
}

/// What all rows of one layout share.
struct Prepared {
    layout: Arc<Table>,
    object: String,
    keys: String,
    fields: Vec<Field>,
    encoded_fields: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Tables(HashMap<TableName, Prepared>);

impl Tables {
    fn prepared(&mut self, layout: &Arc<Table>) -> &Prepared {
        if self.0.get(&layout.name).is_none_or(|known| !Arc::ptr_eq(&known.layout, layout)) {
            self.0.insert(layout.name.clone(), Prepared::new(layout));
        }
        &self.0[&layout.name]
    }
}

fn escaped(name: &str) -> String {
    name.replace('.', "\\u002E")
}

impl Prepared {
    fn new(layout: &Arc<Table>) -> Self {
        let fields: Vec<_> = layout.columns.iter().map(|column| Field::new(column, layout.origin.is_some())).collect();
        let mut encoded_fields = Vec::new();
        encoded_fields.long(LIST).long(fields.len() as i64);
        for (column, field) in layout.columns.iter().zip(&fields) {
            encoded_fields.bytes(&column.name).long(field.number);
        }
        encoded_fields.long(0);
        // DTS's SDK fails on a key with a part that is no field.
        let keys = layout.keys.iter().filter(|key| key.is_unique()).filter_map(|key| {
            let columns = Vec::from_iter(layout.key_columns(key)?.into_iter().map(|index| &layout.columns[index].name));
            Some((if key.kind == KeyKind::Primary { "PRIMARY" } else { &key.name }, columns))
        });
        let keys = serde_json::json!(BTreeMap::from_iter(keys)).to_string();
        let object = format!("{}.{}", escaped(&layout.name.database), escaped(&layout.name.table));
        Self { layout: layout.clone(), object, keys, fields, encoded_fields }
    }

    fn put(&self, out: &mut Vec<u8>, change: &RowChange) -> Result<()> {
        let (before, after) = change.images();
        out.long(TEXT).bytes(&self.object).long(NULL).long(1).bytes("pk_uk_info").bytes(&self.keys);
        for (side, row) in [("before", before), ("after", after)] {
            for (column, value) in self.layout.columns.iter().zip(row.into_iter().flatten()) {
                if let (ColumnType::Geometry, Value::Binary(stored)) = (&column.kind, value)
                    && let (srid @ 1.., _) = values::geometry(stored)
                {
                    out.long(1).bytes(format!("srid.{side}.{}", column.name)).bytes(srid.to_string());
                }
            }
        }
        out.long(0).extend_from_slice(&self.encoded_fields);
        self.put_image(out, before)?;
        self.put_image(out, after)
    }

    fn put_image(&self, out: &mut Vec<u8>, row: Option<&Row>) -> Result<()> {
        let Some(row) = row else {
            out.long(NULL);
            return Ok(());
        };
        out.long(LIST).long(row.len() as i64);
        for ((column, field), value) in self.layout.columns.iter().zip(&self.fields).zip(row) {
            let unfit = || format!("A value of {}.{} is not of its type", self.layout.name, column.name);
            field.put(out, column, value).ok_or_else(|| ErrorKind::Internal.because(unfit()))?;
        }
        out.long(0);
        Ok(())
    }
}

pub(super) fn put(out: &mut Vec<u8>, entry: &Entry, origin: &Origin, tables: &mut Tables) -> Result<()> {
    let position = position(entry.position, origin.kind);
    out.long(RECORD_VERSION).long(entry.offset.cast_signed()).long(entry.at_ms / 1000);
    out.bytes(&position).bytes(&position).bytes(entry.transaction.to_string());
    out.long((origin.kind == DatabaseKind::Oracle).into()).bytes(&origin.version).long(operation(&entry.content).1);
    // From the object's name to the image after.
    match &entry.content {
        Content::Row(layout, change) => tables.prepared(layout).put(out, change)?,
        Content::Ddl(ddl) => {
            _ = out
                .long(TEXT)
                .bytes(escaped(&ddl.database))
                .long(NULL)
                .long(0)
                .long(NULL)
                .long(NULL)
                .long(TEXT)
                .bytes(&ddl.sql)
        }
        Content::Heartbeat | Content::Begin | Content::Commit => out.extend([0; 6]),
    }
    out.long(entry.at_ms);
    Ok(())
}
