use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use clap::Args;
use penstock_app::cutover_text;
use penstock_control::cutover::{self, Guide};
use penstock_control::runtime::{self, Ending, Handle, Wishes};
use penstock_control::task_file;
use penstock_model::{CutoverReport, Phase, Problem, Stage, TaskDefinition, Verdict};
use tokio::sync::oneshot;

use super::verify::{describe, scratch_folder, telling};
use super::{read_sync_task, run};
use crate::failure::Failure;
use crate::terminal::Terminal;

const LOOK_EVERY: Duration = Duration::from_millis(100);

#[derive(Args)]
pub struct CuttingOver {
    /// The task file. This command takes the place of `penstock run`
    #[arg(value_name = "TASK.json")]
    task: PathBuf,
    /// Do not ask: the writes to the source have already stopped
    #[arg(long)]
    writes_stopped: bool,
    /// Repair the rows that the full verification finds different
    #[arg(long)]
    repair: bool,
    /// Finish even if the ends differ, or could not be compared
    #[arg(long)]
    accept_differences: bool,
    /// Write the task file of the way back
    #[arg(long, value_name = "FILE")]
    reverse: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Start in spite of the precheck's alerts, if the task has not run before
    #[arg(long)]
    ignore_alerts: bool,
}

pub async fn cutover(options: CuttingOver, data_dir: &Path, terminal: &Terminal) -> Result<(), Failure> {
    let task = read_sync_task(&options.task)?;
    if !task.has(Phase::Incremental) {
        let (message, remedy) =
            ("The task has no stream, so it ends by itself.", "Use `penstock run`, then `penstock verify`.");
        return Err(Failure::WrongTask(Problem {
            code: "cannot-cut-over".into(),
            message: message.into(),
            remedy: remedy.into(),
        }));
    }
    let (scratch, guide) = (scratch_folder(data_dir)?, OnceLock::new());
    let lead = async |handle: &Handle| {
        while handle.progress().stage != Stage::Stream {
            tokio::time::sleep(LOOK_EVERY).await;
        }
        match lead(guide.get_or_init(|| Guide::new(handle.clone())), &task, scratch.path(), &options).await {
            true => handle.finish(),
            false => handle.stop(),
        }
    };
    let running = run::Running {
        file: &options.task,
        data_dir,
        ignore_alerts: options.ignore_alerts,
        once: false,
        terminal,
        reporter: None,
        managed: false,
    };
    if running.beside(task.clone(), lead).await? == Ending::Stopped {
        return Err(Failure::NotCutOver);
    }
    let Some(report) = cutover::report(&task, guide.get().and_then(Guide::checks)).await? else {
        tracing::warn!("The task had finished before its checkpoint could hold a report.");
        return Ok(());
    };
    let text = if options.json { format!("{:#}\n", serde_json::json!(report)) } else { cutover_text(&report) };
    io::stdout().write_all(text.as_bytes())?;
    options.reverse.map_or(Ok(()), |path| write_reverse(&task, &report, &path))
}

/// Returns whether the task is to be finished.
async fn lead(guide: &Guide, task: &TaskDefinition, scratch: &Path, options: &CuttingOver) -> bool {
    tracing::info!("Verifying in full. Applications can go on writing.");
    let (verifier, wishes) = (runtime::verifier(task, scratch), Wishes { repair: options.repair, ..Wishes::default() });
    let found = telling(&verifier, guide.verify_in_full(&verifier, wishes)).await;
    tracing::info!("{}", describe(&found).trim_end());
    if found.verdict != Verdict::Equal && !options.accept_differences {
        tracing::error!("Use --repair, mend the differences yourself, or use --accept-differences.");
        return false;
    }
    while options.writes_stopped || is_confirmed().await {
        let verifier = runtime::verifier(task, scratch);
        let outcome = telling(&verifier, guide.verify_changes(&verifier, None, options.accept_differences)).await;
        if verifier.found().ended_at_ms.is_some() {
            tracing::info!("Of the rows changed since: {}", describe(&verifier.found()).trim_end());
        }
        let Err(problem) = outcome else { return true };
        tracing::error!("{problem}");
        if options.writes_stopped {
            break;
        }
    }
    false
}

async fn is_confirmed() -> bool {
    tracing::warn!("Stop every write to the source now. Type yes once they have stopped, or anything else to leave.");
    let (answer, answered) = oneshot::channel();
    // The runtime would wait for one of its own threads, and a read cannot be cancelled.
    std::thread::spawn(move || answer.send(io::stdin().lines().next().and_then(Result::ok)));
    answered.await.ok().flatten().is_some_and(|line| line.trim().eq_ignore_ascii_case("yes"))
}

fn write_reverse(task: &TaskDefinition, report: &CutoverReport, path: &Path) -> Result<(), Failure> {
    let failed = |cause| Failure::of_output(path)(io::Error::other(cause));
    let reverse = task.reversed(&report.handover).map_err(|reason| failed(reason.to_string()))?;
    std::fs::write(path, task_file::text(&reverse).map_err(|cause| failed(cause.to_string()))?)
        .map_err(Failure::of_output(path))
}
