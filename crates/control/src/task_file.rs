//! Reads and writes a task file.

#[cfg(test)]
mod fuzz;
mod reading;
mod schema;
mod urls;

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use penstock_model::{Endpoint, FieldError, TaskDefinition, stray};
use serde::de::{Deserializer, IgnoredAny};

use self::reading::{Subscribed, TaskVisitor};
pub use self::schema::{describe, in_plain_words, schema};
use self::urls::Variables;
pub use self::urls::{UrlError, endpoint};
pub(crate) use self::urls::{datasource, filled_secret, given_url};

pub const MAX_BYTES: u64 = 8 << 20;
const URL_FIELDS: [&str; 2] = ["source", "destination"];
const START_FORMS: &str = r#"write {"scn": 4711}, or a time with its offset: {"time": "2031-05-09T14:00:00+08:00"}"#;

#[derive(Debug, thiserror::Error)]
pub enum TaskFileError {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is larger than {} MiB, the limit for a task file; select whole databases", MAX_BYTES >> 20)]
    TooLarge,
    #[error("is not UTF-8 text ({0}); save it as UTF-8")]
    NotUtf8(#[from] std::string::FromUtf8Error),
    #[error("is not valid JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("is not a valid task: {0}")]
    Mistyped(Mistake),
    #[error("is not a valid task:{}", .0.iter().map(|error| format!("\n  {error}")).collect::<String>())]
    Fields(Vec<FieldError>),
}

/// serde's own complaint, with its field and line. It loses Rust's type names, and a misplaced URL's password.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Mistake(String);

impl Mistake {
    fn new(error: serde_path_to_error::Error<serde_json::Error>) -> Self {
        let (path, line) = (error.path().to_string(), error.inner().line());
        if path.starts_with("oracle.start") {
            return Self(format!("oracle.start, at line {line}: {START_FORMS}"));
        } else if path == "binlog_time" {
            return Self(format!(
                r#"binlog_time, at line {line}: write a time with its offset, as "2031-05-09T14:00:00+08:00""#
            ));
        }
        // serde_json calls it a fault of syntax when a number or a list stands where a choice should.
        if !error.inner().is_data() {
            return Self(format!("{path}: expected one of its choices, in quotes, at line {line}"));
        }
        let plainly = |text: String, rust| text.replace(rust, "expected a whole number");
        let mut text = ["expected u32", "expected u64", "expected usize"].into_iter().fold(error.to_string(), plainly);
        // The advice on URLs has a sample account, which is to stay.
        let is_about_a_url = URL_FIELDS.contains(&path.as_str());
        if let (false, Some(scheme), Some(at)) = (is_about_a_url, text.find("://"), text.rfind('@'))
            && scheme < at
        {
            text.replace_range(scheme..at, "://…");
        }
        Self(text)
    }
}

/// `None` if the file is larger.
pub(crate) fn read_at_most(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    let length = File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    Ok((length as u64 <= limit).then_some(bytes))
}

pub fn read(path: &Path) -> Result<TaskDefinition, TaskFileError> {
    let bytes = read_at_most(path, MAX_BYTES)?.ok_or(TaskFileError::TooLarge)?;
    parse(&String::from_utf8(bytes)?, &|name| env::var(name))
}

/// The task as a file, with a variable in place of each password.
pub fn text(task: &TaskDefinition) -> serde_json::Result<String> {
    let text = with_variable(&serde_json::to_string_pretty(task)?, "source", &task.source);
    let Some(subscription) = &task.subscription else {
        return Ok(with_variable(&text, "destination", &task.destination) + "\n");
    };
    let written = serde_json::to_string_pretty(&Subscribed { subscription: subscription.clone() })?;
    let nowhere = serde_json::to_string(&task.destination)?;
    let field = |value: &str| format!("\n  \"destination\": {value}");
    Ok(text.replacen(&field(&nowhere), &field(&written.replace('\n', "\n  ")), 1) + "\n")
}

/// Edits the text, since a `Value` would lose the order of the fields. No string holds a bare line break.
fn with_variable(text: &str, side: &str, endpoint: &Endpoint) -> String {
    let line = |url: String| format!("\n  \"{side}\": {}", serde_json::Value::String(url));
    let url = endpoint.to_string();
    let with_password = url.replacen('@', &format!(":${{{}_PASSWORD}}@", side.to_uppercase()), 1);
    text.replacen(&line(url), &line(with_password), 1)
}

pub(crate) fn parse(text: &str, variables: Variables) -> Result<TaskDefinition, TaskFileError> {
    let text = text.trim_start_matches('\u{feff}');
    let mut json = serde_json::Deserializer::from_str(text);
    let not_json = |error| TaskFileError::NotJson(stray::explain_json(text, error));
    let mut track = serde_path_to_error::Track::new();
    let task = serde_path_to_error::Deserializer::new(&mut json, &mut track).deserialize_map(TaskVisitor(variables));
    let task = task.map_err(|error| match error.is_data() || serde_json::from_str::<IgnoredAny>(text).is_ok() {
        true => TaskFileError::Mistyped(Mistake::new(serde_path_to_error::Error::new(track.path(), error))),
        false => not_json(error),
    })?;
    json.end().map_err(not_json)?;
    let errors = task.field_errors();
    if errors.is_empty() { Ok(task) } else { Err(TaskFileError::Fields(errors)) }
}

#[cfg(test)]
mod tests {
    use std::env::VarError;

