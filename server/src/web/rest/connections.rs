//! Saved connections and alert contacts.

use axum::Json;
use penstock_control::{Control, Error};
use penstock_model::alerts::Contact;
use penstock_model::console::{ConnectionForm, ConnectionUse, TaskKind, TaskLink};
use penstock_model::{DatabaseKind, Secret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::operation::{Api, Call};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "lowercase")]
pub enum Server {
    /// As in a task file. Without a password it keeps the stored one, if the account is the same.
    Url(String),
    /// The name of a saved connection.
    Connection(String),
}

impl Server {
    pub async fn form(self, control: &Control, field: &str, old: &ConnectionForm) -> Result<ConnectionForm, Error> {
        let form = match self {
            Self::Url(url) => match Control::connection_of_url(field, url, Some(old))? {
                form if form.database.is_empty() => form,
                _ => return Err(Error::field(field, "Leave the database out of the URL. The task's objects name it.")),
            },
            Self::Connection(name) => control.saved_connection(&name).await?.form,
        };
        // A task keeps its PolarDB-X settings only while this is set.
        Ok(ConnectionForm { polardbx: form.polardbx || old.polardbx, ..form })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NamedUrl {
    name: String,
    /// As in a task file. For batch jobs, a `mysql://` URL may end in a database.
    url: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum End {
    Source,
    Destination,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NamedEnd {
    name: String,
    end: End,
}

#[derive(Serialize, JsonSchema)]
struct Connection {
    id: i64,
    name: String,
    /// Without the password.
    url: String,
    /// Where a batch job finds tables whose names have no database.
    database: String,
    tasks: Vec<TaskLink>,
}

impl Connection {
    fn of(ConnectionUse { connection, tasks }: ConnectionUse) -> Self {
        let mut url = connection.form.endpoint(Secret::default()).to_string();
        if let Ok(mut parts) = url::Url::parse(&url)
            && connection.form.kind == DatabaseKind::Mysql
            && !connection.form.database.is_empty()
        {
            parts.path_segments_mut().iter_mut().for_each(|path| _ = path.push(&connection.form.database));
            url = parts.into();
        }
        Self { id: connection.id, name: connection.name, url, database: connection.form.database, tasks }
    }
}

async fn saved(control: &Control, is_wanted: impl Fn(&ConnectionUse) -> bool) -> Result<ConnectionUse, Error> {
    control.connection_uses().await?.into_iter().find(is_wanted).ok_or(Error::NoSuchConnection)
}

async fn named(control: &Control, name: &str) -> Result<Json<Connection>, Error> {
    saved(control, |found| found.connection.name == name.trim()).await.map(Connection::of).map(Json)
}

pub fn add(api: &mut Api) {
    api.tag = "Connections";
    api.add(("GET /connections", "list_connections"), "List the saved connections", async |it: Call| {
        Ok(it.paging.of(it.control.connection_uses().await?.into_iter().map(Connection::of).collect()))
    });
    api.add(("POST /connections", "save_connection"), "Save a connection, if it works", async |it: Call<NamedUrl>| {
        let NamedUrl { name, url } = it.input;
        it.control.save_connection(&name, Control::connection_of_url("url", url, None)?, None).await?;
        named(&it.control, &name).await
    });
    let summary = "Save one of a task's connections with its password, if it works";
    api.add(("POST /tasks/{id}/connections/save", "save_task_connection"), summary, async |it: Call<NamedEnd>| {
        let (NamedEnd { name, end }, task) = (it.input, it.control.setup(&it.path.id).await?.form);
        let form = match (task.kind, end) {
            (TaskKind::Job, _) | (TaskKind::Tracking, End::Destination) => return Err(Error::WrongKind),
            (_, End::Source) => task.connections.source,
            (_, End::Destination) => task.connections.destination,
        };
        it.control.save_connection(&name, form, Some(&it.path.id)).await?;
        named(&it.control, &name).await
    });
    let summary = "Change a saved connection. Without a password it keeps the stored one, if the account is the same.";
    api.add(("PUT /connections/{connection}", "update_connection"), summary, async |it: Call<NamedUrl>| {
        let old = saved(&it.control, |found| found.connection.id == it.path.connection).await?.connection;
        let mut form = Control::connection_of_url("url", it.input.url, Some(&old.form))?;
        // What a URL cannot say.
        form.polardbx = old.form.polardbx;
        if form.kind == DatabaseKind::Oracle {
            form.database = old.form.database;
        }
        it.control.update_connection(old.id, &it.input.name, form).await
    });
    api.add(
        ("POST /connections/{connection}/test", "test_connection"),
        "Sign in with a saved connection",
        async |it: Call| it.control.test_connection(it.path.connection).await.map(Json),
    );
    api.add(
        ("DELETE /connections/{connection}", "delete_connection"),
        "Delete a saved connection",
        async |it: Call| {
            saved(&it.control, |found| found.connection.id == it.path.connection).await?;
            it.control.delete_connection(it.path.connection).await
        },
    );
    add_contacts(api);
}

async fn saved_contact(control: &Control, name: &str) -> Result<Contact, Error> {
    let found = control.contacts().await?.into_iter().find(|saved| saved.contact.name == name);
    found.map(|saved| saved.contact).ok_or(Error::NoSuchContact)
}

/// The console drops what was typed for another type, which a program should hear of.
fn of_its_type(contact: Contact) -> Result<Contact, Error> {
    let (given, kept) = (json!(contact), json!(contact.clone().tidied()));
    match given.as_object().into_iter().flatten().find(|(field, _)| kept.get(field).is_none()) {
        Some((field, _)) => Err(Error::field(field, "This type of contact does not take it.")),
        None => Ok(contact),
    }
}

fn add_contacts(api: &mut Api) {
    api.tag = "Alert contacts";
    api.add(("GET /contacts", "list_contacts"), "List the contacts, without their secrets", async |it: Call| {
        Ok(it.paging.of(it.control.contacts().await?))
    });
    api.add(("POST /contacts", "add_contact"), "Add a contact", async |it: Call<Contact>| {
        it.control.add_contact(of_its_type(it.input)?).await
    });
    let summary = "Change a contact. It keeps its name, and the secrets that are left out.";
    api.add(("PUT /contacts/{name}", "change_contact"), summary, async |it: Call<Contact>| {
        if !it.input.name.is_empty() && it.input.name != it.path.name {
            return Err(Error::field("name", "A contact keeps its name. Add another instead."));
        }
        it.control.change_contact(of_its_type(Contact { name: it.path.name, ..it.input })?).await
    });
    api.add(("POST /contacts/{name}/test", "test_contact"), "Send a test alert", async |it: Call| {
        it.control.test_contact(saved_contact(&it.control, &it.path.name).await?, true).await
    });
    let summary = "Send a test alert to a contact that is not saved";
    api.add(("POST /contact-tests", "try_contact"), summary, async |it: Call<Contact>| {
        it.control.test_contact(of_its_type(it.input)?, false).await
    });
    api.add(("DELETE /contacts/{name}", "delete_contact"), "Delete a contact that no task alerts", async |it: Call| {
        it.control.delete_contact(&saved_contact(&it.control, &it.path.name).await?.name).await
    });
}
