use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use penstock_control::alerts::TaskAlerts;
use penstock_control::log_event;
use penstock_control::runs::{self, Journal};
use penstock_control::runtime::{self, Ending, Handle};
use penstock_model::{Outcome, Problem, RefusedRow, Schedule, TaskDefinition};
use tokio::signal::unix::{SignalKind, signal};

use super::{precheck, read_task};
use crate::ddl_advice::DdlAdvice;
use crate::failure::Failure;
use crate::signals;
use crate::terminal::Terminal;

const REDRAW_EVERY: Duration = Duration::from_millis(200);

pub async fn run(
    file: &Path,
    data_dir: &Path,
    ignore_alerts: bool,
    once: bool,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let task = read_task(file)?;
    if once && task.schedule.is_none() {
        return Err(Failure::NoSchedule);
    }
    let running = Running { file, data_dir, ignore_alerts, once, terminal };
    running.beside(task, async |_| {}).await.map(drop)
}

pub(super) struct Running<'a> {
    pub file: &'a Path,
    pub data_dir: &'a Path,
    pub ignore_alerts: bool,
    /// A scheduled migration does one run, and ends.
    pub once: bool,
    pub terminal: &'a Terminal,
}

impl Running<'_> {
    /// `companion` runs while the task does, and may steer it.
    pub async fn beside(self, task: TaskDefinition, companion: impl AsyncFnOnce(&Handle)) -> Result<Ending, Failure> {
        let Self { file, data_dir, ignore_alerts, once, terminal } = self;
        let stop = signals::stop_requested()?;
        let mut hangups = signal(SignalKind::hangup())?;
        let mut alerts = TaskAlerts::new(&task, data_dir).await.map_err(Failure::WrongTask)?;
        match stop.run_until_cancelled(clear_to_start(&task, data_dir, ignore_alerts)).await {
            Some(cleared) => cleared?,
            None => return Ok(Ending::Stopped),
        }

        let (handle, mut events) = Handle::new();
        let (id, mut meter) = (task.id().to_owned(), terminal.meter(&task));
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
                Some(event) = events.recv() => log_event(&id, &event),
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
            log_event(&id, &event);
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
