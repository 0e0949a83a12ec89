//! The instants of a schedule.

use std::collections::BTreeSet;

use croner::Cron;
use jiff::civil::{Date, DateTime};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use penstock_model::{FieldError, Period, Schedule};

const CRON_ADVICE: &str = "Write minute, hour, day, month and weekday, such as 30 2 * * MON-FRI.";

#[derive(Clone, Debug)]
pub struct Timetable {
    cron: Cron,
    zone: TimeZone,
    /// Those of a monthly schedule, whose `cron` has every day.
    days: BTreeSet<u32>,
    /// It has every hour of the day, and so keeps its pace when the clocks change.
    is_hourly: bool,
}

fn fault(field: &str, message: impl Into<String>) -> FieldError {
    FieldError { field: format!("schedule.{field}"), message: message.into() }
}

fn expression(schedule: &Schedule) -> String {
    let (hour, minute) = schedule.hour_and_minute().unwrap_or_default();
    match schedule.every {
        None => schedule.cron.clone().unwrap_or_default(),
        Some(Period::Hour) => format!("{} * * * *", schedule.minute.unwrap_or(0)),
        Some(Period::Day | Period::Month) => format!("{minute} {hour} * * *"),
        Some(Period::Week) => {
            let weekdays = schedule.weekdays.iter().map(|day| (*day as u8 % 7).to_string());
            format!("{minute} {hour} * * {}", Vec::from_iter(weekdays).join(","))
        }
    }
}

impl Timetable {
    pub fn zone_of(schedule: &Schedule) -> Result<TimeZone, FieldError> {
        let zone = TimeZone::get(schedule.time_zone.trim()).ok().filter(|zone| !zone.is_unknown());
        zone.ok_or_else(|| fault("time_zone", "Enter a time zone such as Asia/Shanghai or UTC."))
    }

    pub fn new(schedule: &Schedule) -> Result<Self, FieldError> {
        if let Some(error) = schedule.field_errors().into_iter().next() {
            return Err(error);
        }
        let (zone, text) = (Self::zone_of(schedule)?, expression(schedule));
        let fields: Vec<_> = text.split_whitespace().collect();
        if fields.len() > 5 && fields[0].parse::<u8>().is_err() {
            return Err(fault("cron", "Of six fields the first is the second, and has to be one number."));
        }
        let cron: Cron = fields.join(" ").parse().map_err(|cause| fault("cron", format!("{CRON_ADVICE} ({cause})")))?;
        let hours = fields.get(if fields.len() > 5 { 2 } else { 1 });
        let is_hourly = hours.map_or(text.trim() == "@hourly", |hours| matches!(*hours, "*" | "*/1" | "0-23"));
        let timetable = Self { cron, zone, days: schedule.days.clone(), is_hourly };
        match timetable.after(Timestamp::UNIX_EPOCH) {
            Some(_) => Ok(timetable),
            None => Err(fault("cron", "No day matches it.")),
        }
    }

    /// A time of day that the clocks skip comes when they have jumped, and one that they repeat comes the first time.
    pub fn after(&self, instant: Timestamp) -> Option<Timestamp> {
        if self.is_hourly {
            return self.keeping_pace_after(instant);
        }
        let mut local = self.zone.to_datetime(instant);
        loop {
            local = self.local_after(local)?;
            let found = self.zone.to_ambiguous_timestamp(local);
            let next = match found.offset() {
                AmbiguousOffset::Gap { .. } => self.zone.following(found.earlier().ok()?).next()?.timestamp(),
                _ => found.earlier().ok()?,
            };
            if next > instant {
                return Some(next);
            }
        }
    }

    fn keeping_pace_after(&self, instant: Timestamp) -> Option<Timestamp> {
        let (mut from, mut offset, mut changes) = (instant, self.zone.to_offset(instant), self.zone.following(instant));
        loop {
            let next = offset.to_timestamp(self.local_after(offset.to_datetime(from))?).ok()?;
            let Some(change) = changes.next().filter(|change| change.timestamp() <= next) else { return Some(next) };
            (from, offset) = (change.timestamp().checked_sub(SignedDuration::from_secs(1)).ok()?, change.offset());
        }
    }

    fn local_after(&self, local: DateTime) -> Option<DateTime> {
        let whole = local.with().subsec_nanosecond(0).build().ok()?;
        let times = std::iter::successors(Some(whole), |time| self.cron.find_next_occurrence(time, false).ok());
        times.skip(1).find(|time| self.has_day(time.date()))
    }

    fn has_day(&self, date: Date) -> bool {
        let last = u32::from(date.days_in_month().cast_unsigned());
        self.days.is_empty() || self.days.iter().any(|day| *day.min(&last) == u32::from(date.day().cast_unsigned()))
    }

    pub fn upcoming(&self, from: Timestamp) -> impl Iterator<Item = Timestamp> {
        std::iter::successors(self.after(from), |instant| self.after(*instant))
    }

    /// With the offset, which tells the two halves of a repeated hour apart.
    pub fn write(instant: Timestamp, zone: &TimeZone) -> String {
        let time = instant.to_zoned(zone.clone());
        time.strftime(if time.second() == 0 { "%Y-%m-%d %H:%M %:z" } else { "%Y-%m-%d %H:%M:%S %:z" }).to_string()
    }
}
