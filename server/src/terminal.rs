//! Standard error: log lines and, on a terminal, progress bars below them.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, HumanCount, MultiProgress, ProgressBar, ProgressStyle};
use penstock_app::format;
use penstock_model::{NeededLogs, Phase, Progress, Stage, TableStage, TaskDefinition};
use tracing_subscriber::EnvFilter;

const LINE_EVERY: Duration = Duration::from_secs(10);
const BAR_STEPS: u64 = 1000;
const BAR: &str = "{prefix:>8.bold} {bar:28.cyan/dim} {percent:>3}%  {wide_msg}";
const REMARK: &str = "{prefix:>8.bold} {wide_msg}";
const SPINNER: &str = "{prefix:>8.bold} {spinner:.cyan} {wide_msg}";

#[derive(Clone)]
pub struct Terminal(MultiProgress);

impl Terminal {
    pub fn with_logging() -> Self {
        let terminal = Self(MultiProgress::new());
        let writer = terminal.clone();
        tracing_subscriber::fmt()
            .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn,penstock=info".into()))
            .with_target(false)
            // A run outlives its terminal, and reporting a failed write there would panic.
            .log_internal_errors(false)
            .with_ansi(io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none())
            .with_writer(move || writer.clone())
            .init();
        terminal
    }

    pub fn meter(&self, task: &TaskDefinition) -> Meter {
        let bar = |phase: Phase| {
            let template = if phase == Phase::Incremental { SPINNER } else { BAR };
            let style = ProgressStyle::with_template(template).expect("the templates are constant");
            let bar = ProgressBar::new(BAR_STEPS).with_style(style.progress_chars("━╸─"));
            (phase, self.0.add(bar.with_prefix(format::phase(phase))))
        };
        let bars = Phase::ALL.into_iter().filter(|phase| task.has(*phase)).map(bar).collect();
        Meter { screen: self.0.clone(), bars, remarks: Vec::new(), last_line: self.0.is_hidden().then(Instant::now) }
    }
}

impl Write for Terminal {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.suspend(|| io::stderr().write_all(line)).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}

/// Shows a run's progress: a bar for each phase, or a log line now and then where bars cannot be drawn.
pub struct Meter {
    screen: MultiProgress,
    bars: Vec<(Phase, ProgressBar)>,
    /// Each is added below the bars when it first has something to say.
    remarks: Vec<ProgressBar>,
    last_line: Option<Instant>,
}

impl Meter {
    pub fn show(&mut self, progress: &Progress) {
        match self.last_line {
            Some(at) if at.elapsed() < LINE_EVERY => {}
            Some(_) => {
                self.last_line = Some(Instant::now());
                self.log(progress);
            }
            None => self.draw(progress),
        }
    }

    /// Leaves the last figures on the screen, or in the log.
    pub fn close(mut self, progress: &Progress) {
        match self.last_line {
            Some(_) => self.log(progress),
            None => self.draw(progress),
        }
        self.bars.iter().map(|(_, bar)| bar).chain(&self.remarks).for_each(ProgressBar::abandon);
    }

    fn log(&self, progress: &Progress) {
        let parts =
            self.bars.iter().map(|(phase, _)| format!("{}: {}", format::phase(*phase), words(*phase, progress)));
        let remarks = remarks(progress).into_iter().map(|(label, text)| format!("{label}: {text}"));
        tracing::info!("{}", parts.chain(remarks).collect::<Vec<_>>().join("; "));
    }

    fn draw(&mut self, progress: &Progress) {
        for (phase, bar) in &self.bars {
            let done = if *phase == Phase::Schema { progress.schema_done() } else { progress.copy_done() };
            bar.set_position((done * BAR_STEPS as f64) as u64);
            bar.set_message(words(*phase, progress));
            bar.tick();
        }
        let remarks = remarks(progress);
        self.remarks.drain(remarks.len().min(self.remarks.len())..).for_each(|line| line.finish_and_clear());
        self.remarks.resize_with(remarks.len(), || {
            let style = ProgressStyle::with_template(REMARK).expect("the templates are constant");
            self.screen.add(ProgressBar::no_length().with_style(style))
        });
        for (line, (label, text)) in self.remarks.iter().zip(remarks) {
            line.set_prefix(label);
            line.set_message(text);
        }
    }
}

/// What only some runs have to say.
fn remarks(progress: &Progress) -> Vec<(&'static str, String)> {
    let mut remarks = Vec::new();
    if let Some(NeededLogs { scn, sequences, transaction }) = &progress.needed_logs {
        let threads = sequences.iter().map(|(thread, sequence)| format!(", thread {thread} from sequence {sequence}"));
        remarks.push(("Redo", format!("keep from SCN {scn}{}", threads.collect::<String>())));
        remarks.extend(transaction.iter().map(|id| ("Held by", format!("open transaction {id}"))));
    }
    if progress.values_rounded > 0 {
        remarks
            .push(("Rounded", format!("{} in this run", format::counted(progress.values_rounded as usize, "value"))));
    }
    let left_out: u64 = progress.tables.iter().map(|table| table.changes_left_out).sum();
    if left_out > 0 {
        let changes = format::counted(left_out as usize, "change");
        remarks.push(("Left out", format!("{changes}, by operations, filters or the script")));
    }
    if progress.waits_for_copy_hours {
        remarks.push(("Waiting", "for the copy's hours".into()));
    }
    remarks
}

fn words(phase: Phase, progress: &Progress) -> String {
    let rate = format!("{} rows/s", HumanCount(progress.rows_per_second.round() as u64));
    let tables = |stage| {
        let past = progress.tables.iter().filter(|table| table.stage > stage).count();
        format!("{past} of {} tables", progress.tables.len())
    };
    let (rows, changes) = (HumanCount(progress.rows_copied()), HumanCount(progress.changes_applied()));
    match (phase, progress.stage) {
        (_, Stage::Connecting) => "connecting".into(),
        (Phase::Schema, _) => tables(TableStage::Waiting),
        (Phase::Full, Stage::Copy) => format!("{}, {rows} rows, {rate}", tables(TableStage::Indexing)),
        (Phase::Full, _) => format!("{}, {rows} rows", tables(TableStage::Indexing)),
        // A tracking task counts no table's changes.
        (Phase::Incremental, Stage::Stream) if progress.tables.is_empty() => {
            format!("lag {}, {rate}", format::lag(progress.lag_ms))
        }
        (Phase::Incremental, Stage::Stream) => {
            let (lag, backlog) = (format::lag(progress.lag_ms), HumanBytes(progress.backlog_bytes));
            format!("lag {lag}, {changes} changes, {rate}, backlog {backlog}")
        }
        (Phase::Incremental, Stage::Done) => format!("{changes} changes"),
        (Phase::Incremental, _) => format!("{} captured", HumanBytes(progress.backlog_bytes)),
    }
}
