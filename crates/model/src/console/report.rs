use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Check, Finding, Outcome};

/// One precheck of a task, under way or complete.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PrecheckReport {
    pub planned: Vec<Check>,
    pub findings: Vec<Finding>,
    /// Milliseconds since 1970, UTC. `None` while it runs.
    pub ended_at_ms: Option<i64>,
}

impl PrecheckReport {
    pub fn finding(&self, check: Check) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.check == check)
    }

    /// Takes a newer result in place of an item's old one.
    pub fn replace(&mut self, finding: Finding) {
        if !self.planned.contains(&finding.check) {
            self.planned.push(finding.check);
        }
        self.findings.retain(|old| old.check != finding.check);
        self.findings.push(finding);
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.findings.iter().filter(|finding| finding.outcome == outcome).count()
    }

    /// The share of planned items that passed or are ignored alerts, rounded down.
    pub fn success_percent(&self, ignored: &[Check]) -> usize {
        100 * (self.planned.len() - self.obstacles(ignored).len()) / self.planned.len().max(1)
    }

    /// The items that stand in the way of a start: failures, alerts not ignored, and those without a result.
    pub fn obstacles(&self, ignored: &[Check]) -> Vec<Check> {
        let blocks = |check: &Check| match self.finding(*check).map(|finding| finding.outcome) {
            Some(Outcome::Passed) => false,
            Some(Outcome::Alert) => !ignored.contains(check),
            Some(Outcome::Failed) | None => true,
        };
        self.planned.iter().copied().filter(blocks).collect()
    }

    pub fn allows_start(&self, ignored: &[Check]) -> bool {
        self.ended_at_ms.is_some() && self.obstacles(ignored).is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_alert_can_be_ignored() {
        let planned = vec![Check::SourceConnection, Check::TableKeys, Check::BinlogFormat, Check::PacketSize];
        let findings = vec![
            Finding::passed(Check::SourceConnection, ""),
            Finding::alert(Check::TableKeys, "", "", ""),
            Finding::failed(Check::BinlogFormat, "", ""),
        ];
        let report = PrecheckReport { planned: planned.clone(), findings, ended_at_ms: Some(0) };
        assert_eq!(report.obstacles(&[]), planned[1..]);
        assert_eq!(report.obstacles(&planned), planned[2..]);
        assert_eq!(report.success_percent(&planned), 50);
        assert!(!report.allows_start(&planned));
    }
}
