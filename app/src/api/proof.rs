//! Verification and cutover.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use penstock_model::CutoverReport;
use penstock_model::console::{CutoverView, VerificationView};

use super::Reply;
#[cfg(feature = "ssr")]
use super::{control, reply, visit};

#[server(prefix = "/console", endpoint = "read_verification", input = Json)]
pub async fn read_verification(id: String) -> Reply<VerificationView> {
    let sees_rows = visit().is_some_and(|visit| visit.viewer.may_change());
    reply(control()?.verification(&id).await.map(|view| if sees_rows { view } else { view.without_rows() }))
}

#[server(prefix = "/console", endpoint = "start_verification", input = Json)]
pub async fn start_verification(id: String, repair: bool) -> Reply<()> {
    reply(control()?.start_verification(&id, repair).await)
}

#[server(prefix = "/console", endpoint = "stop_verification", input = Json)]
pub async fn stop_verification(id: String) -> Reply<()> {
    control()?.stop_verification(&id).await;
    reply(Ok(()))
}

#[server(prefix = "/console", endpoint = "read_cutover", input = Json)]
pub async fn read_cutover(id: String) -> Reply<CutoverView> {
    reply(control()?.cutover(&id).await)
}

#[server(prefix = "/console", endpoint = "begin_cutover", input = Json)]
pub async fn begin_cutover(id: String, repair: bool) -> Reply<()> {
    reply(control()?.begin_cutover(&id, repair).await)
}

#[server(prefix = "/console", endpoint = "complete_cutover", input = Json)]
pub async fn complete_cutover(id: String, accepts_differences: bool) -> Reply<()> {
    reply(control()?.complete_cutover(&id, accepts_differences).await)
}

#[server(prefix = "/console", endpoint = "read_cutover_report", input = Json)]
pub async fn read_cutover_report(id: String) -> Reply<Option<CutoverReport>> {
    reply(control()?.cutover_report(&id).await)
}

#[server(prefix = "/console", endpoint = "create_reverse_task", input = Json)]
pub async fn create_reverse_task(id: String) -> Reply<String> {
    reply(control()?.create_reverse_task(&id).await)
}
