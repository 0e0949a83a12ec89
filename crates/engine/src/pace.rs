//! The task's throttle, which can change at any moment.

use std::time::Duration;

use jiff::tz::TimeZone;
use penstock_model::Throttle;
use tokio::sync::{Mutex, watch};
use tokio::time::Instant;

/// What was not used for this long is not made up for.
const BURST: Duration = Duration::from_millis(250);
const LOOK_AT_THE_CLOCK_EVERY: Duration = Duration::from_secs(1);
const MEGABYTE: f64 = 1e6;

#[derive(Clone, Copy)]
pub(crate) enum Limit {
    CopyQueries,
    CopyRows,
    CopyBytes,
    StreamRows,
    StreamBytes,
}

#[derive(Default)]
struct Settings {
    /// `None` until the run or its owner has given one.
    throttle: Option<Throttle>,
    class_rows_per_second: Option<u32>,
    /// A batch job's rows and bytes, in place of the throttle.
    job: Option<[Option<f64>; 2]>,
}

impl Settings {
    fn per_second(&self, limit: Limit) -> Option<f64> {
        if let Some([rows, bytes]) = self.job {
            return if matches!(limit, Limit::CopyRows) { rows } else { bytes };
        }
        let throttle = self.throttle.as_ref()?;
        let (rate, unit) = match limit {
            Limit::CopyQueries => (throttle.copy_queries_per_second, 1.0),
            Limit::CopyRows => (throttle.copy_rows_per_second, 1.0),
            Limit::CopyBytes => (throttle.copy_mb_per_second, MEGABYTE),
            Limit::StreamRows => {
                (throttle.stream_rows_per_second.into_iter().chain(self.class_rows_per_second).min(), 1.0)
            }
            Limit::StreamBytes => (throttle.stream_mb_per_second, MEGABYTE),
        };
        Some(f64::from(rate?.max(1)) * unit)
    }
}

#[derive(Default)]
pub(crate) struct Pace {
    settings: watch::Sender<Settings>,
    /// For each limit, when what has been taken so far is paid for.
    paid_until: [Mutex<Option<Instant>>; 5],
}

impl Pace {
    pub fn begin(&self, throttle: &Throttle, class_rows_per_second: Option<u32>) {
        self.settings.send_modify(|settings| {
            settings.throttle.get_or_insert_with(|| throttle.clone());
            settings.class_rows_per_second = class_rows_per_second;
        });
    }

    pub fn begin_job(&self, rows_per_second: Option<f64>, bytes_per_second: Option<f64>) {
        self.settings.send_modify(|settings| settings.job = Some([rows_per_second, bytes_per_second]));
    }

    pub fn set(&self, throttle: Throttle) {
        self.settings.send_modify(|settings| settings.throttle = Some(throttle));
    }

    pub fn per_second(&self, limit: Limit) -> Option<f64> {
        self.settings.borrow().per_second(limit)
    }

    /// Waits until the limit allows the amount. A new rate applies to what is left of the wait.
    pub async fn take(&self, limit: Limit, amount: usize) {
        if self.per_second(limit).is_none() {
            return;
        }
        let (mut paid_until, mut changes) = (self.paid_until[limit as usize].lock().await, self.settings.subscribe());
        let now = Instant::now();
        let (mut from, mut owed) =
            (paid_until.map_or(now, |paid| paid.max(now.checked_sub(BURST).unwrap_or(now))), amount as f64);
        while let Some(rate) = self.per_second(limit) {
            let until = from + Duration::from_secs_f64(owed.max(0.0) / rate);
            if until <= now || tokio::time::timeout_at(until, changes.changed()).await.is_err() {
                *paid_until = Some(until);
                return;
            }
            (from, owed) = (Instant::now(), owed - from.elapsed().as_secs_f64() * rate);
        }
    }

    /// Workers are numbered from 0, and the first is always admitted.
    pub fn admits(&self, worker: usize) -> bool {
        let cap = self.settings.borrow().throttle.as_ref().and_then(|it| it.source_sessions);
        worker == 0 || cap.is_none_or(|cap| worker < cap as usize)
    }

    pub async fn admitted(&self, worker: usize) {
        let mut changes = self.settings.subscribe();
        while !self.admits(worker) && changes.changed().await.is_ok() {}
    }

    pub fn is_time_to_copy(&self) -> bool {
        let settings = self.settings.borrow();
        settings.throttle.as_ref().and_then(|it| it.copy_hours.as_ref()).is_none_or(|hours| {
            let zone = TimeZone::get(&hours.time_zone).unwrap_or(TimeZone::UTC);
            hours.contains(jiff::Timestamp::now().to_zoned(zone).time())
        })
    }

    pub async fn time_to_copy(&self) {
        while !self.is_time_to_copy() {
            tokio::time::sleep(LOOK_AT_THE_CLOCK_EVERY).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(per_second: u32) -> Throttle {
        Throttle { stream_rows_per_second: Some(per_second), ..Throttle::default() }
    }

    #[tokio::test(start_paused = true)]
    async fn takers_share_the_lower_of_the_two_rates() {
        let (pace, start) = (Pace::default(), Instant::now());
        pace.begin(&rows(1000), Some(200));
        futures::future::join_all((0..20).map(|_| pace.take(Limit::StreamRows, 100))).await;
        pace.take(Limit::CopyRows, 1_000_000).await;
        assert_eq!(start.elapsed().as_secs(), 10);
    }

    #[tokio::test(start_paused = true)]
    async fn a_new_rate_applies_to_the_rest_of_a_wait() {
        let (pace, start) = (Pace::default(), Instant::now());
        pace.begin(&rows(10), None);
        let speed_up = async {
            tokio::time::sleep(Duration::from_secs(50)).await;
            pace.set(rows(100));
        };
        tokio::join!(pace.take(Limit::StreamRows, 1000), speed_up);
        assert_eq!(start.elapsed().as_secs(), 55);
    }
}
