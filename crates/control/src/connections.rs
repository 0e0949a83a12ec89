//! Saved connections, and the way of a password from a form into the store.

use std::sync::Arc;

use penstock_model::console::{
    ConnectionForm, ConnectionUse, ConnectionsForm, Connectivity, PasswordInput, SavedConnection, TaskKind, WizardStep,
};
use penstock_model::{Check, EventLevel, Outcome, Problem, ServerSummary, TaskDefinition, TaskState};
use tokio::sync::MutexGuard;

use crate::defining::NO_VARIABLES;
use crate::store::{ConnectionRecord, TaskRecord};
use crate::topology::location;
use crate::vault::Sealed;
use crate::{Control, Error, runtime, task_file};

const NAME_FIELD: &str = "connection.name";
const NAME_TAKEN: &str = "A saved connection has this name. Choose another, or delete that one.";
const OTHER_DESTINATION: &str = "This server has no checkpoint of the task. To write there, create a new task.";

/// A connection as it is stored: its form names the password's account, and holds no password.
type Sealing = (ConnectionForm, Option<Sealed>);

impl Control {
    pub async fn saved_connections(&self) -> Result<Vec<SavedConnection>, Error> {
        let mut saved = Vec::new();
        for mut record in self.store.connections().await? {
            if let PasswordInput::Stored { connection, .. } = &mut record.form.password {
                *connection = Some(record.id);
            }
            saved.push(SavedConnection { id: record.id, name: record.name, form: record.form });
        }
        Ok(saved)
    }

    /// A URL as a task file has it, which may end in a database for batch jobs. Without a password, or with a
    /// variable in its place, it keeps that of `old` if the account is the same.
    pub fn connection_of_url(field: &str, url: String, old: Option<&ConnectionForm>) -> Result<ConnectionForm, Error> {
        let has_variable = url.contains("${");
        let (endpoint, database) = task_file::given_url(url).map_err(|cause| Error::field(field, cause.to_string()))?;
        let form = ConnectionForm { database: database.unwrap_or_default(), ..ConnectionForm::of(endpoint) };
        match old.filter(|old| old.account() == form.account()) {
            Some(old) if has_variable || form.password == PasswordInput::default() => {
                Ok(ConnectionForm { password: old.password.clone(), ..form })
            }
            _ if has_variable => Err(Error::field(field, NO_VARIABLES)),
            _ => Ok(form),
        }
    }

    pub async fn saved_connection(&self, name: &str) -> Result<SavedConnection, Error> {
        self.saved_connections().await?.into_iter().find(|it| it.name == name).ok_or(Error::NoSuchConnection)
    }

    pub async fn connection_uses(&self) -> Result<Vec<ConnectionUse>, Error> {
        let heads = self.heads(None).await?;
        let accounts: Vec<_> = heads.iter().map(|head| head.connections().map(ConnectionForm::account)).collect();
        let with_tasks = |connection: SavedConnection| {
            let account = connection.form.account();
            let users = heads.iter().zip(&accounts).filter(|(head, accounts)| match head.form.kind {
                TaskKind::Job => head.form.job.datasources.iter().any(|names| names.contains(&connection.name)),
                TaskKind::Tracking => accounts[0] == account,
                _ => accounts.contains(&account),
            });
            let tasks = users.map(|(head, _)| head.link()).collect();
            ConnectionUse { connection, tasks }
        };
        Ok(self.saved_connections().await?.into_iter().map(with_tasks).collect())
    }

    /// Saves a connection that works. `task` is where a stored password is found, if the form is a task's.
    pub async fn save_connection(&self, name: &str, form: ConnectionForm, task: Option<&str>) -> Result<(), Error> {
        let name = checked_name(name, &form)?;
        let mut kept = None;
        if let Some(id) = task {
            kept = sides(&self.task(id).await?).into_iter().find(|(side, _)| side.password == form.password);
        }
        let (form, sealed) = self.seal(form, kept).await?;
        Error::unless_empty(form.field_errors("connection"))?;
        self.probe(&form, sealed.as_ref()).await?;
        if self.store.add_connection(name, &form, sealed.as_ref()).await? {
            Ok(())
        } else {
            Err(Error::field(NAME_FIELD, NAME_TAKEN))
        }
    }

    /// New details must work. A new name alone needs no server.
    pub async fn update_connection(&self, id: i64, name: &str, form: ConnectionForm) -> Result<(), Error> {
        let name = checked_name(name, &form)?.to_owned();
        let old = self.store.connection(id).await?.ok_or(Error::NoSuchConnection)?;
        let is_retyped = matches!(&form.password, PasswordInput::Typed(text) if !text.is_empty());
        let (form, password) = self.seal(form, Some((old.form.clone(), old.password))).await?;
        Error::unless_empty(form.field_errors("connection"))?;
        if is_retyped || form != (ConnectionForm { database: form.database.clone(), ..old.form }) {
            self.probe(&form, password.as_ref()).await?;
        }
        let is_stored = self.store.put_connection(&ConnectionRecord { id, name, form, password }).await?;
        if is_stored { Ok(()) } else { Err(Error::field(NAME_FIELD, NAME_TAKEN)) }
    }

    pub async fn test_connection(&self, id: i64) -> Result<ServerSummary, Error> {
        let saved = self.store.connection(id).await?.ok_or(Error::NoSuchConnection)?;
        self.probe(&saved.form, saved.password.as_ref()).await
    }

    async fn probe(&self, form: &ConnectionForm, sealed: Option<&Sealed>) -> Result<ServerSummary, Error> {
        Ok(runtime::probe(&form.endpoint(self.vault.unseal(sealed, &form.account())?)).await?)
    }

