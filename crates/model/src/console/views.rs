//! What the pages read, and what they may ask for.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DdlCounts, PrecheckReport, SavedConnection, TaskForm, TaskKind, WizardStep};
use crate::{
    Check, Environment, FieldError, NeededLogs, Phase, Placement, Problem, RefusedRow, Retry, RunsSummary,
    ServerSummary, Stage, TableProgress, TaskEvent, TaskState,
};

/// Why the server did not do what a page asked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    NoSuchTask,
    Fields(Vec<FieldError>),
    Problem(Problem),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    Start,
    Pause,
    Resume,
    Finish,
}

impl Command {
    pub fn applies_to(self, state: TaskState) -> bool {
        use TaskState::{Draft, Failed, Finishing, Paused, Retrying, Running, Scheduled};
        match self {
            Self::Start => state == Draft,
            Self::Pause => matches!(state, Running | Retrying | Finishing | Scheduled),
            Self::Resume => matches!(state, Paused | Failed),
            Self::Finish => matches!(state, Running | Retrying | Paused),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Connectivity {
    pub source: Result<ServerSummary, Problem>,
    /// An empty summary for a tracking task, which has none.
    pub destination: Result<ServerSummary, Problem>,
}

impl Connectivity {
    pub fn holds(&self) -> bool {
        self.source.is_ok() && self.destination.is_ok()
    }
}

/// How a task is, or is being, set up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskSetup {
    pub id: String,
    pub state: TaskState,
    pub form: TaskForm,
    /// The furthest step that can be opened.
    pub reached: WizardStep,
    /// The latest precheck, unless the form has changed since.
    pub precheck: Option<PrecheckReport>,
    pub ignored: Vec<Check>,
    /// The Kubernetes namespace in which the server can run tasks.
    #[serde(default)]
    pub namespace: Option<String>,
}

/// The calls that would make a task like this one. They hold no password.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ApiPreview {
    /// A path of the REST API, to which `rest_body` is posted.
    pub rest_path: String,
    pub rest_body: String,
    /// `None` if DTS has no such kind of task.
    pub dts_action: Option<String>,
    pub dts_parameters: BTreeMap<String, String>,
    /// The task file's fields that DTS's parameters cannot say.
    pub not_in_dts: Vec<String>,
}

/// A row of the task list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskSummary {
    pub id: String,
    pub name: String,
    pub state: TaskState,
    #[serde(default)]
    pub kind: TaskKind,
    /// Of a task whose work comes in runs. The figures below are then its latest run's.
    #[serde(default)]
    pub runs: Option<RunsSummary>,
    /// A tracking task's consumer groups that are out of its data range, or near that.
    #[serde(default)]
    pub groups_behind: Vec<String>,
    #[serde(default)]
    pub runs_on: Placement,
    /// The pod that runs it, once that has answered.
    #[serde(default)]
    pub pod: Option<String>,
    /// Milliseconds since 1970, UTC.
    #[serde(default)]
    pub created_at_ms: i64,
    pub environment: Option<Environment>,
    pub group: Option<String>,
    pub tags: Vec<String>,
    /// `host:port`, or a batch job's datasources. `None` in a draft that has none yet.
    pub source: Option<String>,
    pub destination: Option<String>,
    pub phases: Vec<Phase>,
    pub stage: Stage,
    /// Every table follows the stream.
    pub tables_ready: bool,
    pub schema_done: f64,
    pub copy_done: f64,
    /// At the recent pace, while rows are being copied.
    pub copy_seconds_left: Option<u64>,
    pub waits_for_copy_hours: bool,
    pub rows_copied: u64,
    pub changes_applied: u64,
    pub changes_left_out: u64,
    pub conflicts: u64,
    /// `None` while the task is not running.
    pub rows_per_second: Option<f64>,
    pub lag_ms: Option<u64>,
    pub backlog_bytes: u64,
    /// The size of the change log at which capture pauses.
    pub backlog_cap_bytes: u64,
    /// Kept while the task is paused or has failed, since it needs them to resume.
    pub needed_logs: Option<NeededLogs>,
    /// Over all of the task's runs.
    pub values_rounded: u64,
    pub ddl: DdlCounts,
    #[serde(default)]
    pub refused_row: Option<RefusedRow>,
    #[serde(default)]
    pub rows_skipped: u64,
    pub retry: Option<Retry>,
    /// Why it failed or, if it has finished, why its objects could not be tried again.
    pub problem: Option<Problem>,
}

impl TaskSummary {
    /// A batch job that has ended or failed can run once more.
    pub fn can_run_now(&self) -> bool {
        let has_ended = self.kind == TaskKind::Job && matches!(self.state, TaskState::Finished | TaskState::Failed);
        self.state == TaskState::Scheduled || has_ended
    }
}

/// A task can have many thousands of tables, so its page asks for a few at a time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableQuery {
    pub search: String,
    pub page: usize,
    #[serde(default)]
    pub only_conflicts: bool,
}

impl TableQuery {
    pub const PAGE_SIZE: usize = 50;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskDetail {
    pub summary: TaskSummary,
    /// One page of the tables that match the query.
    pub tables: Vec<TableProgress>,
    pub matching_tables: usize,
    /// Newest first.
    pub events: Vec<TaskEvent>,
    pub connection_retry: RetryTime,
}

/// How long a failed connection is retried.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RetryTime {
    pub minutes: u32,
    /// The task on the same server whose shorter time applies.
    pub set_by: Option<TaskLink>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TaskLink {
    pub id: String,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionUse {
    pub connection: SavedConnection,
    /// Those that sign in to the same server as the same user, newest first.
    pub tasks: Vec<TaskLink>,
}
