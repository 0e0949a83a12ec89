//! What each of the wizard's steps saves.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::editing::{Labels, ThrottleField};
use super::{ConnectionForm, JobForm, MappingForm, MiningForm, TaskKind};
use crate::{
    AlertSettings, ColumnOverride, Consistency, DatabaseSelection, Environment, ExistingTables, InstanceClass,
    MergeSettings, Method, Phase, Placement, PolardbxSettings, RetrySettings, Schedule, Subscription, TaskDefinition,
    Throttle, Tuning,
};

/// A step saves only its own part, so that two open tabs do not undo each other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FormPart {
    Connections(Box<ConnectionsForm>),
    Objects(ObjectsForm),
    Mapping(MappingForm),
    Settings(Box<SettingsForm>),
    Labels(Labels),
    Kind(TaskKind),
    Job { name: String, job: Box<JobForm> },
    Schedule(Box<ScheduleForm>),
    Subscription(Box<Subscription>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScheduleForm {
    /// Only a batch job can do without. It still has the time zone, for its parameters.
    pub repeats: bool,
    pub schedule: Schedule,
    pub method: Method,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConnectionsForm {
    pub name: String,
    pub source: ConnectionForm,
    pub destination: ConnectionForm,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectsForm {
    pub phases: Vec<Phase>,
    pub existing_tables: ExistingTables,
    pub selection: Vec<DatabaseSelection>,
}

impl Default for ObjectsForm {
    fn default() -> Self {
        Self { phases: Phase::ALL.to_vec(), existing_tables: ExistingTables::default(), selection: Vec::new() }
    }
}

impl ObjectsForm {
    pub fn streams(&self) -> bool {
        self.phases.contains(&Phase::Incremental)
    }

    /// With a copy, the stream begins where the copy does.
    pub fn can_choose_start(&self) -> bool {
        self.streams() && !self.phases.contains(&Phase::Full)
    }

    pub fn merges(&self) -> bool {
        self.selection.iter().any(|object| object.merge || object.tables.iter().flatten().any(|table| table.merge))
    }

    pub(super) fn has_table_of(&self, column: &ColumnOverride) -> bool {
        self.selection.iter().any(|object| {
            object.database == column.database
                && object.only_tables().is_none_or(|tables| tables.iter().any(|table| table.name == column.table))
        })
    }
}

/// Settings that the wizard does not ask for are stored too, so a task keeps them when a default changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SettingsForm {
    pub connection_minutes: String,
    pub other_minutes: String,
    pub environment: Option<Environment>,
    pub consistency: Consistency,
    pub meta_database: String,
    pub tuning: Tuning,
    pub mining: MiningForm,
    pub polardbx: PolardbxSettings,
    pub throttle: Throttle,
    /// The texts that `throttle` cannot give back as they were typed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub typed_throttle: BTreeMap<ThrottleField, String>,
    pub charset: Option<String>,
    pub etl: String,
    pub merge: MergeSettings,
    pub alerts: AlertSettings,
    pub class: InstanceClass,
    pub runs_on: Placement,
    pub group: Option<String>,
    pub tags: Vec<String>,
}

impl Default for SettingsForm {
    fn default() -> Self {
        let retry = RetrySettings::default();
        Self {
            connection_minutes: retry.connection_minutes.to_string(),
            other_minutes: retry.other_minutes.to_string(),
            environment: None,
            consistency: Consistency::default(),
            meta_database: TaskDefinition::DEFAULT_META_DATABASE.into(),
            tuning: Tuning::default(),
            mining: MiningForm::default(),
            polardbx: PolardbxSettings::default(),
            throttle: Throttle::default(),
            typed_throttle: BTreeMap::new(),
            charset: None,
            etl: String::new(),
            merge: MergeSettings::default(),
            alerts: AlertSettings::default(),
            class: InstanceClass::default(),
            runs_on: Placement::default(),
            group: None,
            tags: Vec::new(),
        }
    }
}

impl SettingsForm {
    pub fn set_retry(&mut self, retry: RetrySettings) {
        self.connection_minutes = retry.connection_minutes.to_string();
        self.other_minutes = retry.other_minutes.to_string();
    }

    /// Text that is no number becomes 0, which is out of range.
    pub fn retry(&self) -> RetrySettings {
        let minutes = |text: &str| text.trim().parse().unwrap_or(0);
        RetrySettings {
            connection_minutes: minutes(&self.connection_minutes),
            other_minutes: minutes(&self.other_minutes),
        }
    }
}
