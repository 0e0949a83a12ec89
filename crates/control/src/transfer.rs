//! Cloning a task, and its way to and from a task file.

use penstock_model::console::{ConnectionsForm, JobForm, PasswordInput, TaskForm, TaskKind, WizardStep};
use penstock_model::{EventLevel, Secret, TaskDefinition};
use serde_json::Value;

use crate::store::TaskRecord;
use crate::task_file::{self, TaskFileError};
use crate::{Control, Error, job};

const FILE_FIELD: &str = "file";
/// Stands for the value of a variable while the file is read.
const UNKNOWN: &str = "value-of-a-variable";
/// Leaves room for the suffix within the limit of a name.
const CLONED_NAME_CHARS: usize = 120;

/// A password that was a variable, and is now empty.
pub(crate) enum Unfilled {
    End(&'static str),
    Group(String),
}

impl Control {
    /// Returns the id of a draft with the task's settings and passwords.
    pub async fn clone_task(&self, id: &str) -> Result<String, Error> {
        let TaskRecord { mut form, source_password, destination_password, reached, .. } = self.task(id).await?;
        let original = form.connections.name.trim().to_owned();
        form.connections.name = original.chars().take(CLONED_NAME_CHARS).collect::<String>() + " (copy)";
        (form.binlog_start, form.binlog_time) = (None, None);
        let reached = reached.min(WizardStep::Precheck);
        let clone = TaskRecord { source_password, destination_password, reached, ..draft_of(form) };
        self.store.put_task(&clone).await?;
        self.note(&clone.id, EventLevel::Info, format!("Cloned from {original}.")).await;
        Ok(clone.id)
    }

    /// Returns the id of a draft with the file's settings. It is a task of its own, whatever id the file has.
    pub async fn import_task(&self, text: &str) -> Result<String, Error> {
        if job::is_script(text) {
            return self.import_job(text).await;
        }
        let (task, _) = read_without_environment(text).map_err(|error| match error {
            Error::Fields(errors) if errors.iter().any(|error| error.field != FILE_FIELD) => {
                refused(TaskFileError::Fields(errors))
            }
            other => other,
        })?;
        self.draft_from(task, "Imported from a task file.").await
    }

    /// An empty password stays as it is, if its account does.
    pub(crate) async fn store_definition(&self, task: &mut TaskRecord, wanted: TaskDefinition) -> Result<(), Error> {
        let groups = wanted.subscription.as_ref().map(|it| it.groups.clone()).unwrap_or_default();
        let mut form = TaskForm::of(wanted);
        form.forget_its_past();
        let mut connections = std::mem::replace(&mut form.connections, task.form.connections.clone());
        let ConnectionsForm { source, destination, .. } = &form.connections;
        for (new, old) in [(&mut connections.source, source), (&mut connections.destination, destination)] {
            if new.password == PasswordInput::default() && new.account() == old.account() {
                new.password = old.password.clone();
            }
        }
        task.form = form;
        self.set_connections(task, connections).await?;
        self.store.put_task(task).await?;
        self.set_groups_of_file(&task.id, groups).await
    }

    async fn import_job(&self, text: &str) -> Result<String, Error> {
        let mut task = self.task(&self.create_draft().await?).await?;
        task.set_kind(TaskKind::Job);
        task.form.job = self.storable_job(&task.id, JobForm::of_script(text, String::new())).await?;
        self.store.put_task(&task).await?;
        self.note(&task.id, EventLevel::Info, "Imported from a job's script.").await;
        Ok(task.id)
    }

    pub(crate) async fn draft_from(&self, task: TaskDefinition, origin: &str) -> Result<String, Error> {
        let (wanted, mut task) = (task, TaskRecord::draft(TaskForm::default()));
        self.store_definition(&mut task, wanted).await?;
        self.note(&task.id, EventLevel::Info, origin).await;
        Ok(task.id)
    }

