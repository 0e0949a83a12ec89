//! How an operation's entry becomes its route.

use std::pin::Pin;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, RawQuery};
use axum::http::Method;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use axum::{Extension, Router};
use penstock_control::access::Visit;
use penstock_control::{Control, Error, task_file};
use penstock_model::{Check, stray};
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::ROOT;
use super::answer::Answer;
use super::document::{Document, Entry};
use super::paging::Paging;
use super::problems::ApiError;

/// All that any path names. What an operation's own path lacks is empty.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Names {
    /// The task's id.
    pub id: String,
    pub name: String,
    /// The consumer group's id.
    pub group: String,
    /// The id of the token or key.
    pub credential: String,
    /// The saved connection's id.
    pub connection: i64,
    /// The run's number.
    pub run: u64,
    #[schemars(with = "Check")]
    pub check: Option<Check>,
}

/// For an operation without a query or a body.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

/// `input` is the query of a GET or a DELETE, and the body of any other.
pub struct Call<Input = Nothing> {
    pub control: Arc<Control>,
    pub visit: Visit,
    pub path: Names,
    pub input: Input,
    pub paging: Paging,
}

/// A request before its input has a type.
struct Raw {
    call: Call<()>,
    query: String,
    body: Option<Bytes>,
}

/// An answer, and the task that it has made.
type Reply = Pin<Box<dyn Future<Output = Result<(Response, Option<String>), Error>> + Send>>;

pub struct Api {
    control: Arc<Control>,
    router: Router,
    document: Document,
    /// The heading of the operations that are added next.
    pub tag: &'static str,
}

impl Api {
    pub fn new(control: Arc<Control>) -> Self {
        Self { control, router: Router::new(), document: Document::default(), tag: "" }
    }

    pub fn finish(self) -> (Router, Value) {
        (self.router, self.document.finish())
    }

    /// `route` is a method and a path. `name` is the operation's id, which also decides who may call it, and its
    /// words in the audit trail.
    pub fn add<Input, Output, Work>(
        &mut self,
        (route, name): (&'static str, &'static str),
        summary: &'static str,
        work: impl Fn(Call<Input>) -> Work + Send + Sync + 'static,
    ) where
        Input: DeserializeOwned + JsonSchema + Send + 'static,
        Output: Answer,
        Work: Future<Output = Result<Output, Error>> + Send + 'static,
    {
        let (method, path) = route.split_once(' ').expect("a route has a method and a path");
        let method: Method = method.parse().expect("the methods are constant");
        let has_body = !matches!(method, Method::GET | Method::DELETE);
        self.document.add::<Input, Output>(Entry { method: &method, path, name, summary, tag: self.tag, has_body });
        let typed = move |raw: Raw| -> Reply {
            let working = raw.typed(Output::IS_PAGED).map(&work);
            Box::pin(async move {
                let answer = working?.await?;
                let made = answer.made().map(String::from);
                Ok((answer.respond(), made))
            })
        };
        self.route(method, path, name, has_body, Arc::new(typed));
    }

    fn route(
        &mut self,
        method: Method,
        path: &str,
        name: &'static str,
        has_body: bool,
        work: Arc<dyn Fn(Raw) -> Reply + Send + Sync>,
    ) {
        let control = self.control.clone();
        let handler = move |Extension(visit): Extension<Visit>,
                            Path(path): Path<Names>,
                            RawQuery(query): RawQuery,
                            body: Bytes| {
            let (control, work) = (control.clone(), work.clone());
            let body = has_body
                .then(|| body.strip_prefix("\u{feff}".as_bytes()).map_or(body.clone(), |rest| body.slice_ref(rest)));
            // Apart from the connection, so that hanging up cannot keep a call out of the trail.
            let answering = tokio::spawn(async move {
                let arguments = arguments(&path, body.as_deref());
                let call =
                    Call { control: control.clone(), visit: visit.clone(), path, input: (), paging: Paging::default() };
                let work = async { work(Raw { call, query: query.unwrap_or_default(), body }).await };
                control.audited((&visit, name, &arguments), work, |(_, made)| made.as_deref()).await
            });
            async move {
                let answer = answering.await.unwrap_or_else(|panic| Err(panic.into()));
                answer.map_or_else(|error| ApiError::from(error).into_response(), |(response, _)| response)
            }
        };
        let filter = MethodFilter::try_from(method).expect("the methods are constant");
        self.router = std::mem::take(&mut self.router).route(&format!("{ROOT}{path}"), on(filter, handler));
    }
}

