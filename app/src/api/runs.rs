//! Schedules, batch jobs and their runs.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use penstock_model::console::{JobForm, JobPreview, ScheduleForm};
use penstock_model::{RunPage, Schedule};

use super::Reply;
#[cfg(feature = "ssr")]
use super::{control, reply};

#[server(prefix = "/console", endpoint = "preview_schedule", input = Json)]
pub async fn preview_schedule(schedule: Schedule) -> Reply<Vec<String>> {
    control()?;
    reply(penstock_control::Control::next_runs(&schedule))
}

#[server(prefix = "/console", endpoint = "preview_job", input = Json)]
pub async fn preview_job(id: String, job: JobForm) -> Reply<JobPreview> {
    reply(control()?.preview_job(&id, &job).await)
}

#[server(prefix = "/console", endpoint = "set_schedule", input = Json)]
pub async fn set_schedule(id: String, schedule: ScheduleForm) -> Reply<()> {
    reply(control()?.set_schedule(&id, schedule).await)
}

#[server(prefix = "/console", endpoint = "set_job", input = Json)]
pub async fn set_job(id: String, job: JobForm) -> Reply<()> {
    reply(control()?.set_job(&id, job).await)
}

#[server(prefix = "/console", endpoint = "read_runs", input = Json)]
pub async fn read_runs(id: String, page: usize) -> Reply<RunPage> {
    reply(control()?.run_history(&id, page).await)
}

/// `again` is the number of a job's run, whose scheduled time the new one takes.
#[server(prefix = "/console", endpoint = "run_now", input = Json)]
pub async fn run_now(id: String, again: Option<u64>) -> Reply<()> {
    reply(control()?.run_now(&id, again).await)
}
