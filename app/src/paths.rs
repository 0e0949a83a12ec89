//! The pages' URLs.

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_location, use_navigate, use_params_map};
use penstock_model::console::WizardStep;

pub const TASKS: &str = "/";
pub const CONNECTIONS: &str = "/connections";
pub const TOPOLOGY: &str = "/topology";
pub const SIGN_IN: &str = "/sign-in";
pub const ACCOUNT: &str = "/account";
pub const USERS: &str = "/users";
pub const CREDENTIALS: &str = "/credentials";
/// Not one of these pages, so a link to it needs `rel="external"`.
pub const API_REFERENCE: &str = "/api/v1/docs";
pub const AUDIT: &str = "/audit";
pub const CONTACTS: &str = "/contacts";

pub fn task_objects(id: &str) -> String {
    format!("/tasks/{id}/objects")
}

pub fn task_settings(id: &str) -> String {
    format!("/tasks/{id}/settings")
}

pub fn task(id: &str) -> String {
    format!("/tasks/{id}")
}

pub fn task_connections(id: &str) -> String {
    format!("/tasks/{id}/connections")
}

pub fn task_mapping(id: &str) -> String {
    format!("/tasks/{id}/mapping")
}

pub fn task_schedule(id: &str) -> String {
    format!("/tasks/{id}/schedule")
}

pub fn task_job(id: &str) -> String {
    format!("/tasks/{id}/job")
}

pub fn task_subscription(id: &str) -> String {
    format!("/tasks/{id}/subscription")
}

pub fn verification(id: &str) -> String {
    format!("/tasks/{id}/verification")
}

pub fn cutover(id: &str) -> String {
    format!("/tasks/{id}/cutover")
}

/// A download, so a link to it needs the `download` attribute.
pub fn task_file(id: &str) -> String {
    format!("/console/read_task_file?id={id}")
}

pub fn assessment_script(id: &str) -> String {
    format!("/tasks/{id}/assessment.sql")
}

pub fn repair_script(id: &str) -> String {
    format!("/tasks/{id}/repair.sql")
}

pub fn skipped_rows(id: &str) -> String {
    format!("/tasks/{id}/skipped.csv")
}

pub fn dirty_rows(id: &str, run: &str) -> String {
    format!("/tasks/{id}/runs/{run}/dirty.csv")
}

pub fn cutover_report(id: &str) -> String {
    format!("/tasks/{id}/cutover.txt")
}

pub fn wizard(id: &str, step: WizardStep) -> String {
    let step = match step {
        WizardStep::Connections => "connections",
        WizardStep::Job => "job",
        WizardStep::Schedule => "schedule",
        WizardStep::Subscription => "subscription",
        WizardStep::Objects => "objects",
        WizardStep::Mapping => "mapping",
        WizardStep::Settings => "settings",
        WizardStep::Precheck => "precheck",
        WizardStep::Review => "review",
    };
    format!("/tasks/{id}/setup/{step}")
}

/// The id in the present page's URL.
pub fn task_id() -> Memo<String> {
    let parameters = use_params_map();
    Memo::new(move |_| parameters.read().get("id").unwrap_or_default())
}

/// Replaces the query of the present page's URL, without a step in the browser's history.
pub fn query_setter() -> Callback<String> {
    let (navigate, path) = (use_navigate(), use_location().pathname);
    Callback::new(move |query: String| {
        let url = format!("{}{}{query}", path.get_untracked(), if query.is_empty() { "" } else { "?" });
        navigate(&url, NavigateOptions { replace: true, scroll: false, ..NavigateOptions::default() });
    })
}
