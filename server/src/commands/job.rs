use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use clap::Args;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use penstock_control::job::{self, Datasources, JobFileError, Parameters, RunFacts};
use penstock_control::runtime::{Ending, Handle};
use penstock_control::{log_event, runs};
use penstock_model::job::Job;
use penstock_model::{Outcome, Tally};

use super::precheck;
use crate::failure::Failure;
use crate::signals;

const PROGRESS_EVERY: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct RunningJob {
    /// A DataWorks or DataX script
    #[arg(value_name = "JOB.json")]
    job: PathBuf,
    /// A server that the script names, as in shop=mysql://user:${PASSWORD}@host:3306/shop. May be repeated
    #[arg(long, value_name = "NAME=URL")]
    datasource: Vec<String>,
    /// A scheduling parameter, as in day='${yyyymmdd-1}'. May be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    param: Vec<String>,
    /// The local time that the run stands for, as in 2031-05-09T02:30. By default it is the present
    #[arg(long, value_name = "TIME")]
    at: Option<DateTime>,
    /// The zone of that time. By default it is this machine's
    #[arg(long, value_name = "ZONE", value_parser = TimeZone::get)]
    time_zone: Option<TimeZone>,
    /// Where dirty rows go, with their reasons. By default it is JOB.dirty.csv in the working directory
    #[arg(long, value_name = "FILE")]
    dirty_rows: Option<PathBuf>,
    /// Only validate the job against its servers. Changes nothing on either
    #[arg(long)]
    check: bool,
}

impl RunningJob {
    async fn read(&self, data_dir: &Path) -> Result<Job, Failure> {
        let (now, zone) = (runs::now(), self.time_zone.clone().unwrap_or_else(TimeZone::system));
        let scheduled_at = match self.at {
            Some(local) => local.to_zoned(zone).map_err(|cause| Failure::Flag("--at", cause.to_string()))?,
            None => now.to_zoned(zone),
        };
        let facts = RunFacts { scheduled_at, now, node: 0, run: now.as_second().unsigned_abs() };
        let parameters = Parameters::new(self.param.iter().map(String::as_str), &facts)
            .map_err(|cause| Failure::Flag("--param", cause.to_string()))?;
        let given = Datasources::from_flags(&self.datasource)
            .map_err(|cause| Failure::Flag("--datasource", cause.to_string()))?;
        let refused = |cause: JobFileError| Failure::JobFile { path: self.job.clone(), cause };
        let (text, datasources) = (job::read_file(&self.job).map_err(refused)?, given.with_console(data_dir).await?);
        Ok(job::parse(&text, &parameters, &datasources).map_err(|mistake| refused(mistake.into()))?.0)
    }
}

pub async fn job(running: RunningJob, data_dir: &Path) -> Result<(), Failure> {
    let job = running.read(data_dir).await?;
    if running.check {
        let mut findings = Vec::new();
        job::check(Ok(job), true, |finding| findings.push(finding)).await;
        io::stdout().write_all(precheck::describe(&findings).as_bytes())?;
        return if precheck::worst(&findings) == Outcome::Failed { Err(Failure::PrecheckFailed) } else { Ok(()) };
    }
    let name = running.job.file_stem().unwrap_or_default().to_string_lossy();
    let dirty_rows = running.dirty_rows.clone().unwrap_or_else(|| format!("{name}.dirty.csv").into());
    let (stop, (handle, mut events), tally) = (signals::stop_requested()?, Handle::new(), Mutex::<Tally>::default());
    let mut work = pin!(job::run(job, &handle, &tally, &dirty_rows, true));
    let mut ticks = tokio::time::interval_at(tokio::time::Instant::now() + PROGRESS_EVERY, PROGRESS_EVERY);
    let outcome = loop {
        tokio::select! {
            outcome = &mut work => break outcome,
            Some(event) = events.recv() => log_event(&name, &event),
            () = stop.cancelled(), if !handle.is_stopped() => handle.stop(),
            _ = ticks.tick() => {
                let progress = handle.progress();
                tracing::info!("{} rows so far, {:.0} rows/s", progress.rows_copied(), progress.rows_per_second);
            }
        }
    };
    std::iter::from_fn(|| events.try_recv().ok()).for_each(|event| log_event(&name, &event));
    let Tally { rows, dirty_rows: dirty, .. } = *tally.lock().unwrap_or_else(PoisonError::into_inner);
    tracing::info!("Rows written: {rows}. Dirty rows: {dirty}.");
    if dirty > 0 {
        tracing::warn!("The dirty rows and their reasons are in {}.", dirty_rows.display());
    }
    if outcome? == Ending::Stopped { Err(runs::interrupted().into()) } else { Ok(()) }
}
