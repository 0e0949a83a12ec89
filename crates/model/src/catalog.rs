//! What the wizard shows of a server before there is a task.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ServerSummary {
    /// Product and version, such as `MariaDB 10.11.6`.
    pub product: String,
    pub encrypted: bool,
}

impl ServerSummary {
    /// How the distributed edition's `product` starts.
    pub const POLARDBX: &str = "PolarDB-X 2.0";

    pub fn is_polardbx(&self) -> bool {
        self.product.starts_with(Self::POLARDBX)
    }
}

/// Sizes are the server's estimates.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DatabaseSummary {
    pub name: String,
    pub tables: Vec<TableSummary>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TableSummary {
    pub name: String,
    pub rows: u64,
    pub bytes: u64,
}
