//! The wizard's objects and settings.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use penstock_model::console::editing::ObjectsPlan;
use penstock_model::console::preview::{ColumnSummary, FilterTrial, Mistake, ScriptTrial};
use penstock_model::console::{ApiPreview, SettingsForm};
use penstock_model::{Check, DatabaseSelection};

use super::Reply;
#[cfg(feature = "ssr")]
use super::{control, reply};

#[server(prefix = "/console", endpoint = "list_columns", input = Json)]
pub async fn list_columns(id: String, database: String, table: String) -> Reply<Vec<ColumnSummary>> {
    reply(control()?.columns(&id, &database, &table).await)
}

/// The trials read the source's rows, so their names keep them from read-only users.
#[server(prefix = "/console", endpoint = "try_filter", input = Json)]
pub async fn try_filter(
    id: String,
    database: String,
    table: String,
    filter: String,
) -> Reply<Result<FilterTrial, Mistake>> {
    reply(control()?.try_filter(&id, &database, &table, &filter).await)
}

#[server(prefix = "/console", endpoint = "preview_syntax", input = Json)]
pub async fn preview_syntax(script: String) -> Reply<Option<Mistake>> {
    control()?;
    reply(Ok(penstock_control::Control::script_mistake(&script)))
}

#[server(prefix = "/console", endpoint = "try_script", input = Json)]
pub async fn try_script(
    id: String,
    database: String,
    table: String,
    script: String,
) -> Reply<Result<ScriptTrial, Mistake>> {
    reply(control()?.try_script(&id, &database, &table, &script).await)
}

#[server(prefix = "/console", endpoint = "list_resource_groups", input = Json)]
pub async fn list_resource_groups() -> Reply<Vec<String>> {
    reply(control()?.resource_groups().await)
}

#[server(prefix = "/console", endpoint = "preview_task_file", input = Json)]
pub async fn preview_task_file(id: String) -> Reply<String> {
    reply(control()?.export_task(&id).await.map(|(_, file)| file))
}

#[server(prefix = "/console", endpoint = "preview_api_calls", input = Json)]
pub async fn preview_api_calls(id: String) -> Reply<ApiPreview> {
    reply(control()?.api_preview(&id).await)
}

#[server(prefix = "/console", endpoint = "precheck_objects", input = Json)]
pub async fn precheck_objects(id: String, selection: Vec<DatabaseSelection>) -> Reply<ObjectsPlan> {
    reply(control()?.precheck_objects(&id, selection).await)
}

#[server(prefix = "/console", endpoint = "set_objects", input = Json)]
pub async fn set_objects(id: String, selection: Vec<DatabaseSelection>, accepted: Vec<Check>) -> Reply<()> {
    reply(control()?.set_objects(&id, selection, accepted).await)
}

#[server(prefix = "/console", endpoint = "set_settings", input = Json)]
pub async fn set_settings(id: String, name: String, settings: SettingsForm) -> Reply<()> {
    reply(control()?.set_settings(&id, name, settings).await)
}
