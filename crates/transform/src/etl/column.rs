//! Between a column's stored values and a script's. Nothing is rounded or cut on the way back.

use penstock_core::{Charset, Column, ColumnType, DateTime, Value};

use super::charset::Codec;
use super::datum::{Datum, Outcome, Type};
use super::{number, time};

/// Text that can be no longer gets a VARCHAR, which can be indexed.
const SHORT_TEXT: usize = 255;
const SHOWN_CHARS: usize = 200;

/// A column, with what its declaration says.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub column: Column,
    codec: Option<Codec>,
    /// The type's name, in lower case.
    family: String,
    /// The numbers in its parentheses.
    size: Option<usize>,
    scale: u8,
    /// Oracle's numbers have no zeros at their end, whatever type they are given.
    trims_zeros: bool,
}

impl Slot {
    pub fn new(column: &Column, is_from_oracle: bool) -> Self {
        let declared = column.declared.to_lowercase();
        let (family, rest) = declared.split_once('(').unwrap_or((&declared, ""));
        let mut numbers = rest.split([',', ')']).map(str::trim);
        Self {
            column: column.clone(),
            codec: Codec::named(column.charset_name().unwrap_or("utf8mb4")),
            family: family.trim().into(),
            size: numbers.next().and_then(|it| it.parse().ok()),
            scale: numbers.next().and_then(|it| it.parse().ok()).unwrap_or(0),
            trims_zeros: is_from_oracle,
        }
    }

    /// A column that holds every value of the type.
    pub fn added(name: &str, kind: Type) -> Self {
        let (kind, declared) = match kind {
            Type::Bool => (ColumnType::Integer { bytes: 1, unsigned: false }, "tinyint(1)".into()),
            Type::Whole { wide: false } => (ColumnType::Integer { bytes: 8, unsigned: false }, "bigint".into()),
            Type::Whole { wide: true } => (ColumnType::Decimal, "decimal(20,0)".into()),
            Type::Decimal { scale } => (ColumnType::Decimal, format!("decimal(65,{scale})")),
            Type::Double => (ColumnType::Double, "double".into()),
            Type::Bytes => (ColumnType::Binary, "longblob".into()),
            Type::Date => (ColumnType::Date, "date".into()),
            Type::Moment { precision: 0 } => (ColumnType::DateTime { precision: 0 }, "datetime".into()),
            Type::Moment { precision } => (ColumnType::DateTime { precision }, format!("datetime({precision})")),
            Type::Time => (ColumnType::Time { precision: 6 }, "time(6)".into()),
            _ if kind.longest() <= SHORT_TEXT => (ColumnType::Text, format!("varchar({SHORT_TEXT})")),
            _ => (ColumnType::Text, "longtext".into()),
        };
        let charset = (kind == ColumnType::Text).then(|| Charset { name: "utf8mb4".into(), collation: None });
        let name = name.into();
        Self::new(
            &Column { name, kind, declared, charset, nullable: true, generated: false, zone_dependent: false },
            false,
        )
    }

    /// An error says why a script can neither read nor set the column.
    pub fn kind(&self) -> Result<Type, String> {
        Ok(match &self.column.kind {
            ColumnType::Integer { bytes, unsigned } => Type::Whole { wide: *bytes == 8 && *unsigned },
            ColumnType::Bit => Type::Whole { wide: self.size == Some(64) },
            ColumnType::Year => Type::WHOLE,
            ColumnType::Decimal => Type::Decimal { scale: self.scale.min(number::MAX_SCALE) },
            ColumnType::Float | ColumnType::Double => Type::Double,
            ColumnType::Date => Type::Date,
            ColumnType::DateTime { precision } | ColumnType::Timestamp { precision } => {
                Type::Moment { precision: *precision }
            }
            ColumnType::Time { .. } => Type::Time,
            ColumnType::Text if self.codec.is_none() => {
                let (name, charset) = (&self.column.name, self.column.charset_name().unwrap_or_default());
                return Err(format!(
                    "{name} is in the character set {charset}, which a script cannot convert exactly."
                ));
            }
            ColumnType::Text | ColumnType::Json => Type::Text { longest: self.longest().unwrap_or(usize::MAX) },
            ColumnType::Enum { labels } => Type::Text { longest: labels.iter().map(String::len).max().unwrap_or(0) },
            ColumnType::Set { labels } => Type::Text { longest: labels.iter().map(|it| it.len() + 1).sum() },
            _ => Type::Bytes,
        })
    }

