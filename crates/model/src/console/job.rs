//! A batch job as the wizard holds it: a script, or the fields from which one is written.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::preview::Mistake;
use crate::job::WriteMode;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobForm {
    /// `None` while the job is made of `fields`.
    pub script: Option<String>,
    pub fields: JobFields,
    /// `name=expression`, one to a line.
    pub parameters: String,
    /// The server sets it: the names of the reader's and the writer's saved connections.
    pub datasources: [Vec<String>; 2],
}

impl JobForm {
    pub const SCRIPT_FIELD: &str = "job.script";
    pub const PARAMETERS_FIELD: &str = "job.parameters";

    pub fn of_script(text: &str, parameters: String) -> Self {
        Self { script: Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")), parameters, ..Self::default() }
    }

    pub fn text(&self) -> String {
        self.script.clone().unwrap_or_else(|| self.fields.script())
    }
}

/// Lists have one entry to a line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobFields {
    pub reader_type: String,
    pub reader_datasource: String,
    pub reader_table: String,
    pub reader_columns: String,
    pub filter: String,
    pub split_key: String,
    /// Empty for no check.
    pub replica_delay: String,
    pub writer_type: String,
    pub writer_datasource: String,
    pub writer_table: String,
    pub writer_columns: String,
    pub write_mode: WriteMode,
    pub batch_size: String,
    pub pre_sql: String,
    pub post_sql: String,
    pub channels: String,
    /// Empty for no throttle.
    pub megabytes_per_second: String,
    /// Empty for no limit.
    pub dirty_rows: String,
}

impl Default for JobFields {
    fn default() -> Self {
        Self {
            reader_type: "mysql".into(),
            reader_datasource: String::new(),
            reader_table: String::new(),
            reader_columns: "*".into(),
            filter: String::new(),
            split_key: String::new(),
            replica_delay: "30".into(),
            writer_type: "mysql".into(),
            writer_datasource: String::new(),
            writer_table: String::new(),
            writer_columns: "*".into(),
            write_mode: WriteMode::default(),
            batch_size: "256".into(),
            pre_sql: String::new(),
            post_sql: String::new(),
            channels: "1".into(),
            megabytes_per_second: "12".into(),
            dirty_rows: "0".into(),
        }
    }
}

impl JobFields {
    /// In DataWorks's format.
    pub fn script(&self) -> String {
        let text = |text: &str| Value::from(text.trim());
        let lines = |text: &str| Value::from_iter(text.lines().map(str::trim).filter(|line| !line.is_empty()));
        let is_given = |text: &str| !text.trim().is_empty();
        let replica = match self.reader_type.as_str() {
            "oracle" => String::new(),
            _ => format!(
                ",\n      \"checkSlave\": {}, \"slaveDelayLimit\": {}",
                is_given(&self.replica_delay),
                text(&self.replica_delay)
            ),
        };
        format!(
            r#"{{
  "type": "job",
  "version": "2.0",
  "steps": [
    {{"stepType": {}, "category": "reader", "name": "Reader", "parameter": {{
      "connection": [{{"datasource": {}, "table": [{}]}}],
      "column": {},
      "where": {},
      "splitPk": {}{replica}
    }}}},
    {{"stepType": {}, "category": "writer", "name": "Writer", "parameter": {{
      "datasource": {}, "table": {},
      "column": {},
      "writeMode": {}, "batchSize": {},
      "preSql": {},
      "postSql": {}
    }}}}
  ],
  "setting": {{
    "errorLimit": {{"record": {}}},
    "speed": {{"concurrent": {}, "throttle": {}, "mbps": {}}}
  }},
  "order": {{"hops": [{{"from": "Reader", "to": "Writer"}}]}}
}}"#,
            text(&self.reader_type),
            text(&self.reader_datasource),
            text(&self.reader_table),
            lines(&self.reader_columns),
            text(&self.filter),
            text(&self.split_key),
            text(&self.writer_type),
            text(&self.writer_datasource),
            text(&self.writer_table),
            lines(&self.writer_columns),
            json!(self.write_mode),
            text(&self.batch_size),
            lines(&self.pre_sql),
            lines(&self.post_sql),
            text(&self.dirty_rows),
            text(&self.channels),
            is_given(&self.megabytes_per_second),
            text(&self.megabytes_per_second),
        )
    }
}

/// What is wrong with a script, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{mistake}")]
pub struct JobMistake {
    /// Such as `reader.where`, whichever format the script has.
    pub field: String,
    pub mistake: Mistake,
}

impl JobMistake {
    /// The message without the field that it begins with.
    pub fn advice(&self) -> &str {
        let rest = self.mistake.message.strip_prefix(&self.field).and_then(|rest| rest.strip_prefix(": "));
        rest.unwrap_or(&self.mistake.message)
    }
}

/// What the server makes of a job while it is typed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobPreview {
    pub mistake: Option<JobMistake>,
    pub notices: Vec<String>,
    /// Each parameter with the value that a run would have now, or what is wrong with them.
    pub parameters: Option<Result<Vec<(String, String)>, String>>,
    /// `None` if the form cannot hold all that the script says.
    pub fields: Option<JobFields>,
}
