//! The checks of a subscription, and of what a tracking task must leave out.

use super::{Errors, MAX_IDENTIFIER_CHARS};
use crate::{ConsumerGroup, FieldError, Phase, Subscription, TaskDefinition};

/// Kafka's own limit.
const MAX_TOPIC_CHARS: usize = 249;
const MAX_PASSWORD_CHARS: usize = 256;
const NOT_TAKEN: &str = "A change-tracking task does not take it. Leave it out.";

fn check_name(field: &str, name: &str, most: usize, marks: &str, errors: &mut Errors) {
    errors.text(field, name, most);
    let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it));
    errors.require(is_plain, field, format_args!("Use only letters, digits and these marks: {marks}"));
}

impl Subscription {
    pub const FIELD: &str = "destination.subscription";

    pub fn field_errors(&self) -> Vec<FieldError> {
        let mut errors = Errors::default();
        check_name("topic", &self.topic, MAX_TOPIC_CHARS, "._-", &mut errors);
        errors.require(![".", ".."].contains(&self.topic.as_str()), "topic", "Add a letter or a digit.");
        let has_port = self.listen_address().is_some_and(|address| address.port() != 0);
        errors.require(has_port, "listen", "Enter an IP address and a port, such as 127.0.0.1:18001.");
        let is_sound = self.advertised.is_none() || self.advertised_address().is_some();
        errors.require(is_sound, "advertised", "Enter a host and a port, such as penstock.example.com:18001.");
        if let Some(tls) = &self.tls {
            errors.text("tls.cert", &tls.cert, 4096);
            errors.text("tls.key", &tls.key, 4096);
        }
        errors.require(self.dml || self.ddl, "dml", "Choose row changes, DDL or both.");
        errors.within("retention_hours", self.retention_hours, 1..=8760);
        errors.within("retention_mb", self.retention_mb, 1..=100_000_000);
        errors.require(
            self.groups.len() <= Self::MOST_GROUPS,
            "groups",
            format_args!("Use at most {}.", Self::MOST_GROUPS),
        );
        for (index, group) in self.groups.iter().enumerate().take(Self::MOST_GROUPS) {
            errors.0.extend(group.field_errors(&format!("groups[{index}]")));
            let is_first = self.groups[..index].iter().all(|other| other.id != group.id);
            errors.require(is_first, format_args!("groups[{index}].id"), format_args!("{} is listed twice.", group.id));
        }
        errors.0.into_iter().map(|it| FieldError { field: format!("{}.{}", Self::FIELD, it.field), ..it }).collect()
    }
}

impl ConsumerGroup {
    pub fn field_errors(&self, path: &str) -> Vec<FieldError> {
        let mut errors = Errors::default();
        check_name(&format!("{path}.id"), &self.id, MAX_IDENTIFIER_CHARS, "._-", &mut errors);
        // A hyphen parts the user from the group at sign-in.
        check_name(&format!("{path}.user"), &self.user, MAX_IDENTIFIER_CHARS, "._", &mut errors);
        errors.text(format_args!("{path}.password"), self.password.expose(), MAX_PASSWORD_CHARS);
        errors.0
    }
}

pub(super) fn check_subscription(task: &TaskDefinition, errors: &mut Errors) {
    let Some(subscription) = &task.subscription else { return };
    errors.0.extend(subscription.field_errors());
    errors.require(
        task.phases == [Phase::Incremental],
        "phases",
        "A change-tracking task has only the incremental phase.",
    );
    for (index, object) in task.objects.iter().enumerate() {
        let advice = "A change-tracking task takes whole tables under their own names. Remove the other settings.";
        errors.require(*object == object.without_settings(), format_args!("objects[{index}]"), advice);
    }
    let usual = TaskDefinition::new(String::new(), task.source.clone(), task.destination.clone(), Vec::new());
    for (field, is_usual) in [
        ("schedule", task.schedule.is_none()),
        ("consistency", task.consistency == usual.consistency),
        ("existing_tables", task.existing_tables == usual.existing_tables),
        ("tuning", task.tuning == usual.tuning),
        ("oracle.name_case", task.oracle.name_case == usual.oracle.name_case),
        ("oracle.column_types", task.oracle.column_types.is_empty()),
        ("polardbx", task.polardbx.is_default()),
        ("ddl", task.ddl.is_empty()),
        ("etl", task.etl.is_none()),
        ("charset", task.charset.is_none()),
        ("merge", task.merge == usual.merge),
        ("skip_rows", task.skip_rows.is_empty()),
        ("throttle", task.throttle == usual.throttle),
        ("class", task.class == usual.class),
    ] {
        errors.require(is_usual, field, NOT_TAKEN);
    }
}
