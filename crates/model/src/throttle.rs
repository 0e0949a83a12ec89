//! How hard a task may work its servers.

use jiff::civil::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `None` is no limit. All of it can be changed while the task runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, expecting = "an object such as {\"copy_rows_per_second\": 5000}")]
pub struct Throttle {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy_queries_per_second: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy_rows_per_second: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy_mb_per_second: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream_rows_per_second: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream_mb_per_second: Option<u32>,
    /// The sessions that read the copy's rows at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_sessions: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy_hours: Option<Hours>,
}

/// Every day from one time until another, which may lie past midnight.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with \"from\", \"until\" and \"time_zone\"")]
pub struct Hours {
    pub from: Time,
    pub until: Time,
    /// Such as `Asia/Shanghai`.
    pub time_zone: String,
}

impl Hours {
    pub fn contains(&self, time: Time) -> bool {
        if self.from < self.until {
            self.from <= time && time < self.until
        } else {
            self.from <= time || time < self.until
        }
    }
}

/// A preset of limits. It only ever lowers what `tuning` and `throttle` allow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InstanceClass {
    Micro,
    Small,
    Medium,
    Large,
    Xlarge,
    #[default]
    Unlimited,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassLimits {
    pub copy_workers: usize,
    /// The changes that are held in memory to be applied together.
    pub batch_mb: usize,
    pub stream_rows_per_second: u32,
}

impl InstanceClass {
    pub const ALL: [Self; 6] = [Self::Micro, Self::Small, Self::Medium, Self::Large, Self::Xlarge, Self::Unlimited];

    /// The rates are those of DTS's synchronization classes.
    pub fn limits(self) -> Option<ClassLimits> {
        let (copy_workers, batch_mb, stream_rows_per_second) = match self {
            Self::Micro => (1, 1, 200),
            Self::Small => (2, 2, 2_000),
            Self::Medium => (4, 4, 5_000),
            Self::Large => (8, 8, 11_000),
            Self::Xlarge => (16, 8, 17_000),
            Self::Unlimited => return None,
        };
        Some(ClassLimits { copy_workers, batch_mb, stream_rows_per_second })
    }
}
