//! Values as SQL that the server reads back to the same stored bytes.
//!
//! The session must use utf8mb4, UTC and backslash escapes.

use std::fmt::Arguments;
use std::io::Write;

use penstock_core::{Column, ColumnType, DateTime, Value};

/// Character sets in which ASCII bytes mean what they mean in UTF-8.
const ASCII_SUPERSETS: &[&str] = &["latin1", "latin2", "ascii", "gbk", "gb2312", "gb18030", "cp1250", "cp1251"];

pub(crate) fn put_format(out: &mut Vec<u8>, text: Arguments<'_>) {
    // Writing to a vector cannot fail.
    let _ = out.write_fmt(text);
}

pub(crate) fn put_quoted(out: &mut Vec<u8>, bytes: &[u8]) {
    out.reserve(bytes.len() + 2);
    out.push(b'\'');
    let mut start = 0;
    for special in memchr::memchr2_iter(b'\'', b'\\', bytes) {
        // It ends this piece and begins the next, which doubles it.
        out.extend_from_slice(&bytes[start..=special]);
        start = special;
    }
    out.extend_from_slice(&bytes[start..]);
    out.push(b'\'');
}

pub(crate) fn put_hex(out: &mut Vec<u8>, bytes: &[u8]) {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    out.extend_from_slice(b"X'");
    out.extend(bytes.iter().flat_map(|byte| [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]]));
    out.push(b'\'');
}

pub(crate) fn put_binary(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(b"_binary");
    put_quoted(out, bytes);
}

pub(crate) fn charset_of(column: &Column) -> &str {
    column.charset_name().unwrap_or("utf8mb4")
}

fn put_text(out: &mut Vec<u8>, bytes: &[u8], charset: &str) {
    let reads_as_utf8 = if charset.starts_with("utf8") {
        std::str::from_utf8(bytes).is_ok()
    } else {
        bytes.is_ascii() && ASCII_SUPERSETS.contains(&charset)
    };
    if reads_as_utf8 {
        put_quoted(out, bytes);
    } else {
        // In hex, because the second byte of a character can be a backslash.
        put_format(out, format_args!("_{charset} "));
        put_hex(out, bytes);
    }
}

pub(crate) fn format_date(moment: &DateTime) -> impl std::fmt::Display {
    std::fmt::from_fn(move |f| write!(f, "{:04}-{:02}-{:02}", moment.year, moment.month, moment.day))
}

pub(crate) fn format_datetime(moment: &DateTime) -> impl std::fmt::Display {
    let DateTime { hour, minute, second, microsecond, .. } = *moment;
    std::fmt::from_fn(move |f| write!(f, "{} {hour:02}:{minute:02}:{second:02}.{microsecond:06}", format_date(moment)))
}

pub(crate) fn format_time(microseconds: i64) -> impl std::fmt::Display {
    let sign = if microseconds < 0 { "-" } else { "" };
    let (seconds, fraction) = (microseconds.unsigned_abs() / 1_000_000, microseconds.unsigned_abs() % 1_000_000);
    std::fmt::from_fn(move |f| {
        write!(f, "{sign}{:02}:{:02}:{:02}.{fraction:06}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    })
}

pub(crate) fn put_value(out: &mut Vec<u8>, value: &Value, column: &Column) {
    match value {
        Value::Unlogged => out.extend_from_slice(b"DEFAULT"),
        Value::Null => out.extend_from_slice(b"NULL"),
        Value::Int(number) => out.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes()),
        // The server reads a number for a SET as signed.
        Value::Unsigned(mask) if matches!(column.kind, ColumnType::Set { .. }) => {
            out.extend_from_slice(itoa::Buffer::new().format(mask.cast_signed()).as_bytes());
        }
        Value::Unsigned(number) => out.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes()),
        // The server reads it as a DOUBLE, so the shortest text for the FLOAT would be another number.
        Value::Float(number) => put_format(out, format_args!("{:e}", f64::from(*number))),
        Value::Double(number) => put_format(out, format_args!("{number:e}")),
        Value::Decimal(digits) => out.extend_from_slice(digits.as_bytes()),
        Value::DateTime(date) if column.kind == ColumnType::Date => {
            put_format(out, format_args!("'{}'", format_date(date)))
        }
        Value::DateTime(moment) => put_format(out, format_args!("'{}'", format_datetime(moment))),
        Value::Time(microseconds) => put_format(out, format_args!("'{}'", format_time(*microseconds))),
        Value::Text(bytes) => put_text(out, bytes, charset_of(column)),
        Value::Binary(bytes) => put_binary(out, bytes),
    }
}

/// With bytes and control characters in hex.
pub(crate) fn put_printable(out: &mut Vec<u8>, value: &Value, column: &Column) {
    match value {
        Value::Binary(bytes) => put_hex(out, bytes),
        Value::Text(bytes) if bytes.iter().any(u8::is_ascii_control) => {
            put_format(out, format_args!("_{} ", charset_of(column)));
            put_hex(out, bytes);
        }
        _ => put_value(out, value, column),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_inside_its_quotes() {
        let rendered = |bytes: &[u8], charset| {
            let mut out = Vec::new();
            put_text(&mut out, bytes, charset);
            String::from_utf8(out).unwrap()
        };
        assert_eq!(rendered("é'; DROP \\".as_bytes(), "utf8mb4"), "'é''; DROP \\\\'");
        assert_eq!(rendered(b"\xd5\x5c'", "gbk"), "_gbk X'd55c27'");
        assert_eq!(rendered(b"\0a", "utf16"), "_utf16 X'0061'");
    }
}
