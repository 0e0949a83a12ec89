//! `/healthz` for whatever restarts the server, and `/metrics` for Prometheus.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use axum::routing::get;
use axum::{Extension, Router};
use leptos::config::LeptosOptions;
use penstock_control::Error;
use penstock_model::TaskState;

use super::gate::broken;
use super::guard::Client;
use super::{Site, bearer_token, metrics};

pub fn routes(site: Arc<Site>) -> Router<LeptosOptions> {
    let control = site.control.clone();
    let health = async move || match control.installation_id().await {
        Ok(_) => (StatusCode::OK, "ok\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the store cannot be read\n"),
    };
    let metrics = async move |Extension(client): Extension<Client>, headers: HeaderMap| {
        scrape(&site, client, &headers).await.unwrap_or_else(broken)
    };
    Router::new().route("/healthz", get(health)).route("/metrics", get(metrics))
}

/// The figures name the tasks, so they need the token or a session.
async fn scrape(site: &Site, client: Client, headers: &HeaderMap) -> Result<Response, Error> {
    if !site.control.is_metrics_token(bearer_token(headers)).await?
        && !site.visit(client, headers).await?.viewer.may_read()
    {
        return Ok(metrics::refusal("Send the metrics token, which the Users page makes, as a bearer token.\n"));
    }
    let mut tasks = site.control.summaries().await?;
    tasks.retain(|task| task.state != TaskState::Draft);
    Ok(metrics::answer(&tasks))
}