    /// In characters. TEXT(n) and BLOB(n) only choose among the sizes of their families.
    fn longest(&self) -> Option<usize> {
        self.size.filter(|_| !self.family.contains("text") && !self.family.contains("blob"))
    }

    /// The value has been logged.
    pub fn load(&self, value: &Value) -> Outcome<Datum> {
        Ok(match (value, &self.column.kind) {
            (Value::Null | Value::Unlogged, _) => Datum::Null,
            (Value::Unsigned(index), ColumnType::Enum { labels }) => {
                let label = index.checked_sub(1).and_then(|index| labels.get(index as usize));
                Datum::Text(label.cloned().unwrap_or_default())
            }
            (Value::Unsigned(mask), ColumnType::Set { labels }) => {
                let members = labels.iter().zip(0..64).filter(|(_, bit)| mask >> bit & 1 == 1);
                Datum::Text(members.map(|(label, _)| label.as_str()).collect::<Vec<_>>().join(","))
            }
            (Value::Int(number), _) => Datum::Whole((*number).into()),
            (Value::Unsigned(number), _) => Datum::Whole((*number).into()),
            // By its shortest digits, so that the FLOAT 1.1 equals 1.1.
            (Value::Float(number), _) => Datum::Double(number.to_string().parse().unwrap_or(f64::from(*number))),
            (Value::Double(number), _) => Datum::Double(*number),
            (Value::Decimal(digits), _) => {
                let number = digits.parse().map_err(|_| "a DECIMAL is damaged")?;
                Datum::Decimal(if self.trims_zeros { number::trimmed(number) } else { number })
            }
            (Value::DateTime(date), ColumnType::Date) => Datum::Date(*date),
            (Value::DateTime(moment), _) => Datum::Moment(*moment),
            (Value::Time(microseconds), _) => Datum::Time(*microseconds),
            (Value::Text(bytes), _) => Datum::Text(
                self.codec
                    .and_then(|codec| codec.decode(bytes))
                    .ok_or_else(|| format!("a character of {} has no exact equal in Unicode", self.column.name))?,
            ),
            (Value::Binary(bytes), _) => Datum::Bytes(bytes.clone()),
        })
    }

    pub fn store(&self, datum: &Datum) -> Outcome<Value> {
        if matches!(datum, Datum::Null) {
            return if self.column.nullable {
                Ok(Value::Null)
            } else {
                Err("the result is NULL, and the column is NOT NULL".into())
            };
        }
        self.fit(datum)?.map_err(|why| format!("the result does not fit {}: {why}", self.column.declared).into())
    }

