//! MySQL's binary JSON, read into the text that the server would print for it.

use base64::Engine;
use penstock_core::Result;

use super::cursor::{Cursor, unreadable};
use super::{decimal, temporal};
use crate::json_text::print_double;
use crate::literal::{format_date, format_datetime, format_time};

/// The server itself stops at 100.
const DEEPEST: u32 = 128;

#[derive(Debug, PartialEq)]
pub(super) enum Json {
    /// As printed.
    Scalar(String),
    Array(Vec<Json>),
    /// In the server's order: by the key's length, then its bytes.
    Object(Vec<(String, Json)>),
}

impl Json {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        match bytes.split_first() {
            Some((&kind, rest)) => value(kind, Cursor(rest), 0),
            // A NOT NULL column that was never given a value.
            None => Ok(Self::Scalar("null".into())),
        }
    }

    pub fn print(&self, out: &mut String) {
        match self {
            Self::Scalar(text) => out.push_str(text),
            Self::Array(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    out.push_str(if index == 0 { "" } else { ", " });
                    item.print(out);
                }
                out.push(']');
            }
            Self::Object(members) => {
                out.push('{');
                for (index, (key, member)) in members.iter().enumerate() {
                    out.extend([if index == 0 { "" } else { ", " }, &quoted(key), ": "]);
                    member.print(out);
                }
                out.push('}');
            }
        }
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub(super) fn utf8(bytes: &[u8]) -> Result<&str> {
    std::str::from_utf8(bytes).map_err(|_| unreadable("a JSON string is not UTF-8"))
}

fn value(kind: u8, mut input: Cursor<'_>, depth: u32) -> Result<Json> {
    Ok(Json::Scalar(match kind {
        0..=3 if depth >= DEEPEST => return Err(unreadable("a JSON document is nested too deeply")),
        0..=3 => return container(kind < 2, if kind & 1 == 0 { 2 } else { 4 }, input, depth + 1),
        4 => (*["null", "true", "false"].get(usize::from(input.byte()?)).ok_or_else(|| unknown(kind))?).into(),
        5 | 7 | 9 => input.signed_little_endian(1 << ((kind - 3) / 2))?.to_string(),
        6 | 8 | 10 => input.little_endian(1 << ((kind - 4) / 2))?.to_string(),
        11 => print_double(f64::from_bits(input.little_endian(8)?)),
        12 => quoted(utf8(variable_length_bytes(&mut input)?)?),
        15 => opaque(input.byte()?, Cursor(variable_length_bytes(&mut input)?))?,
        _ => return Err(unknown(kind)),
    }))
}

fn unknown(kind: u8) -> penstock_core::Error {
    unreadable(format!("a JSON value of type {kind} is not understood"))
}

/// The length comes first, seven bits to a byte.
fn variable_length_bytes<'a>(input: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let mut length = 0;
    for shift in (0..35).step_by(7) {
        let byte = input.byte()?;
        length |= usize::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            break;
        }
    }
    input.take(length)
}

/// A count and a size, an entry for each key, an entry for each value, and then what the entries point at.
fn container(is_object: bool, offset_bytes: usize, whole: Cursor<'_>, depth: u32) -> Result<Json> {
    let mut entries = whole;
    let count = entries.little_endian(offset_bytes)?;
    entries.take(offset_bytes)?;
    let at = |offset: u64| {
        let mut rest = whole;
        rest.take(offset as usize).map(|_| rest)
    };
    let mut keys = Vec::new();
    for _ in (0..count).take_while(|_| is_object) {
        let (offset, length) = (entries.little_endian(offset_bytes)?, entries.little_endian(2)?);
        keys.push(utf8(at(offset)?.take(length as usize)?)?.to_string());
    }
    let mut values = Vec::new();
    for _ in 0..count {
        let (kind, mut entry) = (entries.byte()?, Cursor(entries.take(offset_bytes)?));
        let inlined = matches!(kind, 4..=6) || (matches!(kind, 7 | 8) && offset_bytes == 4);
        values.push(value(kind, if inlined { entry } else { at(entry.little_endian(offset_bytes)?)? }, depth)?);
    }
    Ok(if is_object { Json::Object(keys.into_iter().zip(values).collect()) } else { Json::Array(values) })
}

/// A value of an SQL type that JSON lacks.
fn opaque(column_type: u8, mut data: Cursor<'_>) -> Result<String> {
    use super::table_map::wire::{DATE, DATETIME, NEW_DECIMAL, TIME, TIMESTAMP};
    if column_type == NEW_DECIMAL {
        let (precision, scale) = (data.byte()?, data.byte()?);
        return decimal::read(&mut data, precision, scale);
    }
    if !matches!(column_type, DATE | DATETIME | TIMESTAMP | TIME) {
        // The server breaks its base64 into lines of 76 characters, which hold 57 bytes.
        let lines: Vec<_> = data.0.chunks(57).map(|line| base64::prelude::BASE64_STANDARD.encode(line)).collect();
        return Ok(quoted(&format!("base64:type{column_type}:{}", lines.join("\n"))));
    }
    let packed = data.signed_little_endian(8)?;
    let (bits, microseconds) = (packed.unsigned_abs() >> 24, (packed.unsigned_abs() & 0xff_ffff) as u32);
    Ok(match column_type {
        TIME => format!("\"{}\"", format_time(packed.signum() * temporal::unpack_time(bits, microseconds))),
        DATE => format!("\"{}\"", format_date(&temporal::unpack_datetime(bits, microseconds))),
        _ => format!("\"{}\"", format_datetime(&temporal::unpack_datetime(bits, microseconds))),
    })
}
