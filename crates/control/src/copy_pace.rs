//! How long the copy still needs, at the pace of its last two minutes.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use penstock_model::{Progress, TableStage};

const SPAN: Duration = Duration::from_mins(2);

/// When how many rows had been copied.
#[derive(Default)]
pub(crate) struct CopyPace(VecDeque<(Instant, u64)>);

impl CopyPace {
    pub fn note(&mut self, now: Instant, progress: &Progress) {
        let copied = progress.rows_copied();
        let began_anew = self.0.back().is_some_and(|(_, before)| copied < *before);
        // Time in which there was nothing to copy says nothing about the pace.
        if began_anew || progress.waits_for_copy_hours || rows_left(progress) == 0 {
            self.0.clear();
            return;
        }
        while self.0.pop_front_if(|(at, _)| now - *at > SPAN).is_some() {}
        self.0.push_back((now, copied));
    }

    /// `None` while no rows are arriving, or the source's estimates are used up.
    pub fn seconds_left(&self, progress: &Progress) -> Option<u64> {
        let ((began, first), (ended, last)) = (self.0.front()?, self.0.back()?);
        let (copied, left) = (last - first, rows_left(progress));
        let seconds = (*ended - *began).as_secs_f64() * left as f64 / copied as f64;
        (copied > 0 && left > 0).then_some(seconds.ceil() as u64)
    }
}

fn rows_left(progress: &Progress) -> u64 {
    let unfinished = progress.tables.iter().filter(|table| table.stage <= TableStage::Copying);
    unfinished.map(|table| table.rows_estimated.saturating_sub(table.rows_copied)).sum()
}

#[cfg(test)]
mod tests {
    use penstock_model::TableProgress;

    use super::*;

    #[test]
    fn only_the_recent_pace_counts() {
        let (mut pace, start) = (CopyPace::default(), Instant::now());
        let mut left_at = |second, rows_copied| {
            let table = TableProgress { rows_estimated: 10_000, rows_copied, ..TableProgress::default() };
            let progress = Progress { tables: vec![table], ..Progress::default() };
            pace.note(start + Duration::from_secs(second), &progress);
            pace.seconds_left(&progress)
        };
        assert_eq!([left_at(0, 0), left_at(10, 5000), left_at(125, 5115)], [None, Some(10), Some(4885)]);
        assert_eq!([left_at(130, 0), left_at(133, 0), left_at(136, 0), left_at(140, 12_000)], [None; 4]);
    }
}
