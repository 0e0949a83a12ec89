//! Oracle's values reach the log as their exact text, and its columns with their own types.

/// DTS's numbers for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OracleType {
    Varchar = 1,
    Number = 2,
    Long = 8,
    Date = 12,
    Raw = 23,
    LongRaw = 24,
    Xml = 58,
    RowId = 69,
    Char = 96,
    BinaryFloat = 100,
    BinaryDouble = 101,
    Clob = 112,
    Blob = 113,
    Timestamp = 180,
    TimestampWithZone = 181,
    YearToMonth = 182,
    DayToSecond = 183,
    UniversalRowId = 208,
    TimestampWithLocalZone = 231,
}

impl OracleType {
    pub fn of(declared: &str) -> Self {
        match declared.split('(').next().unwrap_or_default() {
            "NUMBER" | "FLOAT" => Self::Number,
            "BINARY_FLOAT" => Self::BinaryFloat,
            "BINARY_DOUBLE" => Self::BinaryDouble,
            "CHAR" | "NCHAR" => Self::Char,
            "LONG" => Self::Long,
            "CLOB" | "NCLOB" => Self::Clob,
            "XMLTYPE" => Self::Xml,
            "DATE" => Self::Date,
            "TIMESTAMP" if declared.ends_with("LOCAL TIME ZONE") => Self::TimestampWithLocalZone,
            "TIMESTAMP" if declared.ends_with("TIME ZONE") => Self::TimestampWithZone,
            "TIMESTAMP" => Self::Timestamp,
            "INTERVAL YEAR" => Self::YearToMonth,
            "INTERVAL DAY" => Self::DayToSecond,
            "RAW" => Self::Raw,
            "LONG RAW" => Self::LongRaw,
            "BLOB" => Self::Blob,
            "ROWID" => Self::RowId,
            "UROWID" => Self::UniversalRowId,
            _ => Self::Varchar,
        }
    }

    /// Year to nanosecond, of a time or an interval, and the time's offset.
    pub fn parts(self, text: &str) -> Option<([Option<i64>; 7], &str)> {
        let (is_negative, unsigned) = (text.starts_with('-'), text.trim_start_matches(['+', '-']));
        let (unsigned, offset) = match self {
            Self::TimestampWithZone | Self::TimestampWithLocalZone => unsigned.rsplit_once(' ')?,
            _ => (unsigned, ""),
        };
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let (mut parts, is_interval) = ([None; 7], matches!(self, Self::YearToMonth | Self::DayToSecond));
        let first = if self == Self::DayToSecond { 2 } else { 0 };
        for (part, digits) in parts[first..6].iter_mut().zip(whole.split(['-', ' ', ':'])) {
            *part = Some(digits.parse().ok()?);
        }
        if parts[5].is_some() {
            parts[6] = Some(format!("{fraction:0<9}").parse().ok()?);
        }
        let negated = match is_negative {
            true if is_interval => parts.len(),
            is_before_year_one => is_before_year_one.into(),
        };
        parts[..negated].iter_mut().flatten().for_each(|part: &mut i64| *part = -*part);
        Some((parts, offset))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_intervals_keep_their_signs_and_digits() {
        for (declared, text, expected) in [
            ("DATE", "-4712-01-02 03:04:05", "-4712 1 2 3 4 5 0 "),
            ("TIMESTAMP(3) WITH TIME ZONE", "2031-05-09 14:00:00.050 -03:30", "2031 5 9 14 0 0 50000000 -03:30"),
            ("INTERVAL YEAR(3) TO MONTH", "-002-11", "-2 -11 _ _ _ _ _ "),
            ("INTERVAL DAY(2) TO SECOND(9)", "-04 23:00:05.000000001", "_ _ -4 -23 0 -5 -1 "),
        ] {
            let (parts, offset) = OracleType::of(declared).parts(text).unwrap();
            let shown = parts.map(|part| part.map_or("_".into(), |it| it.to_string())).join(" ");
            assert_eq!(format!("{shown} {offset}"), expected);
        }
    }
}
