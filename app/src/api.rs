//! The server functions. Each hands its work to `penstock_control`.

pub mod access;
pub mod operations;
pub mod proof;
pub mod runs;
pub mod tracking;
pub mod wizard;

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use penstock_model::console::{
    Command, ConnectionForm, ConnectionsForm, Connectivity, DdlChoice, DdlPage, DdlQuery, FormPart, MappingForm,
    Refusal, SavedConnection, SourceTable, TableQuery, TaskDetail, TaskSetup, TaskSummary, WizardStep,
};
use penstock_model::{Check, ColumnOverride, DatabaseSummary, Problem, TableMapping};

/// A refusal is an ordinary answer. The outer error is for a request that got none.
pub type Reply<T> = Result<Result<T, Refusal>, ServerFnError>;

/// The server checks each call at its gate. This also covers the calls that a page makes while it is rendered.
#[cfg(feature = "ssr")]
fn control() -> Result<std::sync::Arc<penstock_control::Control>, ServerFnError> {
    let (control, visit) = control_for_anyone()?;
    if visit.viewer.may_read() { Ok(control) } else { Err(ServerFnError::new("nobody is signed in")) }
}

#[cfg(feature = "ssr")]
fn control_for_anyone()
-> Result<(std::sync::Arc<penstock_control::Control>, penstock_control::access::Visit), ServerFnError> {
    use_context().zip(visit()).ok_or_else(|| ServerFnError::new("the request has not passed the server's gate"))
}

#[cfg(feature = "ssr")]
pub fn visit() -> Option<penstock_control::access::Visit> {
    with_context(|request: &http::request::Parts| request.extensions.get().cloned()).flatten()
}

#[cfg(feature = "ssr")]
fn reply<T>(outcome: Result<T, penstock_control::Error>) -> Reply<T> {
    Ok(outcome.map_err(Refusal::from))
}

#[server(prefix = "/console", endpoint = "list_tasks", input = Json)]
pub async fn list_tasks() -> Reply<Vec<TaskSummary>> {
    reply(control()?.summaries().await)
}

#[server(prefix = "/console", endpoint = "read_task", input = Json)]
pub async fn read_task(id: String, query: TableQuery) -> Reply<TaskDetail> {
    reply(control()?.detail(&id, &query).await)
}

#[server(prefix = "/console", endpoint = "command_task", input = Json)]
pub async fn command_task(id: String, command: Command) -> Reply<()> {
    reply(control()?.command(&id, command).await)
}

#[server(prefix = "/console", endpoint = "delete_task", input = Json)]
pub async fn delete_task(id: String) -> Reply<Option<Problem>> {
    reply(control()?.delete(&id).await)
}

#[server(prefix = "/console", endpoint = "reconnect_task", input = Json)]
pub async fn reconnect_task(id: String, form: ConnectionsForm) -> Reply<Connectivity> {
    reply(control()?.reconnect(&id, form).await)
}

#[server(prefix = "/console", endpoint = "create_draft", input = Json)]
pub async fn create_draft() -> Reply<String> {
    reply(control()?.create_draft().await)
}

#[server(prefix = "/console", endpoint = "read_setup", input = Json)]
pub async fn read_setup(id: String) -> Reply<TaskSetup> {
    reply(control()?.setup(&id).await)
}

#[server(prefix = "/console", endpoint = "save_draft", input = Json)]
pub async fn save_draft(id: String, part: FormPart) -> Reply<()> {
    reply(control()?.save_draft(&id, part).await)
}

#[server(prefix = "/console", endpoint = "test_connectivity", input = Json)]
pub async fn test_connectivity(id: String) -> Reply<Connectivity> {
    reply(control()?.test_connectivity(&id).await)
}

#[server(prefix = "/console", endpoint = "complete_step", input = Json)]
pub async fn complete_step(id: String, step: WizardStep) -> Reply<()> {
    reply(control()?.complete_step(&id, step).await)
}

#[server(prefix = "/console", endpoint = "browse_source", input = Json)]
pub async fn browse_source(id: String) -> Reply<Vec<DatabaseSummary>> {
    reply(control()?.browse(&id).await)
}

#[server(prefix = "/console", endpoint = "list_mapped_tables", input = Json)]
pub async fn list_mapped_tables(id: String) -> Reply<Vec<SourceTable>> {
    reply(control()?.mapped_tables(&id).await)
}

#[server(prefix = "/console", endpoint = "preview_mapping", input = Json)]
pub async fn preview_mapping(id: String, form: MappingForm, tables: Vec<SourceTable>) -> Reply<Vec<TableMapping>> {
    reply(control()?.preview_mapping(&id, form, tables).await)
}

#[server(prefix = "/console", endpoint = "set_overrides", input = Json)]
pub async fn set_overrides(id: String, overrides: Vec<ColumnOverride>) -> Reply<()> {
    reply(control()?.set_overrides(&id, overrides).await)
}

#[server(prefix = "/console", endpoint = "start_precheck", input = Json)]
pub async fn start_precheck(id: String) -> Reply<()> {
    reply(control()?.start_precheck(&id).await)
}

#[server(prefix = "/console", endpoint = "ignore_alert", input = Json)]
pub async fn ignore_alert(id: String, check: Check, ignored: bool) -> Reply<()> {
    reply(control()?.set_ignored(&id, check, ignored).await)
}

#[server(prefix = "/console", endpoint = "read_ddl", input = Json)]
pub async fn read_ddl(id: String, query: DdlQuery) -> Reply<DdlPage> {
    reply(control()?.ddl_page(&id, &query).await)
}

#[server(prefix = "/console", endpoint = "decide_ddl", input = Json)]
pub async fn decide_ddl(id: String, item: String, checksum: String, choice: DdlChoice) -> Reply<()> {
    reply(control()?.decide(&id, item, checksum, choice).await)
}

#[server(prefix = "/console", endpoint = "forget_assessment", input = Json)]
pub async fn forget_assessment(id: String) -> Reply<()> {
    control()?.forget_assessment(&id);
    reply(Ok(()))
}

#[server(prefix = "/console", endpoint = "list_connections", input = Json)]
pub async fn list_connections() -> Reply<Vec<SavedConnection>> {
    reply(control()?.saved_connections().await)
}

#[server(prefix = "/console", endpoint = "save_connection", input = Json)]
pub async fn save_connection(name: String, form: ConnectionForm, task: Option<String>) -> Reply<()> {
    reply(control()?.save_connection(&name, form, task.as_deref()).await)
}

#[server(prefix = "/console", endpoint = "delete_connection", input = Json)]
pub async fn delete_connection(id: i64) -> Reply<()> {
    reply(control()?.delete_connection(id).await)
}