    /// The inner error says why it does not fit.
    fn fit(&self, datum: &Datum) -> Outcome<Result<Value, &'static str>> {
        const RANGE: &str = "it is out of range";
        const LABEL: &str = "it is not among the labels";
        let unsigned = |bits: usize| -> Outcome<_> {
            let number = u64::try_from(number::whole(datum)?).ok();
            Ok(number.filter(|it| (64 - it.leading_zeros()) as usize <= bits).map(Value::Unsigned).ok_or(RANGE))
        };
        Ok(match &self.column.kind {
            ColumnType::Integer { bytes, unsigned: true } => unsigned(usize::from(*bytes) * 8)?,
            ColumnType::Integer { bytes, .. } => {
                let (number, limit) = (number::whole(datum)?, 1i128 << (bytes * 8 - 1));
                (-limit..limit).contains(&number).then_some(Value::Int(number as i64)).ok_or(RANGE)
            }
            ColumnType::Bit => unsigned(self.size.unwrap_or(1))?,
            ColumnType::Year if matches!(number::whole(datum)?, 0 | 1901..=2155) => unsigned(16)?,
            ColumnType::Year => Err(RANGE),
            ColumnType::Decimal => match number::at_scale(&number::decimal(datum)?, self.scale) {
                None => Err("it has too many decimal places, which op_round would remove"),
                Some(number) if number.digits() > self.size.unwrap_or(10) as u64 => Err(RANGE),
                Some(number) => Ok(Value::Decimal(number.to_plain_string())),
            },
            ColumnType::Float => {
                Some(number::double(datum)? as f32).filter(|it| it.is_finite()).map(Value::Float).ok_or(RANGE)
            }
            ColumnType::Double => {
                Some(number::double(datum)?).filter(|it| it.is_finite()).map(Value::Double).ok_or(RANGE)
            }
            ColumnType::Date => match time::moment(datum)? {
                date @ DateTime { hour: 0, minute: 0, second: 0, microsecond: 0, .. } => Ok(Value::DateTime(date)),
                _ => Err("it has a time of day"),
            },
            ColumnType::DateTime { precision } | ColumnType::Timestamp { precision } => {
                let moment = time::moment(datum)?;
                with_precision(moment.microsecond.into(), *precision, Value::DateTime(moment))
            }
            ColumnType::Time { precision } => {
                let microseconds = time::clock(datum)?;
                with_precision(microseconds, *precision, Value::Time(microseconds))
            }
            ColumnType::Enum { labels } => {
                label(labels, &datum.text()?).map(|index| Value::Unsigned(index + 1)).ok_or(LABEL)
            }
            ColumnType::Set { labels } => {
                let text = datum.text()?;
                let mut members = text.split(',').filter(|_| !text.is_empty());
                members
                    .try_fold(0, |mask, it| Some(mask | 1 << label(labels, it)?.min(63)))
                    .map(Value::Unsigned)
                    .ok_or(LABEL)
            }
            ColumnType::Json if serde_json::from_str::<serde::de::IgnoredAny>(&datum.text()?).is_err() => {
                Err("it is not JSON")
            }
            ColumnType::Text | ColumnType::Json => {
                let text = datum.text()?;
                let text = if self.family == "char" { text.trim_end_matches(' ') } else { &text };
                let bytes = self
                    .codec
                    .and_then(|codec| codec.encode(text))
                    .ok_or("the character set lacks one of its characters");
                bytes.and_then(|bytes| self.sized(text.chars().count(), bytes)).map(Value::Text)
            }
            ColumnType::Packed { bytes } if datum.bytes()?.len() != usize::from(*bytes) => Err("it has another length"),
            _ => {
                let mut bytes = datum.bytes()?.to_vec();
                if self.family == "binary" {
                    bytes.resize(bytes.len().max(self.size.unwrap_or(1)), 0);
                }
                self.sized(bytes.len(), bytes).map(Value::Binary)
            }
        })
    }

    fn sized(&self, length: usize, bytes: Vec<u8>) -> Result<Vec<u8>, &'static str> {
        let capacity = match self.family.as_str() {
            "tinytext" | "tinyblob" => 0xff,
            "text" | "blob" if self.size.is_none() => 0xffff,
            "mediumtext" | "mediumblob" => 0xff_ffff,
            _ => usize::MAX,
        };
        let fits = bytes.len() <= capacity && self.longest().is_none_or(|longest| length <= longest);
        if fits { Ok(bytes) } else { Err("it is too long") }
    }
}

fn with_precision(microseconds: i64, precision: u8, value: Value) -> Result<Value, &'static str> {
    let is_exact = microseconds % 10i64.pow(6 - u32::from(precision.min(6))) == 0;
    if is_exact { Ok(value) } else { Err("its seconds have too many decimal places") }
}

fn label(labels: &[String], text: &str) -> Option<u64> {
    labels.iter().position(|label| label == text).map(|index| index as u64)
}

/// A value for people to read, with bytes in hex. `None` is NULL.
pub fn spell(value: &Value, column: &Column) -> Option<String> {
    spell_start(value, column, usize::MAX)
}

/// As [`spell`] gives it, cut short.
pub fn show(value: &Value, column: &Column) -> Option<String> {
    let text = spell_start(value, column, SHOWN_CHARS)?;
    let is_cut = text.chars().nth(SHOWN_CHARS).is_some();
    Some(text.chars().take(SHOWN_CHARS).chain(is_cut.then_some('…')).collect())
}

fn spell_start(value: &Value, column: &Column, most_bytes: usize) -> Option<String> {
    let hex = |bytes: &[u8]| bytes.iter().take(most_bytes).fold("0x".to_owned(), |all, it| all + &format!("{it:02X}"));
    Some(match (Slot::new(column, false).load(value), value) {
        (_, Value::Binary(bytes)) | (Err(_), Value::Text(bytes)) => hex(bytes),
        (datum, _) => datum.ok()?.text().ok()?.into_owned(),
    })
}
