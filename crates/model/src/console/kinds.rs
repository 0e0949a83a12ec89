//! The kinds of task, and each one's way through the wizard.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::DatabaseKind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TaskKind {
    /// With or without the stream.
    #[default]
    Sync,
    Scheduled,
    Job,
    Tracking,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WizardStep {
    #[default]
    Connections,
    Job,
    Objects,
    /// Only for an Oracle source.
    Mapping,
    Schedule,
    Subscription,
    Settings,
    Precheck,
    Review,
}

impl TaskKind {
    pub const ALL: [Self; 4] = [Self::Sync, Self::Scheduled, Self::Job, Self::Tracking];

    /// Whether its work comes in runs, which have a history.
    pub fn has_runs(self) -> bool {
        matches!(self, Self::Scheduled | Self::Job)
    }

    pub fn steps(self, source: DatabaseKind) -> &'static [WizardStep] {
        use WizardStep::{Connections, Job, Mapping, Objects, Precheck, Review, Schedule, Settings, Subscription};
        match (self, source) {
            (Self::Sync, DatabaseKind::Mysql) => &[Connections, Objects, Settings, Precheck, Review],
            (Self::Sync, DatabaseKind::Oracle) => &[Connections, Objects, Mapping, Settings, Precheck, Review],
            (Self::Scheduled, DatabaseKind::Mysql) => &[Connections, Objects, Schedule, Settings, Precheck, Review],
            (Self::Scheduled, DatabaseKind::Oracle) => {
                &[Connections, Objects, Mapping, Schedule, Settings, Precheck, Review]
            }
            (Self::Tracking, _) => &[Connections, Objects, Subscription, Settings, Precheck, Review],
            (Self::Job, _) => &[Job, Schedule, Settings, Precheck, Review],
        }
    }

    pub fn first_step(self) -> WizardStep {
        self.steps(DatabaseKind::default())[0]
    }

    pub fn step_after(self, step: WizardStep, source: DatabaseKind) -> WizardStep {
        self.steps(source).iter().copied().find(|later| *later > step).unwrap_or(step)
    }
}

impl WizardStep {
    /// Those of a sync task.
    pub fn all(source: DatabaseKind) -> &'static [Self] {
        TaskKind::Sync.steps(source)
    }

    pub fn next(self, source: DatabaseKind) -> Self {
        TaskKind::Sync.step_after(self, source)
    }
}
