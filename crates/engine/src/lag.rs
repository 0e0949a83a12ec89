//! Lag is the age of the oldest change that the destination lacks, and zero when it lacks none.
//!
//! The source's head is sampled, and a sample ages until its position is applied. That needs no heartbeat table,
//! no agreement between clocks and no traffic.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use penstock_core::{Head, Position, Result};
use tokio::time::Instant;

use crate::Task;

const LOOK_FOR_SERVER_EVERY: Duration = Duration::from_millis(50);
const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(2);
const SAMPLE_TIMEOUT: Duration = Duration::from_secs(10);
/// After this long without a sample, anything may have happened since the last one.
const TRUSTED_SILENCE: Duration = Duration::from_secs(3);
const MOST_SAMPLES: usize = 4096;

#[derive(Default)]
pub(crate) struct Lag {
    first: Option<(Head, Instant)>,
    last_sampled: Option<Instant>,
    /// Positions past `applied`, each with the time when it was first seen.
    unapplied: VecDeque<(Position, Instant)>,
    applied: Position,
    /// When the applier took up the transactions that it has not yet committed.
    busy_since: Option<Instant>,
    /// The commit time of the first of them. It dates a backlog that is older than every sample.
    committed_at_ms: Option<i64>,
    /// The sample that `complete_until_ms` moves to next.
    awaited: Option<Head>,
    /// By the source's clock: whatever was logged by then has been applied.
    pub complete_until_ms: Option<i64>,
}

impl Lag {
    pub fn sampled(&mut self, head: Head, now: Instant) {
        self.first.get_or_insert((head, now));
        self.last_sampled = Some(now);
        self.awaited.get_or_insert(head);
        self.note_completion();
        if head.logged > self.unapplied.back().map_or(self.applied, |&(position, _)| position) {
            self.unapplied.push_back((head.logged, now));
        }
        if self.unapplied.len() > MOST_SAMPLES {
            self.unapplied = self.unapplied.iter().copied().step_by(2).collect();
        }
    }

    pub fn took_up(&mut self, committed_at_ms: i64, now: Instant) {
        if self.busy_since.is_none() {
            (self.busy_since, self.committed_at_ms) = (Some(now), Some(committed_at_ms));
        }
    }

    pub fn applied(&mut self, position: Position) {
        (self.applied, self.busy_since) = (position, None);
        while self.unapplied.pop_front_if(|(sampled, _)| *sampled <= position).is_some() {}
        self.note_completion();
    }

    pub fn source_now_ms(&self) -> Option<i64> {
        self.first.map(|(head, at)| head.now_ms + at.elapsed().as_millis() as i64)
    }

    fn note_completion(&mut self) {
        if let Some(head) = self.awaited.take_if(|head| head.logged <= self.applied) {
            self.complete_until_ms = Some(head.now_ms);
        }
    }

    pub fn at(&self, now: Instant) -> Option<Duration> {
        let ((first, first_at), last_sampled) = self.first.zip(self.last_sampled)?;
        let before_samples = self.committed_at_ms.filter(|_| self.applied < first.logged).map(|committed| {
            Duration::from_millis((first.now_ms - committed).max(0).unsigned_abs()) + (now - first_at)
        });
        let silent_since = Some(last_sampled).filter(|&at| now - at > TRUSTED_SILENCE);
        let ages = [self.unapplied.front().map(|&(_, at)| at), self.busy_since, silent_since].map(|at| Some(now - at?));
        Some(ages.into_iter().chain([before_samples]).flatten().max().unwrap_or_default())
    }
}

/// Runs until it is dropped. Capture reports and retries the source's faults; here they only make the lag grow.
pub(crate) async fn sample(task: Arc<Task>) {
    let watch = async || -> Result<()> {
        let server = task.expected_server(None);
        let mut source = task.source.connect(server.as_ref()).await?;
        while task.expected_server(None) == server
            && let Ok(head) = tokio::time::timeout(SAMPLE_TIMEOUT, source.head()).await
        {
            let head = head?;
            task.monitor.lag(|lag| lag.sampled(head, Instant::now()));
            crate::beat::next().await;
        }
        Ok(())
    };
    loop {
        // Positions mean nothing until it is known whose they are.
        if task.expected_server(None).is_none() {
            tokio::time::sleep(LOOK_FOR_SERVER_EVERY).await;
            continue;
        }
        let _ = watch().await;
        tokio::time::sleep(PAUSE_AFTER_FAULT).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn head(offset: u64, now_ms: i64) -> Head {
        let position = Position::new(1, offset);
        Head { position, logged: position, now_ms }
    }

    #[test]
    fn follows_the_oldest_missing_change() {
        let start = Instant::now();
        let second = |count| start + Duration::from_secs(count);
        let seconds = |lag: &Lag, at| lag.at(second(at)).map(|lag| lag.as_secs());
        let mut lag = Lag::default();
        assert_eq!(seconds(&lag, 0), None);

        // A backlog from before the run is dated by the source's own clock.
        lag.sampled(head(10, 500_000), start);
        lag.took_up(440_000, start);
        assert_eq!(seconds(&lag, 1), Some(61));

        lag.applied(Position::new(1, 10));
        lag.sampled(head(10, 0), second(3600));
        assert_eq!(seconds(&lag, 3601), Some(0), "an idle source");

        lag.sampled(head(20, 0), second(3602));
        lag.sampled(head(30, 0), second(3609));
        assert_eq!(seconds(&lag, 3610), Some(8), "a stuck destination");

        lag.applied(Position::new(1, 30));
        assert_eq!(seconds(&lag, 3610), Some(0));
        assert_eq!(seconds(&lag, 3629), Some(20), "a source out of reach");
    }
}
