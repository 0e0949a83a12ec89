//! A task as the wizard holds it: one part a step, each of which may be half filled in.

use serde::{Deserialize, Serialize};

use super::{ConnectionsForm, JobForm, MappingForm, ObjectsForm, ScheduleForm, SettingsForm, TaskKind, WizardStep};
use crate::{
    BinlogPosition, DatabaseKind, DatabaseSelection, DdlDecision, Endpoint, ExistingTables, FieldError, Method,
    MethodKind, OracleSettings, Phase, Placement, PolardbxSettings, Recopy, RowSkip, Schedule, Secret, Subscription,
    TaskDefinition,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskForm {
    pub kind: TaskKind,
    /// A batch job has only the name of these.
    pub connections: ConnectionsForm,
    pub objects: ObjectsForm,
    pub mapping: MappingForm,
    pub job: JobForm,
    pub schedule: ScheduleForm,
    /// Without groups.
    pub subscription: Subscription,
    pub settings: SettingsForm,
    pub ddl: Vec<DdlDecision>,
    pub recopy: Vec<Recopy>,
    pub skip_rows: Vec<RowSkip>,
    pub binlog_start: Option<BinlogPosition>,
    pub binlog_time: Option<jiff::Timestamp>,
}

impl TaskForm {
    pub fn source_kind(&self) -> DatabaseKind {
        self.connections.source.kind
    }

    pub fn set_kind(&mut self, kind: TaskKind) {
        if std::mem::replace(&mut self.kind, kind) != kind {
            self.objects.phases = match kind {
                TaskKind::Sync => Phase::ALL.into(),
                TaskKind::Scheduled | TaskKind::Job => Phase::WITHOUT_STREAM.into(),
                TaskKind::Tracking => vec![Phase::Incremental],
            };
            self.ddl.clear();
            if kind == TaskKind::Tracking {
                self.objects.selection =
                    self.objects.selection.iter().map(DatabaseSelection::without_settings).collect();
                self.mapping = MappingForm::default();
            }
        }
    }

    /// `None` unless the task runs again and again.
    pub fn schedule(&self) -> Option<&Schedule> {
        let repeats = self.kind == TaskKind::Scheduled || (self.kind == TaskKind::Job && self.schedule.repeats);
        repeats.then_some(&self.schedule.schedule)
    }

    pub fn method(&self) -> Option<&Method> {
        (self.kind == TaskKind::Scheduled).then_some(&self.schedule.method)
    }

    pub fn subscription(&self) -> Option<&Subscription> {
        (self.kind == TaskKind::Tracking).then_some(&self.subscription)
    }

    pub fn runs_on(&self) -> Placement {
        if self.kind == TaskKind::Sync { self.settings.runs_on } else { Placement::Server }
    }

    /// Drops what the source's type and the selection have no use for.
    pub fn tidy(&mut self) {
        if self.source_kind() != DatabaseKind::Oracle {
            (self.mapping, self.settings.mining) = Default::default();
        }
        self.mapping.column_types.retain(|column| self.objects.has_table_of(column));
    }

    /// Leaves out whatever the wizard hides for this source and these phases.
    pub fn oracle_settings(&self) -> OracleSettings {
        let Self { objects, mapping, settings: SettingsForm { mining, .. }, .. } = self;
        if self.source_kind() != DatabaseKind::Oracle {
            return OracleSettings::default();
        }
        OracleSettings {
            name_case: mapping.name_case,
            column_types: mapping.overrides().filter(|column| objects.has_table_of(column)).collect(),
            scan_values: mapping.scan_values,
            archived_logs_only: mining.archived_logs_only && objects.streams(),
            start: mining.start_point().ok().flatten().filter(|_| objects.can_choose_start()),
            heartbeat: mining.heartbeat && objects.streams(),
        }
    }

    pub fn binlog_start(&self) -> Option<&BinlogPosition> {
        self.binlog_start.as_ref().filter(|_| self.can_start_in_binlog())
    }

    pub fn binlog_time(&self) -> Option<jiff::Timestamp> {
        self.binlog_time.filter(|_| self.can_start_in_binlog())
    }

    fn can_start_in_binlog(&self) -> bool {
        self.source_kind() == DatabaseKind::Mysql && self.objects.can_choose_start()
    }

    /// Empty while the wizard hides it.
    pub fn polardbx_settings(&self) -> PolardbxSettings {
        if self.connections.destination.polardbx { self.settings.polardbx.clone() } else { PolardbxSettings::default() }
    }

    pub fn definition(&self, id: &str, source_password: Secret, destination_password: Secret) -> TaskDefinition {
        let Self { connections, objects, settings, .. } = self;
        let (name, source) = (connections.name.trim().into(), connections.source.endpoint(source_password));
        let of_any_kind = TaskDefinition {
            id: Some(id.into()),
            phases: objects.phases.clone(),
            retry: settings.retry(),
            environment: settings.environment,
            oracle: self.oracle_settings(),
            binlog_start: self.binlog_start().cloned(),
            binlog_time: self.binlog_time(),
            alerts: settings.alerts.clone(),
            group: settings.group.clone(),
            tags: settings.tags.clone(),
            ..TaskDefinition::new(name, source, Endpoint::nowhere(), objects.selection.clone())
        };
        if self.kind == TaskKind::Tracking {
            return TaskDefinition { subscription: Some(self.subscription.clone()), ..of_any_kind };
        }
        TaskDefinition {
            destination: connections.destination.endpoint(destination_password),
            schedule: self.method().and(self.schedule()).cloned(),
            method: self.method().cloned(),
            existing_tables: match self.method() {
                Some(method) if method.kind != MethodKind::Timestamp => ExistingTables::Report,
                _ => objects.existing_tables,
            },
            consistency: settings.consistency,
            meta_database: settings.meta_database.clone(),
            tuning: settings.tuning,
            polardbx: self.polardbx_settings(),
            ddl: self.ddl.clone(),
            etl: Some(settings.etl.clone()).filter(|script| !script.trim().is_empty()),
            charset: settings.charset.clone(),
            merge: settings.merge.clone(),
            recopy: self.recopy.clone(),
            skip_rows: self.skip_rows.clone(),
            throttle: settings.throttle_for(&objects.phases),
            class: settings.class,
            runs_on: self.runs_on(),
            ..of_any_kind
        }
    }

    /// Every fault, with the step at which it is mended.
    pub fn field_errors(&self) -> Vec<(WizardStep, FieldError)> {
        if self.kind == TaskKind::Job {
            return self.job_errors();
        }
        let ConnectionsForm { name, source, destination } = &self.connections;
        let connections = TaskDefinition::name_errors(name.trim())
            .into_iter()
            .chain(source.field_errors("source"))
            .chain(destination.field_errors("destination").into_iter().filter(|_| self.kind != TaskKind::Tracking))
            .map(|error| (WizardStep::Connections, error));
        let definition = self.definition("draft", Secret::default(), Secret::default());
        let rest = definition.field_errors().into_iter().filter_map(|error| {
            let step = match error.field.split(['.', '[']).next() {
                _ if error.field.starts_with(Subscription::FIELD) => WizardStep::Subscription,
                Some("name" | "source" | "destination") => return None,
                Some("phases" | "objects") => WizardStep::Objects,
                Some("schedule" | "method") => WizardStep::Schedule,
                Some("ddl" | "group" | "tags") => WizardStep::Review,
                _ if error.field.starts_with(MappingForm::OVERRIDES_FIELD) => WizardStep::Mapping,
                _ => WizardStep::Settings,
            };
            Some((step, error))
        });
        let has_start = self.source_kind() == DatabaseKind::Oracle && self.objects.can_choose_start();
        let start = self.settings.mining.start_point().err().filter(|_| has_start);
        let unreadable = self
            .settings
            .throttle_errors(&self.objects.phases)
            .into_iter()
            .filter(|_| self.kind != TaskKind::Tracking)
            .chain(start);
        connections.chain(unreadable.map(|error| (WizardStep::Settings, error))).chain(rest).collect()
    }

    /// The script is for the server to read.
    fn job_errors(&self) -> Vec<(WizardStep, FieldError)> {
        let in_time_zone = Schedule { time_zone: self.schedule.schedule.time_zone.clone(), ..Schedule::default() };
        let steps = [
            (WizardStep::Job, TaskDefinition::name_errors(self.connections.name.trim())),
            (WizardStep::Schedule, self.schedule().unwrap_or(&in_time_zone).field_errors()),
            (WizardStep::Settings, self.settings.alerts.field_errors()),
            (WizardStep::Review, self.settings.labels().field_errors()),
        ];
        steps.into_iter().flat_map(|(step, errors)| errors.into_iter().map(move |error| (step, error))).collect()
    }

    pub fn errors_at(&self, step: WizardStep) -> Vec<FieldError> {
        self.field_errors().into_iter().filter(|(at, _)| *at == step).map(|(_, error)| error).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::StartPoint;
    use crate::console::MiningForm;

    fn oracle_form() -> TaskForm {
        let column = |table| json!({"database": "HR", "table": table, "column": "PAY", "type": "INT"});
        let form = json!({
            "connections": {"source": {"kind": "oracle"}},
            "objects": {"phases": ["incremental"], "selection": [{"database": "HR", "tables": [{"name": "KEPT"}]}]},
            "mapping": {"name_case": "lower", "column_types": [column("KEPT"), column("GONE")]},
            "settings": {"mining": {"heartbeat": true, "start": "scn", "start_scn": " 4711"}},
        });
        serde_json::from_value(form).unwrap()
    }

    #[test]
    fn hidden_settings_do_not_reach_the_task() {
        let mut form = oracle_form();
        let settings = form.oracle_settings();
        assert_eq!((settings.column_types.len(), settings.start), (1, Some(StartPoint::Scn(4711))));
        form.objects.phases = vec![Phase::Full];
        assert_eq!(form.oracle_settings(), OracleSettings { start: None, heartbeat: false, ..settings });
        form.connections.source.set_kind(DatabaseKind::Mysql);
        assert!(form.oracle_settings().is_default());
    }

    #[test]
    fn a_faulty_start_matters_only_while_it_is_shown() {
        let mut form = oracle_form();
        form.settings.mining.start_scn = "soon".into();
        assert_eq!(form.errors_at(WizardStep::Settings)[0].field, MiningForm::START_FIELD);
        form.objects.phases = Phase::ALL.to_vec();
        assert_eq!(form.errors_at(WizardStep::Settings), []);
    }
}
