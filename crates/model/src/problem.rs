use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An error as a user sees it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message} [{code}]\n{remedy}")]
pub struct Problem {
    /// Stable, for scripts and for looking up in the manual.
    pub code: String,
    /// The object and the cause.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
}
