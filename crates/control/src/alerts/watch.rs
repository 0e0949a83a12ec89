//! Decides when one task's troubles begin and end. Each is told once, and so is its end.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use jiff::{SignedDuration, Timestamp};
use penstock_model::{AlertSettings, Problem, Progress, RunsSummary, Stage};

use super::message::{Alert, Status, Trouble};
use super::quoted;

/// A trouble that comes and goes is told at most this often. A failure is exempt, since only a person or a schedule ends it.
const QUIET: Duration = Duration::from_mins(10);

/// The troubles that have been told and are not over, each with its cause's code if it is a failure.
pub(super) type Open = BTreeMap<Trouble, String>;

pub(super) enum Condition<'a> {
    Running(&'a Progress),
    Failed(&'a Problem),
    Finished,
    /// Nothing begins or ends while a task is paused.
    Still,
}

impl<'a> Condition<'a> {
    /// A run's failure lasts until another run has succeeded.
    pub fn of_running(progress: &'a Progress, runs: Option<&'a RunsSummary>) -> Self {
        match runs.map(|runs| (runs.last_problem(), &runs.open)) {
            Some((Some(problem), _)) => Self::Failed(problem),
            Some((None, None)) => Self::Finished,
            _ => Self::Running(progress),
        }
    }
}

pub(super) struct Subject<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub settings: &'a AlertSettings,
    pub change_log_mb: u64,
}

enum Reading {
    Present(String),
    Absent,
    Unknown,
    /// The settings do not ask for it.
    Unwatched,
}

#[derive(Default)]
pub(super) struct Watch {
    pub open: Open,
    /// Since when each trouble has looked other than `open` says.
    changing_since: BTreeMap<Trouble, Instant>,
    told_at: BTreeMap<Trouble, Instant>,
}

impl Watch {
    pub fn with(open: Open) -> Self {
        Self { open, ..Self::default() }
    }

    pub fn look(&mut self, task: &Subject, condition: &Condition, now: Instant) -> Vec<Alert> {
        let (hold, code) = match condition {
            Condition::Failed(problem) => (Duration::ZERO, problem.code.as_str()),
            Condition::Finished => (Duration::ZERO, ""),
            Condition::Running(_) | Condition::Still => (Duration::from_secs(task.settings.hold_seconds.into()), ""),
        };
        let mut alerts = Vec::new();
        for trouble in Trouble::ALL {
            let detail = match read(trouble, task, condition) {
                Reading::Present(detail) if self.open.get(&trouble).is_none_or(|told| told != code) => Some(detail),
                Reading::Absent if self.open.contains_key(&trouble) => None,
                unchanged => {
                    self.changing_since.remove(&trouble);
                    if matches!(unchanged, Reading::Unwatched) {
                        self.open.remove(&trouble);
                    }
                    continue;
                }
            };
            let has_lasted = now - *self.changing_since.entry(trouble).or_insert(now) >= hold;
            let was_just_told = self.told_at.get(&trouble).is_some_and(|at| now - *at < QUIET);
            if !has_lasted || (detail.is_some() && was_just_told && trouble != Trouble::Failure) {
                continue;
            }
            self.changing_since.remove(&trouble);
            if detail.is_some() {
                self.open.insert(trouble, code.into());
                self.told_at.insert(trouble, now);
            } else {
                self.open.remove(&trouble);
            }
            if detail.is_some() || task.settings.on_recovery {
                alerts.push(alert(trouble, task, detail));
            }
        }
        alerts
    }
}

/// Without `detail`, the trouble is over.
fn alert(trouble: Trouble, task: &Subject, detail: Option<String>) -> Alert {
    Alert {
        status: if detail.is_some() { Status::Firing } else { Status::Resolved },
        trouble: Some(trouble),
        task_id: task.id.into(),
        task: task.name.into(),
        summary: trouble.summary(&quoted(task.name), detail.is_some()),
        detail: detail.unwrap_or_default(),
        at: Timestamp::now(),
    }
}

fn read(trouble: Trouble, task: &Subject, condition: &Condition) -> Reading {
    let AlertSettings { on_failure, lag_seconds, change_log_percent, .. } = *task.settings;
    let is_watched = match trouble {
        Trouble::Failure | Trouble::Retrying => on_failure,
        Trouble::Lag => lag_seconds.is_some(),
        Trouble::ChangeLog => change_log_percent.is_some(),
    };
    let progress = match condition {
        _ if !is_watched => return Reading::Unwatched,
        Condition::Running(progress) => progress,
        Condition::Failed(problem) if trouble == Trouble::Failure => return Reading::Present(described(problem)),
        Condition::Finished => return Reading::Absent,
        Condition::Failed(_) | Condition::Still => return Reading::Unknown,
    };
    // A run that has yet to read its checkpoint shows nothing wrong, and proves nothing.
    let absent = if progress.stage == Stage::Connecting { Reading::Unknown } else { Reading::Absent };
    match (trouble, &progress.retry) {
        (Trouble::Failure | Trouble::Retrying, None) => absent,
        (Trouble::Failure, Some(_)) => Reading::Unknown,
        (Trouble::Retrying, Some(retry)) => Reading::Present(described(&retry.problem)),
        (Trouble::Lag, _) => match (progress.lag_ms, lag_seconds.unwrap_or_default()) {
            (Some(lag_ms), most) if lag_ms > u64::from(most) * 1000 => {
                let lag = SignedDuration::from_secs((lag_ms / 1000).cast_signed());
                Reading::Present(format!("The destination is {lag:#} behind. The threshold is {most} s."))
            }
            (Some(_), _) => Reading::Absent,
            (None, _) => Reading::Unknown,
        },
        (Trouble::ChangeLog, _) => {
            let (held, cap) = (progress.backlog_bytes, task.change_log_mb.saturating_mul(1 << 20));
            if u128::from(held) * 100 < u128::from(cap) * u128::from(change_log_percent.unwrap_or_default()) {
                return absent;
            }
            let risk = "At the cap capture pauses, and the source may purge logs that the task still needs.";
            Reading::Present(format!("It holds {} of {}. {risk}", ByteSize(held), ByteSize(cap)))
        }
    }
}

