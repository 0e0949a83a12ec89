//! Sends alerts without ever holding up a task. Each contact has its own queue and pace, and whatever waits for it
//! goes as one message.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroU32;
use std::time::Duration;

use governor::{Quota, RateLimiter};
use penstock_model::alerts::Contact;
use penstock_model::{EventLevel, Problem};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::message::Alert;
use super::send;

/// At most 19 in any minute: DingTalk silences a robot that sends more than 20.
const PACE: Quota = Quota::per_minute(NonZeroU32::new(10).unwrap());
/// The seconds before each further attempt: about an hour in all.
const PAUSES: [u64; 10] = [1, 5, 30, 60, 120, 300, 600, 900, 900, 900];
/// A process that is ending does not wait for longer pauses.
const QUICK_PAUSES: usize = 2;
const MOST_AT_ONCE: usize = 1000;

/// What became of a message, for one of the tasks that it speaks of.
pub(super) struct Report {
    pub task_id: String,
    pub has_arrived: bool,
    pub level: EventLevel,
    pub message: String,
}

struct Queue {
    alerts: UnboundedSender<Alert>,
    contact: watch::Sender<Contact>,
}

pub(super) struct Outbox {
    queues: HashMap<String, Queue>,
    couriers: TaskTracker,
    closing: CancellationToken,
    reports: UnboundedSender<Report>,
}

impl Outbox {
    pub fn new() -> (Self, UnboundedReceiver<Report>) {
        let (reports, received) = mpsc::unbounded_channel();
        let (couriers, closing) = (TaskTracker::new(), CancellationToken::new());
        (Self { queues: HashMap::new(), couriers, closing, reports }, received)
    }

    pub fn post(&mut self, contact: &Contact, alerts: &[Alert]) {
        self.readdress(contact);
        for alert in alerts {
            let queue = self.queues.entry(contact.name.clone()).or_insert_with(|| {
                let ((alerts, posted), (contact, latest)) =
                    (mpsc::unbounded_channel(), watch::channel(contact.clone()));
                self.couriers.spawn(deliver(posted, latest, self.closing.clone(), self.reports.clone()));
                Queue { alerts, contact }
            });
            // Its courier lives until the outbox closes.
            let _ = queue.alerts.send(alert.clone());
        }
    }

    /// The contacts that have had an alert.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.queues.keys().map(String::as_str)
    }

    /// What waits for a contact that has been mended is tried again without a long pause.
    pub fn readdress(&self, contact: &Contact) {
        if let Some(queue) = self.queues.get(&contact.name).filter(|queue| *queue.contact.borrow() != *contact) {
            queue.contact.send_replace(contact.clone());
        }
    }

    /// Returns when every alert has arrived, or has been tried a few times.
    pub async fn close(self) {
        let Self { queues, couriers, closing, .. } = self;
        drop(queues);
        closing.cancel();
        couriers.close();
        couriers.wait().await;
    }
}

async fn deliver(
    mut posted: UnboundedReceiver<Alert>,
    mut latest: watch::Receiver<Contact>,
    closing: CancellationToken,
    reports: UnboundedSender<Report>,
) {
    let pace = RateLimiter::direct(PACE);
    while let Some(first) = posted.recv().await {
        let mut alerts = vec![first];
        for attempt in 0.. {
            closing.run_until_cancelled(pace.until_ready()).await;
            let room = MOST_AT_ONCE - alerts.len();
            alerts.extend(std::iter::from_fn(|| posted.try_recv().ok()).take(room));
            let contact = latest.borrow_and_update().clone();
            let outcome = send(&contact, &alerts).await;
            let goes_on = outcome.is_err() && (attempt < QUICK_PAUSES || !closing.is_cancelled());
            let pause = PAUSES.get(attempt).filter(|_| goes_on).map(|seconds| Duration::from_secs(*seconds));
            if attempt == 0 || pause.is_none() {
                for task_id in BTreeSet::from_iter(alerts.iter().map(|alert| &alert.task_id)) {
                    // Nobody listens once the process is ending.
                    let _ = reports.send(report(task_id, &contact, &outcome, pause.is_some()));
                }
            }
            match pause.map(tokio::time::sleep) {
                Some(pause) if attempt < QUICK_PAUSES => pause.await,
                Some(pause) => tokio::select! {
                    () = pause => {}
                    () = closing.cancelled() => {}
                    Ok(()) = latest.changed() => {}
                },
                None => break,
            }
        }
    }
}

fn report(task_id: &str, contact: &Contact, outcome: &Result<(), Problem>, goes_on: bool) -> Report {
    let (level, message) = match outcome {
        Ok(()) => (EventLevel::Info, format!("Sent an alert to {}.", contact.name)),
        Err(problem) if goes_on => (EventLevel::Warning, format!("{} It will be tried again.", problem.message)),
        Err(problem) => (EventLevel::Error, format!("{} It has been given up.", problem.message)),
    };
    Report { task_id: task_id.into(), has_arrived: outcome.is_ok(), level, message }
}
