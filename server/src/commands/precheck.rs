use std::io::{self, Write};
use std::path::Path;

use penstock_control::runtime;
use penstock_model::{Finding, Outcome, TaskDefinition};
use serde_json::json;

use super::read_task;
use crate::failure::Failure;

pub async fn precheck(file: &Path, data_dir: &Path, as_json: bool) -> Result<(), Failure> {
    let task = read_task(file)?;
    let findings = findings(&task, data_dir).await;
    let outcome = worst(&findings);
    let report = match as_json {
        true => format!("{:#}\n", json!({"task": task.name, "outcome": outcome, "findings": findings})),
        false => describe(&findings),
    };
    io::stdout().write_all(report.as_bytes())?;
    if outcome == Outcome::Failed { Err(Failure::PrecheckFailed) } else { Ok(()) }
}

/// In the planned order, whichever answered first.
pub(super) async fn findings(task: &TaskDefinition, data_dir: &Path) -> Vec<Finding> {
    let mut findings = Vec::new();
    runtime::precheck(task, data_dir, |finding| findings.push(finding)).await;
    let planned = runtime::planned_checks(task);
    findings.sort_by_key(|finding| planned.iter().position(|check| *check == finding.check));
    findings
}

pub(super) fn worst(findings: &[Finding]) -> Outcome {
    findings.iter().map(|finding| finding.outcome).max().unwrap_or(Outcome::Passed)
}

pub(super) fn describe(findings: &[Finding]) -> String {
    let mut lines = Vec::new();
    for finding in findings {
        let word = match finding.outcome {
            Outcome::Passed => "passed",
            Outcome::Alert => "ALERT",
            Outcome::Failed => "FAILED",
        };
        lines.push(format!("{word:<8}{}: {}", finding.check.title(), finding.found));
        let notes = (finding.details.iter().map(|detail| format!("- {detail}")))
            .chain(finding.risk.iter().map(|risk| format!("Risk: {risk}")))
            .chain(finding.remedy.iter().map(|remedy| format!("Remedy: {remedy}")))
            .chain(finding.sql.iter().flat_map(|sql| sql.lines()).map(|line| format!("    {line}")));
        lines.extend(notes.map(|note| format!("{:8}{note}", "")));
    }
    let count = |outcome| findings.iter().filter(|finding| finding.outcome == outcome).count();
    let (passed, alerts, failed) = (count(Outcome::Passed), count(Outcome::Alert), count(Outcome::Failed));
    lines.push(format!("\n{passed} passed, {alerts} with an alert, {failed} failed\n"));
    lines.join("\n")
}
