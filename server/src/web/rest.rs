//! The REST API. Each operation is one entry, from which both its route and its part of the OpenAPI document come.

mod access;
mod answer;
mod connections;
mod document;
mod operation;
mod paging;
mod problems;
mod proof;
mod runs;
mod schema;
mod setup;
mod tasks;
mod tracking;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::AUTHORIZATION;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::any;
use axum::{Extension, Router};
use penstock_model::console::access::sign_in_path;

use self::operation::Api;
use self::problems::ApiError;
pub use self::problems::as_problems;
use super::Site;
use super::guard::Client;

const ROOT: &str = "/api/v1";

pub fn routes(site: &Arc<Site>) -> Router {
    let mut api = Api::new(site.control.clone());
    for add in
        [tasks::add, setup::add, schema::add, proof::add, runs::add, tracking::add, connections::add, access::add]
    {
        add(&mut api);
    }
    let (operations, document) = api.finish();
    operations
        .merge(document::routes(document))
        .route("/api/{*unknown}", any(async || ApiError::no_such_route()))
        .route_layer(from_fn_with_state(site.clone(), admit))
}

/// A token, or else the console's session.
async fn admit(
    State(site): State<Arc<Site>>,
    Extension(client): Extension<Client>,
    mut request: Request,
    next: Next,
) -> Response {
    let visit = match request.headers().contains_key(AUTHORIZATION) {
        true => site.control.visit_with_token(client.address, super::bearer_token(request.headers())).await,
        false => site.visit(client, request.headers()).await.map(Some),
    };
    match visit.map(|visit| visit.filter(|visit| visit.viewer.may_read())) {
        Ok(Some(visit)) => {
            request.extensions_mut().insert(visit);
            next.run(request).await
        }
        Ok(None) if request.uri().path() == document::PAGE => {
            Redirect::to(&sign_in_path(document::PAGE)).into_response()
        }
        Ok(None) => ApiError::no_credentials().into_response(),
        Err(error) => ApiError::from(error).into_response(),
    }
}
