//! The runs of a scheduled migration or a batch job.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Schedule,
    /// In place of times that were missed.
    MadeUp,
    Manual,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunOutcome {
    /// It is under way, or was stopped and will go on.
    Open,
    Succeeded,
    Failed(Problem),
    Missed,
}

/// Times are in milliseconds since 1970, UTC.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunRecord {
    /// From 1.
    pub number: u64,
    pub trigger: Trigger,
    /// The time that the run stands for, which names its databases and fills its parameters.
    pub scheduled_at_ms: i64,
    pub started_at_ms: i64,
    /// Without the time for which it was stopped.
    pub duration_ms: u64,
    pub outcome: RunOutcome,
    pub tally: Tally,
}

impl RunRecord {
    pub fn problem(&self) -> Option<&Problem> {
        match &self.outcome {
            RunOutcome::Failed(problem) => Some(problem),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tally {
    pub rows: u64,
    pub dirty_rows: u64,
    /// Those that the run made under new names.
    pub databases: Vec<String>,
}

/// Where a task's runs stand.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunsSummary {
    pub open: Option<RunRecord>,
    /// The latest that succeeded or failed.
    pub last: Option<RunRecord>,
    /// `None` without a schedule, and while the task is stopped.
    pub next_at_ms: Option<i64>,
    /// The next run, as the schedule's time zone writes it.
    pub next_at: Option<String>,
}

impl RunsSummary {
    pub fn last_problem(&self) -> Option<&Problem> {
        self.last.as_ref()?.problem()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunPage {
    /// Newest first, each with its scheduled time as the task's time zone writes it.
    pub runs: Vec<(RunRecord, String)>,
    pub total: usize,
}

impl RunPage {
    pub const SIZE: usize = 10;
}
