//! Values as blocks store them, which LogMiner gives once a table's layout has changed.
//!
//! Nothing but the saved layout says what the bytes mean, so each value must be one that its column can hold.

use std::fmt::UpperExp;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use penstock_sql::oracle::{DataType, TimeZoneKind};

use super::literal::{bytes, national, of_another_type};
use super::{Moment, Value, number};
use crate::error::{Cause, Result};
use crate::sql_redo::Literal;

/// The database's character set is taken to be AL32UTF8, and its national one AL16UTF16.
pub(crate) fn from_internal(literal: Literal<'_>, data_type: &DataType) -> Result<Value> {
    let stored = match literal {
        Literal::Null => return Ok(Value::Null),
        Literal::Hex(digits) => bytes(&digits)?,
        _ => return Err(of_another_type()),
    };
    let unreadable =
        |what| Err(Cause::DictionaryMismatch.because(format!("the stored bytes of {what} are not decoded")));
    let value = match *data_type {
        _ if stored.is_empty() => Some(Value::Null),
        _ if data_type.is_large() => return unreadable("a LOB, a LONG or a 32K string"),
        DataType::Number { precision, scale } => {
            number::from_bytes(&stored).filter(|plain| number::fits(plain, precision, scale)).map(Value::Number)
        }
        DataType::Float { .. } => number::from_bytes(&stored).map(Value::Number),
        DataType::BinaryFloat => float_bits(&stored).map(|bits| binary_float(f32::from_be_bytes(bits))),
        DataType::BinaryDouble => float_bits(&stored).map(|bits| binary_float(f64::from_be_bytes(bits))),
        DataType::Character { length, national, .. } => {
            text(stored, national).filter(|text| text.chars().count() <= length as usize).map(Value::Text)
        }
        DataType::Raw { length } => (stored.len() <= length as usize).then_some(Value::Binary(stored)),
        DataType::Date => moment(&stored).filter(|_| stored.len() == 7).map(Value::Date),
        DataType::Timestamp { zone: TimeZoneKind::Without, .. } => moment(&stored).map(Value::Timestamp),
        DataType::Timestamp { zone: TimeZoneKind::With, .. } => match stored.split_last_chunk() {
            Some((_, [0x80..=0xff, _])) => return unreadable("a time zone region"),
            split => split.and_then(|(utc, &offset)| zoned(utc, offset)),
        },
        // It is stored in the database's zone, which the redo does not tell.
        DataType::Timestamp { zone: TimeZoneKind::Local, .. } => return unreadable("a local time zone"),
        DataType::YearToMonth { precision } => year_to_month(&stored, precision.into()),
        DataType::DayToSecond { day_precision, precision } => day_to_second(&stored, day_precision.into(), precision),
        _ => return unreadable("this type"),
    };
    value.ok_or_else(of_another_type)
}

fn text(stored: Vec<u8>, is_national: bool) -> Option<String> {
    if !is_national {
        return String::from_utf8(stored).ok();
    }
    let (pairs, []) = stored.as_chunks() else { return None };
    national(&pairs.iter().copied().map(u16::from_be_bytes).collect::<Vec<_>>()).ok()
}

/// So that they sort as bytes, positive floats have the sign bit set, and negative ones every bit inverted.
fn float_bits<const N: usize>(stored: &[u8]) -> Option<[u8; N]> {
    let mut bits: [u8; N] = stored.try_into().ok()?;
    if bits[0] < 0x80 {
        return Some(bits.map(|byte| !byte));
    }
    bits[0] ^= 0x80;
    Some(bits)
}

/// The shortest digits that give the same float back, in LogMiner's form.
fn binary_float(number: impl UpperExp) -> Value {
    let text = format!("{number:E}");
    Value::BinaryFloat(match text.split_once('E') {
        Some((mantissa, exponent)) => {
            let fraction = if mantissa.contains('.') { "" } else { ".0" };
            let sign = if exponent.starts_with('-') { '-' } else { '+' };
            format!("{mantissa}{fraction}E{sign}{:0>3}", exponent.trim_start_matches('-'))
        }
        None => text.replace("inf", "Inf").replace("NaN", "Nan"),
    })
}

