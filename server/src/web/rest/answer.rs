//! What an operation can answer with.

use axum::Json;
use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, LOCATION};
use axum::response::{IntoResponse, Response};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};
use tokio_util::io::ReaderStream;

use super::ROOT;

pub const JSON: &str = "application/json";

pub trait Answer: Send + 'static {
    const STATUS: StatusCode = StatusCode::OK;
    const IS_PAGED: bool = false;

    /// OpenAPI's schemas by media type, or null without a body.
    fn content(generator: &mut SchemaGenerator) -> Value;

    fn respond(self) -> Response;

    /// The id of a task that the call has made, for the audit trail.
    fn made(&self) -> Option<&str> {
        None
    }
}

pub fn json_content<T: JsonSchema>(generator: &mut SchemaGenerator) -> Value {
    json!({JSON: {"schema": generator.subschema_for::<T>()}})
}

impl Answer for () {
    const STATUS: StatusCode = StatusCode::NO_CONTENT;

    fn content(_: &mut SchemaGenerator) -> Value {
        Value::Null
    }

    fn respond(self) -> Response {
        Self::STATUS.into_response()
    }
}

impl<T: Serialize + JsonSchema + Send + 'static> Answer for Json<T> {
    fn content(generator: &mut SchemaGenerator) -> Value {
        json_content::<T>(generator)
    }

    fn respond(self) -> Response {
        self.into_response()
    }
}

/// A new task, which is a draft.
#[derive(Serialize, JsonSchema)]
pub struct NewTask {
    id: String,
}

impl NewTask {
    pub fn of(id: String) -> Self {
        Self { id }
    }
}

impl Answer for NewTask {
    const STATUS: StatusCode = StatusCode::CREATED;

    fn content(generator: &mut SchemaGenerator) -> Value {
        json_content::<Self>(generator)
    }

    fn respond(self) -> Response {
        (Self::STATUS, [(LOCATION, format!("{ROOT}/tasks/{}", self.id))], Json(self)).into_response()
    }

    fn made(&self) -> Option<&str> {
        Some(&self.id)
    }
}

pub const CSV: usize = 0;
pub const SQL: usize = 1;
pub const JSON_FILE: usize = 2;
pub const TEXT: usize = 3;
const MEDIA_TYPES: [&str; 4] = ["text/csv", "application/sql", JSON, "text/plain"];

/// One of the console's downloads.
pub struct Download<const KIND: usize>(Body);

impl<const KIND: usize> Download<KIND> {
    pub fn of_text((_task, text): (String, String)) -> Self {
        Self(text.into())
    }

    pub fn of_file((_task, file): (String, tokio::fs::File)) -> Self {
        Self(Body::from_stream(ReaderStream::new(file)))
    }
}

impl<const KIND: usize> Answer for Download<KIND> {
    fn content(_: &mut SchemaGenerator) -> Value {
        json!({MEDIA_TYPES[KIND]: {}})
    }

    fn respond(self) -> Response {
        ([(CONTENT_TYPE, format!("{}; charset=utf-8", MEDIA_TYPES[KIND]))], self.0).into_response()
    }
}
