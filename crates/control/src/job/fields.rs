//! The way from a script back into the wizard's form.

use penstock_model::console::JobFields;
use serde_json::Value;

/// As far as the form has a place for it. Whether that is all is for the caller to find out.
pub(super) fn fields_of(script: &str) -> Option<JobFields> {
    let (script, usual) = (serde_json::from_str::<Value>(script).ok()?, JobFields::default());
    let step = |category| script["steps"].as_array()?.iter().find(|step| step["category"] == category);
    let (reader, writer) = (step("reader")?, step("writer")?);
    let plugin = |step: &Value| {
        let name = text(&step["stepType"]).map(|name| name.to_lowercase().replace([' ', '-', '.'], ""));
        name.filter(|name| name != "stream")
    };
    let placed = |step: &Value, key: &str| {
        text(&step["parameter"]["connection"][0][key]).or(text(&step["parameter"][key])).unwrap_or_default()
    };
    let (read, written, speed) = (&reader["parameter"], &writer["parameter"], &script["setting"]["speed"]);
    let unless_off = |switch: &Value, value: &Value, usual: String| match text(switch).as_deref() {
        Some("false") => String::new(),
        _ => text(value).unwrap_or(usual),
    };
    let mode = text(&written["writeMode"]).and_then(|mode| serde_json::from_value(mode.split(' ').next()?.into()).ok());
    Some(JobFields {
        reader_type: plugin(reader)?,
        reader_datasource: placed(reader, "datasource"),
        reader_table: placed(reader, "table"),
        reader_columns: placed(reader, "column"),
        filter: placed(reader, "where"),
        split_key: placed(reader, "splitPk"),
        replica_delay: unless_off(&read["checkSlave"], &read["slaveDelayLimit"], usual.replica_delay),
        writer_type: plugin(writer)?,
        writer_datasource: placed(writer, "datasource"),
        writer_table: placed(writer, "table"),
        writer_columns: placed(writer, "column"),
        write_mode: mode.unwrap_or_default(),
        batch_size: text(&written["batchSize"]).unwrap_or(usual.batch_size),
        pre_sql: placed(writer, "preSql"),
        post_sql: placed(writer, "postSql"),
        channels: text(&speed["concurrent"]).unwrap_or(usual.channels),
        megabytes_per_second: unless_off(&speed["throttle"], &speed["mbps"], usual.megabytes_per_second),
        dirty_rows: text(&script["setting"]["errorLimit"]["record"]).unwrap_or(usual.dirty_rows),
    })
}

/// A list has one entry to a line.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(list) => Some(Vec::from_iter(list.iter().filter_map(text)).join("\n")),
        Value::Null | Value::Object(_) => None,
        other => Some(other.to_string()),
    }
}
