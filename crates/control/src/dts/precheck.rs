//! The precheck's items under DTS's names, and the progress of the later modules.

use std::sync::Arc;

use penstock_model::console::TaskSetup;
use penstock_model::{Check, Finding, Outcome, Phase, TableProgress, TableStage, TaskState};
use serde_json::{Value, json};

use super::describing::{merged, phase_status};
use super::invalid;
use super::job::Job;
use super::parameters::{Parameters, missing};
use crate::error::problem;
use crate::{Control, Error};

const MOST_ON_A_PAGE: usize = 100;
const NAME_SUFFIX: &str = "_DETAIL";

/// DTS's own identifier, where it has such a check.
fn item(check: Check) -> String {
    let name = match check {
        Check::SourceConnection => "CONN_SRC",
        Check::DestinationConnection => "CONN_DEST",
        Check::SourcePrivileges => "AUTH_SRC",
        Check::DestinationPrivileges => "AUTH_DEST",
        Check::SourceVersion => "SRC",
        Check::BinlogEnabled => "BINLOG_ON",
        Check::BinlogFormat => "BINLOG_MODE",
        Check::BinlogRetention => "BINLOG_EXIST",
        Check::StorageEngines => "ENGINE",
        Check::DestinationTables => "SAME_OBJ",
        other => &json!(other).as_str().unwrap_or_default().to_uppercase().replace('-', "_"),
    };
    format!("CHECK_{name}")
}

fn item_state(finding: Option<&Finding>) -> &'static str {
    match finding.map(|finding| finding.outcome) {
        None => "NotStarted",
        Some(Outcome::Passed) => "Success",
        Some(Outcome::Alert) => "Warning",
        Some(Outcome::Failed) => "Failed",
    }
}

fn state(setup: &TaskSetup) -> &'static str {
    match &setup.precheck {
        None => "NotStarted",
        Some(report) if report.ended_at_ms.is_none() => "Prechecking",
        Some(report) if report.allows_start(&setup.ignored) => "Finished",
        Some(_) => "Failed",
    }
}

fn items(setup: &TaskSetup) -> Vec<(Check, Option<&Finding>)> {
    let report = setup.precheck.iter();
    report.flat_map(|report| report.planned.iter().map(|check| (*check, report.finding(*check)))).collect()
}

fn blocking(setup: &TaskSetup) -> impl Iterator<Item = &Finding> {
    items(setup).into_iter().filter_map(|(_, finding)| finding).filter(|finding| finding.blocks(&setup.ignored))
}

