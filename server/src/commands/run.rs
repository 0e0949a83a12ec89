use std::net::{AddrParseError, SocketAddr};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use penstock_control::alerts::TaskAlerts;
use penstock_control::log_event;
use penstock_control::runs::{self, Journal};
use penstock_control::runtime::{self, Ending, Handle};
use penstock_control::workloads::{PORT, Reporter, TOKEN_VARIABLE};
use penstock_model::{Outcome, Problem, RefusedRow, Schedule, Secret, TaskDefinition, TaskEvent};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use super::{precheck, read_task};
use crate::ddl_advice::DdlAdvice;
use crate::failure::Failure;
use crate::terminal::Terminal;
use crate::{signals, web};

const REDRAW_EVERY: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct RunningTask {
    /// The task file
    #[arg(value_name = "TASK.json")]
    task: PathBuf,
    /// Start in spite of the precheck's alerts. A failure still blocks the start
    #[arg(long)]
    ignore_alerts: bool,
    /// For a scheduled migration: do one run at once, or complete the one that was cut short, and exit
    #[arg(long)]
    now: bool,
    /// Serve /healthz, /readyz and /metrics for a sync task. The port is 9464 unless given. Needs PENSTOCK_RUN_TOKEN
    #[arg(long, value_name = "ADDRESS[:PORT]", value_parser = address_or_socket)]
    listen: Option<SocketAddr>,
    /// For the server's own workloads: do no precheck, obey the server, and stay until it has learnt the outcome
    #[arg(long, requires = "listen")]
    managed: bool,
}

fn address_or_socket(text: &str) -> Result<SocketAddr, AddrParseError> {
    text.parse().or_else(|_| Ok(SocketAddr::new(text.parse()?, PORT)))
}

pub async fn run(options: RunningTask, data_dir: &Path, terminal: &Terminal) -> Result<(), Failure> {
    let RunningTask { task: file, ignore_alerts, now: once, listen, managed } = options;
    let task = read_task(&file)?;
    if once && task.schedule.is_none() {
        return Err(Failure::NoSchedule);
    }
    let reporter = match listen {
        Some(address) => Some(report(&task, address, managed).await?),
        None => None,
    };
    let running = Running { file: &file, data_dir, ignore_alerts, once, terminal, reporter, managed };
    running.beside(task, async |_| {}).await.map(drop)
}

/// Serves until the process ends.
async fn report(task: &TaskDefinition, address: SocketAddr, is_managed: bool) -> Result<Arc<Reporter>, Failure> {
    let refused = |cause: &str| Failure::Flag("--listen", cause.into());
    if task.schedule.is_some() || task.subscription.is_some() {
        return Err(refused("it is for sync tasks and one-off migrations"));
    }
    let token = std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty());
    let token = token.ok_or_else(|| refused("set PENSTOCK_RUN_TOKEN to the bearer token that is to open /metrics"))?;
    let listener = TcpListener::bind(address).await.map_err(|cause| Failure::Listen { address, cause })?;
    tracing::info!("The probes and the metrics are at http://{}", listener.local_addr()?);
    let reporter = Arc::new(Reporter::new(task, &Secret::new(token)));
    tokio::spawn(axum::serve(listener, web::of_run::router(reporter.clone(), is_managed)).into_future());
    Ok(reporter)
}

pub(super) struct Running<'a> {
    pub file: &'a Path,
    pub data_dir: &'a Path,
    pub ignore_alerts: bool,
    /// A scheduled migration does one run, and ends.
    pub once: bool,
    pub terminal: &'a Terminal,
    pub reporter: Option<Arc<Reporter>>,
    /// A server has prechecked the task, and must learn how it ends.
    pub managed: bool,
}

