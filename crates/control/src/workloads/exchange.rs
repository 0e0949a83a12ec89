//! What the server and a task's pod tell each other every second, and the pod's side of it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use penstock_model::console::{TaskForm, TaskSummary};
use penstock_model::{Problem, Progress, Secret, TaskDefinition, TaskEvent, TaskState, Throttle};
use serde::{Deserialize, Serialize};

use crate::access::token_hash;
use crate::overview::summarize;
use crate::runtime::{Ending, Handle};
use crate::store::TaskHead;

pub const PORT: u16 = 9464;
pub const EXCHANGE_PATH: &str = "/exchange";
/// The API server's proxy does not pass `Authorization` on.
pub const TOKEN_HEADER: &str = "x-penstock-token";
pub const TOKEN_VARIABLE: &str = "PENSTOCK_RUN_TOKEN";
/// While no server asks. The oldest go first, and remain in the pod's log.
const EVENTS_KEPT: usize = 2000;

/// All of it is said every time, since the pod may be a new one.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Wishes {
    pub stop: bool,
    pub finish: bool,
    pub throttle: Option<Throttle>,
    pub connection_minutes: Option<u32>,
    /// Of the console's token for `/metrics`, which then opens the pod's too.
    pub metrics_token_hash: Option<Vec<u8>>,
    /// The id of the last report that has arrived.
    pub received: Option<String>,
}

/// Its events and its count of rounded values are those since the last report that was received.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub id: String,
    pub progress: Progress,
    pub events: Vec<TaskEvent>,
    /// Set once the run has ended: whether it has finished the task, or why it has failed.
    pub outcome: Option<Result<bool, Problem>>,
}

#[derive(Default)]
struct State {
    events: VecDeque<TaskEvent>,
    /// How many events came before these.
    events_gone: usize,
    rounded_received: u64,
    /// The last report's id, and how far it went in events and rounded values.
    sent: Option<(String, usize, u64)>,
    outcome: Option<Result<bool, Problem>>,
    throttle: Option<Throttle>,
    metrics_token_hash: Option<Vec<u8>>,
}

/// What a `penstock run` that listens shows of its task.
pub struct Reporter {
    id: String,
    form: Arc<TaskForm>,
    token_hash: Vec<u8>,
    handle: OnceLock<Handle>,
    state: Mutex<State>,
}

impl Reporter {
    pub fn new(task: &TaskDefinition, token: &Secret) -> Self {
        Self {
            id: task.id().into(),
            form: Arc::new(TaskForm::of(task.clone())),
            token_hash: token_hash(token.expose()),
            handle: OnceLock::new(),
            state: Mutex::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn follow(&self, handle: &Handle) {
        self.handle.get_or_init(|| handle.clone());
    }

    pub fn note(&self, event: TaskEvent) {
        let mut state = self.state();
        state.events.push_back(event);
        if state.events.len() > EVENTS_KEPT {
            state.events.pop_front();
            state.events_gone += 1;
        }
    }

    pub fn end(&self, outcome: &Result<Ending, Problem>) {
        self.state().outcome = Some(outcome.as_ref().map(|it| matches!(it, Ending::Finished)).map_err(Clone::clone));
    }

    pub fn is_at_work(&self) -> bool {
        self.handle.get().is_some() && self.state().outcome.is_none()
    }

    pub fn is_own_token(&self, token: &str) -> bool {
        token_hash(token) == self.token_hash
    }

    pub fn opens_metrics(&self, token: &str) -> bool {
        self.is_own_token(token) || self.state().metrics_token_hash == Some(token_hash(token))
    }

    fn progress(&self) -> Progress {
        self.handle.get().map(Handle::progress).unwrap_or_default()
    }

    pub fn summary(&self) -> TaskSummary {
        let (state, problem) = match self.state().outcome.clone() {
            None => (TaskState::Running, None),
            Some(Ok(true)) => (TaskState::Finished, None),
            Some(Ok(false)) => (TaskState::Paused, None),
            Some(Err(problem)) => (TaskState::Failed, Some(problem)),
        };
        let task = TaskHead { id: self.id.clone(), created_at_ms: 0, state, problem, form: self.form.clone() };
        summarize(None, Vec::new(), task, &self.progress(), None)
    }

    pub fn exchange(&self, wishes: Wishes) -> Report {
        let mut state = self.state();
        if let Some(handle) = self.handle.get() {
            if let Some(throttle) = wishes.throttle.filter(|it| state.throttle.as_ref() != Some(it)) {
                handle.set_throttle(state.throttle.insert(throttle).clone());
            }
            if let Some(minutes) = wishes.connection_minutes {
                handle.limit_connection_retry(minutes);
            }
            match (wishes.stop, wishes.finish) {
                (true, _) => handle.stop(),
                (_, true) => handle.finish(),
                _ => {}
            }
        }
        state.metrics_token_hash = wishes.metrics_token_hash;
        if let Some((_, events, rounded)) = state.sent.take().filter(|(id, ..)| Some(id) == wishes.received.as_ref()) {
            let received = events.saturating_sub(state.events_gone);
            state.events.drain(..received);
            (state.events_gone, state.rounded_received) = (state.events_gone + received, rounded);
        }
        let (id, mut progress) = (uuid::Uuid::new_v4().to_string(), self.progress());
        state.sent = Some((id.clone(), state.events_gone + state.events.len(), progress.values_rounded));
        progress.values_rounded -= state.rounded_received;
        Report { id, progress, events: state.events.iter().cloned().collect(), outcome: state.outcome.clone() }
    }
}

#[cfg(test)]
mod tests {
    use penstock_core::Observer;
    use penstock_model::{Endpoint, EventLevel};

    use super::*;

    #[test]
    fn what_is_reported_comes_again_until_it_has_been_received() {
        let task = TaskDefinition::new("a".into(), Endpoint::nowhere(), Endpoint::nowhere(), Vec::new());
        let (reporter, handle) = (Reporter::new(&task, &Secret::new("t")), Handle::new().0);
        reporter.follow(&handle);
        let happen = |count: usize| {
            handle.rounded(2);
            let event = TaskEvent { at_ms: 0, level: EventLevel::Info, message: String::new(), ddl: None };
            (0..count).for_each(|_| reporter.note(event.clone()));
        };
        let after = |last: Option<&Report>| {
            reporter.exchange(Wishes { received: last.map(|it| it.id.clone()), ..Wishes::default() })
        };
        let counts = |report: &Report| (report.events.len(), report.progress.values_rounded);
        happen(1);
        let first = after(None);
        happen(2);
        let lost = after(Some(&first));
        happen(3);
        let again = after(Some(&first));
        assert_eq!([&first, &lost, &again].map(counts), [(1, 2), (2, 2), (5, 4)]);
        happen(EVENTS_KEPT - 2);
        assert_eq!(counts(&after(Some(&again))), (EVENTS_KEPT - 2, 2));
    }
}
