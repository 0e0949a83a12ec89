//! Watches the one task of `penstock run`.

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use penstock_model::alerts::{AlertContact, Contact};
use penstock_model::{AlertSettings, Problem, Progress, RunsSummary, TaskDefinition, TaskEvent};
use sha2::{Digest, Sha256};
use tokio::sync::mpsc::UnboundedReceiver;

use super::contacts;
use super::outbox::{Outbox, Report};
use super::watch::{Condition, Open, Subject, Watch};
use crate::error::problem;
use crate::runtime::Ending;
use crate::store::Store;
use crate::task_file::{UrlError, filled_secret};
use crate::vault::Vault;
use crate::{log_event, now_ms};

/// With the variables in their secrets filled in. A bare name is one of the console's, from its data directory.
pub async fn contacts_of(task: &TaskDefinition, data_dir: &Path) -> Result<Vec<Contact>, Problem> {
    let mut found = Vec::new();
    for (index, contact) in task.alerts.contacts.iter().enumerate() {
        let contact = match contact {
            AlertContact::Inline(contact) => with_variables(Contact::clone(contact)),
            AlertContact::Saved(name) => of_console(name, data_dir).await,
        };
        let remedy = "Spell the contact out and set its variables, or give --data-dir the folder of the console that \
                      has it.";
        found.push(
            contact.map_err(|cause| problem("alert-contact", format!("alerts.contacts[{index}]: {cause}"), remedy))?,
        );
    }
    Ok(found)
}

async fn of_console(name: &str, data_dir: &Path) -> Result<Contact, String> {
    let store = Store::open_existing(data_dir).await.map_err(|problem| problem.message)?;
    let vault = Vault::open(data_dir).map_err(|cause| cause.to_string())?;
    let contact = contacts::saved(&store, &vault, name).await;
    store.close().await;
    contact.map_err(|error| Problem::from(error).message)
}

fn with_variables(mut contact: Contact) -> Result<Contact, String> {
    for (field, secret) in contact.secrets() {
        *secret = filled_secret(secret, &|name| env::var(name)).map_err(|cause| match cause {
            UrlError::Unset(name) | UrlError::NotUtf8(name) => {
                format!("{field}: the environment variable {name} is not set.")
            }
            _ => format!("{field}: ${{ must begin a variable such as ${{TOKEN}}."),
        })?;
    }
    contact.field_errors().first().map(ToString::to_string).map_or(Ok(contact), Err)
}

/// What has been told is kept in a file, so that a task which is restarted and fails again and again is told of once.
pub struct TaskAlerts {
    task: Watched,
    outbox: Outbox,
    reports: UnboundedReceiver<Report>,
}

struct Watched {
    id: String,
    name: String,
    settings: AlertSettings,
    change_log_mb: u64,
    contacts: Vec<Contact>,
    watch: Watch,
    file: PathBuf,
}

impl TaskAlerts {
    pub async fn new(task: &TaskDefinition, data_dir: &Path) -> Result<Self, Problem> {
        // Not in the task's own folder, whose existence says that the task has started.
        let name: String = Sha256::digest(task.id()).iter().take(8).map(|byte| format!("{byte:02x}")).collect();
        let file = data_dir.join("alerts").join(name).with_extension("v1.json");
        let open: Option<Open> = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let task = Watched {
            id: task.id().into(),
            name: task.name.clone(),
            settings: task.alerts.clone(),
            change_log_mb: task.tuning.change_log_mb,
            contacts: contacts_of(task, data_dir).await?,
            watch: Watch::with(open.unwrap_or_default()),
            file,
        };
        let (outbox, reports) = Outbox::new();
        Ok(Self { task, outbox, reports })
    }

    /// To be called at least once a second.
    pub fn look(&mut self, progress: &Progress) {
        self.look_at_runs(progress, None);
    }

    pub fn look_at_runs(&mut self, progress: &Progress, runs: Option<&RunsSummary>) {
        self.task.take(&mut self.reports);
        self.task.look(&Condition::of_running(progress, runs), &mut self.outbox);
    }

    /// Returns once the last alerts have been sent.
    pub async fn end(mut self, outcome: &Result<Ending, Problem>) {
        let condition = match outcome {
            Ok(Ending::Finished) => Condition::Finished,
            Ok(Ending::Stopped) => Condition::Still,
            Err(problem) => Condition::Failed(problem),
        };
        self.task.take(&mut self.reports);
        self.task.look(&condition, &mut self.outbox);
        self.outbox.close().await;
        self.task.take(&mut self.reports);
    }
}

impl Watched {
    fn look(&mut self, condition: &Condition, outbox: &mut Outbox) {
        if self.contacts.is_empty() {
            return;
        }
        let (before, change_log_mb) = (self.watch.open.len(), self.change_log_mb);
        let subject = Subject { id: &self.id, name: &self.name, settings: &self.settings, change_log_mb };
        let alerts = self.watch.look(&subject, condition, Instant::now());
        if !alerts.is_empty() {
            self.contacts.iter().for_each(|contact| outbox.post(contact, &alerts));
        } else if self.watch.open.len() != before {
            self.keep_open_alerts();
        }
    }

    fn take(&self, reports: &mut UnboundedReceiver<Report>) {
        while let Ok(Report { has_arrived, level, message, .. }) = reports.try_recv() {
            if has_arrived {
                self.keep_open_alerts();
            }
            log_event(&self.id, &TaskEvent { at_ms: now_ms(), level, message, ddl: None });
        }
    }

    /// A torn file costs no more than a repeated alert.
    fn keep_open_alerts(&self) {
        let write = || {
            self.file.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(&self.file, serde_json::to_vec(&self.watch.open)?)
        };
        if let Err(error) = write() {
            tracing::error!("cannot note in {} which alerts were sent: {error}", self.file.display());
        }
    }
}
