//! What the wizard's editors work on.

mod throttle;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use throttle::ThrottleField;

use super::SettingsForm;
use crate::{Check, FieldError, Finding, InstanceClass, Outcome, Placement, TaskDefinition, TaskState};

/// What is chosen on the review, after the precheck.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Labels {
    pub class: InstanceClass,
    pub runs_on: Placement,
    pub group: Option<String>,
    pub tags: Vec<String>,
}

impl Labels {
    pub fn field_errors(&self) -> Vec<FieldError> {
        TaskDefinition::label_errors(self.group.as_deref(), &self.tags)
    }
}

impl SettingsForm {
    pub fn labels(&self) -> Labels {
        let group = self.group.as_deref().map(str::trim).filter(|group| !group.is_empty());
        Labels { class: self.class, runs_on: self.runs_on, group: group.map(String::from), tags: self.tags.clone() }
    }

    pub fn set_labels(&mut self, labels: Labels) {
        (self.class, self.runs_on, self.group, self.tags) = (labels.class, labels.runs_on, labels.group, labels.tags);
    }

    /// Whether they differ in what a run reads only when it starts.
    pub fn needs_another_run(&self, earlier: &Self) -> bool {
        (self.class, self.runs_on) != (earlier.class, earlier.runs_on)
            || self.retry() != earlier.retry()
            || self.shapes_rows_unlike(earlier)
    }

    pub fn shapes_rows_unlike(&self, earlier: &Self) -> bool {
        self.etl.trim() != earlier.etl.trim() || self.charset != earlier.charset
    }
}

/// What another selection does to an object of a started task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Consequence {
    Added,
    /// It was removed or renamed by a change that no run has taken up, and is back.
    Restored,
    /// It arrives in another table than before.
    Renamed,
    /// Its filter or its columns have changed.
    CopiedAgain,
    /// It would begin or cease to merge under the name that it has, which is refused.
    MergedInPlace,
    OtherOperations,
    Removed,
    /// Of a database: the tables that it gains will arrive.
    Whole,
    NoLongerWhole,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ObjectChange {
    pub consequence: Consequence,
    pub database: String,
    pub table: Option<String>,
    /// Its full name at the destination.
    pub destination: String,
}

impl ObjectChange {
    pub fn source(&self) -> String {
        self.table.as_ref().map_or_else(|| self.database.clone(), |table| format!("{}.{table}", self.database))
    }
}

/// What saving another selection would do, and what the precheck makes of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ObjectsPlan {
    /// In the order of their consequences.
    pub changes: Vec<ObjectChange>,
    pub findings: Vec<Finding>,
}

impl Finding {
    /// Whether it is a failure, or an alert that is not `accepted`.
    pub fn blocks(&self, accepted: &[Check]) -> bool {
        self.outcome == Outcome::Failed || (self.outcome == Outcome::Alert && !accepted.contains(&self.check))
    }
}

impl ObjectsPlan {
    pub fn applies_to(state: TaskState) -> bool {
        matches!(state, TaskState::Running | TaskState::Retrying | TaskState::Paused | TaskState::Failed)
    }

    pub fn obstacles(&self, accepted: &[Check]) -> Vec<Check> {
        self.findings.iter().filter(|finding| finding.blocks(accepted)).map(|finding| finding.check).collect()
    }
}
