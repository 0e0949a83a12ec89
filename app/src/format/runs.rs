//! Kinds of task, schedules and methods in words.

use penstock_model::console::TaskKind;
use penstock_model::{Method, MethodKind, Missed, Period, Schedule, Weekday};

use crate::language::{t, tf};

pub fn kind(kind: TaskKind) -> &'static str {
    match kind {
        TaskKind::Sync => t("Sync or migration"),
        TaskKind::Scheduled => t("Scheduled migration"),
        TaskKind::Job => t("Batch job"),
        TaskKind::Tracking => t("Change tracking"),
    }
}

pub fn weekday(day: Weekday) -> &'static str {
    match day {
        Weekday::Mon => t("Mon"),
        Weekday::Tue => t("Tue"),
        Weekday::Wed => t("Wed"),
        Weekday::Thu => t("Thu"),
        Weekday::Fri => t("Fri"),
        Weekday::Sat => t("Sat"),
        Weekday::Sun => t("Sun"),
    }
}

pub fn schedule(schedule: &Schedule) -> String {
    let time = schedule.at.clone().unwrap_or_default();
    let times = match schedule.every {
        Some(Period::Hour) => tf!("Every hour at minute {minute}", minute = schedule.minute.unwrap_or(0)),
        Some(Period::Day) => tf!("Every day at {time}", time = time),
        Some(Period::Week) => {
            let days = Vec::from_iter(schedule.weekdays.iter().copied().map(weekday)).join(", ");
            tf!("Every {days} at {time}", days = days, time = time)
        }
        Some(Period::Month) => {
            let days = Vec::from_iter(schedule.days.iter().map(u32::to_string)).join(", ");
            tf!("Monthly on day {days} at {time}", days = days, time = time)
        }
        None => format!("cron {}", schedule.cron.as_deref().unwrap_or_default().trim()),
    };
    format!("{times} ({})", schedule.time_zone.trim())
}

pub fn missed(choice: Missed) -> &'static str {
    match choice {
        Missed::RunOnce => t("Make up the latest, once"),
        Missed::Skip => t("Skip them"),
    }
}

pub fn method_kind(kind: MethodKind) -> &'static str {
    match kind {
        MethodKind::NewDatabase => t("New database every time"),
        MethodKind::SameDatabase => t("Always the same database"),
        MethodKind::Timestamp => t("Timestamp differentials"),
    }
}

/// On several lines.
pub fn method(method: &Method) -> String {
    let mut lines = vec![method_kind(method.kind).to_owned()];
    lines.extend(method.keep.map(|keep| tf!("The last {keep} are kept", keep = keep)));
    lines.extend(method.swap.then(|| t("Load beside the tables, and swap").into()));
    lines.extend(method.column.iter().map(|column| tf!("By the column {column}", column = column)));
    lines.extend(method.tables.iter().map(|it| format!("{}.{}: {}", it.database, it.table, it.column)));
    lines.extend((method.kind == MethodKind::Timestamp).then(|| t("Deletes are not carried.").into()));
    lines.join("\n")
}
