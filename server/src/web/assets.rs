//! The files that the pages load, from inside the binary.

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;
use leptos::config::LeptosOptions;

/// Named by its content, so a browser may keep it for ever.
pub const FOLDER: &str = concat!("assets/", env!("ASSET_VERSION"));
const FOR_EVER: &str = "max-age=31536000, immutable";

const BUILT: [(&str, &str, &[u8]); 3] = [
    ("penstock.js", "text/javascript", include_bytes!(concat!(env!("OUT_DIR"), "/penstock.js"))),
    ("penstock_bg.wasm", "application/wasm", include_bytes!(concat!(env!("OUT_DIR"), "/penstock_bg.wasm"))),
    ("penstock.css", "text/css", include_bytes!(concat!(env!("OUT_DIR"), "/penstock.css"))),
];

pub fn routes() -> Router<LeptosOptions> {
    let icon =
        ([(CONTENT_TYPE, "image/svg+xml"), (CACHE_CONTROL, "max-age=86400")], include_str!("../../../public/icon.svg"));
    let mut router = Router::new().route("/icon.svg", get(async move || icon));
    for (name, content_type, bytes) in BUILT {
        let headers = [(CONTENT_TYPE, content_type), (CACHE_CONTROL, FOR_EVER)];
        router = router.route(&format!("/{FOLDER}/{name}"), get(async move || (headers, bytes)));
    }
    let (path, catalog) = penstock_app::catalog_script();
    let headers = [(CONTENT_TYPE, "text/javascript; charset=utf-8"), (CACHE_CONTROL, FOR_EVER)];
    router.route(path, get(async move || (headers, catalog)))
}
