//! Tasks that run as Kubernetes workloads. The store says which should exist, and Kubernetes places them.

mod cluster;
mod exchange;
mod manifests;
mod watching;

use std::sync::Arc;
use std::time::Duration;

use penstock_model::{EventLevel, Placement, Problem, TaskState};
use tokio::time::{Instant, sleep};

pub(crate) use self::cluster::Cluster;
pub use self::cluster::{ClusterAccess, ClusterError, ClusterSettings};
pub use self::exchange::{EXCHANGE_PATH, PORT, Report, Reporter, TOKEN_HEADER, TOKEN_VARIABLE, Wishes};
use crate::error::problem;
use crate::store::TaskRecord;
use crate::{Control, Error};

const SWEPT_EVERY: Duration = Duration::from_secs(15);
/// What a pod is given to stop.
const GRACE: Duration = Duration::from_secs(30);
const STOP_ASKED_EVERY: Duration = Duration::from_millis(250);

impl Control {
    /// Before [`Self::resume_running_tasks`]. The cluster need not answer yet.
    pub async fn use_cluster(&self, settings: ClusterSettings) -> Result<(), ClusterError> {
        let installation = self.installation_id().await.map_err(Problem::from)?;
        let cluster = Cluster::new(settings, installation).await?;
        self.cluster.get_or_init(|| cluster);
        Ok(())
    }

    pub(crate) fn namespace(&self) -> Option<String> {
        self.cluster.get().map(|cluster| cluster.settings.namespace.clone())
    }

    fn cluster(&self) -> Result<&Cluster, Problem> {
        let message =
            "The task runs on Kubernetes, and this server was started without a cluster. Its pod may still be at work.";
        let remedy = "Start the server with its Kubernetes flags, and resume the task. Or delete the task's Deployment, and let the task run in the server.";
        self.cluster.get().ok_or_else(|| problem("no-cluster", message, remedy))
    }

    /// What the pods of a workload accept.
    fn workload_token(&self, workload: &str) -> String {
        self.vault.derive(&format!("the token of {workload}"))
    }

    /// For a task that has been paused or deleted, and whose run has waited for its pods. An error says that a pod may still be writing.
    pub(crate) async fn require_no_workload(&self, task: &TaskRecord) -> Result<(), Problem> {
        if task.form.runs_on() == Placement::Server {
            return Ok(());
        }
        let cluster = self.cluster()?;
        self.remove_workloads(cluster, &task.id, Duration::ZERO).await.map_err(|cause| {
            let message = format!("The task's pod may still be at work. {}", cause.message);
            problem("workload-left", message, "Penstock keeps trying to remove it. Look at it with kubectl.")
        })
    }

    /// For a stopped task that is to run in the server. Nothing would look for its pod afterwards.
    pub(crate) async fn leave_cluster(&self, task: &TaskRecord) -> Result<(), Problem> {
        match self.require_no_workload(task).await {
            // The only way out of a cluster that is gone.
            Err(problem) if self.cluster.get().is_none() => {
                self.note(&task.id, EventLevel::Warning, problem.message).await
            }
            outcome => outcome?,
        }
        Ok(())
    }

    /// Returns once each of the task's pods has gone, or has said that its run has ended.
    async fn remove_workloads(&self, cluster: &Cluster, id: &str, patience: Duration) -> Result<(), Problem> {
        for workload in cluster.workloads(Some(id)).await? {
            cluster.remove(&workload.name).await?;
        }
        let (deadline, wishes) = (Instant::now() + patience, Wishes { stop: true, ..Wishes::default() });
        loop {
            let (known, mut stopped, mut at_work) =
                (cluster.stopped_pods.get(id).unwrap_or_default(), Vec::new(), None);
            for pod in cluster.pods(id).await?.into_iter().filter(|pod| !pod.has_ended) {
                let token = self.workload_token(&pod.workload);
                if known.contains(&pod.name)
                    || cluster.exchange(&pod, &token, &wishes).await.is_ok_and(|it| it.outcome.is_some())
                {
                    stopped.push(pod.name);
                } else {
                    at_work = Some(pod.name);
                }
            }
            cluster.stopped_pods.lock().insert(id.into(), stopped);
            match at_work {
                None => return Ok(()),
                Some(pod) if Instant::now() > deadline => {
                    return Err(cluster::trouble(format!("The pod {pod} has neither answered nor gone.")));
                }
                Some(_) => sleep(STOP_ASKED_EVERY).await,
            }
        }
    }

    /// Removes the workloads that a crash, or a cluster out of reach, has left. Returns when the server ends.
    pub async fn sweep_workloads(self: Arc<Self>) {
        let Some(cluster) = self.cluster.get() else { return };
        let sweeping = async {
            let mut told = None;
            loop {
                let trouble = self.sweep(cluster).await.err().map(|problem| problem.message);
                if let Some(message) = trouble.as_ref().filter(|_| trouble != told) {
                    tracing::warn!("cannot look after the workloads: {message}");
                }
                told = trouble;
                sleep(SWEPT_EVERY).await;
            }
        };
        self.closing.run_until_cancelled(sweeping).await;
    }

    async fn sweep(&self, cluster: &Cluster) -> Result<(), Problem> {
        for workload in cluster.workloads(None).await? {
            let is_wanted = match self.head(&workload.task).await {
                Ok(task) => {
                    task.form.runs_on() == Placement::Kubernetes
                        && matches!(task.state, TaskState::Running | TaskState::Finishing)
                }
                Err(Error::NoSuchTask) => false,
                Err(error) => return Err(error.into()),
            };
            // A run that is ending has yet to take the last report.
            if !is_wanted && self.run(&workload.task).is_none_or(|run| run.notes().reported.is_none()) {
                cluster.remove(&workload.name).await?;
                tracing::info!(task = workload.task, "Removed the workload {}, which was left over.", workload.name);
            }
        }
        Ok(())
    }
}
