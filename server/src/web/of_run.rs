//! What `penstock run --listen` serves: probes, metrics and, in a workload, the exchange with its server.

use std::sync::Arc;

use axum::extract::{FromRequest, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use penstock_control::workloads::{EXCHANGE_PATH, Reporter, TOKEN_HEADER};

use super::{bearer_token, metrics};

type Shared = State<Arc<Reporter>>;

pub fn router(reporter: Arc<Reporter>, is_managed: bool) -> Router {
    let ready = async |State(reporter): Shared| match reporter.is_at_work() {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the task is not running\n"),
    };
    let scrape =
        async |State(reporter): Shared, headers: HeaderMap| match reporter.opens_metrics(bearer_token(&headers)) {
            true => metrics::answer(&[reporter.summary()]),
            false => metrics::refusal("Send PENSTOCK_RUN_TOKEN, or the console's metrics token, as a bearer token.\n"),
        };
    let router = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(scrape));
    if is_managed { router.route(EXCHANGE_PATH, post(exchange)) } else { router }.with_state(reporter)
}

async fn exchange(State(reporter): Shared, request: Request) -> Response {
    let token = request.headers().get(TOKEN_HEADER).and_then(|token| token.to_str().ok());
    if !token.is_some_and(|token| reporter.is_own_token(token)) {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    Json::from_request(request, &()).await.map(|Json(wishes)| Json(reporter.exchange(wishes))).into_response()
}
