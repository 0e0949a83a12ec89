//! The precheck of a tracking task: its source, its address and its disk.

use std::path::Path;

use penstock_model::{Check, DatabaseKind, Finding, Problem, TaskDefinition};
use penstock_oracle::precheck::{SourceChecks, data_pump};

use super::Broker;
use crate::runtime::{Checklist, change_log_disk};

pub(crate) fn planned_checks(task: &TaskDefinition) -> Vec<Check> {
    let mut planned = match task.source.kind {
        DatabaseKind::Mysql => [&penstock_mysql::precheck::tracking::PLANNED[..], &[Check::ChangeLogDisk]].concat(),
        DatabaseKind::Oracle => penstock_oracle::precheck::planned(task),
    };
    planned.push(Check::Listener);
    planned
}

pub(crate) async fn precheck(
    task: &TaskDefinition,
    data_dir: &Path,
    broker: &Broker,
    report: impl FnMut(Finding) + Send,
) {
    let mut list = Checklist::new(planned_checks(task), report);
    let mut if_planned = |finding| list.tell(finding);
    if task.source.kind == DatabaseKind::Mysql {
        penstock_mysql::precheck::tracking::run(task, &mut if_planned).await;
    } else {
        let (signed_in, source) = SourceChecks::connect(task).await;
        if_planned(signed_in);
        if let Some(mut source) = source {
            if_planned(source.version());
            source.run_for_subscribers(task, &mut if_planned).await;
        }
    }
    [change_log_disk(task, data_dir), data_pump(), listener_finding(task, broker)].into_iter().for_each(if_planned);
    list.unreported().into_iter().for_each(|check| list.give_up(check));
}

pub(crate) fn listener_finding(task: &TaskDefinition, broker: &Broker) -> Finding {
    let (check, subscription) = (Check::Listener, task.subscription.clone().unwrap_or_default());
    match broker.check(&subscription).map_err(Problem::from) {
        Ok(()) => Finding::passed(check, format!("The topic can be served at {}.", subscription.listen.trim())),
        Err(problem) => {
            Finding::failed(check, problem.message + ".", "Choose another address or topic, or mend the TLS files.")
        }
    }
}
