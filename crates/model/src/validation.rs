//! The checks of a task definition that need no server.

mod ddl;
mod objects;
mod oracle;
mod polardbx;
mod schedule;
mod settings;
mod subscription;

use std::fmt::Display;
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DatabaseKind, Endpoint, RetrySettings, TaskDefinition, TlsMode};

const MAX_NAME_CHARS: usize = 128;
const MAX_IDENTIFIER_CHARS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{field}: {message}")]
pub struct FieldError {
    /// The field's path in the task file, such as `retry.other_minutes`.
    pub field: String,
    pub message: String,
}

#[derive(Default)]
struct Errors(Vec<FieldError>);

impl Errors {
    fn require(&mut self, holds: bool, field: impl Display, message: impl Display) {
        if !holds {
            self.0.push(FieldError { field: field.to_string(), message: message.to_string() });
        }
    }

    fn text(&mut self, field: impl Display, value: &str, max_chars: usize) {
        self.require(!value.trim().is_empty(), &field, "Enter a value.");
        self.require(value.chars().count() <= max_chars, &field, format_args!("Use at most {max_chars} characters."));
        self.require(!value.contains(char::is_control), &field, "Remove the control character.");
    }

    fn within<T: PartialOrd + Display>(&mut self, field: &str, value: T, range: RangeInclusive<T>) {
        let message = format!("Enter a number from {} to {}.", range.start(), range.end());
        self.require(range.contains(&value), field, message);
    }
}

impl TaskDefinition {
    pub fn field_errors(&self) -> Vec<FieldError> {
        let mut errors = Errors(Self::name_errors(&self.name));
        if let Some(id) = &self.id {
            errors.text("id", id, MAX_NAME_CHARS);
        }
        errors.0.extend(self.source.field_errors("source"));
        errors.0.extend(self.destination.field_errors("destination"));
        let can_move = self.method.is_none() && self.subscription.is_none();
        let only_sync = "Only a synchronization or a one-off migration can run on Kubernetes.";
        errors.require(can_move || self.runs_on == crate::Placement::Server, "runs_on", only_sync);
        errors.require(!self.phases.is_empty(), "phases", "Choose at least one phase.");
        objects::check_objects(self, &mut errors);
        errors.0.extend(self.retry.field_errors());
        errors.text("meta_database", &self.meta_database, MAX_IDENTIFIER_CHARS);
        errors.within("tuning.chunk_rows", self.tuning.chunk_rows, 100..=10_000_000);
        errors.within("tuning.copy_workers", self.tuning.copy_workers, 1..=64);
        errors.within("tuning.stream_writers", self.tuning.stream_writers, 1..=64);
        errors.within("tuning.change_log_mb", self.tuning.change_log_mb, 1..=100_000_000);
        settings::check_settings(self, &mut errors);
        oracle::check_settings(self, &mut errors);
        polardbx::check_settings(self, &mut errors);
        schedule::check_schedule(self, &mut errors);
        subscription::check_subscription(self, &mut errors);
        ddl::check_decisions(&self.ddl, &mut errors);
        errors.0
    }

    pub fn name_errors(name: &str) -> Vec<FieldError> {
        let mut errors = Errors::default();
        errors.text("name", name, MAX_NAME_CHARS);
        errors.0
    }
}

impl Endpoint {
    /// `side` is `source` or `destination`, and starts each field's path.
    pub fn field_errors(&self, side: &str) -> Vec<FieldError> {
        let mut errors = Errors::default();
        errors.text(format_args!("{side}.host"), &self.host, 253);
        let is_host = self.host.parse::<std::net::Ipv6Addr>().is_ok() || url::Host::parse(&self.host).is_ok();
        let advice = "Enter only the host name or address, without a scheme, port or blank.";
        errors.require(is_host || self.host.is_empty(), format_args!("{side}.host"), advice);
        errors.within(&format!("{side}.port"), self.port, 1..=u16::MAX);
        errors.text(format_args!("{side}.user"), &self.user, MAX_NAME_CHARS);
        let tls = &self.tls;
        errors.require(
            tls.cert_file.is_some() == tls.key_file.is_some(),
            format_args!("{side}.ssl-key"),
            "Give the client certificate and its key together.",
        );
        errors.require(
            tls.ca_file.is_none() || tls.mode.verifies(),
            format_args!("{side}.ssl-ca"),
            "A CA file is used only with verify-ca or verify-identity; choose one, or remove the file.",
        );
        errors.require(
            tls.cert_file.is_none() || tls.mode != TlsMode::Disabled,
            format_args!("{side}.ssl-cert"),
            "A client certificate needs TLS; turn it on, or remove the certificate.",
        );
        if self.kind == DatabaseKind::Oracle {
            errors.require(side != "destination", side, "Oracle can only be the source; use a mysql:// destination.");
            for (name, message) in self.oracle_faults() {
                let field = format!("{side}.{name}");
                errors.require(errors.0.iter().any(|error| error.field == field), &field, message);
            }
        }
        errors.0
    }
}

