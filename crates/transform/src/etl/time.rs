//! Dates as text, Java's date patterns, and time zones.

use std::cmp::Ordering;

use jiff::civil;
use jiff::fmt::strtime;
use jiff::tz::{Offset, TimeZone};
use penstock_core::DateTime;

use super::datum::{Datum, Outcome};

pub(super) const OUT_OF_RANGE: &str = "a date is outside the years 0 to 9999";
/// The largest TIME.
const LONGEST_HOURS: i64 = 838;

pub(super) fn date_text(date: &DateTime) -> String {
    format!("{:04}-{:02}-{:02}", date.year, date.month, date.day)
}

pub(super) fn moment_text(moment: &DateTime) -> String {
    let seconds = i64::from(moment.hour) * 3600 + i64::from(moment.minute) * 60 + i64::from(moment.second);
    format!("{} {}", date_text(moment), clock_text(seconds * 1_000_000 + i64::from(moment.microsecond)))
}

pub(super) fn clock_text(microseconds: i64) -> String {
    let (sign, size) = (if microseconds < 0 { "-" } else { "" }, microseconds.unsigned_abs());
    let (seconds, fraction) = (size / 1_000_000, format!(".{:06}", size % 1_000_000));
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

pub(super) fn order(a: &DateTime, b: &DateTime) -> Ordering {
    let fields = |it: &DateTime| (it.year, it.month, it.day, it.hour, it.minute, it.second, it.microsecond);
    fields(a).cmp(&fields(b))
}

pub(super) fn moment(datum: &Datum) -> Outcome<DateTime> {
    match datum {
        Datum::Date(moment) | Datum::Moment(moment) => Ok(*moment),
        Datum::Text(text) if matches!(text.as_str(), "0000-00-00" | "0000-00-00 00:00:00") => Ok(DateTime::default()),
        // The parser would pass over an offset.
        Datum::Text(text) if text.get(10..).is_none_or(|clock| !clock.contains(['+', '-'])) => {
            from_civil(text.trim().parse().map_err(|_| "a text is not a date such as 2021-01-31 10:00:00")?)
        }
        _ => Err("a value is not a date such as 2021-01-31 10:00:00".into()),
    }
}

pub(super) fn clock(datum: &Datum) -> Outcome<i64> {
    let parse = |text: &str| {
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let (hours, rest) = text.split_once(':')?;
        let hours = Some(i64::from(hours.parse::<u16>().ok()?)).filter(|&hours| hours <= LONGEST_HOURS)?;
        let rest: civil::Time = format!("00:{rest}").parse().ok()?;
        let seconds = hours * 3600 + i64::from(rest.minute()) * 60 + i64::from(rest.second());
        let nanoseconds = i64::from(rest.subsec_nanosecond());
        (nanoseconds % 1000 == 0).then_some(sign * (seconds * 1_000_000 + nanoseconds / 1000))
    };
    match datum {
        Datum::Time(microseconds) => Ok(*microseconds),
        other => Ok(parse(&other.text()?).ok_or("a text is not a time such as 10:30:00")?),
    }
}

pub(super) fn to_civil(moment: DateTime) -> Outcome<civil::DateTime> {
    moment.civil().ok_or_else(|| "a date is zero, or not in the calendar".into())
}

pub(super) fn from_civil(moment: civil::DateTime) -> Outcome<DateTime> {
    if moment.subsec_nanosecond() % 1000 != 0 {
        return Err("a time has more than 6 decimal places".into());
    }
    Ok(DateTime::of_civil(moment).ok_or(OUT_OF_RANGE)?)
}

/// By a Java pattern such as `yyyy-MM-dd HH:mm:ss`.
pub fn read_date(text: &str, pattern: &str) -> Option<civil::DateTime> {
    Format::new(pattern).ok()?.read(text).ok()?.civil()
}

pub(super) fn at_millisecond(millisecond: i128, zone: &TimeZone) -> Outcome<Datum> {
    let instant = millisecond.try_into().ok().and_then(|it| jiff::Timestamp::from_millisecond(it).ok());
    from_civil(zone.to_datetime(instant.ok_or(OUT_OF_RANGE)?)).map(Datum::Moment)
}

/// `GMT+08`, `UTC-3:30`, `+0800` or `Asia/Shanghai`.
pub(super) fn zone(name: &str) -> Option<TimeZone> {
    let offset = name.strip_prefix("GMT").or(name.strip_prefix("UTC")).unwrap_or(name);
    let Some(digits) = offset.strip_prefix(['+', '-']) else { return TimeZone::get(name).ok() };
    let (hours, minutes) = match digits.split_once(':') {
        None if digits.len() == 4 => digits.split_at_checked(2)?,
        parts => parts.unwrap_or((digits, "0")),
    };
    let minutes = minutes.parse::<u8>().ok().filter(|&minutes| minutes < 60)?;
    let seconds = (i32::from(hours.parse::<u8>().ok()?) * 60 + i32::from(minutes)) * 60;
    Offset::from_seconds(if offset.starts_with('-') { -seconds } else { seconds }).ok().map(TimeZone::fixed)
}

/// A Java pattern such as `yyyy-MM-dd HH:mm:ss`, as strftime writes it.
#[derive(Debug)]
pub(super) struct Format {
    writing: String,
    reading: String,
    /// Of the seconds.
    pub precision: u8,
}

impl Format {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let (mut directives, mut precision, mut is_quoted) = (Vec::new(), 0, false);
        let mut characters = pattern.chars().peekable();
        while let Some(letter) = characters.next() {
            if letter == '\'' && characters.next_if_eq(&'\'').is_none() {
                is_quoted = !is_quoted;
            } else if is_quoted || !letter.is_ascii_alphabetic() {
                directives.push(if letter == '%' { "%%".into() } else { letter.to_string() });
            } else {
                let count = 1 + std::iter::from_fn(|| characters.next_if_eq(&letter)).count();
                precision = if letter == 'S' { count.min(6) as u8 } else { precision };
                let unknown =
                    || format!("A date pattern has the letters y M d D E H h m s S a. Put {letter} in quotes.");
                directives.push(directive(letter, count).ok_or_else(unknown)?);
            }
        }
        // Without AM or PM, Java reads hh as HH, and DTS's own examples count on that.
        let has_half = directives.iter().any(|it| it == "%p");
        let for_reading = |it: &String| if has_half || it.len() == 1 { it.clone() } else { it.replace('I', "H") };
        Ok(Self { writing: directives.concat(), reading: directives.iter().map(for_reading).collect(), precision })
    }

    pub fn longest(&self) -> usize {
        self.writing.len() * 5
    }

    pub fn write(&self, moment: DateTime) -> Outcome<String> {
        strtime::format(&self.writing, to_civil(moment)?).map_err(|_| "a date cannot be written in the pattern".into())
    }

    pub fn read(&self, text: &str) -> Outcome<DateTime> {
        let parse = || -> Result<_, jiff::Error> {
            let mut fields = strtime::parse(&self.reading, text)?;
            if fields.day_of_year().is_none() {
                fields.set_month(fields.month().or(Some(1)))?;
                fields.set_day(fields.day().or(Some(1)))?;
            }
            if fields.hour().is_some() {
                fields.set_minute(fields.minute().or(Some(0)))?;
                fields.set_second(fields.second().or(Some(0)))?;
            }
            fields.to_datetime()
        };
        from_civil(parse().map_err(|_| "a text is not a date in the pattern given")?)
    }
}

fn directive(letter: char, count: usize) -> Option<String> {
    let padding = if count == 1 { "-" } else { "" };
    Some(match (letter, count) {
        ('y', 2) => "%y".into(),
        ('y', _) => "%Y".into(),
        ('M', 3) => "%b".into(),
        ('M', 4..) => "%B".into(),
        ('E', ..=3) => "%a".into(),
        ('E', _) => "%A".into(),
        ('a', _) => "%p".into(),
        ('S', ..=9) => format!("%{count}f"),
        _ => format!("%{padding}{}", "mdjHIMS".chars().nth("MdDHhms".find(letter)?)?),
    })
}
