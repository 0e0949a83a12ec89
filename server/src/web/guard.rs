//! Keeps other web sites out. A browser lets any page send requests to loopback, and a site that points its own
//! name at 127.0.0.1 could even read the answers.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use penstock_control::access::Exposure;

use super::Site;

/// The browser's end of a request, which may lie beyond a proxy.
#[derive(Clone, Copy)]
pub struct Client {
    pub address: IpAddr,
    pub uses_https: bool,
}

impl Client {
    fn of(site: &Site, peer: IpAddr, headers: &HeaderMap) -> Self {
        let is_proxy = site.proxies.contains(&peer);
        // The proxy adds its own word last. What stands before it is the client's claim.
        let forwarded = |name: &str| {
            let last = headers.get_all(name).iter().next_back().filter(|_| is_proxy)?;
            last.to_str().ok()?.rsplit(',').next().map(str::trim)
        };
        Self {
            address: forwarded("x-forwarded-for").and_then(|address| address.parse().ok()).unwrap_or(peer),
            uses_https: forwarded("x-forwarded-proto").map_or(site.has_tls, |scheme| scheme == "https"),
        }
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
enum Stranger {
    #[error("Penstock answers only to localhost and loopback addresses. Open it by one of those.")]
    ForeignHost,
    #[error("Penstock does not take requests from other sites.")]
    CrossSite,
}

pub async fn refuse_strangers(
    State(site): State<Arc<Site>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    let client = Client::of(&site, peer.ip().to_canonical(), request.headers());
    request.extensions_mut().insert(client);
    match check(request.method(), request.headers(), site.exposure, client) {
        Ok(()) => next.run(request).await,
        Err(stranger) => (StatusCode::FORBIDDEN, stranger.to_string()).into_response(),
    }
}

fn check(method: &Method, headers: &HeaderMap, exposure: Exposure, client: Client) -> Result<(), Stranger> {
    // A header that is not text counts as present and wrong.
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    // On a network any name will do: nothing is open there, and a site under another name gets no session cookie.
    let host = header("host")
        .filter(|host| exposure == Exposure::Network || is_loopback(host))
        .ok_or(Stranger::ForeignHost)?;
    let scheme = if client.uses_https { "https://" } else { "http://" };
    let same_origin = header("origin").is_none_or(|origin| origin.strip_prefix(scheme) == Some(host))
        && header("sec-fetch-site").is_none_or(|site| matches!(site, "same-origin" | "none"));
    // Opening a page changes nothing, and the site that linked to it cannot read it.
    let follows_a_link = method == Method::GET && header("sec-fetch-dest") == Some("document");
    if same_origin || follows_a_link { Ok(()) } else { Err(Stranger::CrossSite) }
}

/// Any port will do, since a tunnel may change it.
fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host();
    let address = name.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>();
    !host.contains('@') && (name.eq_ignore_ascii_case("localhost") || address.is_ok_and(|ip| ip.is_loopback()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_names_are_hosts() {
        for host in ["localhost", "LOCALHOST:8080", "127.0.0.1:3000", "127.1.2.3", "[::1]:3000"] {
            assert!(is_loopback(host), "{host}");
        }
        for host in ["", "example.com", "localhost.example.com", "127.0.0.1.example.com", "a@localhost", "0.0.0.0"] {
            assert!(!is_loopback(host), "{host}");
        }
    }
}