/// Seven bytes, and four more for nanoseconds unless those are zero.
fn moment(stored: &[u8]) -> Option<Moment> {
    let (&[century, year, month, day, hour, minute, second], fraction) = stored.split_first_chunk()?;
    let nanosecond = if fraction.is_empty() { 0 } else { u32::from_be_bytes(fraction.try_into().ok()?) };
    let (century, year) = (i16::from(century) - 100, i16::from(year) - 100);
    let (hour, minute, second) = (hour.checked_sub(1)?, minute.checked_sub(1)?, second.checked_sub(1)?);
    let moment = Moment { year: century * 100 + year, month, day, hour, minute, second, nanosecond };
    (year.abs() < 100 && century * year >= 0 && moment.is_possible()).then_some(moment)
}

/// The time is stored in UTC.
fn zoned(utc: &[u8], [hours, minutes]: [u8; 2]) -> Option<Value> {
    const FIRST_GREGORIAN_YEAR: i16 = 1583;
    let (hours, minutes) = (i16::from(hours) - 20, i16::from(minutes) - 60);
    let offset_minutes = (hours.abs() <= 15 && minutes.abs() < 60).then_some(hours * 60 + minutes)?;
    let utc = moment(utc).filter(|moment| utc.len() == 11 && moment.year >= FIRST_GREGORIAN_YEAR)?;
    let [month, day, hour, minute] = [utc.month, utc.day, utc.hour, utc.minute].map(u8::cast_signed);
    let local = DateTime::new(utc.year, month, day, hour, minute, 0, 0).ok()?;
    let local = local.checked_add(SignedDuration::from_mins(offset_minutes.into())).ok()?;
    let [month, day, hour, minute] = [local.month(), local.day(), local.hour(), local.minute()].map(i8::cast_unsigned);
    Some(Value::Zoned { local: Moment { year: local.year(), month, day, hour, minute, ..utc }, offset_minutes })
}

fn wide_field(stored: &[u8; 4]) -> i64 {
    i64::from(u32::from_be_bytes(*stored)) - (1 << 31)
}

fn narrow_field(stored: u8) -> i64 {
    i64::from(stored) - 60
}

/// Every field of an interval carries its sign.
fn sign_and_sizes<const N: usize>(fields: [i64; N]) -> Option<(char, [u64; N])> {
    let is_negative = fields.iter().any(|&field| field < 0);
    let is_mixed = is_negative && fields.iter().any(|&field| field > 0);
    (!is_mixed).then(|| (if is_negative { '-' } else { '+' }, fields.map(i64::unsigned_abs)))
}

fn has_room(leading_field: u64, width: usize) -> bool {
    leading_field.checked_ilog10().is_none_or(|magnitude| (magnitude as usize) < width)
}

fn year_to_month(stored: &[u8], width: usize) -> Option<Value> {
    let (years, &[months]) = stored.split_first_chunk()? else { return None };
    let (sign, [years, months]) = sign_and_sizes([wide_field(years), narrow_field(months)])?;
    (has_room(years, width) && months < 12).then(|| Value::Interval(format!("{sign}{years:0width$}-{months:02}")))
}

fn day_to_second(stored: &[u8], width: usize, precision: u8) -> Option<Value> {
    let (days, rest) = stored.split_first_chunk()?;
    let (time, fraction) = rest.split_first_chunk::<3>()?;
    let [hours, minutes, seconds] = time.map(narrow_field);
    let fields = [wide_field(days), hours, minutes, seconds, wide_field(fraction.try_into().ok()?)];
    let (sign, [days, hours, minutes, seconds, nanoseconds]) = sign_and_sizes(fields)?;
    let digits = format!("{nanoseconds:09}");
    let (kept, cut) = digits.split_at_checked(precision.into())?;
    let fits = hours < 24 && minutes < 60 && seconds < 60 && digits.len() == 9 && cut.bytes().all(|it| it == b'0');
    let point = if kept.is_empty() { "" } else { "." };
    (has_room(days, width) && fits)
        .then(|| Value::Interval(format!("{sign}{days:0width$} {hours:02}:{minutes:02}:{seconds:02}{point}{kept}")))
}
