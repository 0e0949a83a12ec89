//! A query's columns as its reply describes them, and how each is selected and read exactly.

use mysql_async::consts::{ColumnFlags, ColumnType as Wire};
use penstock_core::{Charset, Column, ColumnType, DateTime, Value};

use crate::source::text_row;

const BINARY: u16 = 63;
/// The decimals of a FLOAT that has no declared scale.
const NOT_FIXED: u8 = 31;

/// `None` for a type or a collation that is not known. Without `collations`, text arrives as UTF-8.
pub(super) fn column(sent: &mysql_async::Column, collations: Option<&[(u16, Charset)]>) -> Option<Column> {
    let (flags, precision) = (sent.flags(), sent.decimals().min(6));
    let kind = match sent.column_type() {
        Wire::MYSQL_TYPE_TINY
        | Wire::MYSQL_TYPE_SHORT
        | Wire::MYSQL_TYPE_INT24
        | Wire::MYSQL_TYPE_LONG
        | Wire::MYSQL_TYPE_LONGLONG => {
            ColumnType::Integer { bytes: 8, unsigned: flags.contains(ColumnFlags::UNSIGNED_FLAG) }
        }
        Wire::MYSQL_TYPE_DECIMAL | Wire::MYSQL_TYPE_NEWDECIMAL => ColumnType::Decimal,
        Wire::MYSQL_TYPE_FLOAT => ColumnType::Float,
        Wire::MYSQL_TYPE_DOUBLE => ColumnType::Double,
        Wire::MYSQL_TYPE_BIT => ColumnType::Bit,
        Wire::MYSQL_TYPE_YEAR => ColumnType::Year,
        Wire::MYSQL_TYPE_DATE | Wire::MYSQL_TYPE_NEWDATE => ColumnType::Date,
        Wire::MYSQL_TYPE_TIME => ColumnType::Time { precision },
        Wire::MYSQL_TYPE_DATETIME => ColumnType::DateTime { precision },
        Wire::MYSQL_TYPE_TIMESTAMP => ColumnType::Timestamp { precision },
        Wire::MYSQL_TYPE_JSON => ColumnType::Json,
        Wire::MYSQL_TYPE_GEOMETRY => ColumnType::Geometry,
        // Its values are labels, since the writer's list may have another order.
        _ if flags.contains(ColumnFlags::ENUM_FLAG) => ColumnType::Enum { labels: Vec::new() },
        _ if sent.character_set() == BINARY => ColumnType::Binary,
        _ => ColumnType::Text,
    };
    let charset = match (&kind, collations) {
        (ColumnType::Text | ColumnType::Enum { .. }, Some(known)) => {
            Some(known.iter().find(|(id, _)| *id == sent.character_set())?.1.name.as_str())
        }
        _ => None,
    };
    let mut column = Column::of_result(sent.name_str(), kind, charset);
    if column.kind == ColumnType::Float && sent.decimals() < NOT_FIXED {
        column.declared = format!("float({},{})", sent.column_length(), sent.decimals());
    }
    Some(column)
}

/// `None` if the expression's own text is exact.
pub(super) fn exactly(expression: &str, column: &Column, is_instant: bool) -> Option<String> {
    match column.kind {
        ColumnType::Float | ColumnType::Double => Some(format!("({expression}) * 1e0")),
        ColumnType::Bit => Some(format!("CAST({expression} AS UNSIGNED)")),
        // A local time can be either of two instants.
        ColumnType::Timestamp { .. } if is_instant => Some(format!("UNIX_TIMESTAMP({expression})")),
        _ => None,
    }
}

/// For the text of what [`exactly`] selects.
pub(super) fn value(text: Vec<u8>, column: &Column, is_instant: bool) -> Option<Value> {
    match column.kind {
        ColumnType::Timestamp { .. } if is_instant => instant(str::from_utf8(&text).ok()?).map(Value::DateTime),
        ColumnType::Enum { .. } => Some(Value::Text(text)),
        _ => text_row::value(text, &column.kind),
    }
}

fn instant(seconds: &str) -> Option<DateTime> {
    let (whole, fraction) = seconds.split_once('.').unwrap_or((seconds, ""));
    let at = jiff::Timestamp::new(whole.parse().ok()?, format!("{fraction:0<9}").parse().ok()?).ok()?;
    match at.is_zero() {
        true => Some(DateTime::default()),
        false => DateTime::of_civil(jiff::tz::Offset::UTC.to_datetime(at)),
    }
}
