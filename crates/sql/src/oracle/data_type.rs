//! Oracle's column types. ANSI names are resolved as the server resolves them.

use super::ObjectName;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeZoneKind {
    Without,
    With,
    Local,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DataType {
    /// With neither precision nor scale, the point floats.
    Number {
        precision: Option<u8>,
        scale: Option<i8>,
    },
    /// A NUMBER whose precision counts bits.
    Float {
        precision: u8,
    },
    BinaryFloat,
    BinaryDouble,
    /// CHAR, VARCHAR2, NCHAR and NVARCHAR2. `in_characters` is `None` where the session decides.
    Character {
        length: u32,
        in_characters: Option<bool>,
        padded: bool,
        national: bool,
    },
    Raw {
        length: u32,
    },
    Date,
    Timestamp {
        precision: u8,
        zone: TimeZoneKind,
    },
    YearToMonth {
        precision: u8,
    },
    DayToSecond {
        day_precision: u8,
        precision: u8,
    },
    Long,
    LongRaw,
    Clob {
        national: bool,
    },
    Blob,
    RowId,
    UniversalRowId,
    Xml,
    /// BFILE, BOOLEAN, JSON, VECTOR, a REF, or a user's own type.
    Other(ObjectName),
}

impl DataType {
    /// The row holds only a locator.
    pub fn is_lob(&self) -> bool {
        matches!(self, Self::Clob { .. } | Self::Blob | Self::Xml)
    }

    pub fn is_long(&self) -> bool {
        matches!(self, Self::Long | Self::LongRaw)
    }

    /// Whether supplemental logging leaves it out, and the redo may give its value apart from its row.
    pub fn is_large(&self) -> bool {
        match *self {
            Self::Character { length, national: true, .. } | Self::Raw { length } => length > 2000,
            Self::Character { length, .. } => length > 4000,
            _ => self.is_lob() || self.is_long(),
        }
    }
}
