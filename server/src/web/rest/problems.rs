//! Errors as RFC 9457 writes them.

use axum::Json;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::header::{ALLOW, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use penstock_control::{Error, task_file};
use penstock_model::{FieldError, Problem};
use schemars::JsonSchema;
use serde::Serialize;

pub const PROBLEM_JSON: &str = "application/problem+json";
const MAX_TEXT_BYTES: usize = 4096;
/// Of the problems that arise in Penstock itself, and are not [`Error`]'s own.
const CONFLICTS: [&str; 11] = [
    "wrong-state",
    "wrong-kind",
    "precheck-blocks",
    "cannot-cut-over",
    "no-way-back",
    "last-admin",
    "contact-in-use",
    "group-in-use",
    "no-cluster",
    "not-started",
    "job-invalid",
];

/// Why a request was refused. `code` is stable, and the manual explains each.
#[derive(Serialize, JsonSchema)]
pub struct ApiError {
    title: String,
    status: u16,
    code: String,
    /// The object and the cause.
    detail: String,
    remedy: String,
    /// With the code `invalid-settings`, each field that needs mending.
    errors: Vec<FieldError>,
}

impl ApiError {
    fn new(status: StatusCode, code: &str, detail: impl Into<String>, remedy: &str) -> Self {
        let (title, detail) = (status.canonical_reason().unwrap_or_default().into(), detail.into());
        Self { title, status: status.as_u16(), code: code.into(), detail, remedy: remedy.into(), errors: Vec::new() }
    }

    pub fn no_credentials() -> Self {
        let remedy = "Make one on the console's API page or with `penstock token`, and send it as a bearer token.";
        Self::new(StatusCode::UNAUTHORIZED, "signed-out", "The request has no valid token.", remedy)
    }

    pub fn no_such_route() -> Self {
        Self::new(StatusCode::NOT_FOUND, "no-such-route", "The API has no such path.", "See /api/v1/docs.")
    }
}

/// The console's forms have these fields within others.
fn as_in_body(FieldError { field, message }: FieldError) -> FieldError {
    let field = match field.split_once('.') {
        Some(("group", "id")) => "group",
        Some(("contact" | "job" | "group", inner) | ("connection", inner @ "name")) => inner,
        Some(("connection", _)) => "url",
        _ => &field,
    };
    FieldError { field: field.into(), message }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let status = match (&error, error.code()) {
            (Error::Fields(_), _) => StatusCode::UNPROCESSABLE_ENTITY,
            (_, "read-only") => StatusCode::FORBIDDEN,
            (_, "store") => StatusCode::SERVICE_UNAVAILABLE,
            (_, "internal") => StatusCode::INTERNAL_SERVER_ERROR,
            (_, code) if code.starts_with("no-such-") => StatusCode::NOT_FOUND,
            // A database, a contact or the cluster has refused, or is out of reach.
            (Error::Database(_), code) if !CONFLICTS.contains(&code) => StatusCode::FAILED_DEPENDENCY,
            _ => StatusCode::CONFLICT,
        };
        if let Error::Fields(errors) = error {
            let errors: Vec<_> = errors.into_iter().map(as_in_body).collect();
            let detail = errors.iter().map(FieldError::to_string).collect::<Vec<_>>().join("\n");
            return Self { errors, ..Self::new(status, "invalid-settings", detail, "Mend these fields.") };
        }
        let Problem { code, message, remedy } = error.into();
        Self::new(status, &code, message, &remedy)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, [(CONTENT_TYPE, PROBLEM_JSON)], Json(self)).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

/// Gives the same form to the refusals of the layers around the API, which answer in plain text.
pub async fn as_problems(request: Request, next: Next) -> Response {
    let is_api = request.uri().path().starts_with("/api/");
    let response = next.run(request).await;
    let (status, is_problem) =
        (response.status(), response.headers().get(CONTENT_TYPE).is_some_and(|it| it == PROBLEM_JSON));
    if !is_api || is_problem || status.as_u16() < 400 {
        return response;
    }
    let (head, body) = response.into_parts();
    let text = String::from_utf8_lossy(&to_bytes(body, MAX_TEXT_BYTES).await.unwrap_or_default()).into_owned();
    let (code, detail, remedy) = match status {
        StatusCode::PAYLOAD_TOO_LARGE => (
            "too-large",
            format!("The body is larger than {} MiB.", task_file::MAX_BYTES >> 20),
            "Select whole databases.",
        ),
        StatusCode::METHOD_NOT_ALLOWED => {
            ("wrong-method", "The path does not take this method.".into(), "See /api/v1/docs.")
        }
        _ => ("bad-request", text, "See /api/v1/docs."),
    };
    let mut response = ApiError::new(status, code, detail, remedy).into_response();
    response.headers_mut().extend(head.headers.get(ALLOW).map(|methods| (ALLOW, methods.clone())));
    response
}
