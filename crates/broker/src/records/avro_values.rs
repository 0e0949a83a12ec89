//! A column's type number and its values, in the union of DTS's schema.

use jiff::tz::Offset;
use penstock_core::{Column, ColumnType, DateTime, Value};

use super::avro::Avro;
use super::oracle::OracleType;
use super::values;

const NULL: i64 = 0;
const INTEGER: i64 = 1;
const CHARACTER: i64 = 2;
const DECIMAL: i64 = 3;
const FLOAT: i64 = 4;
const TIMESTAMP: i64 = 5;
const DATE_TIME: i64 = 6;
const ZONED_TIME: i64 = 7;
const BINARY_GEOMETRY: i64 = 8;
const BINARY_OBJECT: i64 = 10;
const TEXT_OBJECT: i64 = 11;
const EMPTY_OBJECT: i64 = 12;
/// DTS's SDK throws on the enum's other symbol.
const NONE: i64 = 1;

pub(super) struct Field {
    pub number: i64,
    oracle: Option<OracleType>,
    precision: i64,
    scale: i64,
}

fn mysql_number(column: &Column) -> i64 {
    let is_padded = || {
        let declared = column.declared.to_lowercase();
        declared.contains("char") && !declared.contains("var")
    };
    match column.kind {
        ColumnType::Integer { bytes: 3, .. } => 9,
        ColumnType::Integer { bytes: 4, .. } => 3,
        ColumnType::Integer { bytes, .. } => bytes.into(),
        ColumnType::Float => 4,
        ColumnType::Double => 5,
        ColumnType::Timestamp { .. } => 7,
        ColumnType::Date => 10,
        ColumnType::Time { .. } => 11,
        ColumnType::DateTime { .. } => 12,
        ColumnType::Year => 13,
        ColumnType::Bit => 16,
        ColumnType::Json => 245,
        ColumnType::Decimal => 246,
        ColumnType::Enum { .. } => 247,
        ColumnType::Set { .. } => 248,
        ColumnType::Binary | ColumnType::Unsupported => 252,
        ColumnType::Text if !is_padded() => 253,
        ColumnType::Text | ColumnType::Packed { .. } => 254,
        ColumnType::Geometry => 255,
    }
}

fn put_parts(out: &mut Vec<u8>, parts: [Option<i64>; 7]) -> &mut Vec<u8> {
    parts.into_iter().fold(out, |out, part| match part {
        Some(part) => out.long(1).long(part),
        None => out.long(NULL),
    })
}

fn put_double(out: &mut Vec<u8>, number: f64) -> &mut Vec<u8> {
    out.long(FLOAT).extend(number.to_le_bytes());
    out
}

impl Field {
    pub fn new(column: &Column, is_oracle: bool) -> Self {
        let (oracle, [precision, scale]) = (is_oracle.then(|| OracleType::of(&column.declared)), values::sizes(column));
        let usual = match column.kind {
            ColumnType::Integer { bytes, .. } => i64::from((u64::MAX >> (64 - 8 * bytes.clamp(1, 8))).ilog10()) + 1,
            ColumnType::Decimal => 10,
            _ => 0,
        };
        let number = oracle.map_or_else(|| mysql_number(column), |it| it as i64);
        Self { number, oracle, precision: precision.unwrap_or(usual), scale: scale.unwrap_or(0) }
    }

    /// `None` if the value is not of the column's type.
    pub fn put(&self, out: &mut Vec<u8>, column: &Column, value: &Value) -> Option<()> {
        match (value, self.oracle) {
            (Value::Null, _) => out.long(NULL),
            (Value::Unlogged, _) => out.long(EMPTY_OBJECT).long(NONE),
            (_, Some(kind)) => self.put_oracle(out, kind, value)?,
            (_, None) => self.put_mysql(out, column, value)?,
        };
        Some(())
    }

