//! The values that a script computes with, and their types.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use bigdecimal::BigDecimal;
use jiff::tz::TimeZone;
use penstock_core::DateTime;
use regex::Regex;

use super::{number, time};

/// A fault gives its cause, and never a value of the row.
pub(super) type Outcome<T> = Result<T, Cow<'static, str>>;

#[derive(Clone, Debug)]
pub(super) enum Datum {
    Null,
    Bool(bool),
    /// Within what a BIGINT holds, signed or not.
    Whole(i128),
    Decimal(BigDecimal),
    Double(f64),
    Text(String),
    Bytes(Vec<u8>),
    Date(DateTime),
    Moment(DateTime),
    /// Signed microseconds.
    Time(i64),
    // The rest are only ever arguments.
    Omitted,
    List(Arc<[Datum]>),
    /// As it is written, and for the whole of a text.
    Pattern(Arc<[Regex; 2]>),
    Zone(TimeZone),
    Format(Arc<time::Format>),
}

/// With what it takes to choose the type of an added column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Null,
    Bool,
    /// A wide one can pass the largest signed BIGINT.
    Whole {
        wide: bool,
    },
    Decimal {
        scale: u8,
    },
    Double,
    Text {
        longest: usize,
    },
    Bytes,
    Date,
    Moment {
        precision: u8,
    },
    Time,
    List,
}

impl Type {
    pub const WHOLE: Self = Self::Whole { wide: false };

    pub fn is_number(self) -> bool {
        matches!(self, Self::Bool | Self::Whole { .. } | Self::Decimal { .. } | Self::Double)
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Text { .. })
    }

    pub fn scale(self) -> u8 {
        if let Self::Decimal { scale } = self { scale } else { 0 }
    }

    /// The most characters that a value has as text.
    pub fn longest(self) -> usize {
        match self {
            Self::Text { longest } => longest,
            Self::Decimal { .. } => 67,
            _ => 32,
        }
    }

    /// The type that holds the values of both.
    pub fn join(self, other: Self) -> Option<Self> {
        use Type::*;
        Some(match (self, other) {
            (Null, one) | (one, Null) => one,
            _ if self == other => self,
            (Text { longest: a }, Text { longest: b }) => Text { longest: a.max(b) },
            (Moment { precision: a }, Moment { precision: b }) => Moment { precision: a.max(b) },
            (Date, moment @ Moment { .. }) | (moment @ Moment { .. }, Date) => moment,
            _ if !self.is_number() || !other.is_number() => return None,
            (Double, _) | (_, Double) => Double,
            (Decimal { .. }, _) | (_, Decimal { .. }) => Decimal { scale: self.scale().max(other.scale()) },
            _ => Whole { wide: [self, other].contains(&Whole { wide: true }) },
        })
    }

    /// Text is read as a value of the other type.
    pub fn compares_with(self, other: Self) -> bool {
        ![self, other].contains(&Self::List) && (self.join(other).is_some() || self.is_text() || other.is_text())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Null => "NULL",
            Self::Bool => "true or false",
            Self::Whole { .. } | Self::Decimal { .. } | Self::Double => "a number",
            Self::Text { .. } => "text",
            Self::Bytes => "binary data",
            Self::Date | Self::Moment { .. } => "a date",
            Self::Time => "a time of day",
            Self::List => "a list",
        })
    }
}

impl Datum {
    /// Of a literal.
    pub fn kind(&self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::Whole(number) => Type::Whole { wide: *number > i64::MAX.into() },
            Self::Decimal(number) => {
                Type::Decimal { scale: number.fractional_digit_count().clamp(0, number::MAX_SCALE.into()) as u8 }
            }
            Self::Text(text) => Type::Text { longest: text.chars().count() },
            Self::List(_) => Type::List,
            _ => Type::Null,
        }
    }

    /// Makes a value of one branch behave as those of the others do.
    pub fn widen(self, kind: Type) -> Outcome<Self> {
        Ok(match (&self, kind) {
            (Self::Bool(truth), Type::Whole { .. }) => Self::Whole((*truth).into()),
            (Self::Bool(_) | Self::Whole(_), Type::Decimal { .. }) => Self::Decimal(number::decimal(&self)?),
            (Self::Bool(_) | Self::Whole(_) | Self::Decimal(_), Type::Double) => Self::Double(number::double(&self)?),
            (Self::Date(date), Type::Moment { .. }) => Self::Moment(*date),
            _ => self,
        })
    }

    /// `None` is unknown.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Bool(truth) => Some(*truth),
            Self::Null => None,
            number => number::compare(number, &Self::Whole(0)).ok().map(Ordering::is_ne),
        }
    }

    pub fn text(&self) -> Outcome<Cow<'_, str>> {
        Ok(Cow::Owned(match self {
            Self::Text(text) => return Ok(Cow::Borrowed(text)),
            Self::Bool(truth) => truth.to_string(),
            Self::Whole(number) => number.to_string(),
            Self::Decimal(number) => number.to_plain_string(),
            Self::Double(number) if *number == 0.0 || (1e-7..1e21).contains(&number.abs()) => number.to_string(),
            Self::Double(number) => format!("{number:e}"),
            Self::Date(date) => time::date_text(date),
            Self::Moment(moment) => time::moment_text(moment),
            Self::Time(microseconds) => time::clock_text(*microseconds),
            _ => return Err("a value is not text".into()),
        }))
    }

    pub fn bytes(&self) -> Outcome<&[u8]> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::Text(text) => Ok(text.as_bytes()),
            _ => Err("a value is not binary data".into()),
        }
    }

    /// Neither is NULL. Texts are compared by their code points.
    pub fn compare(&self, other: &Self) -> Outcome<Ordering> {
        use Datum::*;
        match (self, other) {
            (Text(_), Text(_)) | (Bytes(_), _) | (_, Bytes(_)) => Ok(self.bytes()?.cmp(other.bytes()?)),
            (Date(_) | Moment(_), _) | (_, Date(_) | Moment(_)) => {
                Ok(time::order(&time::moment(self)?, &time::moment(other)?))
            }
            (Time(_), _) | (_, Time(_)) => Ok(time::clock(self)?.cmp(&time::clock(other)?)),
            _ => number::compare(self, other),
        }
    }
}
