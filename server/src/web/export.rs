//! The downloads.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use leptos::config::LeptosOptions;
use penstock_app::paths;
use penstock_control::access::{Right, Visit};
use penstock_control::{Control, Error};
use penstock_model::Problem;
use tokio_util::io::ReaderStream;

const NAME_CHARS: usize = 60;

pub fn routes(control: Arc<Control>) -> Router<LeptosOptions> {
    let script = async |State(control): State<Arc<Control>>, Path(id): Path<String>| {
        answer(control.export_assessment(&id).await, "assessment.sql", "application/sql; charset=utf-8")
    };
    let task_file = async |State(control): State<Arc<Control>>, Query(query): Query<HashMap<String, String>>| {
        answer(control.export_task(query.get("id").map_or("", String::as_str)).await, "task.json", "application/json")
    };
    let repairs =
        async |State(control): State<Arc<Control>>, Extension(visit): Extension<Visit>, Path(id): Path<String>| {
            let script = async {
                control.repair_script(&id).await.map(|(task, file)| (task, Body::from_stream(ReaderStream::new(file))))
            };
            with_rows(&visit, script, "repair.sql", "application/sql; charset=utf-8").await
        };
    let skipped =
        async |State(control): State<Arc<Control>>, Extension(visit): Extension<Visit>, Path(id): Path<String>| {
            with_rows(&visit, control.export_skipped(&id), "skipped.csv", "text/csv; charset=utf-8").await
        };
    let dirty = async |State(control): State<Arc<Control>>,
                       Extension(visit): Extension<Visit>,
                       Path((id, run)): Path<(String, u64)>| {
        let rows = async {
            control.dirty_rows(&id, run).await.map(|(task, file)| (task, Body::from_stream(ReaderStream::new(file))))
        };
        with_rows(&visit, rows, "dirty.csv", "text/csv; charset=utf-8").await
    };
    let report = async |State(control): State<Arc<Control>>, Path(id): Path<String>| {
        answer(cutover_text(&control, &id).await, "cutover.txt", "text/plain; charset=utf-8")
    };
    Router::new()
        .route(&paths::assessment_script("{id}"), get(script))
        .route(&paths::repair_script("{id}"), get(repairs))
        .route(&paths::skipped_rows("{id}"), get(skipped))
        .route(&paths::dirty_rows("{id}", "{run}"), get(dirty))
        .route(&paths::cutover_report("{id}"), get(report))
        .route("/console/read_task_file", get(task_file))
        .with_state(control)
}

/// The task's name, and its report.
pub(super) async fn cutover_text(control: &Control, id: &str) -> Result<(String, String), Error> {
    let report = control.cutover_report(id).await?.ok_or(Error::CannotCutOver)?;
    Ok((report.task.clone(), penstock_app::cutover_text(&report)))
}

/// Only admins see the servers' data.
async fn with_rows<Content: IntoResponse>(
    visit: &Visit,
    export: impl Future<Output = Result<(String, Content), Error>>,
    ending: &str,
    content_type: &str,
) -> Response {
    match Right::Change.check(&visit.viewer) {
        Ok(()) => answer(export.await, ending, content_type),
        Err(_) => (StatusCode::FORBIDDEN, "Only an admin can download rows.").into_response(),
    }
}

fn answer(export: Result<(String, impl IntoResponse), Error>, ending: &str, content_type: &str) -> Response {
    match export {
        Ok((task, text)) => {
            let disposition = format!("attachment; filename=\"{}\"", file_name(&task, ending));
            ([(CONTENT_TYPE, content_type.into()), (CONTENT_DISPOSITION, disposition)], text).into_response()
        }
        Err(error) => {
            let status = match error {
                Error::NoSuchTask | Error::NoSuchRun => StatusCode::NOT_FOUND,
                Error::NotADraft
                | Error::Fields(_)
                | Error::NotVerified
                | Error::CannotCutOver
                | Error::NotStarted
                | Error::WrongKind => StatusCode::CONFLICT,
                _ => StatusCode::BAD_GATEWAY,
            };
            (status, Problem::from(error).to_string()).into_response()
        }
    }
}

/// A task's name can be any text, so only its plain words reach the header.
fn file_name(task: &str, ending: &str) -> String {
    let task: String = task.chars().take(NAME_CHARS).collect();
    let words = task.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.chain([ending]).collect::<Vec<_>>().join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_header() {
        assert_eq!(file_name("../a\"; b\r\nSet-Cookie: c", "assessment.sql"), "a-b-Set-Cookie-c-assessment.sql");
        assert_eq!(file_name("订单", "task.json"), "task.json");
    }
}
