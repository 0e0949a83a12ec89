//! Plain, Slack and DingTalk webhooks.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use penstock_model::alerts::{Contact, ContactKind};
use serde_json::{Value, json};
use sha2::Sha256;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};
use url::{Host, Url};

use super::message::{self, Alert};
use super::{SEND_TIMEOUT, Undelivered, private_authority, quoted};
use crate::now_ms;

const MAX_ANSWER_BYTES: u64 = 64 << 10;

pub(super) async fn send(contact: &Contact, alerts: &[Alert]) -> Result<(), Undelivered> {
    let (contact, body) = (contact.clone(), body(contact.kind, alerts));
    let posted = tokio::task::spawn_blocking(move || post(&contact, &body)).await;
    posted.map_err(|panic| Undelivered::Unreachable(panic.to_string()))?
}

fn body(kind: ContactKind, alerts: &[Alert]) -> Value {
    let text = message::text(alerts);
    match kind {
        // Slack reads `<…>` as a link or a mention, even without markup.
        ContactKind::Slack => {
            json!({"text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"), "mrkdwn": false})
        }
        ContactKind::Dingtalk => json!({"msgtype": "text", "text": {"content": text}}),
        ContactKind::Webhook | ContactKind::Email => json!({"text": text, "alerts": alerts}),
    }
}

fn post(contact: &Contact, body: &Value) -> Result<(), Undelivered> {
    let mut url = Url::parse(&contact.url).map_err(|cause| Undelivered::Unreachable(cause.to_string()))?;
    if !contact.secret.is_empty() {
        let timestamp = now_ms().to_string();
        let sign = signature(&contact.secret, &timestamp);
        url.query_pairs_mut().append_pair("timestamp", &timestamp).append_pair("sign", &sign);
    }
    let roots = private_authority(contact)?.map_or(RootCerts::WebPki, |own| RootCerts::new_with_certs(&own));
    let agent = Agent::config_builder()
        .timeout_global(Some(SEND_TIMEOUT))
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent(concat!("Penstock/", env!("CARGO_PKG_VERSION")))
        .proxy(Proxy::try_from_env().filter(|_| !is_loopback(&url)))
        .tls_config(TlsConfig::builder().root_certs(roots).build())
        .build()
        .new_agent();
    let request = agent.post(url.as_str()).content_type("application/json; charset=utf-8");
    let mut answer = request.send(body.to_string()).map_err(unreachable)?;
    if !answer.status().is_success() {
        return Err(Undelivered::Status(answer.status().as_u16()));
    }
    if contact.kind != ContactKind::Dingtalk {
        return Ok(());
    }
    // DingTalk refuses with status 200.
    let verdict = answer.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec().map_err(unreachable)?;
    let verdict: Value = serde_json::from_slice(&verdict).unwrap_or_default();
    match (verdict["errcode"].as_i64(), verdict["errmsg"].as_str().unwrap_or_default()) {
        (Some(0), _) => Ok(()),
        (Some(code), reason) => Err(Undelivered::Refused(format!("{code}: {}", quoted(reason)))),
        (None, _) => Err(Undelivered::Refused("its answer is not DingTalk's".into())),
    }
}

fn signature(secret: &str, timestamp: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
    BASE64_STANDARD.encode(mac.chain_update(format!("{timestamp}\n{secret}")).finalize().into_bytes())
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    }
}

fn unreachable(error: ureq::Error) -> Undelivered {
    match error {
        ureq::Error::Timeout(_) => Undelivered::Timeout,
        ureq::Error::Io(cause) => Undelivered::Unreachable(cause.to_string()),
        // Its text would repeat the URL.
        ureq::Error::BadUri(_) => Undelivered::Unreachable("the URL is malformed".into()),
        other => Undelivered::Unreachable(quoted(&other.to_string())),
    }
}
