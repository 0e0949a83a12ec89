//! Selects each type in a form that is exact as text, and reads that text.

use std::str::FromStr;

use penstock_core::{Column, ColumnType, DateTime, ErrorKind, Result, Row, TableName, Value};
use penstock_sql::quote;

pub(super) fn expression(column: &Column) -> String {
    let name = quote(&column.name);
    match column.kind {
        // A FLOAT prints only six digits, and either type only its declared scale. Adding would lose -0.
        ColumnType::Float | ColumnType::Double => format!("{name} * 1e0"),
        ColumnType::Bit | ColumnType::Enum { .. } | ColumnType::Set { .. } => format!("CAST({name} AS UNSIGNED)"),
        ColumnType::Packed { bytes } => format!("CAST({name} AS BINARY({bytes}))"),
        _ => name,
    }
}

/// For a table whose column may be of a wider type than `column`.
pub(crate) fn expression_as_type(column: &Column) -> String {
    let name = quote(&column.name);
    match column.kind {
        ColumnType::Decimal => format!("CAST({name} AS {})", column.declared),
        ColumnType::Integer { unsigned: false, .. } => format!("CAST({name} AS SIGNED)"),
        _ => expression(column),
    }
}

pub(crate) fn decode<'a>(
    row: mysql_async::Row,
    columns: impl Iterator<Item = &'a Column>,
    table: &TableName,
) -> Result<Row> {
    let cell = |(raw, column): (Option<mysql_async::Value>, &Column)| match raw {
        Some(mysql_async::Value::Bytes(bytes)) => value(bytes, &column.kind).ok_or_else(|| {
            // Retried, because the usual cause is an ALTER TABLE, which the next attempt notices.
            let (name, declared) = (&column.name, &column.declared);
            ErrorKind::SourceRefused.because(format!("A value of {table}.{name} is not of its type, {declared}"))
        }),
        _ => Ok(Value::Null),
    };
    row.unwrap_raw().into_iter().zip(columns).map(cell).collect()
}

fn parse<T: FromStr>(bytes: &[u8]) -> Option<T> {
    std::str::from_utf8(bytes).ok()?.parse().ok()
}

pub(crate) fn value(bytes: Vec<u8>, kind: &ColumnType) -> Option<Value> {
    Some(match kind {
        ColumnType::Integer { unsigned: false, .. } => Value::Int(parse(&bytes)?),
        ColumnType::Integer { .. }
        | ColumnType::Bit
        | ColumnType::Year
        | ColumnType::Enum { .. }
        | ColumnType::Set { .. } => Value::Unsigned(parse(&bytes)?),
        ColumnType::Float => Value::Float(parse::<f64>(&bytes)? as f32),
        ColumnType::Double => Value::Double(parse(&bytes)?),
        ColumnType::Decimal => Value::Decimal(decimal(bytes)?),
        ColumnType::Date | ColumnType::DateTime { .. } | ColumnType::Timestamp { .. } => {
            Value::DateTime(datetime(&bytes)?)
        }
        ColumnType::Time { .. } => Value::Time(time(&bytes)?),
        ColumnType::Text | ColumnType::Json => Value::Text(bytes),
        ColumnType::Binary | ColumnType::Packed { .. } | ColumnType::Geometry => Value::Binary(bytes),
        ColumnType::Unsupported => return None,
    })
}

/// Without the zeros of ZEROFILL. It is checked because it goes into SQL unquoted.
fn decimal(mut bytes: Vec<u8>) -> Option<String> {
    let padding = bytes.windows(2).take_while(|pair| pair[0] == b'0' && pair[1].is_ascii_digit()).count();
    bytes.drain(..padding);
    let digits = bytes.strip_prefix(b"-").unwrap_or(&bytes);
    let is_number = !digits.is_empty() && digits.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.');
    String::from_utf8(bytes).ok().filter(|_| is_number)
}

/// Hours, minutes, seconds and microseconds of `H:MM:SS[.ffffff]`.
fn clock(text: &[u8]) -> Option<(u32, u8, u8, u32)> {
    let mut parts = text.split(|byte| matches!(byte, b':' | b'.'));
    let (hours, minutes, seconds) = (parse(parts.next()?)?, parse(parts.next()?)?, parse(parts.next()?)?);
    let microseconds = match parts.next() {
        Some(digits) => parse::<u32>(digits)? * 10u32.pow(6u32.checked_sub(digits.len() as u32)?),
        None => 0,
    };
    Some((hours, minutes, seconds, microseconds))
}

fn datetime(text: &[u8]) -> Option<DateTime> {
    let (year, month, day) = (parse(text.get(..4)?)?, parse(text.get(5..7)?)?, parse(text.get(8..10)?)?);
    let (hour, minute, second, microsecond) = text.get(11..).map_or(Some((0, 0, 0, 0)), clock)?;
    Some(DateTime { year, month, day, hour: hour.try_into().ok()?, minute, second, microsecond })
}

fn time(text: &[u8]) -> Option<i64> {
    let (sign, text) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
    let (hours, minutes, seconds, microseconds) = clock(text)?;
    let seconds = i64::from(u16::try_from(hours).ok()?) * 3600 + i64::from(minutes) * 60 + i64::from(seconds);
    Some(sign * (seconds * 1_000_000 + i64::from(microseconds)))
}
