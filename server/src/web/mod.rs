//! The console and the APIs over HTTP.

mod assets;
mod dts;
mod export;
mod gate;
mod guard;
mod metrics;
mod monitoring;
pub mod of_run;
mod rest;

use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderValue};
use axum::middleware::{from_fn, from_fn_with_state};
use leptos::config::errors::LeptosConfigError;
use leptos::config::get_config_from_str;
use leptos::context::provide_context;
use leptos_axum::{LeptosRoutes, generate_route_list, render_app_async_with_context};
use penstock_app::{App, shell};
use penstock_control::access::Exposure;
use penstock_control::{Control, task_file};
use tower_http::limit::RequestBodyLimitLayer;
use tower_http::set_header::SetResponseHeaderLayer;

/// One console, and how it is reached.
pub struct Site {
    pub control: Arc<Control>,
    pub exposure: Exposure,
    pub has_tls: bool,
    /// Whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed.
    pub proxies: Vec<IpAddr>,
    pub installation_id: String,
}

pub fn router(site: Site) -> Result<Router, LeptosConfigError> {
    let mut options = get_config_from_str(include_str!("../../../Leptos.toml"))?;
    options.site_pkg_dir = assets::FOLDER.into();
    let (control, site) = (site.control.clone(), Arc::new(site));
    let context = move || provide_context(control.clone());
    let page = {
        let options = options.clone();
        move || shell(options.clone())
    };
    Ok(export::routes(site.control.clone())
        .leptos_routes_with_context(&options, generate_route_list(App), context.clone(), page.clone())
        .fallback(render_app_async_with_context(context, page))
        // The gate stands before every route above this line, and none below.
        .layer(from_fn_with_state(site.clone(), gate::admit))
        .merge(assets::routes())
        .merge(monitoring::routes(site.clone()))
        .with_state(options)
        .merge(rest::routes(&site))
        .layer(from_fn_with_state(site.clone(), dts::answer_calls))
        .layer(DefaultBodyLimit::max(task_file::MAX_BYTES as usize))
        .layer(RequestBodyLimitLayer::new(task_file::MAX_BYTES as usize))
        .layer(from_fn_with_state(site, guard::refuse_strangers))
        .layer(from_fn(rest::as_problems))
        .layer(SetResponseHeaderLayer::if_not_present(CACHE_CONTROL, HeaderValue::from_static("no-store")))
        .layer(SetResponseHeaderLayer::overriding(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"))))
}

/// Empty if there is none.
fn bearer_token(headers: &HeaderMap) -> &str {
    let words = headers.get(AUTHORIZATION).and_then(|header| header.to_str().ok()?.split_once(' '));
    words.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Bearer")).map_or("", |(_, token)| token.trim())
}

#[cfg(test)]
mod tests;
