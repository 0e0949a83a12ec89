//! Where the copy's cells and the redo's values meet, so that one conversion serves both.

use penstock_sql::oracle::DataType;
use penstock_sql::oracle::translate::decimal;

use crate::connection::Cell;
use crate::value::temporal::{self, Interval};
use crate::{Moment, Value};

pub(super) enum Datum {
    Null,
    /// A plain decimal.
    Number(String),
    Float(f32),
    Double(f64),
    Text(String),
    Bytes(Vec<u8>),
    /// With its minutes ahead of UTC.
    Moment(Moment, i16),
    Interval(Interval),
}

/// Both give `None` for a value of another type.
impl Datum {
    pub fn from_cell(cell: Cell, source: &DataType) -> Option<Self> {
        Some(match (cell, source) {
            (Cell::Null, _) => Self::Null,
            (Cell::Text(text), DataType::Number { .. } | DataType::Float { .. }) => {
                Self::Number(if decimal::is_plain(&text) { text } else { decimal::from_text(&text)? })
            }
            (Cell::Float(number), DataType::BinaryFloat) => Self::Float(number),
            (Cell::Double(number), DataType::BinaryFloat) => Self::Float(number as f32),
            (Cell::Double(number), DataType::BinaryDouble) => Self::Double(number),
            (Cell::Text(text), DataType::Date | DataType::Timestamp { .. }) => {
                let written = temporal::moment(&text)?;
                Self::Moment(written.moment, written.offset_minutes.unwrap_or(0))
            }
            (Cell::Text(text), DataType::YearToMonth { .. }) => Self::Interval(Interval::year_to_month(&text)?),
            (Cell::Text(text), DataType::DayToSecond { .. }) => Self::Interval(Interval::day_to_second(&text)?),
            (Cell::Bytes(bytes), DataType::Raw { .. } | DataType::LongRaw | DataType::Blob) => Self::Bytes(bytes),
            (
                Cell::Text(text),
                DataType::Character { .. }
                | DataType::Long
                | DataType::Clob { .. }
                | DataType::Xml
                | DataType::RowId
                | DataType::UniversalRowId,
            ) => Self::Text(text),
            _ => return None,
        })
    }

    pub fn from_value(value: Value, source: &DataType) -> Option<Self> {
        match (value, source) {
            (Value::Unlogged, _) => None,
            (Value::Null, _) => Some(Self::Null),
            // By way of a double, the text could be rounded twice.
            (Value::BinaryFloat(text), DataType::BinaryFloat) => text.parse().ok().map(Self::Float),
            (Value::BinaryFloat(text), _) => Self::from_cell(Cell::Double(text.parse().ok()?), source),
            (Value::Number(text) | Value::Text(text) | Value::Interval(text), _) => {
                Self::from_cell(Cell::Text(text), source)
            }
            (Value::Binary(bytes), _) => Self::from_cell(Cell::Bytes(bytes), source),
            (Value::Date(moment) | Value::Timestamp(moment), _) => Some(Self::Moment(moment, 0)),
            (Value::Zoned { local, offset_minutes }, _) => Some(Self::Moment(local, offset_minutes)),
        }
    }
}
