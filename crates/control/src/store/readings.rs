//! Throughput and lag over time, in fine steps for the last hour and coarser ones for the last week.

use penstock_model::console::{ChartRange, History, Reading};
use sqlx::{Result, Row, query, query_as};

use super::Store;

/// Each step's length, and the widest range that is drawn from it.
const STEPS: [(i64, ChartRange); 3] = [(5, ChartRange::Hour), (120, ChartRange::Day), (3600, ChartRange::Week)];

impl Store {
    /// `now` is in seconds since 1970.
    pub async fn add_reading(&self, id: &str, now: i64, reading: Reading) -> Result<()> {
        let spans = STEPS.map(|(step, kept)| (step, now - now % step, kept.seconds()));
        let mut add = query(
            "INSERT INTO readings VALUES (?1, ?4, ?5, 1, ?2, ?3), (?1, ?6, ?7, 1, ?2, ?3), (?1, ?8, ?9, 1, ?2, ?3)
             ON CONFLICT DO UPDATE SET taken = taken + 1, sum_of_rates = sum_of_rates + ?2,
                 worst_lag_ms = coalesce(max(worst_lag_ms, ?3), worst_lag_ms, ?3)
             RETURNING step, taken",
        );
        add = add.bind(id).bind(reading.rows_per_second).bind(reading.lag_ms.map(|lag| lag as i64));
        for (step, at, _) in spans {
            add = add.bind(step).bind(at);
        }
        let added = add.fetch_all(&self.0).await?;
        let is_new = |step| added.iter().any(|row| row.get::<i64, _>(0) == step && row.get::<i64, _>(1) == 1);
        for (step, at, kept) in spans.into_iter().filter(|&(step, ..)| is_new(step)) {
            // What lies ahead was written before the clock was set back.
            let trim =
                query("DELETE FROM readings WHERE task_id = ?1 AND step = ?2 AND (at < ?3 - ?4 OR at > ?3 + ?4)");
            trim.bind(id).bind(step).bind(at).bind(kept).execute(&self.0).await?;
        }
        Ok(())
    }

    /// The latest time up to which the destination is known to have had every change, in milliseconds since 1970.
    pub async fn known_until_ms(&self, id: &str) -> Result<Option<i64>> {
        let select = sqlx::query_scalar("SELECT max(at * 1000 - worst_lag_ms) FROM readings WHERE task_id = ?");
        select.bind(id).fetch_one(&self.0).await
    }

    pub async fn history(&self, id: &str, now: i64, range: ChartRange) -> Result<History> {
        let (stored_step, _) =
            STEPS.into_iter().find(|(_, kept)| kept.seconds() >= range.seconds()).unwrap_or(STEPS[2]);
        let step = range.step_seconds();
        let from = now - now % step + step - range.seconds();
        let select = query_as(
            "SELECT (at - ?3) / ?4 AS place, sum(sum_of_rates) / sum(taken), max(worst_lag_ms) FROM readings
             WHERE task_id = ?1 AND step = ?2 AND at >= ?3 GROUP BY place",
        );
        let rows: Vec<(i64, f64, Option<i64>)> =
            select.bind(id).bind(stored_step).bind(from).bind(step).fetch_all(&self.0).await?;
        let mut readings = vec![None; (range.seconds() / step) as usize];
        for (place, rows_per_second, lag_ms) in rows {
            if let Some(reading) = readings.get_mut(place as usize) {
                *reading = Some(Reading { rows_per_second, lag_ms: lag_ms.map(|lag| lag as u64) });
            }
        }
        Ok(History { range, from, readings })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOON: i64 = 1_800_014_400;

    #[tokio::test]
    async fn wide_steps_keep_the_mean_rate_and_the_worst_lag_for_a_week() {
        let folder = tempfile::tempdir().unwrap();
        let control = crate::Control::open(folder.path()).await.unwrap();
        let (id, store) = (control.create_draft().await.unwrap(), &control.store);
        let reading = |rows_per_second, lag_ms| Reading { rows_per_second, lag_ms };
        for (second, rate, lag) in [(0, 10.0, None), (3, 20.0, Some(900)), (4, 30.0, None), (12, 100.0, Some(7))] {
            store.add_reading(&id, NOON + second, reading(rate, lag)).await.unwrap();
        }
        let fine = store.history(&id, NOON + 14, ChartRange::QuarterHour).await.unwrap();
        assert_eq!(fine.readings[177..], [Some(reading(20.0, Some(900))), None, Some(reading(100.0, Some(7)))]);
        assert_eq!(fine.from + 177 * 5, NOON);
        for range in &ChartRange::ALL[1..] {
            let wide = store.history(&id, NOON + 14, *range).await.unwrap();
            assert_eq!(wide.readings.last(), Some(&Some(reading(40.0, Some(900)))), "{range:?}");
        }

        for (days, rows_left) in [(2, 4), (10, 3)] {
            store.add_reading(&id, NOON + days * 86_400, reading(0.0, None)).await.unwrap();
            let (rows,): (i64,) = query_as("SELECT count(*) FROM readings").fetch_one(&store.0).await.unwrap();
            assert_eq!(rows, rows_left);
        }
    }
}
