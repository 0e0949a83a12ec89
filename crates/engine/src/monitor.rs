//! What a run shows of itself, and how it is steered.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use penstock_changelog::ChangeLog;
use penstock_core::{Observer, Result, TableName};
use penstock_model::{
    DdlItem, DdlOutcome, DdlProgress, DdlState, EventLevel, NeededLogs, Progress, RefusedRow, Retry, SkippedRow, Stage,
    TableProgress, TableStage, TaskEvent, Throttle,
};
use penstock_transform::shape::Rules;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::changes::Changes;
use crate::checkpoint::{Checkpoint, skipped_name};
use crate::lag::Lag;
use crate::pace::Pace;
use crate::record::TableState;

const RATE_SPAN: Duration = Duration::from_secs(3);
const RATE_BUCKET: Duration = Duration::from_millis(100);

/// The two halves of a run, which fail and retry on their own.
#[derive(Clone, Copy)]
pub(crate) enum Lane {
    Capture,
    Delivery,
}

#[derive(Default)]
struct LaneState {
    retry: Option<Retry>,
    made_progress: bool,
}

#[derive(Default)]
struct State {
    stage: Stage,
    rules: Option<Arc<Rules>>,
    tables: BTreeMap<TableName, TableProgress>,
    recent_rows: VecDeque<(Instant, u64)>,
    lag: Lag,
    log: Option<ChangeLog>,
    lanes: [LaneState; 2],
    needed_logs: Option<NeededLogs>,
    values_rounded: u64,
    waits_for_copy_hours: bool,
    connection_minutes: Option<u32>,
    ddl: DdlProgress,
    /// The tables' DDL that blocks or was decided on, by id.
    table_ddl: BTreeMap<String, DdlItem>,
    refused_row: Option<RefusedRow>,
    /// The names of their entries in the checkpoint.
    skipped: HashSet<String>,
    changes: Option<Changes>,
}

/// Watches and steers one run. Cheap to clone.
#[derive(Clone)]
pub struct Monitor {
    state: Arc<Mutex<State>>,
    events: mpsc::UnboundedSender<TaskEvent>,
    pub(crate) pace: Arc<Pace>,
    pub(crate) stopping: CancellationToken,
    pub(crate) finishing: CancellationToken,
}

pub(crate) fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

impl Monitor {
    pub fn new() -> (Self, mpsc::UnboundedReceiver<TaskEvent>) {
        let (events, receiver) = mpsc::unbounded_channel();
        (
            Self {
                state: Arc::default(),
                events,
                pace: Arc::default(),
                stopping: CancellationToken::new(),
                finishing: CancellationToken::new(),
            },
            receiver,
        )
    }

    pub fn progress(&self) -> Progress {
        let (state, now) = (self.state(), Instant::now());
        let recent: u64 = state.recent_rows.iter().filter(|(at, _)| now - *at < RATE_SPAN).map(|(_, rows)| rows).sum();
        Progress {
            stage: state.stage,
            tables: state.tables.values().cloned().collect(),
            rows_per_second: recent as f64 / RATE_SPAN.as_secs_f64(),
            lag_ms: state.lag.at(now).filter(|_| state.stage == Stage::Stream).map(|lag| lag.as_millis() as u64),
            backlog_bytes: state.log.as_ref().map_or(0, ChangeLog::backlog_bytes),
            retry: state.lanes.iter().find_map(|lane| lane.retry.clone()),
            needed_logs: state.needed_logs.clone(),
            values_rounded: state.values_rounded,
            waits_for_copy_hours: state.waits_for_copy_hours,
            refused_row: state.refused_row.clone(),
            rows_skipped: state.skipped.len() as u64,
            ddl: DdlProgress {
                items: state.table_ddl.values().chain(&state.ddl.items).cloned().collect(),
                ..state.ddl
            },
        }
    }

    /// Ends the run promptly. Another run goes on from the checkpoint.
    pub fn stop(&self) {
        self.stopping.cancel();
    }

    /// Ends the run once the copy is complete and the source's latest change has arrived.
    pub fn finish(&self) {
        self.finishing.cancel();
    }

    /// For a task whose work comes in runs, before each.
    pub fn begin_anew(&self) {
        let mut state = self.state();
        (state.stage, state.refused_row) = (Stage::Connecting, None);
        state.tables.clear();
    }

    pub fn is_stopped(&self) -> bool {
        self.stopping.is_cancelled()
    }

