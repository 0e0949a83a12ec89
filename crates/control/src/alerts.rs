//! Tells a task's contacts of its troubles. `watch` decides what to tell, and `outbox` when it is sent.

mod contacts;
mod mail;
mod message;
mod of_console;
mod of_task_file;
mod outbox;
mod watch;
mod webhook;

use std::path::Path;
use std::time::Duration;

pub use of_task_file::{TaskAlerts, contacts_of};
use penstock_model::Problem;
use penstock_model::alerts::{Contact, ContactKind};

use self::message::Alert;
use crate::error::problem;
use crate::task_file::read_at_most;

const LOOK_EVERY: Duration = Duration::from_secs(1);
const SEND_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_CA_FILE_BYTES: u64 = 1 << 20;
const MAX_QUOTED_CHARS: usize = 600;

/// Why a contact did not get a message. None repeats a URL, since whoever knows that can post.
#[derive(Debug, thiserror::Error)]
enum Undelivered {
    #[error("its server cannot be reached ({0})")]
    Unreachable(String),
    #[error("its server did not answer within {} s", SEND_TIMEOUT.as_secs())]
    Timeout,
    #[error("its server answered with HTTP status {0}")]
    Status(u16),
    #[error("its server refused the message ({0})")]
    Refused(String),
    #[error("its CA file cannot be used ({0})")]
    CaFile(String),
}

impl Undelivered {
    fn problem(&self, contact: &Contact) -> Problem {
        let remedy = match (self, contact.kind) {
            (Self::CaFile(_), _) => "Give the path of a PEM file on the machine that runs Penstock.",
            (Self::Unreachable(_) | Self::Timeout, _) => {
                "Check its address and certificate, and that this machine can reach it."
            }
            (_, ContactKind::Email) => "Check the account, the sender and the recipients.",
            (_, ContactKind::Dingtalk) => "Check the URL, the signing secret and the robot's security settings.",
            (_, ContactKind::Webhook | ContactKind::Slack) => "Check the URL. Redirects are not followed.",
        };
        problem("alert-undelivered", format!("The alert did not reach {}: {self}.", contact.name), remedy)
    }
}

/// One attempt, at once.
pub async fn send_test(contact: &Contact) -> Result<(), Problem> {
    send(contact, &[Alert::test()]).await
}

async fn send(contact: &Contact, alerts: &[Alert]) -> Result<(), Problem> {
    let sending = async {
        match contact.kind {
            ContactKind::Email => mail::send(contact, alerts).await,
            ContactKind::Webhook | ContactKind::Slack | ContactKind::Dingtalk => webhook::send(contact, alerts).await,
        }
    };
    let sent = tokio::time::timeout(SEND_TIMEOUT, sending).await.unwrap_or(Err(Undelivered::Timeout));
    sent.map_err(|cause| cause.problem(contact))
}

/// The certificates that the contact's server is checked against, if not the public authorities'.
fn private_authority(contact: &Contact) -> Result<Option<Vec<ureq::tls::Certificate<'static>>>, Undelivered> {
    let path = Path::new(&contact.ca_file);
    if contact.ca_file.is_empty() {
        return Ok(None);
    }
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return Err(Undelivered::CaFile("there is no such file".into()));
    }
    let pem = read_at_most(path, MAX_CA_FILE_BYTES).map_err(|cause| Undelivered::CaFile(cause.to_string()))?;
    let certificates: Vec<_> = ureq::tls::parse_pem(&pem.unwrap_or_default())
        .filter_map(|item| match item {
            Ok(ureq::tls::PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        })
        .collect();
    if certificates.is_empty() {
        return Err(Undelivered::CaFile("it holds no certificate".into()));
    }
    Ok(Some(certificates))
}

/// Another's words, as one line of a bounded length.
fn quoted(text: &str) -> String {
    text.chars().map(|it| if it.is_control() { ' ' } else { it }).take(MAX_QUOTED_CHARS).collect()
}
