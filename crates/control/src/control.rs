//! The state that every request shares. The modules beside this one add its operations.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use penstock_model::console::TaskKind;
use penstock_model::{EventLevel, Problem, TaskDefinition, TaskEvent, TaskState};
use tokio_util::sync::CancellationToken;

use crate::access::Access;
use crate::assessments::Assessed;
use crate::cutover::Guided;
use crate::data_dir::DataDir;
use crate::dts::TopicAddress;
use crate::prechecks::LivePrecheck;
use crate::run::Run;
use crate::runs::Journal;
use crate::store::{Store, TaskHead, TaskRecord};
use crate::topology::Resolver;
use crate::tracking::{Broker, Served};
use crate::vault::Vault;
use crate::verifications::Verifying;
use crate::workloads::Cluster;
use crate::{Error, OpenError, now_ms};

/// One server's tasks and saved connections.
pub struct Control {
    pub(crate) data_dir: DataDir,
    pub(crate) store: Store,
    pub(crate) vault: Vault,
    pub(crate) access: Access,
    pub(crate) runs: ByTask<Run>,
    pub(crate) prechecks: ByTask<LivePrecheck>,
    pub(crate) assessments: ByTask<Arc<Assessed>>,
    pub(crate) verifications: ByTask<Verifying>,
    pub(crate) cutovers: ByTask<Guided>,
    pub(crate) journals: ByTask<Arc<Journal>>,
    /// How runs ended, until the store has taken it. A full disk fails a task and the store together.
    pub(crate) outcomes: ByTask<(TaskState, Option<Problem>)>,
    pub(crate) broker: Broker,
    /// By task.
    pub(crate) topics: tokio::sync::Mutex<HashMap<String, Served>>,
    pub(crate) resolver: Resolver,
    pub(crate) cluster: OnceLock<Cluster>,
    pub(crate) dts_topics: OnceLock<TopicAddress>,
    /// Held from seeing that a start is owed until it is made, so that calling it off comes before or after.
    pub(crate) paying_starts: tokio::sync::Mutex<()>,
    /// Cancelled when the server ends, which its workloads outlive.
    pub(crate) closing: CancellationToken,
    /// Tasks start one at a time, so that each sees the one before it in the topology.
    pub(crate) starting: tokio::sync::Mutex<()>,
    pub(crate) sharing_retry_times: tokio::sync::Mutex<()>,
    turns: ByTask<Weak<tokio::sync::Mutex<()>>>,
}

pub(crate) struct ByTask<T>(Mutex<HashMap<String, T>>);

impl<T> Default for ByTask<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> ByTask<T> {
    pub fn get(&self, id: &str) -> Option<T>
    where
        T: Clone,
    {
        self.lock().get(id).cloned()
    }

    pub fn lock(&self) -> MutexGuard<'_, HashMap<String, T>> {
        // A map of handles is whole after any panic.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Control {
    /// Claims the data directory, creating it if need be. No task runs before [`Control::resume_running_tasks`].
    pub async fn open(data_dir: &Path) -> Result<Arc<Self>, OpenError> {
        Ok(Arc::new(Self {
            data_dir: DataDir::claim(data_dir)?,
            vault: Vault::open(data_dir)?,
            store: Store::open(data_dir).await?,
            access: Access::default(),
            runs: ByTask::default(),
            prechecks: ByTask::default(),
            assessments: ByTask::default(),
            verifications: ByTask::default(),
            cutovers: ByTask::default(),
            journals: ByTask::default(),
            outcomes: ByTask::default(),
            broker: Broker::default(),
            topics: tokio::sync::Mutex::default(),
            resolver: Resolver::default(),
            cluster: OnceLock::new(),
            dts_topics: OnceLock::new(),
            paying_starts: tokio::sync::Mutex::default(),
            closing: CancellationToken::new(),
            starting: tokio::sync::Mutex::default(),
            sharing_retry_times: tokio::sync::Mutex::default(),
            turns: ByTask::default(),
        }))
    }

