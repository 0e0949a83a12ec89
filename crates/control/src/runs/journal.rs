//! A task's runs, and how far its schedule has come, in a file of the task's folder; see `docs/formats.md`.

use std::collections::VecDeque;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use penstock_model::{Missed, Problem, RunOutcome, RunPage, RunRecord, RunsSummary, Schedule, Tally, Trigger};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::{Timetable, time};
use crate::error::problem;

const FORMAT_VERSION: u32 = 1;
const FILE: &str = "runs.json";
const RUNS_KEPT: usize = 500;
const MISSED_LISTED: usize = 31;
/// A time that is seen later than this has been missed.
const ON_TIME_MS: i64 = 60_000;

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// Random, so that the numbers of another journal name other runs.
    lineage: String,
    schedule: Option<Schedule>,
    /// Every time of the schedule up to here has been dealt with.
    seen_until_ms: i64,
    /// When the latest run ended.
    idle_since_ms: i64,
    /// Whether the open run has begun its work.
    has_begun: bool,
    /// Oldest first.
    runs: VecDeque<RunRecord>,
}

impl Stored {
    fn open(&self) -> Option<&RunRecord> {
        self.runs.back().filter(|run| run.outcome == RunOutcome::Open)
    }

    fn add(&mut self, trigger: Trigger, outcome: RunOutcome, scheduled_at: Timestamp, now: Timestamp) {
        self.has_begun = false;
        self.runs.push_back(RunRecord {
            number: self.runs.back().map_or(1, |last| last.number + 1),
            trigger,
            scheduled_at_ms: scheduled_at.as_millisecond(),
            started_at_ms: now.as_millisecond(),
            duration_ms: 0,
            outcome,
            tally: Tally::default(),
        });
    }
}

struct State {
    stored: Stored,
    timetable: Option<Timetable>,
    zone: TimeZone,
}

/// One process holds it at a time.
pub struct Journal {
    folder: PathBuf,
    state: Mutex<State>,
    request: Notify,
    _lock: File,
}

fn disk(folder: &Path) -> impl Fn(io::Error) -> Problem {
    let remedy = "Free space in the data folder and check its permissions, then resume the task.";
    move |cause| problem("disk", format!("The history of runs in {}: {cause}", folder.display()), remedy)
}

