//! The advanced settings, and the labels that organize tasks.

use super::{Errors, MAX_IDENTIFIER_CHARS, MAX_NAME_CHARS};
use crate::{DatabaseKind, FieldError, Phase, TaskDefinition, Throttle};

const MAX_SCRIPT_BYTES: usize = 64 << 10;
const MAX_TAGS: usize = 20;

pub(super) fn check_settings(task: &TaskDefinition, errors: &mut Errors) {
    if let Some(script) = &task.etl {
        errors.require(!script.trim().is_empty(), "etl", "Enter a script, or leave it out.");
        errors.require(script.len() <= MAX_SCRIPT_BYTES, "etl", format_args!("Use at most {MAX_SCRIPT_BYTES} bytes."));
    }
    let is_known = task.charset.as_deref().is_none_or(|name| TaskDefinition::CHARSETS.contains(&name));
    errors.require(is_known, "charset", format_args!("Choose one of {}.", TaskDefinition::CHARSETS.join(", ")));
    errors.text("merge.column", &task.merge.column, MAX_IDENTIFIER_CHARS);
    if let Some(label) = &task.merge.label {
        errors.text("merge.label", label, MAX_NAME_CHARS);
    }
    errors.require(task.recopy.is_empty() || task.has(Phase::Full), "recopy", "It needs the full phase.");
    let can_start_in_binlog = task.can_choose_start() && task.source.kind == DatabaseKind::Mysql;
    let advice = "It needs a mysql:// source, and the incremental phase without the full one.";
    errors.require(can_start_in_binlog || task.binlog_time.is_none(), "binlog_time", advice);
    if let Some(start) = &task.binlog_start {
        errors.require(can_start_in_binlog, "binlog_start", advice);
        errors.require(task.binlog_time.is_none(), "binlog_time", "Give either this or binlog_start.");
        let is_numbered = start.file.rsplit_once('.').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
        errors.require(is_numbered, "binlog_start.file", "Enter a name such as binlog.000007.");
        errors.within("binlog_start.offset", start.offset, 4..=u32::MAX.into());
    }
    errors.0.extend(task.throttle.field_errors());
    errors.0.extend(task.alerts.field_errors());
    errors.0.extend(TaskDefinition::label_errors(task.group.as_deref(), &task.tags));
}

impl TaskDefinition {
    pub fn label_errors(group: Option<&str>, tags: &[String]) -> Vec<FieldError> {
        let mut errors = Errors::default();
        if let Some(group) = group {
            errors.text("group", group, MAX_IDENTIFIER_CHARS);
        }
        errors.require(tags.len() <= MAX_TAGS, "tags", format_args!("Use at most {MAX_TAGS} tags."));
        for (index, tag) in tags.iter().enumerate().take(MAX_TAGS) {
            errors.text(format_args!("tags[{index}]"), tag, MAX_IDENTIFIER_CHARS);
        }
        errors.0
    }
}

impl Throttle {
    /// Whether the time zone exists is for the server to say.
    pub fn field_errors(&self) -> Vec<FieldError> {
        let mut errors = Errors::default();
        for (name, limit, most) in [
            ("copy_queries_per_second", self.copy_queries_per_second, 100_000),
            ("copy_rows_per_second", self.copy_rows_per_second, 100_000_000),
            ("copy_mb_per_second", self.copy_mb_per_second, 100_000),
            ("stream_rows_per_second", self.stream_rows_per_second, 100_000_000),
            ("stream_mb_per_second", self.stream_mb_per_second, 100_000),
            ("source_sessions", self.source_sessions, 64),
        ] {
            errors.within(&format!("throttle.{name}"), limit.unwrap_or(1), 1..=most);
        }
        if let Some(hours) = &self.copy_hours {
            errors.require(
                hours.from != hours.until,
                "throttle.copy_hours.until",
                "Enter another time than the start.",
            );
            errors.text("throttle.copy_hours.time_zone", &hours.time_zone, MAX_IDENTIFIER_CHARS);
        }
        errors.0
    }
}
