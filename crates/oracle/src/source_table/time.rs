//! Dates, timestamps and intervals. Oracle's calendar is Julian until 1582, and MySQL's Gregorian throughout.

use std::fmt::Write;

use penstock_core::{DateTime, Value};
use penstock_sql::oracle::translate::{Target, days_in_month};
use penstock_sql::oracle::{DataType, TimeZoneKind};

use super::Carried;
use super::conversion::{Converted, Misfit, round};
use crate::Moment;
use crate::value::temporal::Interval;

const DAY_MINUTES: i16 = 24 * 60;
type Day = (i16, u8, u8);
const LAST_JULIAN_DAY: Day = (1582, 10, 4);
const FIRST_GREGORIAN_DAY: Day = (1582, 10, 15);

pub(super) fn convert(local: Moment, offset: i16, source: &DataType, column: &Carried, rounded: &mut u64) -> Converted {
    let Moment { year, month, day, hour, minute, second, nanosecond } = in_utc(local, offset);
    if !(1..=9999).contains(&year) {
        return Err(Misfit::new("its year is not between 1 and 9999", source));
    } else if day > days_in_month(year.into(), month) {
        return Err(Misfit::new("the Gregorian calendar lacks its day", source));
    }
    let date = DateTime { year: year.cast_unsigned(), month, day, ..DateTime::default() };
    let Target::DateTime { precision } = column.target else {
        if (hour, minute, second, nanosecond) != (0, 0, 0, 0) {
            round(column, rounded, || too_fine("it has a time of day", nanosecond, source))?;
        }
        return Ok(Value::DateTime(date));
    };
    // Cut, because rounding up could carry into the next day.
    let surplus = nanosecond % 10u32.pow(9 - u32::from(precision.min(6)));
    if surplus != 0 {
        round(column, rounded, || too_fine("its seconds have too many decimal places", nanosecond, source))?;
    }
    Ok(Value::DateTime(DateTime { hour, minute, second, microsecond: (nanosecond - surplus) / 1000, ..date }))
}

fn too_fine(cause: &'static str, nanosecond: u32, source: &DataType) -> Misfit {
    let precision = if *source == DataType::Date { 0 } else { 6 };
    let as_text = Misfit::new(cause, source);
    let holder = if nanosecond.is_multiple_of(1000) { Some(Target::DateTime { precision }) } else { as_text.holder };
    Misfit { holder, ..as_text }
}

fn oracle_days(year: i16, month: u8) -> u8 {
    if month == 2 && year < LAST_JULIAN_DAY.0 && year % 4 == 0 { 29 } else { days_in_month(year.into(), month) }
}

/// As in Oracle's own arithmetic, year 0 lies between 1 BC and year 1.
fn day_after(today: Day) -> Day {
    match today {
        LAST_JULIAN_DAY => FIRST_GREGORIAN_DAY,
        (year, month, day) if day < oracle_days(year, month) => (year, month, day + 1),
        (year, month @ ..12, _) => (year, month + 1, 1),
        (year, ..) => (year + 1, 1, 1),
    }
}

fn day_before(today: Day) -> Day {
    match today {
        FIRST_GREGORIAN_DAY => LAST_JULIAN_DAY,
        (year, month, day @ 2..) => (year, month, day - 1),
        (year, month @ 2.., _) => (year, month - 1, oracle_days(year, month - 1)),
        (year, ..) => (year - 1, 12, 31),
    }
}

pub(super) fn in_utc(local: Moment, offset: i16) -> Moment {
    let minutes = i16::from(local.hour) * 60 + i16::from(local.minute) - offset;
    let today = (local.year, local.month, local.day);
    let (year, month, day) = match minutes {
        ..0 => day_before(today),
        0..DAY_MINUTES => today,
        _ => day_after(today),
    };
    let minutes = minutes.rem_euclid(DAY_MINUTES);
    Moment { year, month, day, hour: (minutes / 60) as u8, minute: (minutes % 60) as u8, ..local }
}

/// At least `precision` digits: a column that was widened later loses none.
fn push_fraction(text: &mut String, nanosecond: u32, precision: u8) {
    let start = text.len() + 1;
    // Writing to a string cannot fail.
    let _ = write!(text, ".{nanosecond:09}");
    let digits = text[start..].trim_end_matches('0').len().max(precision.into());
    text.truncate(if digits == 0 { start - 1 } else { start + digits });
}

/// Exact, and one text for each value.
pub(super) fn text(moment: Moment, offset: i16, source: &DataType) -> String {
    let DataType::Timestamp { precision, zone } = *source else { return moment.to_string() };
    let (moment, offset) = if zone == TimeZoneKind::Local { (in_utc(moment, offset), 0) } else { (moment, offset) };
    let mut text = moment.to_string();
    push_fraction(&mut text, moment.nanosecond, precision);
    if zone != TimeZoneKind::Without {
        let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
        let _ = write!(text, " {sign}{:02}:{:02}", minutes / 60, minutes % 60);
    }
    text
}

/// As TO_CHAR writes it at the column's precisions.
pub(super) fn interval_text(interval: Interval, source: &DataType) -> String {
    let Interval { is_negative, leading, fields: [first, second, third], nanosecond } = interval;
    let sign = if is_negative && (leading, first, second, third, nanosecond) != (0, 0, 0, 0, 0) { '-' } else { '+' };
    match *source {
        DataType::DayToSecond { day_precision, precision } => {
            let width = day_precision.into();
            let mut text = format!("{sign}{leading:0width$} {first:02}:{second:02}:{third:02}");
            push_fraction(&mut text, nanosecond, precision);
            text
        }
        DataType::YearToMonth { precision } => format!("{sign}{leading:0width$}-{first:02}", width = precision.into()),
        _ => String::new(),
    }
}