impl Journal {
    /// It has no times to come until [`Self::follow`] gives it some.
    pub fn open(folder: &Path) -> Result<Self, Problem> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(disk(folder))?;
        let lock = File::create(folder.join("runs.lock")).map_err(disk(folder))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::Error(cause) => disk(folder)(cause),
            TryLockError::WouldBlock => {
                let remedy = "Run a task in one place only. Stop the other runner before you resume here.";
                problem("fenced", format!("Another process runs this task from {}", folder.display()), remedy)
            }
        })?;
        let stored = match fs::read(folder.join(FILE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Stored {
                version: FORMAT_VERSION,
                lineage: uuid::Uuid::new_v4().to_string(),
                schedule: None,
                seen_until_ms: 0,
                idle_since_ms: 0,
                has_begun: false,
                runs: VecDeque::new(),
            },
            read => {
                let stored = serde_json::from_slice::<Stored>(&read.map_err(disk(folder))?).ok();
                stored.filter(|stored| stored.version == FORMAT_VERSION).ok_or_else(|| {
                    let cause = format!("{} is damaged, or from a newer Penstock.", folder.join(FILE).display());
                    problem(
                        "journal-unusable",
                        cause,
                        "Use the Penstock that wrote it, or remove it and lose the history.",
                    )
                })?
            }
        };
        let state = Mutex::new(State { stored, timetable: None, zone: TimeZone::UTC });
        Ok(Self { folder: folder.into(), state, request: Notify::new(), _lock: lock })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The change counts only once it is on the disk.
    fn change<T>(&self, state: &mut State, change: impl FnOnce(&mut Stored) -> T) -> Result<T, Problem> {
        let mut stored = state.stored.clone();
        let result = change(&mut stored);
        let forgotten: Vec<_> = stored.runs.drain(..stored.runs.len().saturating_sub(RUNS_KEPT)).collect();
        let write = || penstock_changelog::replace_file(&self.folder.join(FILE), &serde_json::to_vec(&stored)?);
        write().map_err(disk(&self.folder))?;
        // Most runs have no such file.
        forgotten.iter().for_each(|run| drop(fs::remove_file(self.dirty_rows(run.number))));
        state.stored = stored;
        Ok(result)
    }

    /// Unless it `repeats`, only the zone counts. Other times than before begin now, so none of them is missed.
    pub fn follow(&self, schedule: &Schedule, repeats: bool, now: Timestamp) -> Result<(), Problem> {
        let unusable =
            |error: penstock_model::FieldError| problem("invalid-settings", error.to_string(), "Mend the schedule.");
        let zone = Timetable::zone_of(schedule).map_err(unusable)?;
        let timetable = repeats.then(|| Timetable::new(schedule)).transpose().map_err(unusable)?;
        let (state, schedule) = (&mut *self.state(), repeats.then(|| schedule.clone()));
        if state.stored.schedule != schedule {
            let times = |it: &Option<Schedule>| it.clone().map(|it| Schedule { missed: Missed::Skip, ..it });
            self.change(state, |stored| {
                if times(&stored.schedule) != times(&schedule) {
                    stored.seen_until_ms = now.as_millisecond();
                }
                stored.schedule = schedule;
            })?;
        }
        (state.timetable, state.zone) = (timetable, zone);
        Ok(())
    }

    /// Opens a run if a time has come. Returns how many times were missed.
    pub(super) fn take_due(&self, now: Timestamp) -> Result<usize, Problem> {
        let state = &mut *self.state();
        let (Some(timetable), None) = (&state.timetable, state.stored.open()) else { return Ok(0) };
        let (mut due, mut missed) = (VecDeque::new(), 0);
        for instant in timetable.upcoming(time(state.stored.seen_until_ms)).take_while(|instant| *instant <= now) {
            due.push_back(instant);
            due.drain(..due.len().saturating_sub(MISSED_LISTED + 1));
            missed += 1;
        }
        let Some(latest) = due.pop_back() else { return Ok(0) };
        self.change(state, |stored| {
            stored.seen_until_ms = latest.as_millisecond();
            due.into_iter().for_each(|instant| stored.add(Trigger::Schedule, RunOutcome::Missed, instant, now));
            let is_on_time = stored.seen_until_ms >= stored.idle_since_ms.max(now.as_millisecond() - ON_TIME_MS);
            match stored.schedule.as_ref().map(|schedule| schedule.missed) {
                _ if is_on_time => stored.add(Trigger::Schedule, RunOutcome::Open, latest, now),
                Some(Missed::RunOnce) => stored.add(Trigger::MadeUp, RunOutcome::Open, latest, now),
                _ => stored.add(Trigger::Schedule, RunOutcome::Missed, latest, now),
            }
            missed - usize::from(is_on_time)
        })
    }

    /// Opens a run that stands for the time. `false` if one is open already.
    pub fn request(&self, scheduled_at: Timestamp, now: Timestamp) -> Result<bool, Problem> {
        let state = &mut *self.state();
        if state.stored.open().is_some() {
            return Ok(false);
        }
        self.change(state, |stored| stored.add(Trigger::Manual, RunOutcome::Open, scheduled_at, now))?;
        self.request.notify_one();
        Ok(true)
    }

    pub(super) async fn requested(&self) {
        self.request.notified().await;
    }

    /// Returns whether the open run had begun before.
    pub(super) fn begin(&self) -> Result<bool, Problem> {
        self.change(&mut self.state(), |stored| std::mem::replace(&mut stored.has_begun, true))
    }

    /// Of the open run.
    pub(super) fn update(&self, run: RunRecord, now: Timestamp) -> Result<(), Problem> {
        self.change(&mut self.state(), |stored| {
            stored.idle_since_ms = now.as_millisecond();
            stored.runs.pop_back();
            stored.runs.push_back(run);
        })
    }

    /// With the time, since a history that is restored from a backup gives out the same numbers again.
    pub(super) fn key_of(&self, run: &RunRecord) -> String {
        format!("{}/{}/{}", self.state().stored.lineage, run.number, run.started_at_ms)
    }

    pub fn zone(&self) -> TimeZone {
        self.state().zone.clone()
    }

    pub fn dirty_rows(&self, number: u64) -> PathBuf {
        self.folder.join(format!("dirty-{number}.csv"))
    }

    pub fn run(&self, number: u64) -> Option<RunRecord> {
        self.state().stored.runs.iter().find(|run| run.number == number).cloned()
    }

    pub fn summary(&self) -> RunsSummary {
        let State { stored, timetable, zone } = &*self.state();
        let has_ended = |run: &&RunRecord| matches!(run.outcome, RunOutcome::Succeeded | RunOutcome::Failed(_));
        let next = timetable.as_ref().and_then(|it| it.after(time(stored.seen_until_ms).max(super::now())));
        RunsSummary {
            open: stored.open().cloned(),
            last: stored.runs.iter().rev().find(has_ended).cloned(),
            next_at_ms: next.map(|instant| instant.as_millisecond()),
            next_at: next.map(|instant| Timetable::write(instant, zone)),
        }
    }

    pub fn page(&self, page: usize) -> RunPage {
        let State { stored, zone, .. } = &*self.state();
        let shown = stored.runs.iter().rev().skip(page.saturating_mul(RunPage::SIZE)).take(RunPage::SIZE);
        let runs = shown.map(|run| (run.clone(), Timetable::write(time(run.scheduled_at_ms), zone))).collect();
        RunPage { runs, total: stored.runs.len() }
    }
}
