//! The checks of a schedule, and of what a scheduled migration's method needs of the task.

use super::{Errors, MAX_IDENTIFIER_CHARS, MAX_NAME_CHARS};
use crate::{ExistingTables, FieldError, Method, MethodKind, Period, Phase, Schedule, TaskDefinition};

impl Schedule {
    /// Whether the time zone exists and the cron expression can be read is for the server to say.
    pub fn field_errors(&self) -> Vec<FieldError> {
        let mut errors = Errors::default();
        let is_every = |period| self.every == Some(period);
        let advice = "Give either \"every\" or \"cron\".";
        errors.require(self.every.is_some() != self.cron.is_some(), "schedule.every", advice);
        let has_time = self.every.is_some_and(|period| period != Period::Hour);
        for (name, is_given, is_wanted) in [
            ("minute", self.minute.is_some(), is_every(Period::Hour)),
            ("at", self.at.is_some(), has_time),
            ("weekdays", !self.weekdays.is_empty(), is_every(Period::Week)),
            ("days", !self.days.is_empty(), is_every(Period::Month)),
        ] {
            let advice = "This period does not take it. Leave it out.";
            errors.require(is_wanted || !is_given, format_args!("schedule.{name}"), advice);
        }
        errors.within("schedule.minute", self.minute.unwrap_or(0), 0..=59);
        errors.require(!has_time || self.hour_and_minute().is_some(), "schedule.at", "Enter a time such as 02:30.");
        let advice = "Choose at least one day.";
        errors.require(!is_every(Period::Week) || !self.weekdays.is_empty(), "schedule.weekdays", advice);
        errors.require(!is_every(Period::Month) || !self.days.is_empty(), "schedule.days", advice);
        let odd_day = self.days.iter().find(|day| !(1..=31).contains(*day));
        errors.within("schedule.days", odd_day.copied().unwrap_or(1), 1..=31);
        if let Some(cron) = &self.cron {
            errors.text("schedule.cron", &cron.replace('\t', " "), MAX_NAME_CHARS);
        }
        errors.text("schedule.time_zone", &self.time_zone, MAX_IDENTIFIER_CHARS);
        errors.0
    }
}

pub(super) fn check_schedule(task: &TaskDefinition, errors: &mut Errors) {
    errors.0.extend(task.schedule.iter().flat_map(Schedule::field_errors));
    let Some(method) = &task.method else {
        let advice = "A schedule needs a method, such as {\"type\": \"new_database\"}.";
        return errors.require(task.schedule.is_none(), "method", advice);
    };
    errors.require(task.schedule.is_some(), "schedule", "A method needs a schedule.");
    let copies_only = task.has(Phase::Full) && !task.has(Phase::Incremental);
    errors.require(copies_only, "phases", "A scheduled migration has the full phase, and no incremental one.");
    let creates = method.kind == MethodKind::NewDatabase || method.swap;
    errors.require(task.has(Phase::Schema) || !creates, "method.type", "This method needs the schema phase.");
    let may_proceed = method.kind == MethodKind::Timestamp || task.existing_tables == ExistingTables::Report;
    errors.require(may_proceed, "existing_tables", "Only timestamp differentials can write to tables with rows.");
    let merges = task.objects.iter().any(|it| it.merge || it.tables.iter().flatten().any(|table| table.merge));
    errors.require(!(merges && method.swap), "method.swap", "A swap would drop a merged table's other rows.");
    for (field, is_empty) in
        [("ddl", task.ddl.is_empty()), ("recopy", task.recopy.is_empty()), ("skip_rows", task.skip_rows.is_empty())]
    {
        errors.require(is_empty, field, "A scheduled migration does not take it. Leave it out.");
    }
    check_method(method, task, errors);
}

fn check_method(method: &Method, task: &TaskDefinition, errors: &mut Errors) {
    for (name, is_given, kind) in [
        ("keep", method.keep.is_some(), MethodKind::NewDatabase),
        ("swap", method.swap, MethodKind::SameDatabase),
        ("column", method.column.is_some(), MethodKind::Timestamp),
        ("tables", !method.tables.is_empty(), MethodKind::Timestamp),
        ("overlap_seconds", method.overlap_seconds.is_some(), MethodKind::Timestamp),
    ] {
        let advice = "This method does not take it. Leave it out.";
        errors.require(method.kind == kind || !is_given, format_args!("method.{name}"), advice);
    }
    errors.within("method.keep", method.keep.unwrap_or(1), 1..=1000);
    errors.within("method.overlap_seconds", method.overlap_seconds.unwrap_or(1), 1..=604_800);
    if method.kind == MethodKind::Timestamp && (method.column.is_some() || method.tables.is_empty()) {
        errors.text("method.column", method.column.as_deref().unwrap_or_default(), MAX_NAME_CHARS);
    }
    for (index, it) in method.tables.iter().enumerate() {
        let (field, name) = (format!("method.tables[{index}]"), format!("{}.{}", it.database, it.table));
        let is_selected = task.objects.iter().any(|object| {
            object.database == it.database
                && object.only_tables().is_none_or(|tables| tables.iter().any(|table| table.name == it.table))
        });
        errors.require(is_selected, format_args!("{field}.table"), format_args!("{name} is not selected."));
        let is_first =
            !method.tables[..index].iter().any(|other| (&other.database, &other.table) == (&it.database, &it.table));
        errors.require(is_first, format_args!("{field}.table"), format_args!("{name} is listed twice."));
        errors.text(format_args!("{field}.column"), &it.column, MAX_NAME_CHARS);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::tests::faulty_fields;

    fn faults(schedule: Value, method: Value) -> String {
        let mut schedule = schedule;
        schedule["time_zone"] = "UTC".into();
        faulty_fields(json!({"phases": ["schema", "full"], "schedule": schedule, "method": method})).join(" ")
    }

    #[test]
    fn a_period_has_its_own_fields_and_no_others() {
        let of = |schedule| faults(schedule, json!({"type": "new_database"})).replace("schedule.", "");
        assert_eq!(of(json!({"every": "hour"})), "");
        assert_eq!(of(json!({"every": "month", "at": "2:30", "days": [1, 31]})), "");
        assert_eq!(of(json!({"every": "week", "minute": 5})), "minute at weekdays");
        assert_eq!(of(json!({"every": "month", "at": "24:00", "days": [32]})), "at days");
        assert_eq!(of(json!({"every": "hour", "cron": "* * * * *"})), "every");
    }

    #[test]
    fn a_method_has_its_own_fields_and_no_others() {
        let of = |method| faults(json!({"every": "hour"}), method).replace("method.", "");
        assert_eq!(of(json!({"type": "new_database", "keep": 0, "swap": true})), "swap keep");
        assert_eq!(of(json!({"type": "timestamp"})), "column");
        let table = |database| json!({"database": database, "table": "t", "column": "c"});
        assert_eq!(of(json!({"type": "timestamp", "tables": [table("shop"), table("other")]})), "tables[1].table");
    }
}
