//! The precheck of a task with a destination server.

use std::path::Path;

use penstock_model::{Check, DatabaseKind, Finding, Method, MethodKind, Outcome, TaskDefinition};

use super::{Checklist, Handle, as_of_now, change_log_disk, oracle, source};
use crate::{tracking, trials};

/// The items that [`precheck`] reports for this task, in order.
pub fn planned_checks(task: &TaskDefinition) -> Vec<Check> {
    if task.subscription.is_some() {
        return tracking::planned_checks(task);
    }
    let mut planned = match task.source.kind {
        DatabaseKind::Mysql => penstock_mysql::precheck::planned(task),
        DatabaseKind::Oracle => oracle::planned(task),
    };
    planned.extend(trials::planned_checks(task));
    planned.extend(timestamp_method(task).iter().flat_map(|_| [Check::TimestampColumns, Check::LateCommits]));
    planned
}

fn timestamp_method(task: &TaskDefinition) -> Option<&Method> {
    task.method.as_ref().filter(|method| method.kind == MethodKind::Timestamp)
}

/// Calls `report` once for each planned item, as it is known. Writes nothing to either server.
/// `data_dir` need not exist yet.
pub async fn precheck(task: &TaskDefinition, data_dir: &Path, report: impl FnMut(Finding) + Send) {
    if task.subscription.is_some() {
        return tracking::precheck(task, data_dir, &tracking::Broker::default(), report).await;
    }
    let task = &as_of_now(task);
    let (mut list, mut has_objects) = (Checklist::new(planned_checks(task), report), false);
    let mut tell = |finding: Finding| {
        has_objects |= finding.check == Check::SelectedObjects && finding.outcome != Outcome::Failed;
        list.tell(finding);
    };
    match task.source.kind {
        DatabaseKind::Mysql => penstock_mysql::precheck::run(task, &mut tell).await,
        DatabaseKind::Oracle => oracle::precheck(task, &mut tell).await,
    }
    if let Some(method) = timestamp_method(task).filter(|_| has_objects) {
        let source = source(task, &std::env::temp_dir(), &Handle::new().0);
        penstock_engine::check_timestamps(task, method, &*source).await.into_iter().for_each(|it| list.tell(it));
    }
    for check in list.unreported() {
        match check {
            Check::ChangeLogDisk => list.tell(change_log_disk(task, data_dir)),
            Check::RowFilters if has_objects => list.tell(trials::check_filters(task).await),
            Check::EtlScript if has_objects => list.tell(trials::check_script(task).await),
            _ => list.give_up(check),
        }
    }
}
