//! The JSON Schema of a task file.

use penstock_model::{Endpoint, TaskDefinition};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::reading::{SCHEMA_FIELD, Subscribed};

/// The published document.
pub fn schema() -> Value {
    let mut generator =
        SchemaSettings::draft2020_12().with_transform(RecursiveTransform(in_plain_words)).into_generator();
    let mut root = describe(&mut generator);
    root.insert("$schema".into(), json!(generator.settings().meta_schema));
    root.insert("$defs".into(), generator.take_definitions(true).into());
    root.into()
}

/// A task file, whose parts are left in `generator`.
pub fn describe(generator: &mut SchemaGenerator) -> Schema {
    let mut file = TaskDefinition::json_schema(generator);
    let destinations = [generator.subschema_for::<Endpoint>(), generator.subschema_for::<Subscribed>()];
    file.insert("title".into(), "A Penstock task".into());
    let example = json!({
        "name": "shop", "source": "mysql://sync:password@db1:3306", "destination": "mysql://sync:password@db2:3306",
        "objects": [{"database": "shop"}],
    });
    file.insert("examples".into(), json!([example]));
    if let Some(Value::Object(fields)) = file.get_mut("properties") {
        fields.insert("destination".into(), json!({"anyOf": destinations}));
        fields.insert(SCHEMA_FIELD.into(), json!({"type": "string"}));
    }
    schemars::transform::Transform::transform(&mut RecursiveTransform(in_plain_words), &mut file);
    file
}

/// Descriptions come from the types' comments, which are written for Rust.
pub fn in_plain_words(schema: &mut Schema) {
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace("`None`", "`null`").replace("[`", "`").replace("`]", "`").replace("::", ".");
    }
    // JSON Schema's `time` must have an offset, and the rest are Rust's widths.
    if schema.get("format").is_some_and(|format| format != "date-time") {
        schema.remove("format");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_published_schema_is_the_present_one() {
        let published: Value = serde_json::from_str(include_str!("../../../../docs/task.schema.json")).unwrap();
        assert!(published == schema(), "run `penstock schema > docs/task.schema.json`");
    }
}
