use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use penstock_control::alerts::TaskAlerts;
use penstock_control::log_event;
use penstock_control::runtime::{self, Ending, Handle};
use penstock_model::{Outcome, RefusedRow, TaskDefinition};
use tokio::signal::unix::{SignalKind, signal};

use super::{precheck, read_task};
use crate::ddl_advice::DdlAdvice;
use crate::failure::Failure;
use crate::signals;
use crate::terminal::Terminal;

const REDRAW_EVERY: Duration = Duration::from_millis(200);

pub async fn run(file: &Path, data_dir: &Path, ignore_alerts: bool, terminal: &Terminal) -> Result<(), Failure> {
    run_beside(file, read_task(file)?, data_dir, ignore_alerts, terminal, async |_| {}).await.map(drop)
}

/// `companion` runs while the task does, and may steer it.
pub(super) async fn run_beside(
    file: &Path,
    task: TaskDefinition,
    data_dir: &Path,
    ignore_alerts: bool,
    terminal: &Terminal,
    companion: impl AsyncFnOnce(&Handle),
) -> Result<Ending, Failure> {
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
    let mut running = tokio::spawn(runtime::run(task, data_dir.into(), handle.clone()));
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
                alerts.look(&progress);
                meter.show(&progress);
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
        Err(_) => handle.progress().refused_row.iter().for_each(advise_skip),
    }
    meter.close(&handle.progress());
    alerts.end(&outcome).await;
    Ok(outcome?)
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
