//! The conversion backwards, for finding or judging a row at the source by the values that the destination has.

use penstock_core::{DateTime, ErrorKind, Result, RowFilter, Value};
use penstock_sql::oracle::translate::decimal;
use penstock_sql::oracle::{DataType, TimeZoneKind};

use super::{DATE_FORMAT, SourceTable, reference};
use crate::connection::literal;

/// Five bytes for each keep a literal under Oracle's 4,000.
const UNISTR_CHARACTERS: usize = 350;

impl SourceTable {
    /// One for each part of the layout's identity; none if it has no identity.
    pub fn key_columns(&self) -> Vec<String> {
        self.identity.iter().map(|&index| self.source_column(index).map_or("t.ROWID".into(), reference)).collect()
    }

    /// It has the column's own type, so that the column is not converted and its index can be used.
    pub fn key_literal(&self, part: usize, value: &Value) -> Result<String> {
        let source =
            self.identity.get(part).map(|&it| self.source_column(it).map_or(&DataType::RowId, |it| &it.data_type));
        source.and_then(|source| key_literal(source, value)).ok_or_else(|| {
            ErrorKind::Internal.because(format!("A value cannot be part {} of the key of {self}", part + 1))
        })
    }

    /// As [`Self::key_literal`], for any column.
    pub fn literal(&self, index: usize, value: &Value) -> Result<String> {
        let literal = self.source_column(index).and_then(|column| key_literal(&column.data_type, value));
        literal.ok_or_else(|| {
            ErrorKind::Internal.because(format!("A value cannot be that of column {} of {self}", index + 1))
        })
    }

    /// In parentheses.
    pub fn condition(&self, filter: &RowFilter) -> String {
        format!("({})", filter.spell(|index| self.source_column(index).map_or("t.ROWID".into(), reference)))
    }

    /// It is compared as the column is: a bare literal would be padded like a CHAR, and a bare NULL have no type.
    pub fn typed_literal(&self, index: usize, value: &Value) -> Result<String> {
        let unfit = || ErrorKind::Internal.because(format!("A value cannot be that of column {} of {self}", index + 1));
        let column = self.columns.get(index).ok_or_else(unfit)?;
        let source = self.source(column);
        if column.round {
            return Err(ErrorKind::Unsupported
                .because(format!("The filter of {self} reads {}, whose values the task may round", source.name))
                .with_remedy("Override the column's type with one that holds its values, in place of rounding."));
        }
        let literal = if *value == Value::Null { Some("NULL".into()) } else { key_literal(&source.data_type, value) };
        Ok(format!("CAST({} AS {})", literal.ok_or_else(unfit)?, source.data_type))
    }
}

fn key_literal(source: &DataType, value: &Value) -> Option<String> {
    let text = match value {
        Value::Binary(bytes) if matches!(source, DataType::Raw { .. }) => {
            return Some(format!("HEXTORAW('{}')", hex::encode_upper(bytes)));
        }
        Value::Text(bytes) | Value::Binary(bytes) => std::str::from_utf8(bytes).ok()?.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Unsigned(number) => number.to_string(),
        Value::Decimal(digits) => digits.clone(),
        Value::Float(number) => format!("{number:E}"),
        Value::Double(number) => format!("{number:E}"),
        Value::DateTime(moment) => moment_text(moment, source),
        Value::Unlogged | Value::Null | Value::Time(_) => return None,
    };
    let call = |function: &str, text: &str| format!("{function}({})", literal(text));
    let formatted =
        |function: &str, text: &str, tail: &str| format!("{function}({}, '{DATE_FORMAT}{tail}')", literal(text));
    let fraction = if text.contains('.') { ".FF" } else { "" };
    Some(match *source {
        DataType::Number { .. } | DataType::Float { .. } => decimal::from_text(&text)?,
        DataType::BinaryFloat => call("TO_BINARY_FLOAT", &text),
        DataType::BinaryDouble => call("TO_BINARY_DOUBLE", &text),
        DataType::Character { length, in_characters, padded, national } => {
            // Only a literal and a CHAR are compared with padding. An empty literal would be NULL.
            let text = if text.is_empty() && padded { " " } else { &text };
            let unit = if in_characters == Some(true) { "CHAR" } else { "BYTE" };
            match (national, padded) {
                (false, _) if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) => literal(text),
                (_, false) => unistr(text, national),
                (false, true) => format!("CAST({} AS CHAR({length} {unit}))", unistr(text, national)),
                (true, true) => format!("CAST({} AS NCHAR({length}))", unistr(text, national)),
            }
        }
        DataType::Date => formatted("TO_DATE", &text, ""),
        DataType::Timestamp { zone: TimeZoneKind::With, .. } => {
            formatted("TO_TIMESTAMP_TZ", &text, &format!("{fraction} TZH:TZM"))
        }
        // Sessions are in UTC.
        DataType::Timestamp { .. } => formatted("TO_TIMESTAMP", text.trim_end_matches(" +00:00"), fraction),
        DataType::YearToMonth { .. } => call("TO_YMINTERVAL", &text),
        DataType::DayToSecond { .. } => call("TO_DSINTERVAL", &text),
        DataType::RowId => call("CHARTOROWID", &text),
        DataType::UniversalRowId => literal(&text),
        _ => return None,
    })
}

fn moment_text(
    &DateTime { year, month, day, hour, minute, second, microsecond }: &DateTime,
    source: &DataType,
) -> String {
    let text = format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
    match source {
        DataType::Timestamp { zone: TimeZoneKind::With, .. } => format!("{text}.{microsecond:06} +00:00"),
        DataType::Timestamp { .. } => format!("{text}.{microsecond:06}"),
        _ => text,
    }
}

/// SQL text passes through the database's character set, which may lack what a national column holds.
fn unistr(text: &str, national: bool) -> String {
    let escaped = |character: &char| match character {
        ' '..='~' if !matches!(character, '\\' | '\'') => character.to_string(),
        _ => character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\{unit:04X}")).collect(),
    };
    let characters: Vec<_> = text.chars().collect();
    let calls = characters.chunks(UNISTR_CHARACTERS).map(|chunk| chunk.iter().map(escaped).collect::<String>());
    // Piece by piece, since national text holds only half as many characters.
    let call = |body| if national { format!("UNISTR('{body}')") } else { format!("TO_CHAR(UNISTR('{body}'))") };
    calls.map(call).collect::<Vec<_>>().join(" || ")
}