impl RetrySettings {
    pub fn field_errors(&self) -> Vec<FieldError> {
        let mut errors = Errors::default();
        errors.within("retry.connection_minutes", self.connection_minutes, 10..=1440);
        errors.within("retry.other_minutes", self.other_minutes, 1..=1440);
        errors.require(
            !errors.0.is_empty() || self.other_minutes < self.connection_minutes,
            "retry.other_minutes",
            "Enter less than the retry time for failed connections.",
        );
        errors.0
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    pub(super) fn faulty_fields(settings: serde_json::Value) -> Vec<String> {
        let mut task = json!({
            "name": "shop", "source": "mysql://a@one", "destination": "mysql://a@two", "objects": [{"database": "shop"}]
        });
        task.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        let task: TaskDefinition = serde_json::from_value(task).unwrap();
        task.field_errors().into_iter().map(|error| error.field).collect()
    }

    #[test]
    fn four_fields_are_enough() {
        assert!(faulty_fields(json!({})).is_empty());
    }

    #[test]
    fn retry_times_keep_their_ranges_and_order() {
        let retry = |connection: u32, other: u32| {
            faulty_fields(json!({"retry": {"connection_minutes": connection, "other_minutes": other}}))
        };
        assert!(retry(10, 9).is_empty() && retry(1440, 1).is_empty());
        assert_eq!(retry(9, 1), ["retry.connection_minutes"]);
        assert_eq!(retry(10, 10), ["retry.other_minutes"]);
        assert_eq!(retry(1441, 0), ["retry.connection_minutes", "retry.other_minutes"]);
    }

    #[test]
    fn an_oracle_connection_holds_only_what_its_drivers_take() {
        let source = |rest: &str| faulty_fields(json!({"source": format!("oracle://a:b@one{rest}")}));
        assert!(source("/pdb_1.example").is_empty() && source("?sid=X&ssl-mode=verify-identity&ssl-ca=f").is_empty());
        assert_eq!(source("?sid=A)(B"), ["source.instance"]);
        assert_eq!(source("/a?ssl-mode=required"), ["source.ssl-mode"]);
        assert_eq!(source("/a?ssl-mode=verify-identity&ssl-ca=f&driver=instant-client"), ["source.ssl-ca"]);
        assert_eq!(source("/a?ssl-mode=verify-identity&ssl-ca=f&ssl-cert=g&ssl-key=h"), ["source.ssl-cert"]);
        assert_eq!(faulty_fields(json!({"destination": "oracle://a:b@two/c"})), ["destination"]);
    }

    #[test]
    fn oracle_settings_fit_the_source_the_phases_and_the_objects() {
        assert_eq!(faulty_fields(json!({"oracle": {"heartbeat": true}})), ["oracle"]);
        let with = |phases: &[&str], oracle| {
            let objects = json!([{"database": "A"}, {"database": "B", "tables": [{"name": "T"}]}]);
            faulty_fields(
                json!({"source": "oracle://a:b@one/c", "phases": phases, "objects": objects, "oracle": oracle}),
            )
        };
        assert!(with(&["incremental"], json!({"start": {"scn": 7}})).is_empty());
        assert_eq!(with(&["full", "incremental"], json!({"start": {"scn": 7}})), ["oracle.start"]);
        let of = |database, table, to| json!({"database": database, "table": table, "column": "C", "type": to});
        let text = Some("TEXT");
        let overrides =
            [of("A", "X", text), of("A", "X", text), of("B", "T", None), of("B", "U", text), of("C", "T", text)];
        assert_eq!(
            with(&["full"], json!({"column_types": overrides})),
            ["[1].column", "[2].type", "[3].table", "[4].database"].map(|it| format!("oracle.column_types{it}"))
        );
    }

    #[test]
    fn objects_are_listed_once_and_exclude_the_checkpoints() {
        let objects = json!([{"database": "a"}, {"database": "a", "tables": []}, {"database": "penstock_meta"}]);
        assert_eq!(
            faulty_fields(json!({"objects": objects})),
            ["objects[1].database", "objects[1].tables", "objects[2].database"]
        );
    }
}