fn cause(finding: Option<&Finding>) -> Option<String> {
    let finding = finding.filter(|finding| finding.outcome != Outcome::Passed)?;
    Some(
        [&finding.found]
            .into_iter()
            .chain(&finding.details)
            .chain(&finding.risk)
            .cloned()
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

fn repair(finding: Option<&Finding>) -> Option<String> {
    let Finding { remedy, sql, .. } = finding?;
    Some([remedy.as_ref()?].into_iter().chain(sql).cloned().collect::<Vec<_>>().join("\n"))
}

pub(super) fn obstacles(setup: &TaskSetup) -> Option<String> {
    let lines: Vec<_> = blocking(setup).map(|finding| format!("{}: {}", item(finding.check), finding.found)).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

pub(super) fn overview(setup: &TaskSetup) -> Value {
    let items = items(setup);
    let done = 100 * items.iter().filter(|(_, finding)| finding.is_some()).count() / items.len().max(1);
    let detail = items.into_iter().map(|(check, finding)| {
        json!({
            "CheckItem": item(check), "CheckItemDescription": item(check) + NAME_SUFFIX, "CheckResult": item_state(finding),
            "FailedReason": cause(finding), "RepairMethod": repair(finding),
        })
    });
    json!({"Status": state(setup), "Percent": done.to_string(), "ErrorMessage": obstacles(setup), "Detail": Value::from_iter(detail)})
}

fn table_progress(table: &TableProgress, phase: Phase) -> Value {
    let (begins, ends, count) = match phase {
        Phase::Schema => (TableStage::Created, TableStage::Created, 0),
        Phase::Full => (TableStage::Copying, TableStage::CatchingUp, table.rows_copied),
        Phase::Incremental => {
            (TableStage::CatchingUp, TableStage::Ready, table.inserts + table.updates + table.deletes)
        }
    };
    let state = match table.stage {
        stage if stage >= ends && phase == Phase::Incremental => "Catched",
        stage if stage >= ends => "Finished",
        stage if stage >= begins => "Migrating",
        _ => "NotStarted",
    };
    json!({"Item": table.table, "Names": table.table, "SourceSchema": table.database, "State": state, "Total": count})
}

impl Control {
    pub(super) async fn describe_module(&self, job: Job, mut parameters: Parameters) -> Result<Value, Error> {
        let codes =
            [("01", None), ("02", Some(Phase::Schema)), ("03", Some(Phase::Full)), ("04", Some(Phase::Incremental))];
        let phase = parameters.choice("JobCode", &codes)?.ok_or_else(|| missing("JobCode"))?;
        parameters.pass_over("StructType StructPhase");
        let sought = parameters.text("Name").unwrap_or_default().to_lowercase();
        let (state, errors, mut all): (Value, _, Vec<Value>) = match phase {
            Some(phase) => {
                let state = phase_status(&self.summary(self.head(job.id()).await?).await?, phase)["Status"].clone();
                let tables = self.progress(job.id()).await?.tables;
                let all =
                    tables.iter().filter(|_| !state.is_null()).map(|table| table_progress(table, phase)).collect();
                (state.as_str().unwrap_or("NotStarted").into(), usize::from(state == "Failed"), all)
            }
            None => {
                let setup = self.setup(job.id()).await?;
                let mut items = items(&setup);
                // The first page is often all that a script reads.
                items.sort_by_key(|(_, finding)| !finding.is_some_and(|it| it.blocks(&setup.ignored)));
                let all = items.into_iter().map(|(check, finding)| {
                    json!({
                        "Item": item(check), "Names": item(check) + NAME_SUFFIX, "State": item_state(finding),
                        "CanSkip": finding.is_some_and(|it| it.outcome == Outcome::Alert),
                        "Skip": setup.ignored.contains(&check),
                        "ErrMsg": cause(finding), "RepairMethod": repair(finding), "JobId": job.id(),
                    })
                });
                (state(&setup).into(), blocking(&setup).count(), all.collect())
            }
        };
        let module = json!({"State": state, "JobId": job.id(), "Total": all.len(), "ErrorItem": errors, "Code": "200"});
        all.retain(|it| it["Item"].as_str().is_some_and(|name| name.to_lowercase().contains(&sought)));
        let (page, counts) = parameters.page("PageNo", MOST_ON_A_PAGE, all)?;
        parameters.finish()?;
        Ok(merged(merged(module, counts), json!({"JobProgress": page})))
    }

    /// Without items, it is about every alert.
    pub(super) async fn skip_precheck(self: &Arc<Self>, job: Job, mut parameters: Parameters) -> Result<Value, Error> {
        let skips = parameters.flag("Skip")?.ok_or_else(|| missing("Skip"))?;
        let (mut named, setup) = (Vec::new(), self.setup(job.id()).await?);
        for key in ["SkipPreCheckItems", "SkipPreCheckNames"] {
            let list = parameters.text(key).map(|text| serde_json::from_str::<Vec<String>>(&text)).transpose();
            let list = list.map_err(|_| invalid(key, "Give a JSON array of names."))?.unwrap_or_default();
            named.extend(list.iter().map(|name| name.trim_end_matches(NAME_SUFFIX).to_owned()));
        }
        parameters.pass_over("JobId");
        parameters.finish()?;
        if !matches!(state(&setup), "Finished" | "Failed") {
            return Err(problem(
                "wrong-state",
                "The job's precheck has not ended.",
                "Wait for it with DescribePreCheckStatus.",
            )
            .into());
        }
        let mut findings: Vec<_> = items(&setup).into_iter().filter_map(|(_, finding)| finding).collect();
        if let Some(unknown) = named.iter().find(|name| findings.iter().all(|it| item(it.check) != **name)) {
            return Err(invalid("SkipPreCheckItems", format_args!("The job's precheck has no item {unknown}.")));
        }
        findings.retain(|finding| named.is_empty() || named.contains(&item(finding.check)));
        if let Some(failed) = findings.iter().find(|finding| skips && finding.outcome == Outcome::Failed) {
            let message =
                format!("{} has failed, and only a warning can be skipped. {}", item(failed.check), failed.found);
            return Err(problem("precheck-blocks", message, repair(Some(failed)).unwrap_or_default()).into());
        }
        findings.retain(|finding| finding.outcome == Outcome::Alert);
        for finding in findings.iter().filter(|it| setup.ignored.contains(&it.check) != skips) {
            self.set_ignored(job.id(), finding.check, skips).await?;
        }
        if setup.state == TaskState::Draft {
            self.go_on(job.id(), false).await?;
        }
        let list = |suffix: &str| Value::from_iter(findings.iter().map(|it| item(it.check) + suffix)).to_string();
        Ok(json!({"MigrationJobId": job.id(), "SkipItems": list(""), "SkipNames": list(NAME_SUFFIX), "Code": "200"}))
    }
}