    /// Tasks hold their own copy of a connection, so only batch jobs are affected.
    pub async fn delete_connection(&self, id: i64) -> Result<(), Error> {
        Ok(self.store.delete_connection(id).await?)
    }

    /// Gives a paused or failed task other connection details, if both ends then answer.
    pub async fn reconnect(self: &Arc<Self>, id: &str, form: ConnectionsForm) -> Result<Connectivity, Error> {
        self.change(id, |control, mut task| async move {
            if !matches!(task.state, TaskState::Paused | TaskState::Failed) {
                return Err(Error::NotStopped);
            }
            if task.form.kind == TaskKind::Job {
                return Err(Error::WrongKind);
            }
            if form.source.kind != task.form.source_kind() {
                return Err(Error::field("source.host", "A started task keeps its type of source. Create a new task."));
            }
            let old_destination = task.form.connections.destination.address();
            let servers = |task: &TaskRecord| sides(task).map(|(form, _)| location(&form));
            let old_servers = servers(&task);
            control.set_connections(&mut task, form).await?;
            let connectivity = control.probe_both(&task).await?;
            if connectivity.holds() {
                // On another server the task would begin again, with no precheck.
                if task.form.connections.destination.address() != old_destination
                    && !runtime::has_started(&control.definition(&task)?, control.data_dir.path()).await?
                {
                    return Err(Error::field("destination.host", OTHER_DESTINATION));
                }
                let _starting = match servers(&task) == old_servers || task.form.kind == TaskKind::Tracking {
                    true => None,
                    false => Some(control.clear_for_servers(&task).await?),
                };
                control.store.put_task(&task).await?;
                let ConnectionsForm { source, destination, .. } = &task.form.connections;
                let message = match task.form.kind {
                    TaskKind::Tracking => format!("Connection set to {}.", source.account()),
                    _ => format!("Connections set to {} and {}.", source.account(), destination.account()),
                };
                control.note(&task.id, EventLevel::Info, message).await;
            }
            Ok(connectivity)
        })
        .await
    }

    /// Other servers may close a cycle, or be one and the same. No task starts while the guard is held.
    async fn clear_for_servers(&self, task: &TaskRecord) -> Result<MutexGuard<'_, ()>, Error> {
        let definition = self.definition(task)?;
        let mut findings = Vec::new();
        if definition.source.kind == definition.destination.kind {
            runtime::precheck(&definition, self.data_dir.path(), |finding| findings.push(finding)).await;
            findings.retain(|finding| finding.check == Check::SameDatabase);
        }
        let starting = self.starting.lock().await;
        findings.push(self.check_topology(&definition).await?);
        let Some(failed) = findings.into_iter().find(|it| it.outcome == Outcome::Failed) else { return Ok(starting) };
        let remedy = "Check the addresses. To connect other servers, create a new task.".into();
        Err(Problem { code: "precheck-blocks".into(), message: failed.found, remedy }.into())
    }

    pub(crate) async fn probe_both(&self, task: &TaskRecord) -> Result<Connectivity, Error> {
        Error::unless_empty(task.form.errors_at(WizardStep::Connections))?;
        let task = self.definition(task)?;
        if task.subscription.is_some() {
            let source = runtime::probe(&task.source).await;
            // There is nothing else to reach.
            return Ok(Connectivity { destination: Ok(ServerSummary::default()), source });
        }
        let (source, destination) = tokio::join!(runtime::probe(&task.source), runtime::probe(&task.destination));
        Ok(Connectivity { source, destination })
    }

    /// Says whether either server, account or password differs from before.
    pub(crate) async fn set_connections(&self, task: &mut TaskRecord, form: ConnectionsForm) -> Result<bool, Error> {
        let endpoints = |task: &TaskRecord| self.definition(task).ok().map(|task| (task.source, task.destination));
        let before = endpoints(task);
        let [old_source, old_destination] = sides(task);
        let connections = &mut task.form.connections;
        connections.name = form.name;
        (connections.source, task.source_password) = self.seal(form.source, Some(old_source)).await?;
        (connections.destination, task.destination_password) =
            self.seal(form.destination, Some(old_destination)).await?;
        Ok(before.is_none() || before != endpoints(task))
    }

    /// A stored password keeps the account that it came with, whatever the form says.
    async fn seal(&self, mut form: ConnectionForm, kept: Option<Sealing>) -> Result<Sealing, Error> {
        // A URL that was pasted as the host may hold a password. What is left of it still fails the field's check.
        form.host.replace_range(..form.host.rfind('@').unwrap_or(0), "");
        let (password, sealed) = match &form.password {
            PasswordInput::Typed(text) if text.is_empty() => (PasswordInput::default(), None),
            PasswordInput::Typed(text) => {
                let account = form.account();
                let sealed = self.vault.seal(text, &account)?;
                (PasswordInput::Stored { account, connection: None }, Some(sealed))
            }
            PasswordInput::Stored { connection, .. } => {
                let saved = match connection {
                    Some(id) => self.store.connection(*id).await?.map(|saved| (saved.form, saved.password)),
                    None => None,
                };
                let (origin, sealed) = saved.or(kept).unwrap_or_default();
                (origin.password, sealed)
            }
        };
        Ok((ConnectionForm { password, ..form }, sealed))
    }
}

fn checked_name<'a>(name: &'a str, form: &ConnectionForm) -> Result<&'a str, Error> {
    let mut errors = TaskDefinition::name_errors(name.trim());
    errors.iter_mut().for_each(|error| error.field = NAME_FIELD.into());
    Error::unless_empty([errors, form.field_errors("connection")].concat())?;
    Ok(name.trim())
}

fn sides(task: &TaskRecord) -> [Sealing; 2] {
    let ConnectionsForm { source, destination, .. } = &task.form.connections;
    [(source.clone(), task.source_password.clone()), (destination.clone(), task.destination_password.clone())]
}
