//! The task list, and running tasks.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use penstock_model::ServerSummary;
use penstock_model::console::{ChartRange, ConnectionForm, ConnectionUse, DdlHistory, History, Topology};

use super::Reply;
#[cfg(feature = "ssr")]
use super::{control, reply};

#[server(prefix = "/console", endpoint = "read_history", input = Json)]
pub async fn read_history(id: String, range: ChartRange) -> Reply<History> {
    reply(control()?.history(&id, range).await)
}

#[server(prefix = "/console", endpoint = "read_ddl_history", input = Json)]
pub async fn read_ddl_history(id: String, page: usize) -> Reply<DdlHistory> {
    reply(control()?.ddl_history(&id, page).await)
}

#[server(prefix = "/console", endpoint = "read_topology", input = Json)]
pub async fn read_topology() -> Reply<Topology> {
    reply(control()?.topology().await)
}

#[server(prefix = "/console", endpoint = "recopy_table", input = Json)]
pub async fn recopy_table(id: String, database: String, table: String) -> Reply<()> {
    reply(control()?.recopy(&id, database, table).await)
}

#[server(prefix = "/console", endpoint = "clone_task", input = Json)]
pub async fn clone_task(id: String) -> Reply<String> {
    reply(control()?.clone_task(&id).await)
}

#[server(prefix = "/console", endpoint = "import_task", input = Json)]
pub async fn import_task(text: String) -> Reply<String> {
    reply(control()?.import_task(&text).await)
}

#[server(prefix = "/console", endpoint = "list_connection_uses", input = Json)]
pub async fn list_connection_uses() -> Reply<Vec<ConnectionUse>> {
    reply(control()?.connection_uses().await)
}

#[server(prefix = "/console", endpoint = "update_connection", input = Json)]
pub async fn update_connection(id: i64, name: String, form: ConnectionForm) -> Reply<()> {
    reply(control()?.update_connection(id, &name, form).await)
}

#[server(prefix = "/console", endpoint = "test_connection", input = Json)]
pub async fn test_connection(id: i64) -> Reply<ServerSummary> {
    reply(control()?.test_connection(id).await)
}

/// Without a key, every row of the table that is refused.
#[server(prefix = "/console", endpoint = "skip_row", input = Json)]
pub async fn skip_row(id: String, database: String, table: String, key: Option<String>) -> Reply<()> {
    reply(control()?.skip_row(&id, penstock_model::RowSkip { database, table, key }).await)
}
