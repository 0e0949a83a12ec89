//! The console's batch jobs. Their passwords are those of saved connections, and never in the script.

use std::sync::{Arc, LazyLock};

use jiff::Zoned;
use jiff::tz::TimeZone;
use penstock_model::console::{JobForm, JobPreview, TaskForm, TaskKind};
use penstock_model::job::Job;
use penstock_model::{EventLevel, FieldError, Problem, TaskState};
use regex::Regex;

use super::fields::fields_of;
use super::{Datasources, ParameterError, Parameters, RunFacts, parse};
use crate::error::problem;
use crate::runs::{Timetable, now};
use crate::{Control, Error};

/// It goes by the text, since a script that is being typed need not be JSON yet.
static PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)(["']?\bpassword["']?\s*:\s*)(?:"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[0-9][^\s,}]*)"#)
        .expect("it is constant")
});
static PASSWORD_IN_URL: LazyLock<Regex> = LazyLock::new(|| {
    let as_option = r#"(jdbc:[^"'\s]*[?&]password=)[^&"'\s]*"#;
    let after_user = r#"((?:jdbc:[^/"'\s]*|mysql|oracle)://[^:/@"'\s]*:)[^"'\s]*(@)"#;
    Regex::new(&format!("(?i){as_option}|{after_user}")).expect("it is constant")
});

/// Empties each password.
pub(super) fn without_passwords(script: &str) -> String {
    let blank = |found: &regex::Captures| match found[1].starts_with(['"', '\'']) {
        true => format!("{}\"\"", &found[1]),
        // Without a quote before it, the word is part of some text.
        false => found[0].to_owned(),
    };
    PASSWORD_IN_URL.replace_all(&PASSWORD.replace_all(script, blank), "${1}${2}${3}").into()
}

fn parameters(id: &str, form: &JobForm, scheduled_at: Zoned, run: u64) -> Result<Parameters, ParameterError> {
    let facts = RunFacts { scheduled_at, now: now(), node: crc32fast::hash(id.as_bytes()), run };
    Parameters::new(form.parameters.lines(), &facts)
}

/// In the task's time zone.
fn present(form: &TaskForm) -> Zoned {
    now().to_zoned(Timetable::zone_of(&form.schedule.schedule).unwrap_or(TimeZone::UTC))
}

impl Control {
    pub(crate) async fn read_job(
        &self,
        id: &str,
        form: &JobForm,
        scheduled_at: Zoned,
        run: u64,
    ) -> Result<Job, Problem> {
        let invalid = |cause: String| problem("job-invalid", cause, "Mend the job's script. Nothing was written.");
        let parameters = parameters(id, form, scheduled_at, run).map_err(|cause| invalid(cause.to_string()))?;
        let datasources = Datasources::saved(&self.store, &self.vault).await?;
        let read = parse(&form.text(), &parameters, &datasources);
        read.map(|(job, _)| job).map_err(|cause| invalid(cause.mistake.message))
    }

    pub(crate) async fn present_job(&self, id: &str, form: &TaskForm) -> Result<Job, Problem> {
        self.read_job(id, &form.job, present(form), 0).await
    }

    /// As a run would read it now.
    pub async fn preview_job(&self, id: &str, form: &JobForm) -> Result<JobPreview, Error> {
        Ok(self.look_at_job(id, form).await?.0)
    }

    async fn look_at_job(&self, id: &str, form: &JobForm) -> Result<(JobPreview, [Vec<String>; 2]), Error> {
        let parameters = match parameters(id, form, present(&self.head(id).await?.form), 0) {
            Ok(parameters) => parameters,
            Err(cause) => {
                return Ok((
                    JobPreview { parameters: Some(Err(cause.to_string())), ..Default::default() },
                    Default::default(),
                ));
            }
        };
        let (datasources, text) = (Datasources::saved(&self.store, &self.vault).await?, form.text());
        let read = |text: &str| parse(text, &parameters, &datasources);
        let (parsed, json) = (read(&text), |text: &str| serde_json::from_str::<serde_json::Value>(text).ok());
        let says_the_same = |other: &str| json(other) == json(&text) || (parsed.is_ok() && read(other) == parsed);
        let preview = JobPreview {
            fields: fields_of(&text).filter(|fields| says_the_same(&fields.script())),
            notices: parsed.as_ref().map(|(job, _)| job.notices.clone()).unwrap_or_default(),
            mistake: parsed.as_ref().err().cloned(),
            parameters: Some(Ok(parameters.assigned.clone())),
        };
        Ok((preview, parsed.map(|(_, names)| names).unwrap_or_default()))
    }

    /// The form as it is stored.
    pub(crate) async fn storable_job(&self, id: &str, mut form: JobForm) -> Result<JobForm, Error> {
        form.script = form.script.as_deref().map(without_passwords);
        form.datasources = self.look_at_job(id, &form).await?.1;
        Ok(form)
    }

    pub async fn require_sound_job(&self, id: &str, form: &JobForm) -> Result<(), Error> {
        let JobPreview { mistake, parameters, .. } = self.preview_job(id, form).await?;
        let of_parameters = parameters.and_then(Result::err).map(|message| (JobForm::PARAMETERS_FIELD.into(), message));
        let of_script = mistake.map(|it| match form.script {
            Some(_) => (JobForm::SCRIPT_FIELD.into(), it.to_string()),
            None => (format!("job.{}", it.field), it.advice().into()),
        });
        let errors = of_parameters.into_iter().chain(of_script).map(|(field, message)| FieldError { field, message });
        Error::unless_empty(errors.collect())
    }

    /// For a job that has started. It holds from the next run.
    pub async fn set_job(self: &Arc<Self>, id: &str, job: JobForm) -> Result<(), Error> {
        self.change(id, |control, mut task| async move {
            match (task.state, task.form.kind) {
                (TaskState::Draft, _) => return Err(Error::NotStarted),
                (_, TaskKind::Job) => task.form.job = control.storable_job(&task.id, job).await?,
                _ => return Err(Error::WrongKind),
            }
            control.require_sound_job(&task.id, &task.form.job).await?;
            control.store.put_form(&task.id, &task.form).await?;
            control.note(&task.id, EventLevel::Info, "Changed the job.").await;
            Ok(())
        })
        .await
    }
}
