//! Backoff, within the task's two retry times.

use std::time::Duration;

use penstock_core::{Error, Result, RetryClass};
use penstock_model::{EventLevel, Retry, RetrySettings};
use tokio::time::Instant;

use crate::monitor::{Lane, Monitor, now_ms};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// A retry time runs from a lane's first fault until the lane gets something done.
pub(crate) struct Retrier {
    monitor: Monitor,
    lane: Lane,
    settings: RetrySettings,
    connection_since: Option<Instant>,
    other_since: Option<Instant>,
    attempt: u32,
    last: Option<Error>,
}

impl Retrier {
    pub fn new(monitor: Monitor, lane: Lane, settings: RetrySettings) -> Self {
        Self { monitor, lane, settings, connection_since: None, other_since: None, attempt: 0, last: None }
    }

    /// Returns when it is time to try again, or gives the error back.
    pub async fn pause_after(&mut self, error: Error) -> Result<()> {
        if self.monitor.take_progress(self.lane) {
            *self = Self::new(self.monitor.clone(), self.lane, self.settings);
        }
        let (since, minutes) = match error.kind().retry_class() {
            Some(RetryClass::Connection) => {
                // An outage must not use up the shorter time.
                self.other_since = None;
                (&mut self.connection_since, self.monitor.connection_minutes(self.settings.connection_minutes))
            }
            Some(RetryClass::Other) => (&mut self.other_since, self.settings.other_minutes),
            None => return Err(error),
        };
        let left = Duration::from_mins(minutes.into()).saturating_sub(since.get_or_insert_with(Instant::now).elapsed());
        if left.is_zero() {
            return Err(error.context(format_args!("Gave up after retrying for {minutes} min")));
        }
        if self.last.replace(error.clone()).as_ref() != Some(&error) {
            self.monitor.event(EventLevel::Warning, format!("{error}. Retrying for up to {minutes} min."));
        }
        let pause = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(self.attempt)).min(LONGEST_PAUSE).min(left);
        self.attempt += 1;
        let retry =
            Retry { problem: error.into(), attempt: self.attempt, gives_up_at_ms: now_ms() + left.as_millis() as i64 };
        self.monitor.retrying(self.lane, retry);
        tokio::time::sleep(pause).await;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use penstock_core::ErrorKind;

    use super::*;

    /// In minutes of the paused clock.
    async fn time_to_give_up(retrier: &mut Retrier, kind: ErrorKind) -> u64 {
        let start = Instant::now();
        while retrier.pause_after(kind.because("fault")).await.is_ok() {}
        start.elapsed().as_secs() / 60
    }

    fn retrier() -> Retrier {
        Retrier::new(Monitor::new().0, Lane::Delivery, RetrySettings { connection_minutes: 30, other_minutes: 4 })
    }

    #[tokio::test(start_paused = true)]
    async fn each_kind_of_fault_gets_its_own_time() {
        assert_eq!(time_to_give_up(&mut retrier(), ErrorKind::Connection).await, 30);
        assert_eq!(time_to_give_up(&mut retrier(), ErrorKind::DestinationRefused).await, 4);
        assert_eq!(time_to_give_up(&mut retrier(), ErrorKind::RowMissing).await, 0);
    }

    #[tokio::test(start_paused = true)]
    async fn a_shared_server_can_only_shorten_the_time() {
        for (shared, expected) in [(12, 12), (90, 30)] {
            let mut retrier = retrier();
            retrier.monitor.limit_connection_retry(shared);
            assert_eq!(time_to_give_up(&mut retrier, ErrorKind::Connection).await, expected);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn progress_starts_the_time_anew() {
        let mut retrier = retrier();
        retrier.pause_after(ErrorKind::Connection.because("fault")).await.unwrap();
        assert_eq!(retrier.monitor.progress().retry.unwrap().attempt, 1);
        tokio::time::sleep(Duration::from_mins(20)).await;
        retrier.monitor.made_progress(Lane::Delivery);
        assert_eq!(retrier.monitor.progress().retry, None);
        assert_eq!(time_to_give_up(&mut retrier, ErrorKind::Connection).await, 30);
    }
}
