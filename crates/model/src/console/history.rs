//! A task's past: its throughput and lag, and the DDL that it has met.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::TaskEvent;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChartRange {
    #[default]
    QuarterHour,
    Hour,
    SixHours,
    Day,
    Week,
}

impl ChartRange {
    pub const ALL: [Self; 5] = [Self::QuarterHour, Self::Hour, Self::SixHours, Self::Day, Self::Week];

    pub fn seconds(self) -> i64 {
        match self {
            Self::QuarterHour => 900,
            Self::Hour => 3600,
            Self::SixHours => 6 * 3600,
            Self::Day => 24 * 3600,
            Self::Week => 7 * 24 * 3600,
        }
    }

    /// The time that one point stands for.
    pub fn step_seconds(self) -> i64 {
        match self {
            Self::QuarterHour => 5,
            Self::Hour => 20,
            Self::SixHours => 120,
            Self::Day => 480,
            Self::Week => 3600,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    /// The step's mean.
    pub rows_per_second: f64,
    /// The step's worst, so that a wide range hides no spike.
    pub lag_ms: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct History {
    pub range: ChartRange,
    /// When the first step begins, in seconds since 1970.
    pub from: i64,
    /// One for each step; `None` where the task did not run.
    pub readings: Vec<Option<Reading>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DdlHistory {
    /// One page, newest first.
    pub statements: Vec<TaskEvent>,
    pub total: usize,
}

impl DdlHistory {
    pub const PAGE_SIZE: usize = 10;
}
