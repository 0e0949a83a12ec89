//! The task definition: what a task file holds and what the wizard builds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    AlertSettings, BinlogPosition, DatabaseSelection, DdlDecision, Endpoint, InstanceClass, MergeSettings, Method,
    OracleSettings, PolardbxSettings, Recopy, RowSkip, Schedule, Subscription, Throttle,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskDefinition {
    /// Owns the checkpoints. `None` is the name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub name: String,
    pub source: Endpoint,
    /// [`Endpoint::nowhere`] if there is a subscription.
    pub destination: Endpoint,
    /// It makes the task one that tracks changes. A task file has it as the destination.
    #[serde(skip)]
    pub subscription: Option<Subscription>,
    #[serde(default = "all_phases")]
    pub phases: Vec<Phase>,
    pub objects: Vec<DatabaseSelection>,
    /// With `method`, it makes the task a scheduled migration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
    #[serde(default)]
    pub existing_tables: ExistingTables,
    #[serde(default)]
    pub consistency: Consistency,
    #[serde(default)]
    pub retry: RetrySettings,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<Environment>,
    /// The destination's database for checkpoints. It is never replicated.
    #[serde(default = "default_meta_database")]
    pub meta_database: String,
    #[serde(default)]
    pub tuning: Tuning,
    #[serde(default, skip_serializing_if = "OracleSettings::is_default")]
    pub oracle: OracleSettings,
    #[serde(default, skip_serializing_if = "PolardbxSettings::is_default")]
    pub polardbx: PolardbxSettings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ddl: Vec<DdlDecision>,
    /// A script in DTS's language, for every table's rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub etl: Option<String>,
    /// For the text columns of the tables that the task creates. `None` keeps the source's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub charset: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub merge: MergeSettings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recopy: Vec<Recopy>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skip_rows: Vec<RowSkip>,
    /// Where the stream of a task without a copy begins. `None` is the moment of its start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub binlog_start: Option<BinlogPosition>,
    /// The same by time: the stream begins with the first transaction of that second or a later one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub binlog_time: Option<jiff::Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub throttle: Throttle,
    #[serde(default, skip_serializing_if = "is_default")]
    pub class: InstanceClass,
    #[serde(default, skip_serializing_if = "is_default")]
    pub runs_on: Placement,
    #[serde(default, skip_serializing_if = "is_default")]
    pub alerts: AlertSettings,
    /// The resource group, which only organizes the task list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn all_phases() -> Vec<Phase> {
    Phase::ALL.to_vec()
}

fn default_meta_database() -> String {
    TaskDefinition::DEFAULT_META_DATABASE.into()
}

impl TaskDefinition {
    pub const DEFAULT_META_DATABASE: &str = "penstock_meta";
    /// What `charset` may be: those that MySQL, MariaDB and PolarDB-X all have.
    pub const CHARSETS: [&str; 5] = ["utf8mb4", "utf8mb3", "gbk", "latin1", "ascii"];

    /// A task with every optional setting at its default.
    pub fn new(name: String, source: Endpoint, destination: Endpoint, objects: Vec<DatabaseSelection>) -> Self {
        Self {
            id: None,
            name,
            source,
            destination,
            subscription: None,
            phases: all_phases(),
            objects,
            schedule: None,
            method: None,
            existing_tables: ExistingTables::default(),
            consistency: Consistency::default(),
            retry: RetrySettings::default(),
            environment: None,
            meta_database: default_meta_database(),
            tuning: Tuning::default(),
            oracle: OracleSettings::default(),
            polardbx: PolardbxSettings::default(),
            ddl: Vec::new(),
            etl: None,
            charset: None,
            merge: MergeSettings::default(),
            recopy: Vec::new(),
            skip_rows: Vec::new(),
            binlog_start: None,
            binlog_time: None,
            throttle: Throttle::default(),
            class: InstanceClass::default(),
            runs_on: Placement::default(),
            alerts: AlertSettings::default(),
            group: None,
            tags: Vec::new(),
        }
    }

    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or(&self.name)
    }

    /// A scheduled migration has two: its ledger's, and then that of the copy which is under way.
    pub fn checkpoint_ids(&self) -> Vec<String> {
        match self.method {
            Some(_) => ["runs", "run"].map(|part| format!("{}/{part}", self.id())).into(),
            None if self.subscription.is_some() => Vec::new(),
            None => vec![self.id().into()],
        }
    }

    pub fn has(&self, phase: Phase) -> bool {
        self.phases.contains(&phase)
    }

    /// With a copy, the stream begins where the copy does.
    pub fn can_choose_start(&self) -> bool {
        self.has(Phase::Incremental) && !self.has(Phase::Full)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Schema,
    Full,
    Incremental,
}

impl Phase {
    pub const ALL: [Self; 3] = [Self::Schema, Self::Full, Self::Incremental];
    pub const WITHOUT_STREAM: [Self; 2] = [Self::Schema, Self::Full];
}

/// What to do about a selected table that the destination already has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ExistingTables {
    /// "Precheck and report errors".
    #[default]
    Report,
    /// "Ignore errors and proceed": the copy keeps the rows that are there, and the stream overwrites them.
    Proceed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Consistency {
    /// A reader of the destination never sees part of a source transaction.
    #[default]
    Transaction,
    /// A backlog is shared among several writers. A reader can see one row further on than another.
    Row,
}

/// Where the console runs a task. `penstock run` takes no notice of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Placement {
    /// In the server's own process.
    #[default]
    Server,
    /// As a workload in the server's Kubernetes namespace.
    Kubernetes,
}

/// How long a fault is retried before the task fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, expecting = "an object such as {\"other_minutes\": 10}")]
pub struct RetrySettings {
    pub connection_minutes: u32,
    pub other_minutes: u32,
}

impl Default for RetrySettings {
    fn default() -> Self {
        Self { connection_minutes: 720, other_minutes: 10 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Environment {
    Production,
    Staging,
    Test,
    Development,
}

impl Environment {
    pub const ALL: [Self; 4] = [Self::Production, Self::Staging, Self::Test, Self::Development];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, expecting = "an object such as {\"chunk_rows\": 50000}")]
pub struct Tuning {
    /// Rows in one slice of the copy.
    pub chunk_rows: u64,
    /// Slices copied at once.
    pub copy_workers: usize,
    /// Sessions that share a backlog, under [`Consistency::Row`].
    pub stream_writers: usize,
    /// Capture pauses while the change log is larger than this.
    pub change_log_mb: u64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { chunk_rows: 50_000, copy_workers: 4, stream_writers: 4, change_log_mb: 10_240 }
    }
}
