//! What an alert says.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// DingTalk refuses a message of more than 20,000 bytes.
const MAX_TEXT_BYTES: usize = 12_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Trouble {
    Failure,
    Retrying,
    Lag,
    ChangeLog,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Firing,
    Resolved,
    Test,
}

/// As a plain webhook gets it.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Alert {
    pub status: Status,
    pub trouble: Option<Trouble>,
    pub task_id: String,
    pub task: String,
    pub summary: String,
    pub detail: String,
    pub at: Timestamp,
}

impl Alert {
    pub fn test() -> Self {
        Self {
            status: Status::Test,
            trouble: None,
            task_id: String::new(),
            task: String::new(),
            summary: "This is a test alert".into(),
            detail: "No task is in trouble.".into(),
            at: Timestamp::now(),
        }
    }
}

impl Trouble {
    pub const ALL: [Self; 4] = [Self::Failure, Self::Retrying, Self::Lag, Self::ChangeLog];

    pub fn summary(self, task: &str, is_present: bool) -> String {
        match (self, is_present) {
            (Self::Failure, true) => format!("{task} has failed"),
            (Self::Failure, false) => format!("{task} has recovered from its failure"),
            (Self::Retrying, true) => format!("{task} keeps retrying"),
            (Self::Retrying, false) => format!("{task} has recovered from its fault"),
            (Self::Lag, true) => format!("{task} is lagging"),
            (Self::Lag, false) => format!("{task} has caught up"),
            (Self::ChangeLog, true) => format!("The change log of {task} is nearly full"),
            (Self::ChangeLog, false) => format!("The change log of {task} has room again"),
        }
    }
}

/// It always begins with the product's name, which a DingTalk robot can take as its keyword.
pub(super) fn subject(alerts: &[Alert]) -> String {
    match alerts {
        [alert] => format!("Penstock: {}", alert.summary),
        _ => format!("Penstock: {} alerts", alerts.len()),
    }
}

pub(super) fn text(alerts: &[Alert]) -> String {
    let mut text = subject(alerts);
    for (told, alert) in alerts.iter().enumerate() {
        if text.len() > MAX_TEXT_BYTES {
            return format!("{text}\n\nAnd {} more.", alerts.len() - told);
        }
        let heading = if alerts.len() > 1 { format!("\n\n{}", alert.summary) } else { String::new() };
        let detail = if alert.detail.is_empty() { String::new() } else { format!("\n{}", alert.detail) };
        text += &format!("{heading}{detail}\n{}", alert.at.strftime("%Y-%m-%d %H:%M:%S UTC"));
    }
    text
}
