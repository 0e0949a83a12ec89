//! Reads a task file, and fills in `${VARIABLE}` in its two URLs.

#[cfg(test)]
mod fuzz;

use std::env::{self, VarError};
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use penstock_model::{Endpoint, EndpointError, FieldError, Phase, Secret, Subscription, TaskDefinition};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, IntoDeserializer, MapAccess, Visitor};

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
        }
        // serde_json calls it a fault of syntax when a number or a list stands where a choice should.
        if !error.inner().is_data() {
            return Self(format!("{path}: expected one of its choices, in quotes, at line {line}"));
        }
        let in_plain_words = |text: String, rust| text.replace(rust, "expected a whole number");
        let mut text =
            ["expected u32", "expected u64", "expected usize"].into_iter().fold(error.to_string(), in_plain_words);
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

/// No message repeats a variable's value, or text of the URL that is not plainly a variable's name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum UrlError {
    #[error("the environment variable {0} is not set; set it, or write the value in the file")]
    Unset(String),
    #[error("the environment variable {0} is not UTF-8 text")]
    NotUtf8(String),
    #[error("${{ must begin a variable such as ${{PASSWORD}}; in a password, write $ as %24")]
    BadVariable,
    #[error(
        "write an Oracle source as oracle://user:password@host:1521/SERVICE_NAME or \
         oracle://user:password@host:1521?sid=SID; in the user and the password, write # as %23 (C%23%23SYNC), / as \
         %2F and ? as %3F"
    )]
    NotOracleUrl,
    #[error(transparent)]
    Endpoint(#[from] EndpointError),
}

type Variables<'a> = &'a dyn Fn(&str) -> Result<String, VarError>;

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

/// A URL as a task file may have it, with variables.
pub fn endpoint(url: &str) -> Result<Endpoint, UrlError> {
    Ok(expand(url, &|name| env::var(name))?.parse()?)
}

/// As [`endpoint`], but a MySQL URL may end in a database.
pub(crate) fn datasource(url: &str) -> Result<(Endpoint, Option<String>), UrlError> {
    let (url, mut database) = (filled(url, &|name| env::var(name))?, None);
    let Ok(mut parts) = url::Url::parse(&url) else { return Ok((checked(url)?.parse()?, None)) };
    if parts.scheme() != "oracle" && !parts.path().contains('@') {
        let name = percent_encoding::percent_decode_str(parts.path().trim_matches('/')).decode_utf8_lossy();
        database = Some(name.into_owned()).filter(|name| !name.is_empty());
        parts.set_path("");
    }
    Ok((checked(parts.into())?.parse()?, database))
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
    let mut track = serde_path_to_error::Track::new();
    let task = serde_path_to_error::Deserializer::new(&mut json, &mut track).deserialize_map(TaskVisitor(variables));
    let task = task.map_err(|error| match error.is_data() || serde_json::from_str::<IgnoredAny>(text).is_ok() {
        true => TaskFileError::Mistyped(Mistake::new(serde_path_to_error::Error::new(track.path(), error))),
        false => TaskFileError::NotJson(error),
    })?;
    json.end().map_err(TaskFileError::NotJson)?;
    let errors = task.field_errors();
    if errors.is_empty() { Ok(task) } else { Err(TaskFileError::Fields(errors)) }
}

fn expand(template: &str, variables: Variables) -> Result<String, UrlError> {
    checked(filled(template, variables)?)
}

/// The text before the first variable, its value, and the text after it.
fn first_variable<'a>(text: &'a str, variables: Variables) -> Result<Option<(&'a str, String, &'a str)>, UrlError> {
    let Some((literal, variable)) = text.split_once("${") else { return Ok(None) };
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let (name, after) = variable.split_once('}').filter(|(name, _)| is_name(name)).ok_or(UrlError::BadVariable)?;
    let value = variables(name).map_err(|error| match error {
        VarError::NotPresent => UrlError::Unset(name.into()),
        VarError::NotUnicode(_) => UrlError::NotUtf8(name.into()),
    })?;
    Ok(Some((literal, value, after)))
}

/// For a secret that is no part of a URL, so that nothing is encoded.
pub(crate) fn filled_secret(mut rest: &str, variables: Variables) -> Result<String, UrlError> {
    let mut secret = String::new();
    while let Some((literal, value, after)) = first_variable(rest, variables)? {
        (secret, rest) = (secret + literal + &value, after);
    }
    Ok(secret + rest)
}

