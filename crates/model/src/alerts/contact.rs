//! A webhook or a list of mail addresses.

use std::fmt;
use std::net::IpAddr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::FieldError;

const MAX_NAME_CHARS: usize = 64;
const MAX_TEXT_BYTES: usize = 2048;
const MAX_ADDRESS_BYTES: usize = 254;
const MAX_RECIPIENTS: usize = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ContactKind {
    /// Takes Penstock's own JSON.
    #[default]
    Webhook,
    Slack,
    Dingtalk,
    Email,
}

impl ContactKind {
    pub const ALL: [Self; 4] = [Self::Webhook, Self::Slack, Self::Dingtalk, Self::Email];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MailTls {
    /// Required: a server that does not offer it gets no mail.
    #[default]
    Starttls,
    /// From the first byte.
    Tls,
    None,
}

impl MailTls {
    pub const ALL: [Self; 3] = [Self::Starttls, Self::Tls, Self::None];

    pub fn usual_port(self) -> u16 {
        match self {
            Self::Starttls => 587,
            Self::Tls => 465,
            Self::None => 25,
        }
    }
}

/// What its type has no use for is empty.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Contact {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ContactKind,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
    /// DingTalk's signing secret.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub secret: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub host: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    #[serde(skip_serializing_if = "is_starttls")]
    pub tls: MailTls,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub user: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub password: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub from: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<String>,
    /// The certificates of a private authority, in PEM.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub ca_file: String,
}

fn is_starttls(tls: &MailTls) -> bool {
    *tls == MailTls::Starttls
}

impl fmt::Debug for Contact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contact").field("name", &self.name).field("kind", &self.kind).finish_non_exhaustive()
    }
}

impl Contact {
    /// The secret fields, by name. A webhook's URL is one: whoever knows it can post.
    pub fn secrets(&mut self) -> [(&'static str, &mut String); 3] {
        [("url", &mut self.url), ("secret", &mut self.secret), ("password", &mut self.password)]
    }

    pub fn mail_port(&self) -> u16 {
        self.port.unwrap_or(self.tls.usual_port())
    }

    /// Drops stray blanks, and what was typed for another type.
    pub fn tidied(self) -> Self {
        let trim = |text: String| text.trim().to_owned();
        let common = Self { name: trim(self.name), kind: self.kind, ca_file: trim(self.ca_file), ..Self::default() };
        match self.kind {
            ContactKind::Webhook | ContactKind::Slack => Self { url: trim(self.url), ..common },
            ContactKind::Dingtalk => Self { url: trim(self.url), secret: trim(self.secret), ..common },
            ContactKind::Email => Self {
                host: trim(self.host),
                port: self.port,
                tls: self.tls,
                user: trim(self.user),
                password: self.password,
                from: trim(self.from),
                to: self.to.into_iter().map(trim).filter(|address| !address.is_empty()).collect(),
                ..common
            },
        }
    }

    pub(super) fn name_error(name: &str) -> Option<FieldError> {
        let message = match name {
            _ if name.trim().is_empty() => "Enter a value.".into(),
            _ if name.contains("://") => "Enter a name here. A URL has a field of its own.".into(),
            _ if name.chars().count() > MAX_NAME_CHARS => format!("Use at most {MAX_NAME_CHARS} characters."),
            _ if name.contains(char::is_control) => "Remove the control character.".into(),
            _ => return None,
        };
        Some(FieldError { field: "name".into(), message })
    }

    /// No message repeats a value.
    pub fn field_errors(&self) -> Vec<FieldError> {
        let mut errors: Vec<FieldError> = Self::name_error(&self.name).into_iter().collect();
        let mut require = |holds: bool, field: &str, message: &str| {
            if !holds {
                errors.push(FieldError { field: field.into(), message: message.into() });
            }
        };
        let is_mail = self.kind == ContactKind::Email;
        if is_mail {
            let ip = self.host.parse::<IpAddr>().ok();
            let is_host = ip.is_some() || Host::parse(&self.host).is_ok();
            require(is_host, "host", "Enter only the host name or address, without a scheme, port or blank.");
            require(self.port != Some(0), "port", "Enter a number from 1 to 65535.");
            let is_local = self.host == "localhost" || ip.is_some_and(|ip| ip.is_loopback());
            let is_private = self.tls != MailTls::None || self.user.is_empty() || is_local;
            require(
                is_private,
                "tls",
                "Without TLS the password would travel in clear. Turn it on, or use no account.",
            );
            require(self.password.is_empty() || !self.user.is_empty(), "user", "Enter the user of this password.");
            require(self.user.is_empty() || !self.password.is_empty(), "password", "Enter this user's password.");
            require(is_mail_address(&self.from), "from", "Enter one address, such as penstock@example.com.");
            let has_recipients = (1..=MAX_RECIPIENTS).contains(&self.to.len());
            let are_addresses = self.to.iter().all(|address| is_mail_address(address));
            require(has_recipients && are_addresses, "to", "Enter 1 to 20 addresses, such as dba@example.com.");
        } else {
            let is_web = Url::parse(&self.url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
            require(is_web, "url", "Enter the whole URL, beginning with https:// or http://.");
            require(self.to.is_empty(), "to", "This type of contact does not take it.");
        }
        for (field, text, applies) in [
            ("url", &self.url, !is_mail),
            ("secret", &self.secret, self.kind == ContactKind::Dingtalk),
            ("host", &self.host, is_mail),
            ("user", &self.user, is_mail),
            ("password", &self.password, is_mail),
            ("from", &self.from, is_mail),
            ("ca_file", &self.ca_file, true),
        ] {
            require(applies || text.is_empty(), field, "This type of contact does not take it.");
            require(text.len() <= MAX_TEXT_BYTES, field, &format!("Use at most {MAX_TEXT_BYTES} bytes."));
        }
        errors
    }
}

/// A bare address. Quotes, comments and line breaks have no way into a header.
fn is_mail_address(text: &str) -> bool {
    let is_dotted = |part: &str, marks: &str| {
        let is_word = |word: &str| word.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it));
        part.split('.').all(|word| !word.is_empty() && is_word(word))
    };
    let is_sound = |(user, domain)| is_dotted(user, "!#$%&'*+/=?^_`{|}~-") && is_dotted(domain, "-");
    text.len() <= MAX_ADDRESS_BYTES && text.split_once('@').is_some_and(is_sound)
}
