//! A batch job's values, which have no mapped type. What a MySQL value cannot hold is text, for the writer to judge.

use penstock_core::{Column, ColumnType, DateTime, Value};
use penstock_sql::oracle::{ColumnSchema, DataType, TimeZoneKind};

use super::conversion::float_text;
use super::datum::Datum;
use super::time;
use crate::connection::Cell;

pub(crate) fn result_column(column: &ColumnSchema) -> Column {
    let kind = match column.data_type {
        DataType::Number { .. } | DataType::Float { .. } => ColumnType::Decimal,
        DataType::BinaryFloat => ColumnType::Float,
        DataType::BinaryDouble => ColumnType::Double,
        DataType::Date | DataType::Timestamp { zone: TimeZoneKind::Without, .. } => {
            ColumnType::DateTime { precision: 6 }
        }
        DataType::Timestamp { .. } => ColumnType::Timestamp { precision: 6 },
        DataType::Raw { .. } | DataType::LongRaw | DataType::Blob => ColumnType::Binary,
        _ => ColumnType::Text,
    };
    Column::of_result(&column.name, kind, None)
}

/// Times with a zone are in UTC. `None` for a value of another type.
pub(crate) fn result_value(cell: Cell, source: &DataType) -> Option<Value> {
    let text = |text: String| Value::Text(text.into_bytes());
    Some(match Datum::from_cell(cell, source)? {
        Datum::Null => Value::Null,
        Datum::Number(plain) => Value::Decimal(plain),
        Datum::Float(number) if number.is_finite() => Value::Float(number),
        Datum::Double(number) if number.is_finite() => Value::Double(number),
        Datum::Float(number) => text(float_text(number)),
        Datum::Double(number) => text(float_text(number)),
        Datum::Text(value) if matches!(source, DataType::Character { padded: true, .. }) => {
            text(value.trim_end_matches(' ').into())
        }
        Datum::Text(value) => text(value),
        Datum::Bytes(bytes) => Value::Binary(bytes),
        Datum::Moment(local, offset) => {
            let crate::Moment { year, month, day, hour, minute, second, nanosecond } = time::in_utc(local, offset);
            match u16::try_from(year) {
                Ok(year @ 1..=9999) if nanosecond % 1000 == 0 => {
                    Value::DateTime(DateTime { year, month, day, hour, minute, second, microsecond: nanosecond / 1000 })
                }
                _ => text(time::text(local, offset, source)),
            }
        }
        Datum::Interval(interval) => text(time::interval_text(interval, source)),
    })
}
