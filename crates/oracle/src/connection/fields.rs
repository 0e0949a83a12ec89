//! A fetched row.

use std::str::FromStr;

use penstock_sql::oracle::{DataType, TimeZoneKind};

/// A column of a query, as far as both drivers describe it alike.
#[derive(Clone, Debug)]
pub(crate) struct ResultColumn {
    pub name: String,
    /// `None` for a type that cannot be read.
    pub data_type: Option<DataType>,
}

impl ResultColumn {
    /// `declared` is the type as in DDL.
    pub fn new(name: &str, declared: &str) -> Self {
        let has = |word: &str| declared.contains(word);
        let data_type = match declared.split(['(', ' ']).next().unwrap_or_default() {
            "NUMBER" | "INTEGER" | "INT64" => {
                let scale = declared.split_once(',').and_then(|(_, rest)| rest.trim_matches([' ', ')']).parse().ok());
                Some(DataType::Number { precision: None, scale })
            }
            "FLOAT" => Some(DataType::Float { precision: 126 }),
            "BINARY_FLOAT" => Some(DataType::BinaryFloat),
            "BINARY_DOUBLE" => Some(DataType::BinaryDouble),
            family @ ("CHAR" | "NCHAR" | "VARCHAR" | "VARCHAR2" | "NVARCHAR" | "NVARCHAR2") => {
                let padded = family.ends_with("CHAR") && !has("VAR");
                Some(DataType::Character { length: 0, in_characters: None, padded, national: false })
            }
            "RAW" => Some(DataType::Raw { length: 0 }),
            "DATE" => Some(DataType::Date),
            "TIMESTAMP" if has("LOCAL") => Some(DataType::Timestamp { precision: 0, zone: TimeZoneKind::Local }),
            "TIMESTAMP" if has("ZONE") => Some(DataType::Timestamp { precision: 0, zone: TimeZoneKind::With }),
            "TIMESTAMP" => Some(DataType::Timestamp { precision: 0, zone: TimeZoneKind::Without }),
            "INTERVAL" if has("YEAR") => Some(DataType::YearToMonth { precision: 2 }),
            "INTERVAL" => Some(DataType::DayToSecond { day_precision: 2, precision: 6 }),
            "LONG" if has("RAW") => Some(DataType::LongRaw),
            "LONG" => Some(DataType::Long),
            "CLOB" | "NCLOB" => Some(DataType::Clob { national: false }),
            "BLOB" => Some(DataType::Blob),
            "ROWID" => Some(DataType::RowId),
            "UROWID" => Some(DataType::UniversalRowId),
            _ => None,
        };
        Self { name: name.into(), data_type }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Cell {
    #[default]
    Null,
    /// Also ROWID, LONG, CLOB, and NUMBER as exact decimal text without an exponent. An empty CLOB is empty text.
    Text(String),
    /// RAW, LONG RAW and BLOB.
    Bytes(Vec<u8>),
    Float(f32),
    Double(f64),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Fields(pub Vec<Cell>);

impl Fields {
    /// Empty for NULL.
    pub fn text(&self, index: usize) -> &str {
        match self.0.get(index) {
            Some(Cell::Text(text)) => text,
            _ => "",
        }
    }

    pub fn number<T: FromStr>(&self, index: usize) -> Option<T> {
        self.text(index).parse().ok()
    }
}
