//! DTS's OpenAPI, which shares `/` with the task list.

use std::sync::Arc;

use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use penstock_control::dts;
use serde_json::json;

use super::Site;
use super::guard::Client;

/// DTS allows a DbList of 1 MB, which grows as it is encoded.
const MAX_BODY_BYTES: usize = 4 << 20;

fn is_call(request: &Request) -> bool {
    let names_action = request.uri().query().is_some_and(|query| query.split('&').any(|it| it.starts_with("Action=")));
    let is_marked = request.method() == Method::POST || names_action || request.headers().contains_key("x-acs-action");
    request.uri().path() == "/" && is_marked
}

/// It stands before the gate, since its calls are signed, and the gate would put their URLs into a redirect.
pub async fn answer_calls(
    State(site): State<Arc<Site>>,
    Extension(client): Extension<Client>,
    request: Request,
    next: Next,
) -> Response {
    if !is_call(&request) {
        return next.run(request).await;
    }
    let (head, body) = request.into_parts();
    let failed = |status: StatusCode, code: &str, message: &str| {
        (status, Json(json!({"RequestId": "", "HostId": "", "Code": code, "Message": message}))).into_response()
    };
    let Ok(body) = to_bytes(body, MAX_BODY_BYTES).await else {
        return failed(StatusCode::PAYLOAD_TOO_LARGE, "InvalidParameter", "The body is larger than 4 MiB.");
    };
    let query = head.uri.query().unwrap_or_default().into();
    let request = dts::Request { method: head.method, query, headers: head.headers, body: body.into() };
    // Apart from the connection, so that hanging up cannot keep a call out of the trail.
    match tokio::spawn(async move { site.control.answer_dts(client.address, &request).await }).await {
        Ok((status, answer)) => (StatusCode::from_u16(status).unwrap_or_default(), Json(answer)).into_response(),
        Err(_) => failed(
            StatusCode::INTERNAL_SERVER_ERROR,
            "InternalError",
            "Penstock met a bug of its own. Report it with its log.",
        ),
    }
}
