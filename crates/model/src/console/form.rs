//! A task as the wizard holds it: one part a step, each of which may be half filled in.

use serde::{Deserialize, Serialize};

use super::ConnectionForm;
use crate::{
    Consistency, DatabaseSelection, Environment, ExistingTables, FieldError, Phase, RetrySettings, Secret,
    TaskDefinition, Tuning,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WizardStep {
    #[default]
    Connections,
    Objects,
    Settings,
    Precheck,
    Review,
}

impl WizardStep {
    pub const ALL: [Self; 5] = [Self::Connections, Self::Objects, Self::Settings, Self::Precheck, Self::Review];
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskForm {
    pub connections: ConnectionsForm,
    pub objects: ObjectsForm,
    pub settings: SettingsForm,
}

/// A step saves only its own part, so that two open tabs do not undo each other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FormPart {
    Connections(Box<ConnectionsForm>),
    Objects(ObjectsForm),
    Settings(SettingsForm),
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
        }
    }
}

impl SettingsForm {
    /// Text that is no number becomes 0, which is out of range.
    fn retry(&self) -> RetrySettings {
        let minutes = |text: &str| text.trim().parse().unwrap_or(0);
        RetrySettings {
            connection_minutes: minutes(&self.connection_minutes),
            other_minutes: minutes(&self.other_minutes),
        }
    }
}

impl TaskForm {
    pub fn definition(&self, id: &str, source_password: Secret, destination_password: Secret) -> TaskDefinition {
        let Self { connections, objects, settings } = self;
        TaskDefinition {
            id: Some(id.into()),
            phases: objects.phases.clone(),
            existing_tables: objects.existing_tables,
            consistency: settings.consistency,
            retry: settings.retry(),
            environment: settings.environment,
            meta_database: settings.meta_database.clone(),
            tuning: settings.tuning,
            ..TaskDefinition::new(
                connections.name.trim().into(),
                connections.source.endpoint(source_password),
                connections.destination.endpoint(destination_password),
                objects.selection.clone(),
            )
        }
    }

    /// Every fault, with the step at which it is mended.
    pub fn field_errors(&self) -> Vec<(WizardStep, FieldError)> {
        let ConnectionsForm { name, source, destination } = &self.connections;
        let connections = TaskDefinition::name_errors(name.trim())
            .into_iter()
            .chain(source.field_errors("source"))
            .chain(destination.field_errors("destination"))
            .map(|error| (WizardStep::Connections, error));
        let definition = self.definition("draft", Secret::default(), Secret::default());
        let rest = definition.field_errors().into_iter().filter_map(|error| {
            let step = match error.field.split(['.', '[']).next() {
                Some("name" | "source" | "destination") => return None,
                Some("phases" | "objects") => WizardStep::Objects,
                _ => WizardStep::Settings,
            };
            Some((step, error))
        });
        connections.chain(rest).collect()
    }

    pub fn errors_at(&self, step: WizardStep) -> Vec<FieldError> {
        self.field_errors().into_iter().filter(|(at, _)| *at == step).map(|(_, error)| error).collect()
    }
}
