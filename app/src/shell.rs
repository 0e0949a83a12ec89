//! The document around the pages.

use http::HeaderValue;
use http::header::{CONTENT_SECURITY_POLICY, COOKIE};
use http::request::Parts;
use leptos::nonce::use_nonce;
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use leptos_meta::MetaTags;

use crate::App;
use crate::components::Theme;
use crate::language::Language;
use crate::pages::access::viewer;

pub fn shell(options: LeptosOptions) -> impl IntoView {
    restrict_content();
    let cookies = use_context::<Parts>().and_then(|request| request.headers.get(COOKIE).cloned());
    let theme = Theme::from_cookies(cookies.as_ref().and_then(|cookies| cookies.to_str().ok()).unwrap_or_default());
    let style_sheet = format!("/{}/{}.css", options.site_pkg_dir, options.output_name);
    let viewer = serde_json::to_string(&viewer()).unwrap_or_default();
    view! {
        <!DOCTYPE html>
        <html lang=Language::current().tag() data-theme=theme.name() data-viewer=viewer>
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <link rel="icon" href="/icon.svg" />
                <link rel="stylesheet" href=style_sheet />
                {crate::language::bundle::catalog_tag()}
                <HydrationScripts options />
                <MetaTags />
            </head>
            <body>
                <App />
            </body>
        </html>
    }
}

/// The page runs only its own scripts, talks only to its own server, and cannot be framed.
fn restrict_content() {
    let (Some(response), Some(nonce)) = (use_context::<ResponseOptions>(), use_nonce()) else { return };
    let policy = format!(
        "default-src 'self'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; \
         base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    );
    if let Ok(policy) = HeaderValue::try_from(policy) {
        response.insert_header(CONTENT_SECURITY_POLICY, policy);
    }
}
