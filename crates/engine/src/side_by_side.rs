//! Does the same small job for many tables on several sessions, because each job mostly waits.

use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::try_join_all;
use penstock_core::{Error, Result};

use crate::Task;

/// Fewer jobs are not worth a session of their own.
const JOBS_PER_SESSION: usize = 10;

/// Hands out jobs by their places in a list.
pub(crate) struct Queue {
    next: AtomicUsize,
    length: usize,
    most_sessions: usize,
}

impl Queue {
    pub fn take(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Ordering::Relaxed)).filter(|&place| place < self.length)
    }

    pub fn close(&self) {
        self.next.store(self.length, Ordering::Relaxed);
    }

    pub fn new(length: usize) -> Self {
        Self { next: AtomicUsize::new(0), length, most_sessions: length.div_ceil(JOBS_PER_SESSION) }
    }

    /// Each is worth a session.
    pub fn of_long_jobs(length: usize) -> Self {
        Self { most_sessions: length, ..Self::new(length) }
    }

    /// Gathers what the workers return. Each opens its own sessions, and takes jobs until none is left.
    pub async fn serve<T, Worker>(&self, task: &Task, worker: impl Fn() -> Worker) -> Result<Vec<T>>
    where
        Worker: Future<Output = Result<Vec<T>, Error>>,
    {
        let workers = (0..task.copy_workers()).take_while(|&number| task.monitor.pace.admits(number));
        let workers: Vec<_> = workers.take(self.most_sessions).map(|_| worker()).collect();
        Ok(try_join_all(workers).await?.into_iter().flatten().collect())
    }
}