impl Running<'_> {
    /// `companion` runs while the task does, and may steer it.
    pub async fn beside(self, task: TaskDefinition, companion: impl AsyncFnOnce(&Handle)) -> Result<Ending, Failure> {
        let Self { file, data_dir, ignore_alerts, once, terminal, reporter, managed } = self;
        let stop = signals::stop_requested()?;
        let mut hangups = signal(SignalKind::hangup())?;
        let mut alerts = TaskAlerts::new(&task, data_dir).await.map_err(Failure::WrongTask)?;
        if !managed {
            match stop.run_until_cancelled(clear_to_start(&task, data_dir, ignore_alerts)).await {
                Some(cleared) => cleared?,
                None => return Ok(Ending::Stopped),
            }
        }

        let (handle, mut events) = Handle::new();
        reporter.iter().for_each(|reporter| reporter.follow(&handle));
        let (id, mut meter) = (task.id().to_owned(), terminal.meter(&task));
        let tell = |event: TaskEvent| {
            log_event(&id, &event);
            reporter.iter().filter(|_| managed).for_each(|reporter| reporter.note(event.clone()));
        };
        let mut advice = DdlAdvice::new(task.ddl.clone());
        let journal = task.schedule.as_ref().map(|schedule| open_journal(&id, schedule, data_dir, once)).transpose()?;
        let mut running = match journal.clone() {
            Some(journal) => tokio::spawn(runs::run_migrations(task, data_dir.into(), journal, handle.clone(), once)),
            None => tokio::spawn(runtime::run(task, data_dir.into(), handle.clone())),
        };
        let mut announced = None;
        let mut redraw = tokio::time::interval(REDRAW_EVERY);
        let mut stopping = pin!(async {
            stop.run_until_cancelled(companion(&handle)).await;
            stop.cancelled().await;
            handle.stop();
            std::future::pending::<()>().await;
        });
        let outcome = loop {
            tokio::select! {
                outcome = &mut running => break outcome,
                Some(event) = events.recv() => tell(event),
                _ = redraw.tick() => {
                    let progress = handle.progress();
                    advice.tell(&progress.ddl);
                    let runs = journal.as_ref().map(|journal| journal.summary());
                    alerts.look_at_runs(&progress, runs.as_ref());
                    match runs.filter(|runs| runs.open.is_none() && !once).and_then(|runs| runs.next_at) {
                        Some(next) if announced.replace(next.clone()).as_ref() != Some(&next) => tracing::info!("The next run is at {next}."),
                        Some(_) => {}
                        None => meter.show(&progress),
                    }
                }
                Some(()) = hangups.recv() => reread_throttle(file, &handle),
                () = &mut stopping => {}
            }
        };
        while let Ok(event) = events.try_recv() {
            tell(event);
        }
        advice.tell(&handle.progress().ddl);
        let outcome = outcome.unwrap_or_else(|panic| Err(penstock_control::Error::from(panic).into()));
        match outcome {
            Ok(Ending::Stopped) => tracing::info!("Stopped. The same command goes on from here."),
            Ok(Ending::Finished) => tracing::info!("Finished."),
            Err(_) => handle.progress().refused_row.iter().filter(|_| journal.is_none()).for_each(advise_skip),
        }
        meter.close(&handle.progress());
        alerts.end(&outcome).await;
        if let Some(reporter) = reporter.as_ref().filter(|_| managed) {
            reporter.end(&outcome);
            if let Err(problem) = &outcome {
                tracing::error!("Failed: {}", problem.message);
            }
            // Kubernetes would start a container again that has exited.
            stop.cancelled().await;
        }
        Ok(outcome?)
    }
}

fn open_journal(id: &str, schedule: &Schedule, data_dir: &Path, once: bool) -> Result<Arc<Journal>, Problem> {
    let journal = Journal::open(&runtime::task_folder(id, data_dir))?;
    journal.follow(schedule, true, runs::now())?;
    if once {
        journal.request(runs::now(), runs::now())?;
    }
    Ok(Arc::new(journal))
}

fn advise_skip(row: &RefusedRow) {
    tracing::warn!(
        "The row of {}.{} with {} cannot be written. Mend the cause and run the task again; or, to go on without the \
         row, put this into the task file's \"skip_rows\" list first:\n    {}",
        row.database,
        row.table,
        row.key,
        serde_json::json!(row.skip(false))
    );
}

fn reread_throttle(file: &Path, handle: &Handle) {
    match read_task(file) {
        Ok(task) => {
            handle.set_throttle(task.throttle);
            tracing::info!("The task file's throttle now applies. Its other settings are read only at a start.");
        }
        Err(failure) => tracing::warn!("The throttle stays as it was: {failure}"),
    }
}

async fn clear_to_start(task: &TaskDefinition, data_dir: &Path, ignore_alerts: bool) -> Result<(), Failure> {
    // When that cannot be told, the precheck meets the same fault and says how to mend it.
    if runtime::has_started(task, data_dir).await.is_ok_and(|started| started) {
        tracing::info!("The task has run before, and goes on from its checkpoint.");
        return Ok(());
    }
    tracing::info!("Running the precheck.");
    let findings = precheck::findings(task, data_dir).await;
    let outcome = precheck::worst(&findings);
    if outcome != Outcome::Passed {
        eprint!("{}", precheck::describe(&findings));
    }
    match outcome {
        Outcome::Failed => return Err(Failure::PrecheckFailed),
        Outcome::Alert if !ignore_alerts => return Err(Failure::UnignoredAlerts),
        Outcome::Alert => tracing::warn!("Starting in spite of the alerts above."),
        Outcome::Passed => tracing::info!("All {} items of the precheck passed.", findings.len()),
    }
    Ok(())
}
