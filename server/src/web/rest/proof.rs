//! Verification and cutover.

use axum::Json;
use penstock_control::Error;
use schemars::JsonSchema;
use serde::Deserialize;

use super::answer::{Download, NewTask, SQL, TEXT};
use super::operation::{Api, Call};
use crate::web::export::cutover_text;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct Verifying {
    /// Write the source's rows over those that differ.
    repair: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct Completing {
    accepts_differences: bool,
}

pub fn add(api: &mut Api) {
    api.tag = "Verification and cutover";
    api.add(
        ("POST /tasks/{id}/verification", "start_verification"),
        "Begin to compare both ends",
        async |it: Call<Verifying>| it.control.start_verification(&it.path.id, it.input.repair).await,
    );
    let summary = "Read the latest verification. Only an admin sees rows.";
    api.add(("GET /tasks/{id}/verification", "read_verification"), summary, async |it: Call| {
        let view = it.control.verification(&it.path.id).await?;
        Ok(Json(if it.visit.viewer.may_change() { view } else { view.without_rows() }))
    });
    api.add(("DELETE /tasks/{id}/verification", "stop_verification"), "Stop a verification", async |it: Call| {
        it.control.stop_verification(&it.path.id).await;
        it.control.verification(&it.path.id).await.map(drop)
    });
    let summary = "Download the SQL that would repair the differences";
    api.add(("GET /tasks/{id}/verification/script", "download_repair_script"), summary, async |it: Call| {
        it.control.repair_script(&it.path.id).await.map(Download::<SQL>::of_file)
    });
    let summary = "Begin the cutover. It verifies in full, and then waits at the step `verified`.";
    api.add(("POST /tasks/{id}/cutover", "begin_cutover"), summary, async |it: Call<Verifying>| {
        it.control.begin_cutover(&it.path.id, it.input.repair).await
    });
    api.add(("GET /tasks/{id}/cutover", "read_cutover"), "Read how far the cutover has come", async |it: Call| {
        it.control.cutover(&it.path.id).await.map(Json)
    });
    let summary = "Confirm that the writes have stopped. What has changed is verified, and the task finishes.";
    api.add(("POST /tasks/{id}/cutover/complete", "complete_cutover"), summary, async |it: Call<Completing>| {
        it.control.complete_cutover(&it.path.id, it.input.accepts_differences).await
    });
    api.add(
        ("GET /tasks/{id}/cutover/report", "read_cutover_report"),
        "Read a finished task's report",
        async |it: Call| it.control.cutover_report(&it.path.id).await?.map(Json).ok_or(Error::CannotCutOver),
    );
    let summary = "Download a finished task's report as text";
    api.add(("GET /tasks/{id}/cutover/report/text", "read_cutover_text"), summary, async |it: Call| {
        cutover_text(&it.control, &it.path.id).await.map(Download::<TEXT>::of_text)
    });
    api.add(
        ("POST /tasks/{id}/cutover/reverse", "create_reverse_task"),
        "Make a draft of the way back",
        async |it: Call| it.control.create_reverse_task(&it.path.id).await.map(NewTask::of),
    );
}