    fn put_mysql<'a>(&self, out: &'a mut Vec<u8>, column: &Column, value: &Value) -> Option<&'a mut Vec<u8>> {
        let (precision, scale) = (self.precision, self.scale);
        Some(match (&column.kind, value) {
            (ColumnType::Enum { .. }, _) => out.long(TEXT_OBJECT).bytes("ENUM").bytes(values::labels(column, value)?),
            (ColumnType::Set { .. }, _) => out.long(TEXT_OBJECT).bytes("SET").bytes(values::labels(column, value)?),
            (ColumnType::Year, Value::Unsigned(year)) => {
                put_parts(out.long(DATE_TIME), [Some(year.cast_signed()), None, None, None, None, None, None])
            }
            (_, Value::Int(number)) => out.long(INTEGER).long(precision).bytes(number.to_string()),
            (_, Value::Unsigned(number)) => out.long(INTEGER).long(precision).bytes(number.to_string()),
            (_, Value::Decimal(digits)) => out.long(DECIMAL).bytes(digits).long(precision).long(scale),
            (_, Value::Float(number)) => put_double(out, (*number).into()).long(precision).long(scale),
            (_, Value::Double(number)) => put_double(out, *number).long(precision).long(scale),
            (ColumnType::Timestamp { .. }, Value::DateTime(utc)) if *utc == DateTime::default() => {
                out.long(TIMESTAMP).long(0).long(0)
            }
            (ColumnType::Timestamp { .. }, Value::DateTime(utc)) => out
                .long(TIMESTAMP)
                .long(Offset::UTC.to_timestamp(utc.civil()?).ok()?.as_second())
                .long(utc.microsecond.into()),
            (kind, &Value::DateTime(DateTime { year, month, day, hour, minute, second, microsecond })) => {
                let parts = [
                    year.into(),
                    month.into(),
                    day.into(),
                    hour.into(),
                    minute.into(),
                    second.into(),
                    microsecond.into(),
                ];
                let count = if *kind == ColumnType::Date { 3 } else { parts.len() };
                put_parts(out.long(DATE_TIME), std::array::from_fn(|place| parts[..count].get(place).copied()))
            }
            (_, Value::Time(microseconds)) => {
                let [hour, minute, second, fraction] = values::time_parts(*microseconds).map(Some);
                put_parts(out.long(DATE_TIME), [None, None, None, hour, minute, second, fraction])
            }
            (ColumnType::Json, Value::Text(text)) => out.long(TEXT_OBJECT).bytes("JSON").bytes(text),
            (ColumnType::Packed { .. }, Value::Binary(bytes)) => {
                out.long(CHARACTER).bytes("ascii").bytes(values::unpacked(column, bytes)?)
            }
            (ColumnType::Geometry, Value::Binary(stored)) => {
                out.long(BINARY_GEOMETRY).bytes("GEOMETRY").bytes(values::geometry(stored).1)
            }
            // DTS's clients know it by its old name.
            (_, Value::Text(text)) => out
                .long(CHARACTER)
                .bytes(column.charset_name().filter(|name| *name != "utf8mb3").unwrap_or("utf8"))
                .bytes(text),
            (_, Value::Binary(bytes)) => out.long(BINARY_OBJECT).bytes("BLOB").bytes(bytes),
            (_, Value::Null | Value::Unlogged) => return None,
        })
    }

    fn put_oracle<'a>(&self, out: &'a mut Vec<u8>, kind: OracleType, value: &Value) -> Option<&'a mut Vec<u8>> {
        use OracleType::*;
        let (Value::Text(bytes) | Value::Binary(bytes)) = value else { return None };
        let text = || str::from_utf8(bytes).ok();
        Some(match kind {
            Number => out.long(DECIMAL).bytes(bytes).long(self.precision).long(self.scale),
            BinaryFloat => put_double(out, text()?.parse::<f32>().ok()?.into()).long(0).long(0),
            BinaryDouble => put_double(out, text()?.parse().ok()?).long(0).long(0),
            Varchar | Char | Long | Clob | Xml => out.long(CHARACTER).bytes("utf8").bytes(bytes),
            Date | Timestamp | YearToMonth | DayToSecond => put_parts(out.long(DATE_TIME), kind.parts(text()?)?.0),
            TimestampWithZone | TimestampWithLocalZone => {
                let (parts, offset) = kind.parts(text()?)?;
                put_parts(out.long(ZONED_TIME), parts).bytes(offset)
            }
            Raw => out.long(BINARY_OBJECT).bytes("RAW").bytes(bytes),
            LongRaw => out.long(BINARY_OBJECT).bytes("LONG_RAW").bytes(bytes),
            Blob => out.long(BINARY_OBJECT).bytes("BLOB").bytes(bytes),
            RowId => out.long(TEXT_OBJECT).bytes("ROWID").bytes(bytes),
            UniversalRowId => out.long(TEXT_OBJECT).bytes("UROWID").bytes(bytes),
        })
    }
}