    /// Returns once [`Self::stop`] has been called.
    pub async fn stopped(&self) {
        self.stopping.cancelled().await;
    }

    /// Whether both are of one run.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.state, &other.state)
    }

    /// Returns the rows that have changed since the last call. The first call begins the noting.
    pub fn take_changes(&self) -> Changes {
        self.state().changes.replace(Changes::default()).unwrap_or_default()
    }

    /// `note` is called only if someone takes the changes.
    pub(crate) fn note_changes(&self, note: impl FnOnce(&mut Changes)) {
        self.state().changes.as_mut().map(note);
    }

    pub(crate) fn show_refused(&self, row: Option<RefusedRow>) {
        self.state().refused_row = row;
    }

    /// Returns how many there are now.
    pub(crate) fn note_skipped(&self, skipped: &SkippedRow) -> usize {
        let mut state = self.state();
        if state.skipped.insert(skipped_name(skipped)) && state.skipped.len().is_power_of_two() {
            let (row, count) = (&skipped.row, state.skipped.len());
            let message = format!("Skipped a row, as the user chose: {}. Rows skipped so far: {count}.", row.cause);
            self.event(EventLevel::Warning, message);
        }
        state.skipped.len()
    }

    /// Takes effect at once, in place of the task's own.
    pub fn set_throttle(&self, throttle: Throttle) {
        self.pace.set(throttle);
    }

    /// For a task that shares a server with one whose retry time for connections is shorter.
    pub fn limit_connection_retry(&self, minutes: u32) {
        self.state().connection_minutes = Some(minutes);
    }

    pub(crate) fn connection_minutes(&self, own: u32) -> u32 {
        self.state().connection_minutes.map_or(own, |shared| shared.min(own))
    }

    /// Shows the answer too. To be asked only while something is left to copy.
    pub(crate) fn is_time_to_copy(&self) -> bool {
        let waits = !self.pace.is_time_to_copy();
        if std::mem::replace(&mut self.state().waits_for_copy_hours, waits) != waits {
            self.event(
                EventLevel::Info,
                if waits { "The copy waits for its hours." } else { "The copy's hours have begun." },
            );
        }
        !waits
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn event(&self, level: EventLevel, message: impl Into<String>) {
        // A run does not depend on anyone listening.
        let _ = self.events.send(TaskEvent { at_ms: now_ms(), level, message: message.into(), ddl: None });
    }

    /// An event for the DDL history.
    pub(crate) fn ddl_event(&self, outcome: DdlOutcome, summary: &str) {
        let (level, what) = match outcome {
            DdlOutcome::Applied => (EventLevel::Info, "Applied"),
            DdlOutcome::Edited => (EventLevel::Info, "Applied as edited"),
            DdlOutcome::Skipped => (EventLevel::Warning, "Skipped, as the user chose"),
            DdlOutcome::Copied => (EventLevel::Info, "Followed by a copy"),
        };
        let message = format!("{what}: {summary}");
        let _ = self.events.send(TaskEvent { at_ms: now_ms(), level, message, ddl: Some(outcome) });
    }

    pub(crate) fn name_by(&self, rules: Arc<Rules>) {
        self.state().rules = Some(rules);
    }

    /// Returns whether the stage is another than before.
    pub(crate) fn enter(&self, stage: Stage) -> bool {
        std::mem::replace(&mut self.state().stage, stage) != stage
    }

    pub(crate) fn show_all(&self, checkpoint: &Checkpoint) {
        self.state().tables.retain(|name, _| checkpoint.tables().contains_key(name));
        self.state().skipped = checkpoint.skipped().keys().cloned().collect();
        self.show(checkpoint, checkpoint.tables().keys());
    }

    pub(crate) fn show<'a>(&self, checkpoint: &Checkpoint, names: impl IntoIterator<Item = &'a TableName>) {
        let mut state = self.state();
        for name in names {
            let Some(record) = checkpoint.tables().get(name).filter(|it| it.state != TableState::Skipped) else {
                state.tables.remove(name);
                continue;
            };
            let (counters, slices) = (checkpoint.counters(name), checkpoint.slices(name));
            let renamed = state.rules.as_ref().map(|rules| rules.destination(name)).filter(|it| it != name);
            let progress = TableProgress {
                database: name.database.clone(),
                table: name.table.clone(),
                stage: record.stage(),
                rows_estimated: record.rows_estimated,
                rows_copied: counters.rows_copied + slices.iter().map(|done| done.rows).sum::<u64>(),
                rows_kept: counters.rows_kept + slices.iter().map(|done| done.kept).sum::<u64>(),
                inserts: counters.inserts,
                updates: counters.updates,
                deletes: counters.deletes,
                conflicts: counters.conflicts,
                changes_left_out: counters.left_out,
                renamed: renamed.map(|name| name.to_string()),
            };
            state.tables.insert(name.clone(), progress);
        }
    }

    pub(crate) fn show_objects(&self, now: DdlProgress) {
        let before = std::mem::replace(&mut self.state().ddl, now.clone());
        for item in now.items.iter().filter(|item| item.state == DdlState::Failed && !before.items.contains(item)) {
            let cause = item.error.clone().or(item.obstacles.first().map(ToString::to_string)).unwrap_or_default();
            self.event(EventLevel::Warning, format!("Not created: {}: {}.", item.id, cause.trim_end_matches('.')));
        }
    }

    pub(crate) fn show_decided(&self, item: DdlItem, state: DdlState) {
        self.state().table_ddl.insert(item.id.clone(), DdlItem { state, ..item });
    }

    /// Shows a table's DDL as blocking if the destination has refused it, and no longer once it has run.
    pub(crate) fn show_outcome<T>(&self, item: DdlItem, outcome: Result<T>) -> Result<T> {
        match &outcome {
            Err(error) if crate::objects::is_refusal(error.kind()) => {
                self.show_decided(DdlItem { error: Some(error.to_string()), ..item }, DdlState::Blocking);
            }
            Err(_) => {}
            Ok(_) => self.state().table_ddl.retain(|id, shown| *id != item.id || shown.state != DdlState::Blocking),
        }
        outcome
    }

    /// For a table that is in no checkpoint. It starts from no rows.
    pub(crate) fn show_waiting(&self, name: &TableName) {
        let mut state = self.state();
        let renamed = state.rules.as_ref().map(|rules| rules.destination(name)).filter(|it| it != name);
        let (TableName { database, table }, renamed) = (name.clone(), renamed.map(|name| name.to_string()));
        let progress = TableProgress { database, table, stage: TableStage::Created, renamed, ..Default::default() };
        state.tables.insert(name.clone(), progress);
    }

    pub(crate) fn table(&self, name: &TableName, change: impl FnOnce(&mut TableProgress)) {
        if let Some(progress) = self.state().tables.get_mut(name) {
            change(progress);
        }
    }

    /// Rows are flowing, so the run no longer shows as retrying; but they are not yet safe, so retry times run on.
    pub(crate) fn wrote(&self, rows: u64) {
        let (mut state, now) = (self.state(), Instant::now());
        state.lanes[Lane::Delivery as usize].retry = None;
        while state.recent_rows.pop_front_if(|(at, _)| now - *at > RATE_SPAN).is_some() {}
        match state.recent_rows.back_mut() {
            Some((at, count)) if now - *at < RATE_BUCKET => *count += rows,
            _ => state.recent_rows.push_back((now, rows)),
        }
    }

    pub(crate) fn lag<T>(&self, change: impl FnOnce(&mut Lag) -> T) -> T {
        change(&mut self.state().lag)
    }

    pub(crate) fn watch_log(&self, log: Option<ChangeLog>) {
        self.state().log = log;
    }

    pub(crate) fn retrying(&self, lane: Lane, retry: Retry) {
        self.state().lanes[lane as usize].retry = Some(retry);
    }

    /// For work that the next attempt would not have to repeat.
    pub(crate) fn made_progress(&self, lane: Lane) {
        let before =
            std::mem::replace(&mut self.state().lanes[lane as usize], LaneState { retry: None, made_progress: true });
        if matches!(lane, Lane::Delivery) {
            self.show_refused(None);
        }
        if before.retry.is_some() {
            self.event(EventLevel::Info, "The fault has passed; the task goes on.");
        }
    }

    pub(crate) fn take_progress(&self, lane: Lane) -> bool {
        std::mem::take(&mut self.state().lanes[lane as usize].made_progress)
    }

    pub(crate) fn ended(&self) {
        let mut state = self.state();
        state.lanes = Default::default();
        state.recent_rows.clear();
        state.waits_for_copy_hours = false;
    }
}

impl Observer for Monitor {
    fn tell(&self, level: EventLevel, message: String) {
        self.event(level, message);
    }

    fn needs(&self, logs: NeededLogs) {
        self.state().needed_logs = Some(logs);
    }

    fn rounded(&self, values: u64) {
        self.state().values_rounded += values;
    }
}
