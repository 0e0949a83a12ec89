//! A change-tracking task: capture alone, into a change log that subscribers read.

mod feed;
mod look_ahead;
mod sink;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use penstock_core::{Error, ErrorKind, Position, Result};
use penstock_model::{EventLevel, Stage, Subscription};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

pub use self::feed::Feed;
use self::sink::FeedSink;
use crate::monitor::Lane;
use crate::retry::Retrier;
use crate::{Ending, Task, lag};

const PAUSE_WITHOUT_HEAD: Duration = Duration::from_secs(1);

/// Makes the task's feed, at the source's present position or the chosen start. `None` if it was stopped first.
pub async fn begin_feed(task: &Task, source_version: String) -> Result<Option<Feed>> {
    let mut retrier = Retrier::new(task.monitor.clone(), Lane::Capture, task.definition.retry);
    let begin = async || {
        let survey = task.source.connect(None).await?.survey(&task.selection, true).await?;
        let start = survey.start.ok_or_else(|| ErrorKind::Internal.because("The source gave no position"))?;
        let (count, from) = (survey.tables.len(), task.source.locate(&start));
        let feed = Feed::create(task, start, survey.catalog, source_version.clone())?;
        task.monitor.event(EventLevel::Info, format!("Tables selected: {count}. Capture starts at {from}."));
        Ok(feed)
    };
    let with_retries = async {
        loop {
            match begin().await {
                Ok(feed) => return Ok(feed),
                Err(error) => retrier.pause_after(error).await?,
            }
        }
    };
    task.monitor.stopping.run_until_cancelled(with_retries).await.transpose()
}

/// Captures into the feed until the task is stopped, or finished at the source's latest change.
pub async fn track(task: Task, subscription: Subscription, feed: Arc<Feed>) -> Result<Ending> {
    let (task, start) = (Arc::new(task), feed.writer().resume_point().0);
    task.note_server(&start);
    task.monitor.lag(|lag| lag.applied(start.position));
    task.monitor.enter(Stage::Stream);
    let _sampler = AbortOnDropHandle::new(tokio::spawn(lag::sample(task.clone())));
    let (runtime, monitor, reached) =
        (tokio::runtime::Handle::current(), task.monitor.clone(), watch::Sender::new(start.position));
    let on_its_own_thread = move || {
        runtime
            .block_on(async {
                tokio::select! {
                    () = task.monitor.stopped() => Ok(Ending::Stopped),
                    () = finish(&task, reached.subscribe()) => Ok(Ending::Finished),
                    error = capture_with_retries(&task, &subscription, &feed, &reached) => Err(error),
                }
            })
            .and_then(|ending| feed.writer().flush().map(|()| ending))
    };
    let ending = tokio::task::spawn_blocking(on_its_own_thread).await;
    monitor.ended();
    if matches!(ending, Ok(Ok(Ending::Finished))) {
        monitor.enter(Stage::Done);
    }
    ending?
}

async fn finish(task: &Task, mut reached: watch::Receiver<Position>) {
    task.monitor.finishing.cancelled().await;
    // Capture reports and retries the source's faults.
    let head = loop {
        match async { task.source.connect(task.expected_server(None).as_ref()).await?.head().await }.await {
            Ok(head) => break head,
            Err(_) => tokio::time::sleep(PAUSE_WITHOUT_HEAD).await,
        }
    };
    // The sender outlives this.
    let _ = reached.wait_for(|position| *position >= head.position).await;
}

async fn capture_with_retries(
    task: &Task,
    subscription: &Subscription,
    feed: &Feed,
    reached: &watch::Sender<Position>,
) -> Error {
    let mut retrier = Retrier::new(task.monitor.clone(), Lane::Capture, task.definition.retry);
    let mut unknowable = HashSet::new();
    loop {
        let (from, catalog) = feed.writer().resume_point();
        let mut sink = FeedSink::new(task, subscription, feed, reached, &mut unknowable);
        let Err(error) = task.source.capture(&task.selection, from, catalog, &mut sink).await;
        let outcome = match sink.close() {
            Ok(Some(table)) => look_ahead::adopt(task, feed, &table).await.map(|is_adopted| {
                unknowable.extend((!is_adopted).then_some(table));
            }),
            Ok(None) => Err(error),
            Err(error) => Err(error),
        };
        if let Err(error) = outcome
            && let Err(error) = retrier.pause_after(error).await
        {
            return error;
        }
    }
}