fn described(problem: &Problem) -> String {
    format!("{} [{}]\n{}", quoted(&problem.message), problem.code, quoted(&problem.remedy))
}

#[cfg(test)]
mod tests {
    use penstock_model::Retry;

    use super::*;
    use crate::error::problem;

    struct Bench(Watch, AlertSettings, Instant);

    impl Bench {
        fn new(settings: AlertSettings) -> Self {
            Self(Watch::default(), settings, Instant::now())
        }

        /// What is told while the condition lasts for so many seconds.
        fn told(&mut self, seconds: u32, condition: Condition) -> Vec<String> {
            let task = Subject { id: "1", name: "shop", settings: &self.1, change_log_mb: 100 };
            let mut told = Vec::new();
            for _ in 0..seconds {
                self.2 += Duration::from_secs(1);
                told.extend(self.0.look(&task, &condition, self.2).into_iter().map(|alert| alert.summary));
            }
            told
        }
    }

    fn streaming(lag_seconds: u64, backlog_mb: u64) -> Progress {
        let (lag_ms, backlog_bytes) = (Some(lag_seconds * 1000), backlog_mb << 20);
        Progress { stage: Stage::Stream, lag_ms, backlog_bytes, ..Progress::default() }
    }

    #[test]
    fn a_trouble_that_comes_and_goes_makes_no_flood() {
        let (mut bench, behind, well) = (Bench::new(AlertSettings::default()), streaming(301, 79), streaming(300, 0));
        let mut flap = |times, seconds| -> usize {
            let mut told = |progress| bench.told(seconds, Condition::Running(progress)).len();
            (0..times).map(|_| told(&behind) + told(&well)).sum()
        };
        assert_eq!(flap(100, 20), 0);
        assert_eq!(flap(5, 60), 2);
        assert_eq!(bench.told(86_400, Condition::Running(&behind)), ["shop is lagging"]);
        assert!(bench.told(3600, Condition::Still).is_empty());
        assert_eq!(bench.told(60, Condition::Running(&well)), ["shop has caught up"]);
    }

    #[test]
    fn a_failure_is_told_at_once_and_again_only_for_another_cause() {
        let (mut bench, disk) = (Bench::new(AlertSettings::default()), problem("disk", "", ""));
        assert_eq!(bench.told(1, Condition::Failed(&disk)), ["shop has failed"]);
        assert!(bench.told(100, Condition::Running(&Progress::default())).is_empty());
        assert!(bench.told(10, Condition::Running(&streaming(0, 0))).is_empty());
        assert!(bench.told(100, Condition::Failed(&disk)).is_empty());
        assert_eq!(bench.told(100, Condition::Failed(&problem("value", "", ""))), ["shop has failed"]);
        assert_eq!(bench.told(1, Condition::Finished), ["shop has recovered from its failure"]);
    }

    #[test]
    fn retrying_is_told_once_it_has_lasted() {
        let retry = Some(Retry { problem: problem("connection", "", ""), attempt: 1, gives_up_at_ms: 0 });
        let (mut bench, cut_off) = (Bench::new(AlertSettings::default()), Progress { retry, ..Progress::default() });
        assert!(bench.told(30, Condition::Running(&cut_off)).is_empty());
        assert_eq!(bench.told(3600, Condition::Running(&cut_off)), ["shop keeps retrying"]);
        assert_eq!(bench.told(31, Condition::Running(&streaming(0, 0))), ["shop has recovered from its fault"]);
    }

    #[test]
    fn only_what_the_settings_ask_for_is_told() {
        let mut bench = Bench::new(AlertSettings {
            on_failure: false,
            lag_seconds: None,
            on_recovery: false,
            ..Default::default()
        });
        assert_eq!(bench.told(60, Condition::Running(&streaming(999, 80))), ["The change log of shop is nearly full"]);
        assert!(bench.told(60, Condition::Failed(&problem("disk", "", ""))).is_empty());
        assert!(bench.told(60, Condition::Running(&streaming(0, 0))).is_empty());
        assert!(bench.0.open.is_empty());
    }
}
