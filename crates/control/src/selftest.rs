//! Proves Penstock on the user's own servers: a scripted workload in scratch schemas, verified after every step.

mod report;
mod scratch;
mod script;

use std::path::Path;
use std::time::{Duration, Instant};

use penstock_model::{
    DatabaseSelection, Endpoint, EventLevel, NameCase, Outcome, Problem, Stage, TaskDefinition, TaskEvent, Verdict,
};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub use self::report::Report;
use self::scratch::Scratch;
use self::script::{Action, Step};
use crate::runtime::{self, Ending, Handle, Wishes};

const LONGEST_STEP: Duration = Duration::from_mins(10);
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// Lets capture see a transaction that is still open.
const PAUSE_BEFORE_STOP: Duration = Duration::from_secs(2);
const CHANGE_LOG_MB: u64 = 64;

pub struct Setup {
    pub source: Endpoint,
    /// The account that makes and fills the source's tables.
    pub writer: Endpoint,
    pub destination: Endpoint,
    pub source_schema: String,
    pub destination_schema: String,
}

fn failure(message: impl Into<String>) -> Problem {
    Problem { code: "selftest".into(), message: message.into(), remedy: String::new() }
}

struct Running {
    handle: Handle,
    events: UnboundedReceiver<TaskEvent>,
    work: AbortOnDropHandle<Result<Ending, Problem>>,
}

struct Trial<'a> {
    task: TaskDefinition,
    folder: &'a Path,
    source: Scratch,
    destination: Scratch,
    running: Option<Running>,
    has_been_prechecked: bool,
    report: Report,
}

/// Fails if it cannot begin, and has then changed nothing. `folder` is for temporary files.
pub async fn run(setup: &Setup, folder: &Path, stop: &CancellationToken) -> Result<Report, Problem> {
    let mut source = Scratch::at_source(&setup.writer, &setup.source_schema).await?;
    let destination = Scratch::at_destination(&setup.destination, &setup.destination_schema).await?;
    let objects = vec![DatabaseSelection {
        rename: Some(destination.schema.clone()),
        ..DatabaseSelection::whole(&source.schema)
    }];
    let name = format!("selftest-{}", crate::now_ms());
    let mut task = TaskDefinition::new(name, setup.source.clone(), setup.destination.clone(), objects);
    task.tuning.change_log_mb = CHANGE_LOG_MB;
    if source.is_oracle() {
        task.oracle.name_case = NameCase::Lower;
    }
    if let Some(error) = task.field_errors().first() {
        return Err(failure(error.to_string()));
    }
    source.create().await?;
    let report = Report::new(setup, source.product(), destination.product());
    let mut trial = Trial { task, folder, source, destination, running: None, has_been_prechecked: false, report };
    if stop.run_until_cancelled(trial.run_steps()).await.is_none() {
        trial.report.add("The rest", Duration::ZERO, Some(Err(failure("It was interrupted."))));
    }
    let (started, cleaned) = (Instant::now(), trial.clean_up().await);
    trial.report.add("Cleaning up", started.elapsed(), Some(cleaned));
    Ok(trial.report)
}

