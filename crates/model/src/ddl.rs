//! DDL as users see it and decide on it: tables, views, routines, triggers, and statements of the stream.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In the order in which they are tried, when nothing else decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ObjectKind {
    Function,
    View,
    Procedure,
    Trigger,
}

impl ObjectKind {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Function => "FUNCTION",
            Self::View => "VIEW",
            Self::Procedure => "PROCEDURE",
            Self::Trigger => "TRIGGER",
        }
    }
}

/// Something that cannot be translated faithfully.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Obstacle {
    /// The construct and why, such as `BULK COLLECT has no equal`.
    pub construct: String,
    /// In the original, from 1.
    pub line: Option<u32>,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.construct),
            None => f.write_str(&self.construct),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DdlState {
    #[default]
    Planned,
    Created,
    /// A trigger, which is created when the task finishes.
    Stored,
    /// It has obstacles, or the destination refused it. The data goes on.
    Failed,
    /// The destination refused a table's DDL, and nothing goes on until it runs or is skipped.
    Blocking,
    Skipped,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DdlItem {
    /// What a [`DdlDecision`] names: `table shop.orders` or `view shop.totals` by the destination's names, or
    /// `statement at` and a position of the log.
    pub id: String,
    pub state: DdlState,
    /// As the source has it. Empty for a table that is described by its dictionary.
    pub original: String,
    /// Changes with the original.
    pub checksum: String,
    /// What runs at the destination, unless there is a decision. With obstacles, it is only a draft to edit.
    pub translation: String,
    pub obstacles: Vec<Obstacle>,
    /// What differs, though it is created.
    pub notes: Vec<String>,
    /// The destination's answer.
    pub error: Option<String>,
}

/// With neither `sql` nor `skip` it is invalid.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"id\": \"view shop.totals\", \"skip\": true}")]
pub struct DdlDecision {
    pub id: String,
    /// If given, the decision lapses when the source's definition changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checksum: Option<String>,
    /// Runs in place of the translation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sql: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skip: bool,
}

impl DdlDecision {
    pub fn is_about(&self, item: &DdlItem) -> bool {
        self.id == item.id && self.checksum.as_ref().is_none_or(|checksum| *checksum == item.checksum)
    }
}

/// An object of a kind that no task carries.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct LeftBehind {
    /// Such as `package` or `event`.
    pub kind: String,
    /// With its database, at the source.
    pub name: String,
}

/// What a task would do to the destination's schema.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Assessment {
    /// The tables, and then the other objects in the order of their creation.
    pub items: Vec<DdlItem>,
    pub left_behind: Vec<LeftBehind>,
}

/// The views, routines and triggers of a running task.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DdlProgress {
    pub created: u64,
    pub stored: u64,
    /// What has failed, blocks, was skipped or was edited.
    pub items: Vec<DdlItem>,
}
