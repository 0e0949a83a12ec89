//! The checks of the choices for PolarDB-X's tables.

use std::collections::HashSet;

use super::{Errors, MAX_IDENTIFIER_CHARS};
use crate::{Distribution, PolardbxSettings, TaskDefinition};

pub(super) fn check_settings(task: &TaskDefinition, errors: &mut Errors) {
    let choices = &task.polardbx.tables;
    for (index, choice) in choices.iter().enumerate() {
        let field = |name: &str| format!("{}[{index}].{name}", PolardbxSettings::TABLES_FIELD);
        let (database, table) = (&choice.database, &choice.table);
        let has_database = task.objects.iter().any(|object| choice.is_in(object));
        errors.require(has_database, field("database"), format_args!("{database} is not selected."));
        errors.text(field("table"), table, MAX_IDENTIFIER_CHARS);
        let has_table = table.is_empty() || task.objects.iter().any(|object| choice.is_of(object));
        errors.require(has_table || !has_database, field("table"), format_args!("{table} is not selected."));
        let is_first = !choices[..index].iter().any(|earlier| earlier.names(database, table));
        errors.require(is_first, field("table"), format_args!("{table} is listed twice."));

        let (columns, most) = (&choice.columns, PolardbxSettings::MOST_KEY_COLUMNS);
        if choice.distribution == Distribution::Key {
            let advice = format_args!("Name 1 to {most} columns to partition by.");
            errors.require((1..=most).contains(&columns.len()), field("columns"), advice);
        } else {
            errors.require(columns.is_empty(), field("columns"), "Only the distribution \"key\" takes columns.");
        }
        let mut seen = HashSet::new();
        for column in columns {
            errors.text(field("columns"), column, MAX_IDENTIFIER_CHARS);
            let is_new = seen.insert(column.to_lowercase());
            errors.require(is_new, field("columns"), format_args!("{column} is listed twice."));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::TaskDefinition;

    #[test]
    fn a_choice_names_a_selected_table_once_with_columns_only_for_a_key() {
        let of = |database, table, distribution, columns: &[&str]| json!({"database": database, "table": table, "distribution": distribution, "columns": columns});
        let tables = [
            of("a", "x", "key", &["c"]),
            of("A", "X", "single", &[]),
            of("a", "y", "key", &[]),
            of("b", "t", "broadcast", &["c"]),
            of("b", "u", "single", &[]),
            of("c", "t", "single", &[]),
            of("b", "new", "single", &[]),
            of("b", "old", "single", &[]),
        ];
        let task = json!({
            "name": "shop", "source": "mysql://a@one", "destination": "mysql://a@two",
            "objects": [
                {"database": "a"},
                {"database": "b", "tables": [{"name": "t"}]},
                {"database": "c", "rename": "b", "tables": [{"name": "old", "rename": "new"}]},
            ],
            "polardbx": {"tables": tables},
        });
        let task: TaskDefinition = serde_json::from_value(task).unwrap();
        let fields: Vec<_> = task.field_errors().into_iter().map(|error| error.field).collect();
        let expected = ["[1].table", "[2].columns", "[3].columns", "[4].table", "[5].database", "[7].table"];
        assert_eq!(fields, expected.map(|it| format!("polardbx.tables{it}")));
    }
}