impl Trial<'_> {
    async fn run_steps(&mut self) {
        let has_polardbx = [&self.source, &self.destination].iter().any(|end| end.product().contains("PolarDB-X"));
        let mut has_failed = false;
        for step in script::steps(self.source.is_oracle()) {
            let started = Instant::now();
            let outcome = match has_failed || (has_polardbx && step.is_beyond_polardbx) {
                true => None,
                false => {
                    tracing::info!("{}", step.title);
                    let outcome = tokio::time::timeout(LONGEST_STEP, self.run_step(&step)).await;
                    Some(outcome.unwrap_or_else(|_| Err(failure("It did not end in ten minutes."))))
                }
            };
            has_failed |= matches!(outcome, Some(Err(_)));
            self.note_events();
            self.report.add(step.title, started.elapsed(), outcome);
        }
    }

    async fn run_step(&mut self, step: &Step) -> Result<(), Problem> {
        for action in &step.actions {
            match action {
                Action::Run(sql) => drop(self.source.run(sql).await?),
                Action::Start => self.start().await?,
                Action::Stop => {
                    tokio::time::sleep(PAUSE_BEFORE_STOP).await;
                    self.end(Handle::stop).await?;
                    // So that it resumes from the destination's checkpoint alone.
                    std::fs::remove_dir_all(self.folder.join("tasks")).map_err(|error| failure(error.to_string()))?;
                }
                Action::Finish => self.end(Handle::finish).await?,
                Action::Verify => self.verify().await?,
                Action::Expect(query) if self.destination.run(query).await? == ["1"] => {}
                Action::Expect(query) => {
                    return Err(failure(format!("This does not hold at the destination: {query}")));
                }
            }
        }
        Ok(())
    }

    async fn start(&mut self) -> Result<(), Problem> {
        if !std::mem::replace(&mut self.has_been_prechecked, true) {
            let mut findings = Vec::new();
            runtime::precheck(&self.task, self.folder, |finding| findings.push(finding)).await;
            for finding in findings.iter().filter(|finding| finding.outcome != Outcome::Passed) {
                let remedy = finding.remedy.as_deref().unwrap_or_default();
                self.report.remark(format!("Precheck, {}: {} {remedy}", finding.check.title(), finding.found));
            }
            if findings.iter().any(|finding| finding.outcome == Outcome::Failed) {
                return Err(failure("The precheck failed. See the remarks."));
            }
        }
        let (handle, events) = Handle::new();
        let work = tokio::spawn(runtime::run(self.task.clone(), self.folder.into(), handle.clone()));
        self.running = Some(Running { handle, events, work: AbortOnDropHandle::new(work) });
        Ok(())
    }

    async fn end(&mut self, how: fn(&Handle)) -> Result<(), Problem> {
        let Some(Running { handle, work, .. }) = &mut self.running else { return Ok(()) };
        how(handle);
        let outcome = work.await;
        self.note_events();
        self.running = None;
        outcome.map_err(|panic| failure(panic.to_string()))?.map(drop)
    }

    fn note_events(&mut self) {
        while let Some(event) = self.running.as_mut().and_then(|running| running.events.try_recv().ok()) {
            if event.level != EventLevel::Info {
                self.report.remark(event.message);
            }
        }
    }

    async fn verify(&mut self) -> Result<(), Problem> {
        let verifier = runtime::verifier(&self.task, self.folder);
        if let Some(Running { handle, work, .. }) = &self.running {
            let is_ready = || {
                let progress = handle.progress();
                progress.stage == Stage::Stream && progress.copy_done() >= 1.0
            };
            let settle = async {
                while !is_ready() {
                    tokio::time::sleep(LOOK_EVERY).await;
                }
                verifier.drain().await
            };
            let trouble = async {
                loop {
                    match handle.progress().retry.filter(|retry| retry.attempt > 5) {
                        None if !work.is_finished() => tokio::time::sleep(LOOK_EVERY).await,
                        retry => break retry,
                    }
                }
            };
            tokio::select! {
                settled = settle => settled?,
                retry = trouble => return Err(match retry {
                    Some(retry) => retry.problem,
                    None => self.end(Handle::stop).await.err().unwrap_or_else(|| failure("The task has ended.")),
                }),
            }
        }
        let found = verifier.run(Wishes::default()).await;
        let differing: Vec<_> = found.tables.iter().filter(|table| table.verdict != Verdict::Equal).collect();
        match found.verdict {
            Verdict::Equal => Ok(()),
            _ => Err(found
                .problem
                .clone()
                .unwrap_or_else(|| failure(format!("The two ends differ: {}", serde_json::json!(differing))))),
        }
    }

    /// Every part is tried, whatever becomes of the others.
    async fn clean_up(&mut self) -> Result<(), Problem> {
        let _ = self.end(Handle::stop).await;
        let forgotten = runtime::forget(&self.task, self.folder).await;
        self.source.clean_up().await.and(self.destination.clean_up().await).and(forgotten)
    }
}