    /// The task's name, and a file for `penstock run` or `penstock job`. It has no id, so that running it never takes over the
    /// checkpoint of the console's task.
    pub async fn export_task(&self, id: &str) -> Result<(String, String), Error> {
        let mut form = TaskForm::clone(&self.head(id).await?.form);
        if form.kind == TaskKind::Job {
            return Ok((form.connections.name.clone(), format!("{}\n", form.job.text().trim_end())));
        }
        form.forget_its_past();
        let task = form.definition(id, Secret::default(), Secret::default());
        Error::unless_empty(task.field_errors())?;
        let mut task = TaskDefinition { id: None, ..task };
        if let Some(subscription) = &mut task.subscription {
            subscription.groups = self.groups(id).await?;
        }
        let text = task_file::text(&task).map_err(|cause| Error::field(FILE_FIELD, cause.to_string()))?;
        Ok((task.name, text))
    }
}

fn refused(cause: TaskFileError) -> Error {
    Error::field(FILE_FIELD, format!("The file {cause}"))
}

fn draft_of(mut form: TaskForm) -> TaskRecord {
    form.forget_its_past();
    TaskRecord::draft(form)
}

/// The server's environment is not the user's to read, so a password that is a variable is left to be typed.
pub(crate) fn read_without_environment(text: &str) -> Result<(TaskDefinition, Vec<Unfilled>), Error> {
    if text.len() as u64 > task_file::MAX_BYTES {
        return Err(refused(TaskFileError::TooLarge));
    }
    if text.trim().is_empty() {
        return Err(Error::field(FILE_FIELD, "Choose a task file, or paste its text."));
    }
    let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let url = |side: &str| json.get(side).and_then(Value::as_str).unwrap_or_default();
    if let Some(side) = ["source", "destination"].into_iter().find(|side| has_variable_outside_password(url(side))) {
        let advice = "The console reads no environment variables. Write the value in the file; only a password can \
                      stay a variable.";
        return Err(Error::field(FILE_FIELD, format!("The URL of the {side} has a variable. {advice}")));
    }
    let mut task = task_file::parse(text, &|_| Ok(UNKNOWN.into())).map_err(|cause| match cause {
        TaskFileError::Fields(errors) => Error::Fields(errors),
        other => refused(other),
    })?;
    let mut unfilled = Vec::new();
    for group in task.subscription.iter_mut().flat_map(|it| &mut it.groups) {
        if group.password.expose().contains(UNKNOWN) {
            group.password = Secret::default();
            unfilled.push(Unfilled::Group(group.id.clone()));
        }
    }
    for (side, endpoint) in [("source", &mut task.source), ("destination", &mut task.destination)] {
        if url(side).contains("${") {
            endpoint.password = Secret::default();
            unfilled.push(Unfilled::End(side));
        }
    }
    Ok((task, unfilled))
}

fn has_variable_outside_password(url: &str) -> bool {
    let (location, options) = url.split_once('?').unwrap_or((url, ""));
    let (account, address) = location.rsplit_once('@').unwrap_or(("", location));
    account.split(':').take(2).chain([address, options]).any(|part| part.contains("${"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn file(source: &str) -> String {
        let task = json!({
            "id": "old", "name": "shop", "source": source,
            "destination": "mysql://b:hunter2@two", "objects": [{"database": "shop"}],
            "recopy": [{"database": "shop", "table": "t", "round": 1}],
        });
        task.to_string()
    }

    #[tokio::test]
    async fn passwords_follow_a_clone_and_stay_out_of_an_export() {
        let folder = tempfile::tempdir().unwrap();
        let control = Control::open(folder.path()).await.unwrap();
        let imported = control.import_task(&file("mysql://a%40x:part${PATH}@one?ssl-mode=required")).await.unwrap();
        let clone = control.task(&control.clone_task(&imported).await.unwrap()).await.unwrap();
        assert!(!serde_json::to_string(&clone.form).unwrap().contains("hunter2"));
        let clone = control.definition(&clone).unwrap();
        assert_eq!([clone.source.password.expose(), clone.destination.password.expose()], ["", "hunter2"]);
        assert!(clone.name.ends_with(" (copy)") && clone.recopy.is_empty());

        let (_, text) = control.export_task(clone.id()).await.unwrap();
        let read = task_file::parse(&text, &|name| Ok(name.into())).unwrap();
        assert_eq!(read.source.password.expose(), "SOURCE_PASSWORD");
        assert_eq!(read.destination.password.expose(), "DESTINATION_PASSWORD");
        assert_eq!((read.id, read.source.to_string()), (None, clone.source.to_string()));
    }

    #[test]
    fn a_bad_file_is_refused_with_its_cause() {
        for (text, cause) in [
            (" ".into(), "Choose a task file"),
            ("{\"name\": ".into(), "not valid JSON"),
            ("[]".into(), "an object with name"),
            (file("${URL}"), "source has a variable"),
            (file("mysql://${USER}:p@one"), "source has a variable"),
            (file("mysql://a:p@one?ssl-ca=${HOME}@"), "source has a variable"),
            (file("mysql://a@one/shop"), "names a database"),
            (" ".repeat(9 << 20), "larger than 8 MiB"),
        ] {
            let Err(Error::Fields(errors)) = read_without_environment(&text) else { panic!("{cause}") };
            assert!(errors[0].message.contains(cause), "{}", errors[0]);
        }
    }
}
