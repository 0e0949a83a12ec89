//! When a task runs, and what each run of a scheduled migration does.

use std::collections::BTreeSet;
use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Either `every` with the fields that its period needs, or `cron`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"cron\": \"30 2 * * *\", \"time_zone\": \"UTC\"}")]
pub struct Schedule {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub every: Option<Period>,
    /// Of each hour.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub minute: Option<u32>,
    /// `HH:MM`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub weekdays: BTreeSet<Weekday>,
    /// Of each month. One that a month lacks is its last day.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub days: BTreeSet<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cron: Option<String>,
    pub time_zone: String,
    #[serde(default)]
    pub missed: Missed,
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            every: Some(Period::Day),
            minute: None,
            at: Some(Self::USUAL_TIME.into()),
            weekdays: BTreeSet::new(),
            days: BTreeSet::new(),
            cron: None,
            time_zone: "UTC".into(),
            missed: Missed::default(),
        }
    }
}

impl Schedule {
    const USUAL_TIME: &str = "02:00";

    /// Gives it the fields of that period and no others. `None` is a cron expression.
    pub fn set_period(&mut self, every: Option<Period>) {
        let at = self.at.take().unwrap_or(Self::USUAL_TIME.into());
        self.every = every;
        self.minute = (every == Some(Period::Hour)).then_some(0);
        self.at = every.filter(|period| *period != Period::Hour).map(|_| at);
        self.weekdays = BTreeSet::from_iter((every == Some(Period::Week)).then_some(Weekday::Mon));
        self.days = BTreeSet::from_iter((every == Some(Period::Month)).then_some(1));
        self.cron = every.is_none().then(|| "0 2 * * *".into());
    }

    pub fn hour_and_minute(&self) -> Option<(u8, u8)> {
        let (hour, minute) = self.at.as_ref()?.trim().split_once(':').filter(|(_, minute)| minute.len() == 2)?;
        Some((hour.parse().ok()?, minute.parse().ok()?)).filter(|&(hour, minute)| hour < 24 && minute < 60)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    Hour,
    Day,
    Week,
    Month,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Weekday {
    Mon = 1,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}

impl Weekday {
    pub const ALL: [Self; 7] = [Self::Mon, Self::Tue, Self::Wed, Self::Thu, Self::Fri, Self::Sat, Self::Sun];
}

/// For times that pass while Penstock is down, the task is paused, or another run is under way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Missed {
    /// The latest of them is made up.
    #[default]
    RunOnce,
    Skip,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MethodKind {
    #[default]
    NewDatabase,
    SameDatabase,
    Timestamp,
}

/// Each kind has its own fields, and the others stay empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"type\": \"new_database\"}")]
pub struct Method {
    #[serde(rename = "type")]
    pub kind: MethodKind,
    /// How many runs' databases stay. `None` is all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keep: Option<u32>,
    /// The tables are loaded beside the present ones, and take their places at the end.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub swap: bool,
    /// The timestamp column of every table that `tables` does not list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<TimestampColumn>,
    /// How far a timestamp can lie before the start of the transaction that writes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overlap_seconds: Option<u32>,
}

impl Method {
    pub const USUAL_OVERLAP_SECONDS: u32 = 60;

    pub fn of(kind: MethodKind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// All three are the source's names.
    pub fn column_of(&self, database: &str, table: &str) -> Option<&str> {
        let own = self.tables.iter().find(|it| it.database == database && it.table == table);
        own.map(|it| it.column.as_str()).or(self.column.as_deref())
    }

    /// How many copies of the tables the destination holds at the end of a run. `None` has no limit.
    pub fn most_copies(&self) -> Option<u32> {
        match self.kind {
            MethodKind::NewDatabase => self.keep.map(|keep| keep.saturating_add(1)),
            MethodKind::SameDatabase | MethodKind::Timestamp => Some(1 + u32::from(self.swap)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with \"database\", \"table\" and \"column\"")]
pub struct TimestampColumn {
    pub database: String,
    pub table: String,
    pub column: String,
}
