//! Dates. They have no zone of their own; where one is needed and none is given, it is UTC.

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::Parameter::{Format, Moment, Number, Text, Zone};
use super::{Function, Parameter, function, given, gives_whole, unprepared};
use crate::etl::datum::{Datum, Outcome, Type};
use crate::etl::number;
use crate::etl::term::Term;
use crate::etl::time::{self, OUT_OF_RANGE};

/// In milliseconds.
const SECOND: i64 = 1000;
const SECONDS: Type = Type::Moment { precision: 0 };
const MILLISECONDS: Type = Type::Moment { precision: 3 };

const ZONE: &[(&str, Parameter)] = &[("tz", Zone)];
const NUMBER_AND_ZONE: &[(&str, Parameter)] = &[("number", Number), ("tz", Zone)];
const DATE_AND_ZONE: &[(&str, Parameter)] = &[("date", Moment), ("tz", Zone)];
const DATE_AND_UNITS: &[(&str, Parameter)] = &[
    ("date", Moment),
    ("years", Number),
    ("months", Number),
    ("days", Number),
    ("hours", Number),
    ("minutes", Number),
    ("seconds", Number),
];

pub(super) const ALL: &[Function] = &[
    function("DATETIME", &[("text", Moment)], gives_moment, |it| time::moment(&it[0]).map(Datum::Moment)),
    function("dt_now", ZONE, |_| Ok(SECONDS), |it| now(it, SECOND)).requiring(0).reading_clock(),
    function("dt_now_millis", ZONE, |_| Ok(MILLISECONDS), |it| now(it, 1)).requiring(0).reading_clock(),
    function("dt_fromtimestamp", NUMBER_AND_ZONE, |_| Ok(SECONDS), |it| from_count(it, SECOND)).requiring(1),
    function("dt_fromtimestamp_millis", NUMBER_AND_ZONE, |_| Ok(MILLISECONDS), |it| from_count(it, 1)).requiring(1),
    function("dt_parsetimestamp", DATE_AND_ZONE, gives_whole, |it| to_count(it, SECOND)).requiring(1),
    function("dt_parsetimestamp_millis", DATE_AND_ZONE, gives_whole, |it| to_count(it, 1)).requiring(1),
    function("dt_str", &[("date", Moment), ("format", Format)], gives_written, write),
    function("dt_strptime", &[("text", Text), ("format", Format)], gives_read, read),
    function("dt_add", DATE_AND_UNITS, gives_moment, add).requiring(1),
];

fn gives_moment(terms: &[Term]) -> Result<Type, String> {
    Ok(match (terms[0].kind, terms[0].constant().map(time::moment)) {
        (kind @ Type::Moment { .. }, _) => kind,
        (Type::Date, _) => SECONDS,
        (_, Some(Ok(moment))) if moment.microsecond == 0 => SECONDS,
        _ => Type::Moment { precision: 6 },
    })
}

fn format_of(terms: &[Term]) -> Option<&time::Format> {
    if let Datum::Format(format) = terms[1].constant()? { Some(format) } else { None }
}

fn gives_written(terms: &[Term]) -> Result<Type, String> {
    Ok(Type::Text { longest: format_of(terms).map_or(usize::MAX, time::Format::longest) })
}

fn gives_read(terms: &[Term]) -> Result<Type, String> {
    Ok(Type::Moment { precision: format_of(terms).map_or(6, |format| format.precision) })
}

fn zone(datum: &Datum) -> TimeZone {
    if let Datum::Zone(zone) = datum { zone.clone() } else { TimeZone::UTC }
}

fn now(arguments: &[Datum], unit: i64) -> Outcome<Datum> {
    time::at_millisecond((Timestamp::now().as_millisecond() / unit * unit).into(), &zone(&arguments[0]))
}

fn from_count(arguments: &[Datum], unit: i64) -> Outcome<Datum> {
    time::at_millisecond(number::whole(&arguments[0])?.saturating_mul(unit.into()), &zone(&arguments[1]))
}

fn to_count(arguments: &[Datum], unit: i64) -> Outcome<Datum> {
    let instant = zone(&arguments[1]).to_timestamp(time::to_civil(time::moment(&arguments[0])?)?);
    Ok(Datum::Whole(instant.map_err(|_| OUT_OF_RANGE)?.as_microsecond().div_euclid(unit * 1000).into()))
}

fn write(arguments: &[Datum]) -> Outcome<Datum> {
    let [date, Datum::Format(format)] = arguments else { return Err(unprepared()) };
    format.write(time::moment(date)?).map(Datum::Text)
}

fn read(arguments: &[Datum]) -> Outcome<Datum> {
    let [text, Datum::Format(format)] = arguments else { return Err(unprepared()) };
    format.read(&text.text()?).map(Datum::Moment)
}

/// One unit after the other, since their signs may differ. A month that is too short gives its last day.
fn add(arguments: &[Datum]) -> Outcome<Datum> {
    type Setter = fn(Span, i64) -> Result<Span, jiff::Error>;
    let units: [Setter; 6] =
        [Span::try_years, Span::try_months, Span::try_days, Span::try_hours, Span::try_minutes, Span::try_seconds];
    let mut moment = time::to_civil(time::moment(&arguments[0])?)?;
    for (unit, count) in units.into_iter().zip(&arguments[1..]) {
        let count = given(count).map_or(Ok(0), number::whole)?.try_into().map_err(|_| OUT_OF_RANGE)?;
        moment = unit(Span::new(), count).and_then(|span| moment.checked_add(span)).map_err(|_| OUT_OF_RANGE)?;
    }
    time::from_civil(moment).map(Datum::Moment)
}
