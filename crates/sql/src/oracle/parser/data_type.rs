use std::ops::RangeInclusive;

use super::{Parsed, Parser};
use crate::oracle::{DataType, TimeZoneKind};

const MAX_STRING_LENGTH: i64 = 32767;

/// Longer names come before their beginnings. The flags are `padded` and `national`.
const CHARACTER_TYPES: [(&[&str], bool, bool); 4] = [
    (&["VARCHAR2", "VARCHAR", "CHARACTER VARYING", "CHAR VARYING"], false, false),
    (&["NVARCHAR2", "NATIONAL CHARACTER VARYING", "NATIONAL CHAR VARYING", "NCHAR VARYING"], false, true),
    (&["CHAR", "CHARACTER"], true, false),
    (&["NCHAR", "NATIONAL CHARACTER", "NATIONAL CHAR"], true, true),
];

const PLAIN_TYPES: [(&[&str], DataType); 13] = [
    (&["INTEGER", "INT", "SMALLINT"], DataType::Number { precision: None, scale: Some(0) }),
    (&["DOUBLE PRECISION"], DataType::Float { precision: 126 }),
    (&["REAL"], DataType::Float { precision: 63 }),
    (&["BINARY_FLOAT"], DataType::BinaryFloat),
    (&["BINARY_DOUBLE"], DataType::BinaryDouble),
    (&["DATE"], DataType::Date),
    (&["LONG RAW"], DataType::LongRaw),
    (&["LONG VARCHAR", "LONG"], DataType::Long),
    (&["CLOB"], DataType::Clob { national: false }),
    (&["NCLOB"], DataType::Clob { national: true }),
    (&["BLOB"], DataType::Blob),
    (&["ROWID"], DataType::RowId),
    (&["XMLTYPE"], DataType::Xml),
];

impl Parser<'_> {
    pub(super) fn data_type(&mut self) -> Parsed<DataType> {
        if let Some((_, padded, national)) = CHARACTER_TYPES.into_iter().find(|(names, ..)| self.take_any(names)) {
            return self.character_type(padded, national);
        }
        if let Some((_, plain)) = PLAIN_TYPES.into_iter().find(|(names, _)| self.take_any(names)) {
            return Ok(plain);
        }
        Ok(if self.take("NUMBER") {
            self.number_type(None)?
        } else if self.take_any(&["NUMERIC", "DECIMAL", "DEC"]) {
            self.number_type(Some(0))?
        } else if self.take("FLOAT") {
            DataType::Float { precision: self.size(1..=126)?.unwrap_or(126) }
        } else if self.take("RAW") {
            DataType::Raw { length: self.size(1..=MAX_STRING_LENGTH)?.ok_or_else(|| self.unexpected("a length"))? }
        } else if self.take("UROWID") {
            self.size::<u32>(1..=4000)?;
            DataType::UniversalRowId
        } else if self.take("TIMESTAMP") {
            DataType::Timestamp { precision: self.size(0..=9)?.unwrap_or(6), zone: self.time_zone_kind() }
        } else if self.take("INTERVAL YEAR") {
            let precision = self.size(0..=9)?.unwrap_or(2);
            self.expect("TO MONTH")?;
            DataType::YearToMonth { precision }
        } else if self.take("INTERVAL DAY") {
            let day_precision = self.size(0..=9)?.unwrap_or(2);
            self.expect("TO SECOND")?;
            DataType::DayToSecond { day_precision, precision: self.size(0..=9)?.unwrap_or(6) }
        } else {
            self.named_type()?
        })
    }

    fn time_zone_kind(&mut self) -> TimeZoneKind {
        if self.take("WITH TIME ZONE") {
            TimeZoneKind::With
        } else if self.take("WITH LOCAL TIME ZONE") {
            TimeZoneKind::Local
        } else {
            TimeZoneKind::Without
        }
    }

    fn named_type(&mut self) -> Parsed<DataType> {
        self.take("REF");
        let name = self.object_name()?;
        if self.sees("(") {
            self.skip();
        }
        let is_built_in = matches!(name.schema.as_deref(), None | Some("SYS" | "PUBLIC"));
        Ok(if is_built_in && name.name == "XMLTYPE" { DataType::Xml } else { DataType::Other(name) })
    }

    fn character_type(&mut self, padded: bool, national: bool) -> Parsed<DataType> {
        let (mut length, mut in_characters) = (1, national.then_some(true));
        if !padded || self.sees("(") {
            self.expect("(")?;
            length = self.integer(1..=MAX_STRING_LENGTH)?;
            if self.sees_any(&["CHAR", "BYTE"]) {
                in_characters = Some(self.sees("CHAR"));
                self.skip();
            }
            self.expect(")")?;
        }
        Ok(DataType::Character { length, in_characters, padded, national })
    }

    fn number_type(&mut self, bare_scale: Option<i8>) -> Parsed<DataType> {
        if !self.take("(") {
            return Ok(DataType::Number { precision: None, scale: bare_scale });
        }
        let precision = if self.take("*") { None } else { Some(self.integer(1..=38)?) };
        let scale = if self.take(",") { Some(self.integer(-84..=127)?) } else { precision.map(|_| 0).or(bare_scale) };
        self.expect(")")?;
        Ok(DataType::Number { precision, scale })
    }

    fn size<T: TryFrom<i64>>(&mut self, range: RangeInclusive<i64>) -> Parsed<Option<T>> {
        if !self.take("(") {
            return Ok(None);
        }
        let size = self.integer(range)?;
        self.expect(")")?;
        Ok(Some(size))
    }

    fn integer<T: TryFrom<i64>>(&mut self, range: RangeInclusive<i64>) -> Parsed<T> {
        let sign = if self.take("-") { -1 } else { 1 };
        let number = self.peek().and_then(|token| token.text.parse::<i64>().ok()).map(|number| sign * number);
        let number = number.filter(|number| range.contains(number)).and_then(|number| T::try_from(number).ok());
        let number =
            number.ok_or_else(|| self.unexpected(&format!("a number from {} to {}", range.start(), range.end())))?;
        self.skip();
        Ok(number)
    }
}
