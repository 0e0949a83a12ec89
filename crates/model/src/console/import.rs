//! The way from a task file back into the wizard's form.

use super::{
    ConnectionForm, ConnectionsForm, MappingForm, MiningForm, ObjectsForm, PasswordInput, ScheduleForm, SettingsForm,
    StartChoice, TaskForm, TaskKind,
};
use crate::{Endpoint, OracleSettings, StartPoint, Subscription, TaskDefinition};

impl TaskForm {
    /// The reverse of [`TaskForm::definition`]. The passwords count as typed.
    pub fn of(task: TaskDefinition) -> Self {
        let kind = match (&task.subscription, &task.method) {
            (Some(_), _) => TaskKind::Tracking,
            (_, Some(_)) => TaskKind::Scheduled,
            _ => TaskKind::Sync,
        };
        let destination = match kind {
            TaskKind::Tracking => ConnectionForm::default(),
            _ => ConnectionForm { polardbx: !task.polardbx.is_default(), ..ConnectionForm::of(task.destination) },
        };
        let mining = mining(&task.oracle);
        let OracleSettings { name_case, column_types, scan_values, .. } = task.oracle;
        Self {
            kind,
            subscription: Subscription { groups: Vec::new(), ..task.subscription.unwrap_or_default() },
            job: Default::default(),
            schedule: ScheduleForm {
                repeats: false,
                schedule: task.schedule.unwrap_or_default(),
                method: task.method.unwrap_or_default(),
            },
            connections: ConnectionsForm { name: task.name, source: ConnectionForm::of(task.source), destination },
            objects: ObjectsForm {
                phases: task.phases,
                existing_tables: task.existing_tables,
                selection: task.objects,
            },
            mapping: MappingForm { name_case, column_types, scan_values },
            settings: SettingsForm {
                connection_minutes: task.retry.connection_minutes.to_string(),
                other_minutes: task.retry.other_minutes.to_string(),
                environment: task.environment,
                consistency: task.consistency,
                meta_database: task.meta_database,
                tuning: task.tuning,
                mining,
                polardbx: task.polardbx,
                throttle: task.throttle,
                typed_throttle: Default::default(),
                charset: task.charset,
                etl: task.etl.unwrap_or_default(),
                merge: task.merge,
                alerts: task.alerts,
                class: task.class,
                runs_on: task.runs_on,
                group: task.group,
                tags: task.tags,
            },
            ddl: task.ddl,
            recopy: task.recopy,
            skip_rows: task.skip_rows,
            binlog_start: task.binlog_start,
            binlog_time: task.binlog_time,
        }
    }

    /// Drops what means something only to the checkpoint of the task that the form came from.
    pub fn forget_its_past(&mut self) {
        self.recopy.clear();
        self.skip_rows.clear();
        self.ddl.retain(|decision| !decision.id.starts_with("statement "));
    }
}

impl ConnectionForm {
    /// The password counts as typed.
    pub fn of(Endpoint { kind, host, port, user, password, tls, instance, driver }: Endpoint) -> Self {
        let (port, password) = (port.to_string(), PasswordInput::Typed(password.expose().into()));
        Self { kind, polardbx: false, host, port, user, password, tls, instance, driver, database: String::new() }
    }
}

fn mining(&OracleSettings { archived_logs_only, heartbeat, start, .. }: &OracleSettings) -> MiningForm {
    let form = MiningForm { archived_logs_only, heartbeat, ..MiningForm::default() };
    match start {
        None => form,
        Some(StartPoint::Scn(scn)) => MiningForm { start: StartChoice::Scn, start_scn: scn.to_string(), ..form },
        Some(StartPoint::Time(at)) => MiningForm { start: StartChoice::Time, start_time: at.to_string(), ..form },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn mysql_task() -> Value {
        json!({
            "id": "7", "name": "shop", "source": "mysql://a:p%2F@[::1]:3307?ssl-mode=verify-ca&ssl-ca=ca.pem",
            "destination": "mysql://b:q@two", "phases": ["full", "incremental"], "existing_tables": "proceed",
            "objects": [{"database": "a", "rename": "b", "tables": [{"name": "t", "where": "id > 1", "merge": true}]}],
            "retry": {"connection_minutes": 30, "other_minutes": 3}, "environment": "staging", "meta_database": "m",
            "tuning": {"chunk_rows": 500}, "etl": "e_drop(true)", "charset": "gbk", "merge": {"label": "east"},
            "polardbx": {"tables": [{"database": "a", "table": "t", "distribution": "broadcast"}]},
            "ddl": [{"id": "view a.v", "skip": true}, {"id": "statement at 4", "skip": true}],
            "recopy": [{"database": "a", "table": "t", "round": 2}], "throttle": {"source_sessions": 2},
            "class": "small", "runs_on": "kubernetes", "group": "retail", "tags": ["eu"],
        })
    }

    #[test]
    fn a_definition_survives_the_form() {
        let oracle_task = |start| {
            let column = json!({"database": "HR", "table": "T", "column": "C", "type": "INT", "round": true});
            json!({
                "id": "7", "name": "hr", "source": "oracle://a:p@one?sid=X&driver=instant-client",
                "destination": "mysql://b@two", "phases": ["incremental"], "objects": [{"database": "HR"}],
                "oracle": {"name_case": "lower", "column_types": [column], "scan_values": true, "heartbeat": true,
                           "archived_logs_only": true, "start": start},
            })
        };
        let starts = [json!({"scn": 4711}), json!({"time": "2031-05-09T14:00:00.5+08:00"})];
        let scheduled = json!({
            "id": "7", "name": "dw", "source": "mysql://a@one", "destination": "mysql://b@two", "phases": ["full"],
            "objects": [{"database": "a"}], "schedule": {"cron": "5 4 * * *", "time_zone": "UTC", "missed": "skip"},
            "method": {"type": "timestamp", "column": "at"}, "existing_tables": "proceed",
        });
        for task in starts.map(oracle_task).into_iter().chain([mysql_task(), scheduled]) {
            let task: TaskDefinition = serde_json::from_value(task).unwrap();
            let (source, destination) = (task.source.password.clone(), task.destination.password.clone());
            assert_eq!(TaskForm::of(task.clone()).definition("7", source, destination), task);
        }
    }

    #[test]
    fn decisions_on_objects_outlive_the_task_and_those_on_positions_do_not() {
        let mut form = TaskForm::of(serde_json::from_value(mysql_task()).unwrap());
        form.forget_its_past();
        assert_eq!((form.ddl.len(), form.ddl[0].id.as_str(), form.recopy.len()), (1, "view a.v", 0));
    }
}
