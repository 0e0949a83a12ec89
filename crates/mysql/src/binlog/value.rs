//! One value of a row image.

use penstock_core::{ColumnType, Result, Value};

use super::cursor::Cursor;
use super::json::Json;
use super::{decimal, temporal};

/// A plain number is a size in bytes: of the value, or of the length in front of it. For times it is the precision.
#[derive(Clone, Copy, Debug)]
pub(super) enum Storage {
    Integer(usize),
    Float,
    Double,
    Decimal { precision: u8, scale: u8 },
    Bit(usize),
    Year,
    Date,
    Time(u8),
    DateTime(u8),
    Timestamp(u8),
    OldTime,
    OldDateTime,
    OldTimestamp,
    Fixed { length_bytes: usize, width: usize },
    Varying(usize),
    Compressed(usize),
    Enum(usize),
    Set(usize),
    Json(usize),
}

impl Storage {
    /// Whether the log agrees with the schema history.
    /// MariaDB's old fractional times never do: the log lacks their size.
    pub fn holds(self, kind: &ColumnType) -> bool {
        match (self, kind) {
            (Self::Integer(stored), ColumnType::Integer { bytes, .. }) => stored == usize::from(*bytes),
            (Self::Time(stored), ColumnType::Time { precision })
            | (Self::DateTime(stored), ColumnType::DateTime { precision })
            | (Self::Timestamp(stored), ColumnType::Timestamp { precision }) => stored == *precision,
            (Self::Fixed { width, .. }, ColumnType::Packed { bytes }) => width == usize::from(*bytes),
            (Self::Float, ColumnType::Float)
            | (Self::Double, ColumnType::Double)
            | (Self::Decimal { .. }, ColumnType::Decimal)
            | (Self::Bit(_), ColumnType::Bit)
            | (Self::Year, ColumnType::Year)
            | (Self::Date, ColumnType::Date)
            | (Self::OldTime, ColumnType::Time { precision: 0 })
            | (Self::OldDateTime, ColumnType::DateTime { precision: 0 })
            | (Self::OldTimestamp, ColumnType::Timestamp { precision: 0 })
            | (Self::Fixed { .. } | Self::Varying(_) | Self::Compressed(_), ColumnType::Text | ColumnType::Binary)
            | (Self::Varying(_), ColumnType::Geometry)
            | (Self::Enum(_), ColumnType::Enum { .. })
            | (Self::Set(_), ColumnType::Set { .. })
            | (Self::Json(_), ColumnType::Json) => true,
            _ => false,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub storage: Storage,
    unsigned: bool,
    text: bool,
}

pub(super) fn json_value(document: &Json) -> Value {
    let mut text = String::new();
    document.print(&mut text);
    Value::Text(text.into_bytes())
}

impl Field {
    pub fn new(storage: Storage, kind: &ColumnType) -> Self {
        Self {
            storage,
            unsigned: matches!(kind, ColumnType::Integer { unsigned: true, .. }),
            text: *kind == ColumnType::Text,
        }
    }

    pub fn read(&self, input: &mut Cursor<'_>) -> Result<Value> {
        Ok(match self.storage {
            Storage::Integer(bytes) if !self.unsigned => Value::Int(input.signed_little_endian(bytes)?),
            Storage::Integer(bytes) | Storage::Enum(bytes) | Storage::Set(bytes) => {
                Value::Unsigned(input.little_endian(bytes)?)
            }
            Storage::Float => Value::Float(f32::from_bits(input.little_endian(4)? as u32)),
            Storage::Double => Value::Double(f64::from_bits(input.little_endian(8)?)),
            Storage::Decimal { precision, scale } => Value::Decimal(decimal::read(input, precision, scale)?),
            Storage::Bit(bytes) => Value::Unsigned(input.big_endian(bytes)?),
            Storage::Year => {
                Value::Unsigned(input.little_endian(1).map(|year| if year == 0 { 0 } else { 1900 + year })?)
            }
            Storage::Date => Value::DateTime(temporal::date(input)?),
            Storage::Time(precision) => Value::Time(temporal::time(input, precision)?),
            Storage::DateTime(precision) => Value::DateTime(temporal::datetime(input, precision)?),
            Storage::Timestamp(precision) => Value::DateTime(temporal::timestamp(input, precision)?),
            Storage::OldTime => Value::Time(temporal::old_time(input)?),
            Storage::OldDateTime => Value::DateTime(temporal::old_datetime(input)?),
            Storage::OldTimestamp => Value::DateTime(temporal::from_epoch(input.little_endian(4)?, 0)?),
            Storage::Fixed { length_bytes, width } => {
                let mut bytes = input.counted(length_bytes)?.to_vec();
                // The log drops the padding. A CHAR's blanks are not part of its value, but a BINARY's zeros are.
                if !self.text {
                    bytes.resize(width.max(bytes.len()), 0);
                }
                self.string(bytes)
            }
            Storage::Varying(length_bytes) => self.string(input.counted(length_bytes)?.to_vec()),
            Storage::Compressed(length_bytes) => self.string(match input.counted(length_bytes)? {
                [] => Vec::new(),
                [0, plain @ ..] => plain.to_vec(),
                compressed => Cursor(compressed).inflate()?,
            }),
            Storage::Json(length_bytes) => json_value(&Json::read(input.counted(length_bytes)?)?),
        })
    }

    fn string(&self, bytes: Vec<u8>) -> Value {
        if self.text { Value::Text(bytes) } else { Value::Binary(bytes) }
    }
}