/// A value may hold any character in the user, the password or an option, because there it is percent-encoded.
/// Elsewhere it stands as it is, so that a variable can hold `host:port` or the whole URL.
fn filled(template: &str, variables: Variables) -> Result<String, UrlError> {
    let (mut url, mut rest, mut in_options) = (String::new(), template, false);
    while let Some((literal, value, after)) = first_variable(rest, variables)? {
        url.push_str(literal);
        in_options |= literal.contains('?');
        let in_account = after.split('?').next().is_some_and(|before_options| before_options.contains('@'));
        if in_account || in_options {
            url.extend(utf8_percent_encode(&value, NON_ALPHANUMERIC));
        } else {
            url.push_str(&value);
        }
        rest = after;
    }
    Ok(url + rest)
}

fn checked(url: String) -> Result<String, UrlError> {
    use EndpointError::{Malformed, NoUser, UnknownScheme};
    match url.parse::<Endpoint>() {
        Err(Malformed(_) | NoUser | UnknownScheme) if is_meant_for_oracle(&url) => Err(UrlError::NotOracleUrl),
        Err(error) => Err(error.into()),
        Ok(_) => Ok(url),
    }
}

/// Ours, JDBC's, or SQL*Plus's `user/password@host`.
fn is_meant_for_oracle(url: &str) -> bool {
    let url = url.trim().to_lowercase();
    let is_sql_plus = !url.contains("://") && url.split_once('@').is_some_and(|(account, _)| account.contains('/'));
    url.starts_with("oracle:") || url.starts_with("jdbc:oracle:") || is_sql_plus
}

/// Expands the URLs while the task is parsed, so that every error keeps its field and its line.
struct TaskVisitor<'a>(Variables<'a>);

impl<'de> Visitor<'de> for TaskVisitor<'_> {
    type Value = TaskDefinition;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object with name, source, destination and objects")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<TaskDefinition, A::Error> {
        let mut fields =
            TaskFields { fields, variables: self.0, key: String::new(), has_phases: false, subscription: None };
        let mut task = TaskDefinition::deserialize(MapAccessDeserializer::new(&mut fields))?;
        if task.method.is_some() && !fields.has_phases {
            task.phases = Phase::WITHOUT_STREAM.into();
        }
        task.subscription = fields.subscription;
        if task.subscription.is_some() && !fields.has_phases {
            task.phases = vec![Phase::Incremental];
        }
        Ok(task)
    }
}

struct TaskFields<'a, A> {
    fields: A,
    variables: Variables<'a>,
    key: String,
    has_phases: bool,
    subscription: Option<Subscription>,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for TaskFields<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        let Some(key) = self.fields.next_key::<String>()? else { return Ok(None) };
        self.has_phases |= key == "phases";
        self.key.clone_from(&key);
        seed.deserialize(key.into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        if self.key == "destination" {
            let url;
            (url, self.subscription) = self.fields.next_value_seed(DestinationSeed(self.variables))?;
            seed.deserialize(url.into_deserializer())
        } else if self.key == "source" {
            seed.deserialize(self.fields.next_value_seed(UrlSeed(self.variables))?.into_deserializer())
        } else {
            self.fields.next_value_seed(seed)
        }
    }
}

struct UrlSeed<'a>(Variables<'a>);

impl<'de> DeserializeSeed<'de> for UrlSeed<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        expand(&String::deserialize(deserializer)?, self.0).map_err(de::Error::custom)
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Subscribed {
    subscription: Subscription,
}

struct DestinationSeed<'a>(Variables<'a>);

impl<'de> DeserializeSeed<'de> for DestinationSeed<'_> {
    type Value = (String, Option<Subscription>);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for DestinationSeed<'_> {
    type Value = (String, Option<Subscription>);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a URL in quotes, or an object with a subscription")
    }

    fn visit_str<E: de::Error>(self, url: &str) -> Result<Self::Value, E> {
        Ok((expand(url, self.0).map_err(E::custom)?, None))
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
        let Subscribed { mut subscription } = Subscribed::deserialize(MapAccessDeserializer::new(fields))?;
        for group in &mut subscription.groups {
            let refused = |cause| de::Error::custom(format_args!("the password of group {}: {cause}", group.id));
            group.password = Secret::new(filled_secret(group.password.expose(), self.0).map_err(refused)?);
        }
        Ok((Endpoint::nowhere().to_string(), Some(subscription)))
    }
}

#[cfg(test)]
mod tests {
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
