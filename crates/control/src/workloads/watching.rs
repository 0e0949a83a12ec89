//! The server's run of a task that a pod does the work of.

use std::sync::Arc;
use std::time::Duration;

use penstock_model::{EventLevel, Problem, Progress, Retry, TaskState};
use tokio::time::{Instant, sleep, timeout};

use super::cluster::{Cluster, Pod, REFUSED, Workload, trouble};
use super::exchange::{Report, Wishes};
use super::manifests::Plan;
use super::{GRACE, STOP_ASKED_EVERY};
use crate::run::Run;
use crate::runtime::Ending;
use crate::{Control, Error, now_ms};

const ASKED_EVERY: Duration = Duration::from_secs(1);
/// A pod that answers may have been replaced all the same.
const PODS_LISTED_EVERY: Duration = Duration::from_secs(3);
/// For so long, a pod that does not answer is taken to be on its way.
const QUIET_WAIT: Duration = Duration::from_secs(10);
const FAILURES_UNTIL_DOUBT: u32 = 10;
const FENCED: &str = "fenced";

struct Watcher<'a> {
    control: &'a Control,
    cluster: &'a Cluster,
    id: &'a str,
    run: Run,
    plan: Plan<'a>,
    /// Its name, once it and its Secret exist.
    workload: Option<String>,
    /// The Secret may be missing, or behind the task's settings.
    doubts_secret: bool,
    pod: Option<Pod>,
    /// The workload has had another pod, which may still live on a node that is cut off.
    has_moved: bool,
    listed_at: Option<Instant>,
    received: Option<String>,
    answered_at: Instant,
    failures: u32,
}

impl Control {
    pub(crate) async fn do_workload(self: Arc<Self>, id: String) -> Result<Ending, Problem> {
        let (cluster, run) = (self.cluster()?, self.run(&id).ok_or(Error::NoSuchTask)?);
        let plan = Plan::new(cluster, &self.vault, self.definition(&self.task(&id).await?)?)?;
        run.notes().reported = Some(Progress::default());
        let mut watcher = Watcher {
            control: &self,
            cluster,
            id: &id,
            run,
            plan,
            workload: None,
            doubts_secret: false,
            pod: None,
            has_moved: false,
            listed_at: None,
            received: None,
            answered_at: Instant::now(),
            failures: 0,
        };
        // The workload goes on without the server, and the next one takes it up.
        let Some(outcome) = self.closing.run_until_cancelled(watcher.follow()).await else {
            return Ok(Ending::Stopped);
        };
        if let Some(Err(cause)) = self.closing.run_until_cancelled(self.remove_workloads(cluster, &id, GRACE)).await {
            let message = format!("The workload could not be removed, and this is tried again. {}", cause.message);
            self.note(&id, EventLevel::Warning, message).await;
        }
        outcome
    }
}

