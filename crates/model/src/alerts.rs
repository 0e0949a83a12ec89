//! When a task raises an alert, and who hears of it.

use serde::{Deserialize, Serialize};

use crate::FieldError;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct AlertSettings {}

impl AlertSettings {
    pub fn field_errors(&self) -> Vec<FieldError> {
        Vec::new()
    }
}