    /// Changes to one task take turns, and each runs to its end even if the browser that asked has gone.
    pub(crate) async fn change<T, Work>(
        self: &Arc<Self>,
        id: &str,
        work: impl FnOnce(Arc<Self>, TaskRecord) -> Work + Send + 'static,
    ) -> Result<T, Error>
    where
        T: Send + 'static,
        Work: Future<Output = Result<T, Error>> + Send,
    {
        let (control, id, turn) = (self.clone(), id.to_owned(), self.turn(id));
        let change = async move {
            let _turn = turn.lock().await;
            let task = control.task(&id).await?;
            work(control, task).await
        };
        tokio::spawn(change).await?
    }

    fn turn(&self, id: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut turns = self.turns.lock();
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(id).and_then(Weak::upgrade).unwrap_or_default();
        turns.insert(id.into(), Arc::downgrade(&turn));
        turn
    }

    pub(crate) async fn task(&self, id: &str) -> Result<TaskRecord, Error> {
        let task = self.store.task(id).await?.ok_or(Error::NoSuchTask)?;
        Ok(match self.unstored_outcome(id).await {
            Some((state, problem)) => TaskRecord { state, problem, ..task },
            None => task,
        })
    }

    /// For what only a sync task can do.
    pub(crate) async fn require_sync(&self, id: &str) -> Result<(), Error> {
        if self.head(id).await?.form.kind == TaskKind::Sync { Ok(()) } else { Err(Error::WrongKind) }
    }

    /// Cheap, whatever the size of the task.
    pub(crate) async fn head(&self, id: &str) -> Result<TaskHead, Error> {
        self.heads(Some(id)).await?.pop().ok_or(Error::NoSuchTask)
    }

    /// Of one task, or of all, newest first.
    pub(crate) async fn heads(&self, only: Option<&str>) -> Result<Vec<TaskHead>, Error> {
        let mut heads = self.store.heads(only).await?;
        for head in &mut heads {
            if let Some(outcome) = self.unstored_outcome(&head.id).await {
                (head.state, head.problem) = outcome;
            }
        }
        Ok(heads)
    }

    /// An outcome that the store has yet to take, which is offered to it again.
    async fn unstored_outcome(&self, id: &str) -> Option<(TaskState, Option<Problem>)> {
        let (state, problem) = self.outcomes.get(id)?;
        if self.store.set_state(id, state, problem.as_ref()).await.is_ok() {
            self.outcomes.lock().remove(id);
        }
        Some((state, problem))
    }

    /// The task with its passwords. Its fields may still be faulty.
    pub(crate) fn definition(&self, task: &TaskRecord) -> Result<TaskDefinition, Error> {
        let connections = &task.form.connections;
        let source = self.vault.unseal(task.source_password.as_ref(), &connections.source.account())?;
        let destination = self.vault.unseal(task.destination_password.as_ref(), &connections.destination.account())?;
        Ok(task.form.definition(&task.id, source, destination))
    }

    pub(crate) async fn note(&self, id: &str, level: EventLevel, message: impl Into<String>) {
        self.record_events(id, &[TaskEvent { at_ms: now_ms(), level, message: message.into(), ddl: None }]).await;
    }

    /// An event that cannot be stored is no reason to disturb its task.
    pub(crate) async fn record_events(&self, id: &str, events: &[TaskEvent]) {
        for event in events {
            log_event(id, event);
        }
        if let Err(error) = self.store.add_events(id, events).await {
            tracing::error!(task = id, "cannot store events: {error}");
        }
    }
}

/// Writes a task's event to the process's log.
pub fn log_event(task: &str, TaskEvent { level, message, .. }: &TaskEvent) {
    match level {
        EventLevel::Info => tracing::info!(task, "{message}"),
        EventLevel::Warning => tracing::warn!(task, "{message}"),
        EventLevel::Error => tracing::error!(task, "{message}"),
    }
}