    use penstock_model::Phase;

    use super::*;

    const AWKWARD: &str = "p@ss/w:rd?#%41 ${X}\"\\é\n";

    fn variables(name: &str) -> Result<String, VarError> {
        match name {
            "AWKWARD" => Ok(AWKWARD.into()),
            "ADDRESS" => Ok("db:3307".into()),
            "URL" => Ok("mysql://u:a%2Fb@whole".into()),
            _ => Err(VarError::NotPresent),
        }
    }

    fn with_source(source: &str) -> Result<TaskDefinition, TaskFileError> {
        let rest = r#""destination": "mysql://u@two", "objects": [{"database": "${ADDRESS}"}]"#;
        parse(&format!("\u{feff}{{\"name\": \"shop\",\n\"source\": \"{source}\",\n{rest}}}"), &variables)
    }

    #[test]
    fn a_variable_may_hold_any_character() {
        let task = with_source("mysql://u:${AWKWARD}@${ADDRESS}?ssl-mode=verify-ca&ssl-ca=${AWKWARD}").unwrap();
        assert_eq!((task.source.password.expose(), task.source.address().as_str()), (AWKWARD, "db:3307"));
        assert_eq!(task.source.tls.ca_file.as_deref(), Some(AWKWARD));
        assert_eq!(task.objects[0].database, "${ADDRESS}");
    }

    #[test]
    fn a_subscription_comes_back_from_its_file_without_its_passwords() {
        let group = r#"{"id": "g-1", "user": "u", "password": "x${ADDRESS}"}"#;
        let rest = r#""name": "a", "source": "mysql://u@one", "objects": [{"database": "shop"}]"#;
        let file = format!(r#"{{{rest}, "destination": {{"subscription": {{"topic": "t", "groups": [{group}]}}}}}}"#);
        let task = parse(&file, &variables).unwrap();
        assert_eq!(task.subscription.as_ref().unwrap().groups[0].password.expose(), "xdb:3307");
        let again = parse(&text(&task).unwrap(), &|name| Ok(name.into())).unwrap();
        assert_eq!(again.subscription.unwrap().groups[0].password.expose(), "G_1_PASSWORD");
        assert_eq!(again.phases, [Phase::Incremental]);
        let refusal = parse(&file.replace("\"x${ADDRESS}\"", "4711"), &variables).unwrap_err().to_string();
        assert!(refusal.contains("groups[0].password") && !refusal.contains("4711"), "{refusal}");
    }

    #[test]
    fn a_variable_may_hold_the_whole_url() {
        let source = with_source("${URL}?ssl-mode=required").unwrap().source;
        assert_eq!((source.host.as_str(), source.password.expose()), ("whole", "a/b"));
    }

    #[test]
    fn an_error_names_field_and_line_but_no_password() {
        let message = with_source("mysql://u:${MISSING}@db").unwrap_err().to_string();
        assert!(message.contains("source: the environment variable MISSING is not set"), "{message}");
        assert!(message.contains("line 2"), "{message}");
        for source in ["mysql://u:${hunter2@db", "mysql://u:hunter2/@db", "mysql://u:hunter2\n@db"] {
            assert!(!with_source(source).unwrap_err().to_string().contains("hunter2"), "{source}");
        }
        assert!(!parse(r#""mysql://u:hunter2@db""#, &variables).unwrap_err().to_string().contains("hunter2"));
    }
}
