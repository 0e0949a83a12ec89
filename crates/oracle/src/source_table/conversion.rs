//! An Oracle value as the value that the destination stores, and gives back when it is read.

use std::fmt::Debug;

use penstock_core::Value;
use penstock_sql::oracle::DataType;
use penstock_sql::oracle::translate::{Capacity, Target, text_length};

use super::datum::Datum;
use super::{Carried, number, time};

/// Why a value has no equal in its type.
pub(super) struct Misfit {
    pub cause: &'static str,
    /// A type that holds it.
    pub holder: Option<Target>,
    pub can_round: bool,
}

pub(super) type Converted = Result<Value, Misfit>;

impl Misfit {
    /// The type's text holds every value.
    pub fn new(cause: &'static str, source: &DataType) -> Self {
        Self { cause, holder: text_length(source).map(|length| Target::Varchar { length }), can_round: false }
    }
}

/// Counts a value that loses digits, if the user allows that.
pub(super) fn round(column: &Carried, rounded: &mut u64, misfit: impl FnOnce() -> Misfit) -> Result<(), Misfit> {
    *rounded += u64::from(column.round);
    if column.round { Ok(()) } else { Err(Misfit { can_round: true, ..misfit() }) }
}

pub(super) fn convert(datum: Datum, source: &DataType, column: &Carried, rounded: &mut u64) -> Converted {
    let target = column.target;
    match datum {
        Datum::Null => Ok(Value::Null),
        Datum::Number(plain) if target.is_text() => text(plain, source, target),
        Datum::Number(plain) => number::convert(plain, source, column, rounded),
        // Adding zero turns -0 into 0, as both Oracle and MySQL's literals do.
        Datum::Float(number) if target.is_text() => text(float_text(number + 0.0), source, target),
        Datum::Double(number) if target.is_text() => text(float_text(number + 0.0), source, target),
        Datum::Float(number) if number.is_finite() && target == Target::Float => Ok(Value::Float(number + 0.0)),
        Datum::Float(number) if number.is_finite() => Ok(Value::Double(f64::from(number) + 0.0)),
        Datum::Double(number) if number.is_finite() => Ok(Value::Double(number + 0.0)),
        Datum::Float(_) | Datum::Double(_) => Err(Misfit::new("it is NaN or infinite", source)),
        Datum::Text(mut value) => {
            if let DataType::Character { padded: true, .. } = source {
                value.truncate(value.trim_end_matches(' ').len());
            }
            text(value, source, target)
        }
        Datum::Bytes(bytes) => sized(bytes, target).ok_or(too_long(Target::Blob(Capacity::Long))),
        // TO_CHAR writes a corrupt date, and any in year 0, as zeros.
        Datum::Moment(moment, _) if !moment.is_possible() => {
            Err(Misfit { cause: "it is in year 0, or no date at all", holder: None, can_round: false })
        }
        Datum::Moment(moment, offset) if target.is_text() => text(time::text(moment, offset, source), source, target),
        Datum::Moment(moment, offset) => time::convert(moment, offset, source, column, rounded),
        Datum::Interval(interval) => text(time::interval_text(interval, source), source, target),
    }
}

/// The shortest digits that give the same float back.
pub(super) fn float_text(number: impl Debug) -> String {
    format!("{number:?}").replace("inf", "Inf")
}

fn too_long(holder: Target) -> Misfit {
    Misfit { cause: "it is too long", holder: Some(holder), can_round: false }
}

fn text(value: String, source: &DataType, target: Target) -> Converted {
    let converted = match target {
        Target::Char { length } | Target::Varchar { length } => {
            let fits = value.len() <= length as usize || value.chars().count() <= length as usize;
            fits.then(|| Value::Text(value.into_bytes()))
        }
        _ => sized(value.into_bytes(), target),
    };
    converted.ok_or_else(|| {
        let length = text_length(source).filter(|&length| length <= 4000);
        too_long(length.map_or(Target::Text(Capacity::Long), |length| Target::Varchar { length }))
    })
}

/// For the types that count bytes.
fn sized(bytes: Vec<u8>, target: Target) -> Option<Value> {
    let (room, value): (_, fn(_) -> _) = match target {
        Target::Text(capacity) => (capacity.bytes(), Value::Text),
        Target::Blob(capacity) => (capacity.bytes(), Value::Binary),
        Target::Varbinary { length } => (length.into(), Value::Binary),
        _ => return None,
    };
    (bytes.len() as u64 <= room).then(|| value(bytes))
}
