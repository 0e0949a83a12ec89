//! Tasks' figures, as Prometheus reads them.

use std::sync::atomic::AtomicU64;

use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use penstock_model::TaskState;
use penstock_model::console::TaskSummary;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;
/// A name, its help, and how it is read from a task.
type Metric<T> = (&'static str, &'static str, fn(&TaskSummary) -> T);

const STATES: [(TaskState, &str); 7] = [
    (TaskState::Running, "running"),
    (TaskState::Retrying, "retrying"),
    (TaskState::Scheduled, "scheduled"),
    (TaskState::Finishing, "finishing"),
    (TaskState::Paused, "paused"),
    (TaskState::Finished, "finished"),
    (TaskState::Failed, "failed"),
];
const GAUGES: [Metric<Option<f64>>; 6] = [
    ("task_lag_seconds", "The age of the oldest change that the destination lacks", |task| {
        task.lag_ms.map(|lag| lag as f64 / 1000.0)
    }),
    ("task_rows_per_second", "Rows copied and changes applied, over the last few seconds", |task| task.rows_per_second),
    ("task_backlog_bytes", "Captured and not yet applied", |task| Some(task.backlog_bytes as f64)),
    ("task_backlog_cap_bytes", "The backlog at which capture pauses", |task| Some(task.backlog_cap_bytes as f64)),
    ("task_last_run_failed", "1 if the latest run of a scheduled migration or a batch job has failed", |task| {
        Some(u8::from(task.runs.as_ref()?.last.as_ref()?.problem().is_some()).into())
    }),
    ("task_copy_done_ratio", "The share of rows copied", |task| Some(task.copy_done)),
];
const COUNTERS: [Metric<u64>; 4] = [
    ("task_rows_copied", "Rows written by the copy", |task| task.rows_copied),
    ("task_changes_applied", "Inserts, updates and deletes applied from the stream", |task| task.changes_applied),
    ("task_changes_left_out", "Changes left out by operations, filters or the script", |task| task.changes_left_out),
    ("task_conflicts", "Rows that were missing or already there, and were overwritten", |task| task.conflicts),
];

pub fn answer(tasks: &[TaskSummary]) -> Response {
    let mut text = String::new();
    match encode(&mut text, &registry(tasks)) {
        Ok(()) => ([(CONTENT_TYPE, OPEN_METRICS)], text).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

pub fn refusal(advice: &'static str) -> Response {
    (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], advice).into_response()
}

/// Made anew for each scrape, so that a deleted task leaves no series behind.
fn registry(tasks: &[TaskSummary]) -> Registry {
    let labels = |task: &TaskSummary| vec![("task_id", task.id.clone()), ("task", task.name.clone())];
    let mut registry = Registry::with_prefix("penstock");
    registry.register("build", "The running version", Info::new(vec![("version", env!("CARGO_PKG_VERSION"))]));
    let states = Family::<Labels, Gauge>::default();
    for task in tasks {
        for (state, name) in STATES {
            let labels = [labels(task), vec![("state", name.into())]].concat();
            states.get_or_create(&labels).set((task.state == state).into());
        }
    }
    registry.register("task_state", "1 for the state that the task is in", states);
    for (name, help, read) in GAUGES {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for (task, value) in tasks.iter().filter_map(|task| Some((task, read(task)?))) {
            family.get_or_create(&labels(task)).set(value);
        }
        registry.register(name, help, family);
    }
    for (name, help, read) in COUNTERS {
        let family = Family::<Labels, Counter>::default();
        for task in tasks {
            family.get_or_create(&labels(task)).inc_by(read(task));
        }
        registry.register(name, help, family);
    }
    registry
}
