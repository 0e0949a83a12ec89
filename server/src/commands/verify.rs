use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use penstock_app::format::{count, counted};
use penstock_control::runtime::{self, Verifier, Wishes};
use penstock_model::{RowDifference, TableVerdict, Verdict, Verification};
use tokio::time::Instant;

use super::read_sync_task;
use crate::failure::Failure;
use crate::signals;

const TELL_EVERY: Duration = Duration::from_secs(10);
const SAMPLES_PER_TABLE: usize = 10;

#[derive(Args)]
pub struct Verifying {
    /// The task file
    #[arg(value_name = "TASK.json")]
    task: PathBuf,
    /// Make the destination's rows the source's, and check them again
    #[arg(long)]
    repair: bool,
    /// Write the SQL that would repair the destination
    #[arg(long, value_name = "FILE", conflicts_with = "repair")]
    sql: Option<PathBuf>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// Where to keep temporary files, in place of the system's folder for them
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

pub async fn verify(options: Verifying) -> Result<(), Failure> {
    let verdict = compare(&options).await.map_err(|failure| match failure {
        // Exit code 1 says that the ends differ.
        Failure::Io(cause) => Failure::Output { path: "the findings".into(), cause },
        other => other,
    })?;
    match verdict {
        Verdict::Equal => Ok(()),
        Verdict::Different => Err(Failure::Different),
        Verdict::Unknown => Err(Failure::Undecided),
    }
}

async fn compare(options: &Verifying) -> Result<Verdict, Failure> {
    let (stop, task) = (signals::stop_requested()?, read_sync_task(&options.task)?);
    let scratch = scratch_folder(&options.data_dir.clone().unwrap_or_else(std::env::temp_dir))?;
    let wishes =
        Wishes { repair: options.repair, script: options.sql.as_deref().map(private_file).transpose()?, only: None };
    let verifier = runtime::verifier(&task, scratch.path());
    let Some(found) = stop.run_until_cancelled(telling(&verifier, verifier.run(wishes))).await else {
        return Ok(Verdict::Unknown);
    };
    let report = if options.json { format!("{:#}\n", serde_json::json!(found)) } else { describe(&found) };
    io::stdout().write_all(report.as_bytes())?;
    Ok(found.verdict)
}

pub(super) fn scratch_folder(inside: &Path) -> Result<tempfile::TempDir, Failure> {
    let made =
        std::fs::create_dir_all(inside).and_then(|()| tempfile::Builder::new().prefix("penstock-").tempdir_in(inside));
    made.map_err(Failure::of_output(inside))
}

/// For what holds rows.
fn private_file(path: &Path) -> Result<File, Failure> {
    OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path).map_err(Failure::of_output(path))
}

/// Logs the verifier's progress while `work` goes on.
pub(super) async fn telling<T>(verifier: &Verifier, work: impl Future<Output = T>) -> T {
    let (mut work, mut ticks) =
        (std::pin::pin!(work), tokio::time::interval_at(Instant::now() + TELL_EVERY, TELL_EVERY));
    loop {
        tokio::select! {
            outcome = &mut work => return outcome,
            _ = ticks.tick() => {}
        }
        let Verification { tables_done, tables_total, rows_compared, waits_for_stream, .. } = verifier.found();
        let waiting = if waits_for_stream { " Waiting for the stream." } else { "" };
        tracing::info!("Verified {tables_done} of {tables_total} tables, and {} rows.{waiting}", count(rows_compared));
    }
}

pub(super) fn describe(found: &Verification) -> String {
    let mut lines: Vec<_> = found.tables.iter().filter(|table| table.is_notable()).flat_map(describe_table).collect();
    lines.extend(found.notes.iter().cloned().chain(found.problem.iter().map(ToString::to_string)));
    let verdict = match found.verdict {
        Verdict::Equal => "Both ends are equal",
        Verdict::Different => "The two ends differ",
        Verdict::Unknown => "It could not be told whether both ends are equal",
    };
    let (tables, rows) = (counted(found.tables_done, "table"), counted(found.rows_compared as usize, "row"));
    let repaired =
        Some(found.repaired_rows()).filter(|&rows| rows > 0).map(|rows| format!(", {} repaired", count(rows)));
    lines.push(format!("{verdict}: {tables} and {rows} compared{}.\n", repaired.unwrap_or_default()));
    // Values and names must not steer the terminal.
    lines.join("\n").replace(|it: char| it.is_control() && it != '\n', "\u{fffd}")
}

fn describe_table(table: &TableVerdict) -> Vec<String> {
    let word = match table.verdict {
        Verdict::Equal => "equal",
        Verdict::Different => "DIFFERENT",
        Verdict::Unknown => "UNKNOWN",
    };
    let counts = [
        (table.missing, "missing"),
        (table.surplus, "surplus"),
        (table.changed, "changed"),
        (table.repaired, "repaired"),
        (table.undecided, "changing too often to tell"),
    ];
    let counts = counts.iter().filter(|(rows, _)| *rows > 0).map(|(rows, what)| format!(", {} {what}", count(*rows)));
    let head = format!(
        "{word:<11}{}: {}{}",
        table.table,
        counted(table.rows_compared as usize, "row"),
        counts.collect::<String>()
    );
    let remarks = table
        .schema_differences
        .iter()
        .chain(&table.notes)
        .cloned()
        .chain(table.problem.iter().map(ToString::to_string));
    let samples = table.samples.iter().take(SAMPLES_PER_TABLE).flat_map(|sample| describe_row(sample, &table.columns));
    std::iter::once(head).chain(remarks.chain(samples).map(|line| format!("{:11}{line}", ""))).collect()
}

fn describe_row(row: &RowDifference, columns: &[String]) -> Vec<String> {
    let shown = |value: &Option<String>| value.as_ref().map_or("NULL".into(), |text| format!("{text:?}"));
    let whole = |values: &[Option<String>]| match row.key.is_empty() {
        true => format!("{} × ({})", row.count, values.iter().map(shown).collect::<Vec<_>>().join(", ")),
        false => row.key.clone(),
    };
    match (&row.source, &row.destination) {
        (Some(ours), Some(theirs)) => {
            let line = |&at: &usize| {
                format!(
                    "changed  {}: {} is {} at the source, {} at the destination",
                    row.key,
                    columns[at],
                    shown(&ours[at]),
                    shown(&theirs[at])
                )
            };
            let twice = row
                .differing
                .is_empty()
                .then(|| format!("changed  {}: the destination has it more than once", row.key));
            row.differing.iter().map(line).chain(twice).collect()
        }
        (Some(ours), None) => vec![format!("missing  {}", whole(ours))],
        (None, theirs) => vec![format!("surplus  {}", whole(theirs.as_deref().unwrap_or_default()))],
    }
}
