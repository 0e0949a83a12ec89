//! Change tracking: a task's feed, served as a topic and kept within its retention.

mod groups;
mod of_console;
mod precheck;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use penstock_broker::Broker;
use penstock_broker::{Origin, Publication, Topic};
use penstock_core::Result;
use penstock_engine::Feed;
use penstock_model::{EventLevel, Problem, Standing, Subscription, TaskDefinition};
use tokio::sync::watch;
use tokio::task::JoinHandle;

pub(crate) use self::precheck::{listener_finding, planned_checks, precheck};
use crate::runs;
use crate::runtime::{self, Ending, Handle};

const RETAIN_EVERY: Duration = Duration::from_secs(1);

/// It does not depend on a run, so a task that is paused or finished has one too.
pub(crate) struct Served {
    feed: Arc<Feed>,
    topic: Arc<Topic>,
    /// `None` only if a change of address could neither be made nor undone.
    publication: Option<Publication>,
    /// The keeper ends when it is dropped.
    subscription: watch::Sender<Subscription>,
    keeper: JoinHandle<()>,
}

impl Served {
    fn new(
        feed: Feed,
        task: &TaskDefinition,
        data_dir: &Path,
        broker: &Broker,
        warn: impl Fn(String) + Send + 'static,
    ) -> Result<Self> {
        let (subscription, folder) =
            (task.subscription.clone().unwrap_or_default(), runtime::task_folder(task.id(), data_dir));
        let origin = Origin { kind: task.source.kind, version: feed.source_version() };
        let topic = Arc::new(Topic::new(&subscription, origin, feed.log().clone(), &folder)?);
        let (feed, publication) = (Arc::new(feed), Some(broker.publish(&subscription, topic.clone())?));
        let subscription = watch::Sender::new(subscription);
        let keeper = tokio::spawn(keep(feed.clone(), topic.clone(), subscription.subscribe(), warn));
        Ok(Self { feed, topic, publication, subscription, keeper })
    }

    /// Consumers stay connected unless the address or TLS changes.
    fn change(&mut self, wanted: &Subscription, broker: &Broker) -> Result<()> {
        let before = self.subscription.borrow().clone();
        let port = |it: &Subscription| (it.listen_address(), it.advertised_address(), it.tls.clone());
        if port(&before) != port(wanted) || self.publication.is_none() {
            self.publication = None;
            let published = broker.publish(wanted, self.topic.clone());
            let restore = |_: &_| self.publication = broker.publish(&before, self.topic.clone()).ok();
            self.publication = Some(published.inspect_err(restore)?);
        }
        self.subscription.send_replace(wanted.clone());
        Ok(())
    }

    /// Returns once nothing writes to the task's folder.
    pub async fn close(self) {
        drop((self.publication, self.subscription));
        // It has nothing to report.
        let _ = self.keeper.await;
        if let Err(error) = blocking(move || self.feed.note_served()).await {
            tracing::warn!("cannot note how many records were served: {error}");
        }
    }
}

/// Applies retention, and warns of each group that comes near its end.
async fn keep(
    feed: Arc<Feed>,
    topic: Arc<Topic>,
    mut subscription: watch::Receiver<Subscription>,
    warn: impl Fn(String),
) {
    let (mut told, mut fault) = (HashMap::new(), None);
    loop {
        let (feed, retention, now_ms) =
            (feed.clone(), subscription.borrow_and_update().clone(), runs::now().as_millisecond());
        for (group, standing) in topic.standings(&retention, now_ms) {
            match (told.insert(group.clone(), standing).unwrap_or_default(), standing) {
                (Standing::Safe, Standing::AtRisk) => {
                    warn(format!("The group {group} is about to fall out of the data range."))
                }
                (Standing::Safe | Standing::AtRisk, Standing::OutOfRange) => {
                    warn(format!("The group {group} has fallen out of the data range."));
                }
                _ => {}
            }
        }
        let failure = blocking(move || feed.retain(&retention, now_ms)).await.err();
        if let Some(error) = failure.as_ref().filter(|_| failure != fault) {
            warn(format!("Retention has failed: {error}."));
        }
        fault = failure;
        if matches!(tokio::time::timeout(RETAIN_EVERY, subscription.changed()).await, Ok(Err(_))) {
            return;
        }
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

pub(crate) fn has_begun(id: &str, data_dir: &Path) -> bool {
    Feed::is_in(&runtime::task_folder(id, data_dir))
}

async fn open_feed(task: &TaskDefinition, data_dir: &Path) -> Result<Feed> {
    let (task, folder) = (task.clone(), runtime::task_folder(task.id(), data_dir));
    blocking(move || Feed::open(&task, &folder)).await
}

/// `None` if the run was stopped first.
async fn begin_feed(task: &TaskDefinition, data_dir: &Path, handle: &Handle) -> Result<Option<Feed>> {
    let version = runtime::probe(&task.source).await.map(|server| server.product).unwrap_or_default();
    penstock_engine::begin_feed(&runtime::task(task.clone(), data_dir, handle.clone()), version).await
}

async fn track(task: TaskDefinition, feed: Arc<Feed>, data_dir: &Path, handle: Handle) -> Result<Ending> {
    let subscription = task.subscription.clone().unwrap_or_default();
    penstock_engine::track(runtime::task(task, data_dir, handle), subscription, feed).await
}

/// Captures and serves one task, with the groups of its definition.
pub(crate) async fn run(task: TaskDefinition, data_dir: &Path, handle: Handle) -> Result<Ending, Problem> {
    let feed = match has_begun(task.id(), data_dir) {
        true => Some(open_feed(&task, data_dir).await?),
        false => begin_feed(&task, data_dir, &handle).await?,
    };
    let (Some(feed), events) = (feed, handle.clone()) else { return Ok(Ending::Stopped) };
    let served =
        Served::new(feed, &task, data_dir, &Broker::default(), move |text| events.event(EventLevel::Warning, text))?;
    let Subscription { topic, listen, .. } = served.subscription.borrow().clone();
    handle.event(EventLevel::Info, format!("The topic {topic} is served at {listen}."));
    let ending = track(task, served.feed.clone(), data_dir, handle).await;
    served.close().await;
    Ok(ending?)
}
