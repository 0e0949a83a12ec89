//! Batch jobs: from a script to a job, and from a job to its connectors.

mod datasources;
mod dirty_rows;
mod document;
mod fields;
mod of_console;
mod parameters;
mod plugins;
mod script;
mod stream;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Mutex;

pub use datasources::{DatasourceError, Datasources};
pub use parameters::{ParameterError, Parameters, RunFacts};
use penstock_core::{JobDestination, JobSource};
use penstock_engine::{BatchJob, Printer};
use penstock_model::job::{Datasource, Job, Reader, Writer};
use penstock_model::{Check, DatabaseKind, Finding, Problem, Tally};
use penstock_mysql::{MysqlJobDestination, MysqlJobSource};
use penstock_oracle::OracleJobSource;
pub(crate) use script::is_script;
pub use script::{JobFileError, parse, read_file};

use self::dirty_rows::DirtyRows;
use crate::runtime::{self, Ending, Handle};

/// Standard output is the job's only where it `may_print`.
fn connect(mut job: Job, may_print: bool) -> BatchJob {
    let mut sources = Vec::new();
    if let Reader::Server(reader) = &job.reader {
        let source = |datasource: &Datasource| -> Box<dyn JobSource> {
            let (datasource, session) = (datasource.clone(), reader.session.clone());
            match datasource.endpoint.kind {
                DatabaseKind::Mysql => Box::new(MysqlJobSource { datasource, session }),
                DatabaseKind::Oracle => Box::new(OracleJobSource { datasource, session }),
            }
        };
        sources.extend(reader.connections.iter().map(|it| it.candidates.iter().map(source).collect()));
    }
    let destination: Box<dyn JobDestination> = match &job.writer {
        Writer::Server(writer) => Box::new(MysqlJobDestination(*writer.clone())),
        Writer::Stream { prints, delimiter } => {
            let notice = "The stream writer prints only on the command line. Here it counts the rows.";
            job.notices.extend((*prints && !may_print).then(|| notice.into()));
            Box::new(Printer { delimiter: (*prints && may_print).then(|| delimiter.clone()) })
        }
    };
    BatchJob { job, sources, destination }
}

/// The connectors' remedies are worded for tasks, and a job cannot be resumed.
fn without_resuming(remedy: &str) -> String {
    (remedy.replace("Resume the task", "Run the job again").replace("resume the task", "run the job again"))
        .replace("then resume.", "then run the job again.")
}

/// The items that [`check`] reports, in order.
pub fn planned_checks() -> Vec<Check> {
    [&[Check::JobScript][..], &BatchJob::CHECKS].concat()
}

/// Validates the whole job as a run would, and changes nothing on either server.
pub async fn check(job: Result<Job, Problem>, may_print: bool, report: impl FnMut(Finding) + Send) {
    let mut list = runtime::Checklist::new(planned_checks(), report);
    let mut report_planned = |mut finding: Finding| {
        finding.remedy = finding.remedy.as_deref().map(without_resuming);
        list.tell(finding);
    };
    match job.map(|job| connect(job, may_print)) {
        Err(problem) => report_planned(Finding::failed(Check::JobScript, problem.message, problem.remedy)),
        Ok(batch) => {
            report_planned(match batch.job.notices.clone() {
                notices if notices.is_empty() => Finding::passed(Check::JobScript, "Every setting is understood."),
                notices => Finding::alert(
                    Check::JobScript,
                    "The job passes over some of what the script says.",
                    "Mend or remove these settings.",
                    "The job may do something else than its author meant.",
                )
                .with_details(notices),
            });
            batch.check(&mut report_planned).await;
        }
    }
    list.unreported().into_iter().for_each(|check| list.give_up(check));
}

/// The file is made only if a row is dirty.
pub async fn run(
    job: Job,
    handle: &Handle,
    tally: &Mutex<Tally>,
    dirty_rows: &Path,
    may_print: bool,
) -> Result<Ending, Problem> {
    let mut file = DirtyRows::new(dirty_rows);
    if matches!(job.writer, Writer::Server(_)) {
        file.probe()?;
    }
    let ending = connect(job, may_print).run(handle, tally, &mut |row| file.add(&row)).await;
    ending.map_err(Problem::from).map_err(|problem| Problem { remedy: without_resuming(&problem.remedy), ..problem })
}