/// As the console's function of the same name would have them. Only the path names the task.
fn arguments(path: &Names, body: Option<&[u8]>) -> Value {
    let mut all: Map<String, Value> = body.and_then(|body| serde_json::from_slice(body).ok()).unwrap_or_default();
    all.retain(|name, _| !matches!(name.as_str(), "id" | "ids"));
    let Value::Object(mut named) = json!(path) else { return all.into() };
    if path.connection != 0 {
        named.insert("id".into(), path.connection.into());
    }
    all.extend(named.into_iter().filter(|(_, value)| *value != ""));
    all.into()
}

impl Raw {
    fn typed<Input: DeserializeOwned>(self, is_paged: bool) -> Result<Call<Input>, Error> {
        let Call { control, visit, path, .. } = self.call;
        let (paging, rest) = split_query(&self.query, is_paged)?;
        let input = match &self.body {
            None => from_query(&rest)?,
            Some(body) => from_query::<Nothing>(&rest).and_then(|_| from_body(body))?,
        };
        Ok(Call { control, visit, path, input, paging })
    }
}

fn split_query(query: &str, is_paged: bool) -> Result<(Paging, String), Error> {
    let is_paging = |pair: &&str| is_paged && Paging::NAMES.contains(&pair.split('=').next().unwrap_or_default());
    let (paging, rest): (Vec<_>, Vec<_>) = query.split('&').partition(is_paging);
    Ok((from_query::<Paging>(&paging.join("&"))?.checked()?, rest.join("&")))
}

fn from_query<Input: DeserializeOwned>(query: &str) -> Result<Input, Error> {
    let pairs = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(query.as_bytes()));
    serde_path_to_error::deserialize(pairs).map_err(|error| mistake("query", error.path(), error.inner()))
}

fn from_body<Input: DeserializeOwned>(body: &[u8]) -> Result<Input, Error> {
    let text = str::from_utf8(body)
        .map_err(|cause| Error::field("body", format!("not UTF-8 text ({cause}); save it as UTF-8")))?;
    let text = if text.trim().is_empty() { "{}" } else { text };
    if let Err(cause) = serde_json::from_str::<IgnoredAny>(text) {
        return Err(Error::field("body", format!("not valid JSON: {}", stray::explain_json(text, cause))));
    } else if text.trim_start().starts_with('[') {
        // serde would take a list for the fields in their order.
        return Err(Error::field("body", "expected a JSON object"));
    }
    let mut json = serde_json::Deserializer::from_str(text);
    serde_path_to_error::deserialize(&mut json).map_err(|error| mistake("body", error.path(), error.inner()))
}

/// serde quotes a value that it cannot use, which may be a password.
fn mistake(whole: &str, path: &serde_path_to_error::Path, cause: &dyn std::error::Error) -> Error {
    let (field, cause) = (if path.iter().len() == 0 { whole.into() } else { path.to_string() }, cause.to_string());
    let quotes_value =
        ["invalid type: ", "invalid value: ", "unknown variant "].iter().any(|start| cause.starts_with(start));
    match cause.rsplit_once(", expected ").filter(|_| quotes_value) {
        Some((_, expected)) => Error::field(field, format!("expected {expected}")),
        None => Error::field(field, cause),
    }
}

/// A task file, as it was written.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct TaskFile(Box<serde_json::value::RawValue>);

impl TaskFile {
    pub fn text(&self) -> &str {
        self.0.get()
    }
}

impl JsonSchema for TaskFile {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "TaskFile".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        task_file::describe(generator)
    }
}
