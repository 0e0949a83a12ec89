//! The downloads: a draft's assessment, and a task's file.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use leptos::config::LeptosOptions;
use penstock_control::{Control, Error};
use penstock_model::Problem;

const NAME_CHARS: usize = 60;

pub fn routes(control: Arc<Control>) -> Router<LeptosOptions> {
    let script = async |State(control): State<Arc<Control>>, Path(id): Path<String>| {
        answer(control.export_assessment(&id).await, "assessment.sql", "application/sql; charset=utf-8")
    };
    let task_file = async |State(control): State<Arc<Control>>, Query(query): Query<HashMap<String, String>>| {
        answer(control.export_task(query.get("id").map_or("", String::as_str)).await, "task.json", "application/json")
    };
    let routes = Router::new().route(&penstock_app::assessment_script("{id}"), get(script));
    routes.route("/console/read_task_file", get(task_file)).with_state(control)
}

fn answer(export: Result<(String, String), Error>, ending: &str, content_type: &str) -> Response {
    match export {
        Ok((task, text)) => {
            let disposition = format!("attachment; filename=\"{}\"", file_name(&task, ending));
            ([(CONTENT_TYPE, content_type.into()), (CONTENT_DISPOSITION, disposition)], text).into_response()
        }
        Err(error) => {
            let status = match error {
                Error::NoSuchTask => StatusCode::NOT_FOUND,
                Error::NotADraft | Error::Fields(_) => StatusCode::CONFLICT,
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
