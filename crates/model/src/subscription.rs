//! Where a change-tracking task serves its records, and what it shows of them.

use std::net::SocketAddr;
use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Secret;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, expecting = "an object such as {\"topic\": \"shop\"}")]
pub struct Subscription {
    pub topic: String,
    pub listen: String,
    /// `host:port`. `None` is the address that each client reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advertised: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<ServerTls>,
    pub format: RecordFormat,
    pub dml: bool,
    pub ddl: bool,
    pub retention_hours: u32,
    pub retention_mb: u64,
    /// Changes that cannot be read are a warning, and not a stop.
    #[serde(skip_serializing_if = "Not::not")]
    pub allow_gaps: bool,
    /// A task file's. The console keeps its groups apart.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<ConsumerGroup>,
}

impl Default for Subscription {
    fn default() -> Self {
        Self {
            topic: String::new(),
            listen: "127.0.0.1:18001".into(),
            advertised: None,
            tls: None,
            format: RecordFormat::default(),
            dml: true,
            ddl: true,
            retention_hours: 7 * 24,
            retention_mb: 10_240,
            allow_gaps: false,
            groups: Vec::new(),
        }
    }
}

impl Subscription {
    pub const MOST_GROUPS: usize = 20;

    pub fn retention_ms(&self) -> i64 {
        i64::from(self.retention_hours) * 3_600_000
    }

    pub fn retention_bytes(&self) -> u64 {
        self.retention_mb << 20
    }

    pub fn listen_address(&self) -> Option<SocketAddr> {
        self.listen.trim().parse().ok()
    }

    /// An IPv6 address is without its brackets.
    pub fn advertised_address(&self) -> Option<(String, u16)> {
        let (host, port) = self.advertised.as_ref()?.trim().rsplit_once(':')?;
        let is_plain = host.chars().all(|it| it.is_ascii_alphanumeric() || "._-:[]".contains(it));
        let port = port.parse().ok().filter(|port| *port != 0 && is_plain && url::Host::parse(host).is_ok())?;
        Some((host.trim_matches(['[', ']']).into(), port))
    }

    /// What to give a client.
    pub fn address(&self) -> &str {
        self.advertised.as_ref().unwrap_or(&self.listen).trim()
    }
}

/// Paths of PEM files on the machine that runs Penstock.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with \"cert\" and \"key\"")]
pub struct ServerTls {
    pub cert: String,
    pub key: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RecordFormat {
    #[default]
    Avro,
    Json,
}

/// It is written with a variable in place of its password.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "WrittenGroup", into = "WrittenGroup")]
pub struct ConsumerGroup {
    pub id: String,
    pub user: String,
    pub password: Secret,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with \"id\", \"user\" and \"password\"")]
struct WrittenGroup {
    id: String,
    user: String,
    password: Password,
}

/// The complaint about another type would quote the value.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a password in quotes")]
enum Password {
    Text(String),
}

impl From<WrittenGroup> for ConsumerGroup {
    fn from(WrittenGroup { id, user, password: Password::Text(password) }: WrittenGroup) -> Self {
        Self { id, user, password: Secret::new(password) }
    }
}

impl From<ConsumerGroup> for WrittenGroup {
    fn from(ConsumerGroup { id, user, .. }: ConsumerGroup) -> Self {
        let password = Password::Text(format!("${{{}_PASSWORD}}", id.to_uppercase().replace(['-', '.'], "_")));
        Self { id, user, password }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TopicStatus {
    /// `None` without records.
    pub range: Option<RecordRange>,
    pub bytes: u64,
    pub groups: Vec<GroupStatus>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RecordRange {
    pub first_offset: u64,
    pub last_offset: u64,
    pub first_at_ms: i64,
    pub last_at_ms: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GroupStatus {
    pub id: String,
    pub user: String,
    pub connections: usize,
    /// These four are `None` until it has committed.
    pub offset: Option<i64>,
    pub checkpoint_ms: Option<i64>,
    pub delay_ms: Option<u64>,
    pub backlog: Option<u64>,
    pub standing: Standing,
}

/// Of a group's position, against retention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    #[default]
    Safe,
    AtRisk,
    OutOfRange,
}

/// A record as the live view shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RecordLine {
    pub offset: u64,
    pub at_ms: i64,
    pub operation: String,
    pub object: String,
    /// The start of its values or its SQL.
    pub detail: String,
}
