//! The servers, and the tasks between them.

mod drawing;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::drawing::{Drawing, Node, PlacedNode, Shape};
use super::RetryTime;
use crate::{DatabaseKind, TaskState};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Topology {
    pub servers: Vec<TopologyServer>,
    /// Oldest first, without drafts and finished tasks.
    pub tasks: Vec<TopologyTask>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TopologyServer {
    /// That of a saved connection to it.
    pub name: Option<String>,
    /// As the first of its tasks spells it.
    pub address: String,
    pub kind: DatabaseKind,
    pub polardbx: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TopologyTask {
    pub id: String,
    pub name: String,
    pub state: TaskState,
    pub lag_ms: Option<u64>,
    /// The selected databases, each with its new name.
    pub databases: Vec<(String, Option<String>)>,
    pub merges: bool,
    pub connection_retry: RetryTime,
    /// A place in [`Topology::servers`].
    pub source: usize,
    pub destination: usize,
}