impl Watcher<'_> {
    /// A call to Kubernetes is never cut short by a stop, since its workload might then appear after the removal.
    async fn follow(&mut self) -> Result<Ending, Problem> {
        while !self.run.handle.is_stopped() {
            match self.look().await {
                Ok(None) => {}
                Ok(Some(outcome)) => return outcome,
                Err(problem) => self.bear(problem).await?,
            }
            timeout(ASKED_EVERY, self.run.handle.stopped()).await.ok();
        }
        let deadline = Instant::now() + GRACE;
        while !self.control.closing.is_cancelled() && Instant::now() < deadline {
            match self.exchange(true).await {
                Ok(None) => sleep(STOP_ASKED_EVERY).await,
                Ok(Some(outcome)) => return outcome,
                Err(_) => break,
            }
        }
        Ok(Ending::Stopped)
    }

    /// Returns how the pod's run has ended, if it has.
    async fn look(&mut self) -> Result<Option<Result<Ending, Problem>>, Problem> {
        self.doubts_secret |= self.plan.take_live_settings(&self.control.head(self.id).await?.form);
        if self.failures > 0 || self.pod.is_none() || self.listed_at.is_none_or(|at| at.elapsed() > PODS_LISTED_EVERY) {
            self.listed_at = Some(Instant::now());
            match self.find_pod().await {
                // The pod may answer though Kubernetes does not.
                Err(_) if self.pod.is_some() => {}
                found => found?,
            }
        }
        let outcome = match self.exchange(false).await? {
            Some(Err(problem)) if problem.code == FENCED => Err(problem),
            Some(Ok(Ending::Stopped)) => Ok(Ending::Stopped),
            other => return Ok(other),
        };
        // A pod that has been replaced is stopped or fenced off, which does not end the task.
        let Some(ended) = self.pod.take() else { return Ok(None) };
        self.find_pod().await?;
        match outcome {
            _ if self.pod.as_ref().is_some_and(|newest| newest.name != ended.name) => Ok(None),
            Err(problem) if !self.has_moved => Ok(Some(Err(problem))),
            // Fenced off by its forerunner's last restart, or stopped by a pause that could not remove it.
            _ => {
                self.cluster.remove(&ended.workload).await?;
                (self.pod, self.workload, self.has_moved) = (None, None, false);
                Ok(None)
            }
        }
    }

    async fn find_pod(&mut self) -> Result<(), Problem> {
        let mut pods = self.cluster.pods(self.id).await?;
        pods.retain(|pod| !pod.is_leaving && !pod.has_ended);
        let newest_of = |name: Option<&String>| pods.iter().rfind(|pod| Some(&pod.workload) == name).cloned();
        let before = std::mem::replace(&mut self.pod, newest_of(self.workload.as_ref()));
        if let Some((before, now)) = before.zip(self.pod.as_ref())
            && before.name == now.name
            && before.restarts < now.restarts
        {
            let (pod, cause) = (&now.name, now.last_exit.as_deref().unwrap_or("?"));
            let message = format!("The container of the pod {pod} has been started again, after: {cause}");
            self.control.note(self.id, EventLevel::Warning, message).await;
        }
        if self.pod.is_some() && !self.doubts_secret {
            return Ok(());
        }
        let Workload { name, obstacle, .. } = self.provide_workload().await?;
        (self.pod, self.doubts_secret) = (newest_of(Some(&name)), false);
        let (name, cause) = (self.workload.insert(name), obstacle.map_or(".".into(), |cause| format!(": {cause}")));
        self.pod.as_ref().map(drop).ok_or_else(|| trouble(format!("The Deployment {name} has no pod{cause}")))
    }

    /// Takes up the one that is there, unless it was made from other settings.
    async fn provide_workload(&self) -> Result<Workload, Problem> {
        let mut found = self.cluster.workloads(Some(self.id)).await?;
        let fitting = found.iter().position(|it| it.digest == self.plan.digest).map(|place| found.remove(place));
        for other in found {
            self.cluster.remove(&other.name).await?;
        }
        let workload = match fitting {
            Some(workload) if Some(&workload.name) == self.workload.as_ref() && !self.doubts_secret => {
                return Ok(workload);
            }
            Some(workload) => workload,
            None => {
                let workload = self.cluster.create(self.plan.deployment(&self.plan.new_name())).await?;
                let (name, namespace) = (&workload.name, &self.cluster.settings.namespace);
                self.control
                    .note(self.id, EventLevel::Info, format!("Created the Deployment {namespace}/{name}."))
                    .await;
                workload
            }
        };
        let secret = self.plan.secret(&workload, &self.control.workload_token(&workload.name))?;
        self.cluster.put_secret(&workload.name, secret).await?;
        Ok(workload)
    }

    async fn exchange(&mut self, stop: bool) -> Result<Option<Result<Ending, Problem>>, Problem> {
        let pod = self.pod.as_ref().ok_or_else(|| trouble("The task has no pod.".into()))?;
        let (task, shared_retry) = (self.control.head(self.id).await?, self.run.notes().connection_retry.clone());
        let wishes = Wishes {
            stop,
            finish: task.state == TaskState::Finishing,
            throttle: Some(task.form.settings.throttle_for(&task.form.objects.phases)),
            connection_minutes: shared_retry.map(|time| time.minutes),
            metrics_token_hash: self.control.metrics_token_hash().await?,
            received: self.received.clone(),
        };
        let token = self.control.workload_token(&pod.workload);
        let Report { id, mut progress, events, outcome } = self.cluster.exchange(pod, &token, &wishes).await?;
        (self.received, self.answered_at, self.failures) = (Some(id), Instant::now(), 0);
        let before = {
            let mut notes = self.run.notes();
            progress.values_rounded += notes.reported.as_ref().map_or(0, |it| it.values_rounded);
            notes.reported = Some(progress);
            notes.pod.replace(pod.name.clone())
        };
        self.control.record_events(self.id, &events).await;
        if before.as_ref() != Some(&pod.name) {
            self.has_moved = before.is_some_and(|name| name.starts_with(&pod.workload));
            self.control.note(self.id, EventLevel::Info, format!("Runs in the pod {}.", pod.name)).await;
        }
        Ok(outcome.map(|it| it.map(|has_finished| if has_finished { Ending::Finished } else { Ending::Stopped })))
    }

    /// Shows the trouble as a retry, for as long as the task retries a lost connection.
    async fn bear(&mut self, problem: Problem) -> Result<(), Problem> {
        let minutes = self.control.head(self.id).await?.form.settings.retry().connection_minutes;
        let left = Duration::from_mins(minutes.into()).checked_sub(self.answered_at.elapsed());
        let left = left.filter(|_| problem.code != REFUSED).ok_or_else(|| problem.clone())?;
        self.failures += 1;
        self.doubts_secret |= self.failures.is_multiple_of(FAILURES_UNTIL_DOUBT);
        let message = problem.message.clone();
        let retry = Retry { problem, attempt: self.failures, gives_up_at_ms: now_ms() + left.as_millis() as i64 };
        let is_news = {
            let mut notes = self.run.notes();
            let progress = notes.reported.get_or_insert_default();
            // Nothing is known of them now.
            (progress.lag_ms, progress.rows_per_second) = (None, 0.0);
            self.answered_at.elapsed() > QUIET_WAIT && progress.retry.replace(retry).is_none()
        };
        if is_news {
            self.control.note(self.id, EventLevel::Warning, message).await;
        }
        Ok(())
    }
}
