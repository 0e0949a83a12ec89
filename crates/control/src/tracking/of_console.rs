//! The console's tracking tasks. Each is served from its start until it is deleted.

use std::collections::HashMap;
use std::sync::Arc;

use penstock_broker::Topic;
use penstock_core::ErrorKind;
use penstock_engine::Feed;
use penstock_model::console::TaskKind;
use penstock_model::{
    EventLevel, Problem, RecordLine, Secret, Stage, Standing, Subscription, TaskDefinition, TaskState, TopicStatus,
};
use tokio::sync::{MappedMutexGuard, MutexGuard};

use super::{Served, begin_feed, blocking, has_begun, open_feed, track};
use crate::error::problem;
use crate::runtime::{Ending, Handle, task_folder};
use crate::store::TaskHead;
use crate::{Control, Error, runs};

impl Control {
    pub(super) async fn tracking_task(&self, id: &str) -> Result<TaskHead, Error> {
        Some(self.head(id).await?).filter(|task| task.form.kind == TaskKind::Tracking).ok_or(Error::WrongKind)
    }

    /// Serves the task if need be. `None` until it has begun.
    pub(crate) async fn served(self: &Arc<Self>, id: &str) -> Result<Option<MappedMutexGuard<'_, Served>>, Error> {
        let mut all = self.topics.lock().await;
        if !all.contains_key(id) {
            let task = self.served_definition(id).await?;
            if !has_begun(id, self.data_dir.path()) {
                return Ok(None);
            }
            match open_feed(&task, self.data_dir.path()).await {
                // The first run has just made it, and waits for its turn to serve it.
                Err(error) if error.kind() == ErrorKind::Fenced => return Ok(None),
                feed => self.serve(&mut all, &task, feed.map_err(Problem::from)?)?,
            }
        }
        Ok(MutexGuard::try_map(all, |all| all.get_mut(id)).ok())
    }

    /// With its groups, and without the source's password.
    async fn served_definition(&self, id: &str) -> Result<TaskDefinition, Error> {
        let mut task = self.tracking_task(id).await?.form.definition(id, Secret::default(), Secret::default());
        task.subscription.get_or_insert_default().groups = self.groups(id).await?;
        Ok(task)
    }

    fn serve(
        self: &Arc<Self>,
        all: &mut HashMap<String, Served>,
        task: &TaskDefinition,
        feed: Feed,
    ) -> Result<(), Problem> {
        let (control, id) = (Arc::downgrade(self), task.id().to_owned());
        let warn = move |message: String| {
            let (Some(control), id) = (control.upgrade(), id.clone()) else { return };
            tokio::spawn(async move { control.note(&id, EventLevel::Warning, message).await });
        };
        all.insert(task.id().into(), Served::new(feed, task, self.data_dir.path(), &self.broker, warn)?);
        Ok(())
    }

    pub(crate) async fn stop_serving(&self, id: &str) {
        let served = self.topics.lock().await.remove(id);
        if let Some(served) = served {
            served.close().await;
        }
    }

    pub(crate) async fn do_tracking(self: Arc<Self>, id: String, handle: Handle) -> Result<Ending, Problem> {
        let (task, data_dir) = (self.definition(&self.task(&id).await?)?, self.data_dir.path());
        if !has_begun(&id, data_dir) {
            // Begun anew, it would leave a gap and give out the same offsets again.
            if self.store.progress(&id).await.map_err(Error::from)?.stage >= Stage::Stream {
                let message = format!("The task's records are gone from {}.", task_folder(&id, data_dir).display());
                let remedy = "Restore that folder. Or create a new task, and have its consumers begin afresh.";
                return Err(problem("records-lost", message, remedy));
            }
            let Some(feed) = begin_feed(&task, data_dir, &handle).await? else { return Ok(Ending::Stopped) };
            let mut all = self.topics.lock().await;
            self.serve(&mut all, &self.served_definition(&id).await?, feed)?;
        }
        let feed = self.served(&id).await?.ok_or(Error::NotStarted)?.feed.clone();
        Ok(track(task, feed, data_dir, handle).await?)
    }

    pub(super) async fn topic(self: &Arc<Self>, id: &str) -> Result<Option<Arc<Topic>>, Error> {
        Ok(self.served(id).await?.map(|served| served.topic.clone()))
    }

    pub(crate) async fn groups_behind(&self, task: &TaskHead) -> Vec<String> {
        let Some(subscription) = task.form.subscription() else { return Vec::new() };
        let topic = self.topics.lock().await.get(&task.id).map(|served| served.topic.clone());
        let standings = topic.iter().flat_map(|topic| topic.standings(subscription, runs::now().as_millisecond()));
        standings.filter(|(_, standing)| *standing != Standing::Safe).map(|(group, _)| group).collect()
    }

    pub async fn topic_status(self: &Arc<Self>, id: &str) -> Result<TopicStatus, Error> {
        let subscription = self.tracking_task(id).await?.form.subscription.clone();
        let Some(topic) = self.topic(id).await? else { return self.status_before_start(id).await };
        let mut status =
            blocking(move || topic.status(&subscription, runs::now().as_millisecond())).await.map_err(Problem::from)?;
        for group in &mut status.groups {
            group.connections = self.connections_of(id, &group.id).await;
        }
        Ok(status)
    }

    pub(super) async fn connections_of(&self, id: &str, group: &str) -> usize {
        let all = self.topics.lock().await;
        all.get(id).and_then(|served| served.publication.as_ref()).map_or(0, |it| it.connections(group))
    }

    /// They hold rows, so only an admin may see them.
    pub async fn latest_records(self: &Arc<Self>, id: &str) -> Result<Vec<RecordLine>, Error> {
        let Some(topic) = self.topic(id).await? else { return Ok(Vec::new()) };
        Ok(blocking(move || topic.latest()).await.map_err(Problem::from)?)
    }

    /// For a task that has started. What its records are stays as it is.
    pub async fn set_subscription(self: &Arc<Self>, id: &str, wanted: Subscription) -> Result<(), Error> {
        self.change(id, move |control, task| async move {
            let before = task.form.subscription().ok_or(Error::WrongKind)?.clone();
            let Subscription { listen, advertised, tls, retention_hours, retention_mb, allow_gaps, .. } = wanted;
            let wanted =
                Subscription { listen, advertised, tls, retention_hours, retention_mb, allow_gaps, ..before.clone() };
            Error::unless_empty(wanted.field_errors())?;
            if task.state == TaskState::Draft {
                return Err(Error::NotStarted);
            }
            let mut all = control.topics.lock().await;
            match all.get_mut(&task.id) {
                Some(served) => served.change(&wanted, &control.broker),
                None => control.broker.check(&wanted),
            }
            .map_err(Problem::from)?;
            let mut form = task.form;
            form.subscription = wanted;
            control.store.put_form(&task.id, &form).await?;
            drop(all);
            control.note(&task.id, EventLevel::Info, "Changed the subscription.").await;
            if allow_gaps != before.allow_gaps {
                control.restart_run(&task.id).await?;
            }
            Ok(())
        })
        .await
    }
}
