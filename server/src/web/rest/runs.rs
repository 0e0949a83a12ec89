//! Schedules, batch jobs and their runs.

use std::collections::BTreeMap;

use axum::Json;
use penstock_control::{Control, Error};
use penstock_model::console::{FormPart, JobForm, JobPreview, ScheduleForm, TaskKind};
use penstock_model::{MethodKind, RunPage, Schedule, TaskState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answer::{CSV, Download, NewTask};
use super::operation::{Api, Call};
use super::setup::given;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewJob {
    name: String,
    /// The text of a DataWorks or DataX script. Its datasources are saved connections.
    script: String,
    /// Each `name=expression`.
    #[serde(default)]
    parameters: Vec<String>,
    /// Without one, the job runs once, when it is started.
    schedule: Option<Schedule>,
    /// For the parameters of a job without a schedule. `None` is UTC.
    time_zone: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct JobScript {
    script: String,
    #[serde(default)]
    parameters: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ScheduleChange {
    /// Only a batch job can do without, and `null` takes its schedule away. Left out, it stays as it is.
    #[serde(default, deserialize_with = "given")]
    schedule: Option<Option<Schedule>>,
    /// How many runs' databases the method `new_database` keeps. `None` leaves that as it is, and 0 keeps all.
    keep: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct JobReading {
    /// The value that each would have.
    parameters: BTreeMap<String, String>,
    /// What the job passes over.
    notices: Vec<String>,
    /// Why it could not run, as when a saved connection has gone.
    mistake: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct NextRuns {
    next_runs: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct NewRun {
    /// The number of a job's earlier run, whose scheduled time the new one takes.
    again: Option<u64>,
}

fn scheduled(form: ScheduleForm, schedule: Option<Schedule>) -> ScheduleForm {
    ScheduleForm { repeats: schedule.is_some(), schedule: schedule.unwrap_or(form.schedule), ..form }
}

pub fn add(api: &mut Api) {
    api.tag = "Schedules and jobs";
    api.add(
        ("POST /jobs", "create_job"),
        "Make a draft of a batch job. It is a task like any other.",
        async |it: Call<NewJob>| {
            let NewJob { name, script, parameters, schedule, time_zone } = it.input;
            if schedule.as_ref().zip(time_zone.as_ref()).is_some_and(|(schedule, zone)| schedule.time_zone != *zone) {
                return Err(Error::field("time_zone", "The schedule has its own. Leave this one out."));
            }
            let mut unscheduled = ScheduleForm::default();
            unscheduled.schedule.time_zone = time_zone.unwrap_or_else(|| "UTC".into());
            let job = JobForm::of_script(&script, parameters.join("\n"));
            it.control.create_job(name, job, scheduled(unscheduled, schedule)).await.map(NewTask::of)
        },
    );
    api.add(("GET /tasks/{id}/job", "preview_job"), "See a batch job as a run would read it now", async |it: Call| {
        let form = Some(it.control.setup(&it.path.id).await?.form).filter(|form| form.kind == TaskKind::Job);
        let JobPreview { mistake, notices, parameters, .. } =
            it.control.preview_job(&it.path.id, &form.ok_or(Error::WrongKind)?.job).await?;
        let parameters = parameters.transpose().map_err(|cause| Error::field("parameters", cause))?;
        let (parameters, mistake) = (parameters.into_iter().flatten().collect(), mistake.map(|it| it.to_string()));
        Ok(Json(JobReading { parameters, notices, mistake }))
    });
    let summary = "Change a batch job's script. It holds from the next run.";
    api.add(("PUT /tasks/{id}/job", "set_job"), summary, async |it: Call<JobScript>| {
        let (setup, job) = (
            it.control.setup(&it.path.id).await?,
            JobForm::of_script(&it.input.script, it.input.parameters.join("\n")),
        );
        if setup.state != TaskState::Draft {
            return it.control.set_job(&setup.id, job).await;
        } else if setup.form.kind != TaskKind::Job {
            return Err(Error::WrongKind);
        }
        it.control.require_sound_job(&setup.id, &job).await?;
        it.control.save_draft(&setup.id, FormPart::Job { name: setup.form.connections.name, job: Box::new(job) }).await
    });
    api.add(
        ("PUT /tasks/{id}/schedule", "set_schedule"),
        "Change when a task runs",
        async |it: Call<ScheduleChange>| {
            let (setup, ScheduleChange { schedule, keep }) = (it.control.setup(&it.path.id).await?, it.input);
            let schedule = schedule.unwrap_or_else(|| setup.form.schedule().cloned());
            if !setup.form.kind.has_runs() {
                return Err(Error::WrongKind);
            } else if keep.is_some() && setup.form.method().is_none_or(|method| method.kind != MethodKind::NewDatabase)
            {
                return Err(Error::field("keep", "Only the method new_database keeps runs."));
            } else if schedule.is_none() && setup.form.method().is_some() {
                return Err(Error::field("schedule", "A scheduled migration needs one."));
            }
            schedule.as_ref().map(Control::next_runs).transpose()?;
            let mut form = scheduled(setup.form.schedule, schedule);
            form.method.keep = keep.or(form.method.keep).filter(|runs| *runs > 0);
            match setup.state {
                TaskState::Draft => it.control.save_draft(&setup.id, FormPart::Schedule(Box::new(form))).await,
                _ => it.control.set_schedule(&setup.id, form).await,
            }
        },
    );
    api.add(
        ("POST /schedule-preview", "preview_schedule"),
        "See a schedule's next five runs",
        async |it: Call<Schedule>| Ok(Json(NextRuns { next_runs: Control::next_runs(&it.input)? })),
    );
    api.add(("GET /tasks/{id}/runs", "read_runs"), "List the runs, newest first", async |it: Call| {
        let read = async |page| {
            let RunPage { runs, total } = it.control.run_history(&it.path.id, page).await?;
            Ok((runs.into_iter().map(|(run, _)| run).collect(), total))
        };
        it.paging.gather(RunPage::SIZE, read).await
    });
    api.add(("POST /tasks/{id}/runs", "run_now"), "Run now", async |it: Call<NewRun>| {
        it.control.run_now(&it.path.id, it.input.again).await
    });
    let summary = "Download a run's dirty rows, with their reasons";
    api.add(("GET /tasks/{id}/runs/{run}/dirty-rows", "download_dirty_rows"), summary, async |it: Call| {
        it.control.dirty_rows(&it.path.id, it.path.run).await.map(Download::<CSV>::of_file)
    });
}
