//! The console's contacts. Their secrets are sealed, and never sent back to a page.

use penstock_model::alerts::{Contact, ContactKind};
use penstock_model::console::access::SavedContact;
use penstock_model::{FieldError, TaskState};
use sqlx::types::Json;
use sqlx::{FromRow, query, query_as};
use url::Url;

use crate::error::problem;
use crate::store::Store;
use crate::vault::{Sealed, Vault};
use crate::{Control, Error};

#[derive(FromRow)]
struct Record {
    #[sqlx(json)]
    contact: Contact,
    secrets: Sealed,
}

impl Record {
    fn sealed(mut contact: Contact, vault: &Vault) -> Result<Self, Error> {
        let secrets = serde_json::json!(contact.secrets().map(|(_, secret)| std::mem::take(secret)));
        Ok(Self { secrets: vault.seal(&secrets.to_string(), &account(&contact))?, contact })
    }

    fn opened(&self, vault: &Vault) -> Result<Contact, Error> {
        let mut contact = self.contact.clone();
        let secrets = vault.unseal(Some(&self.secrets), &account(&contact))?;
        let secrets: Vec<String> = serde_json::from_str(secrets.expose()).unwrap_or_default();
        for ((_, field), secret) in contact.secrets().into_iter().zip(secrets) {
            *field = secret;
        }
        Ok(contact)
    }
}

fn account(contact: &Contact) -> String {
    format!("the contact {}", contact.name)
}

/// With its secrets.
pub(super) async fn saved(store: &Store, vault: &Vault, name: &str) -> Result<Contact, Error> {
    let record: Option<Record> =
        query_as("SELECT * FROM contacts WHERE name = ?").bind(name).fetch_optional(&store.0).await?;
    let remedy = "Add it on the Contacts page, or take it out of the task's alerts.";
    record
        .ok_or_else(|| problem("no-such-contact", format!("There is no contact named {name}."), remedy))?
        .opened(vault)
}

impl Control {
    pub async fn contacts(&self) -> Result<Vec<SavedContact>, Error> {
        let select = query_as("SELECT * FROM contacts ORDER BY name COLLATE NOCASE");
        let records: Vec<Record> = select.fetch_all(&self.store.0).await?;
        let tasks = self.heads(None).await?;
        let summarize = |record: Record| {
            let Contact { url, secret, .. } = record.opened(&self.vault).unwrap_or_default();
            let contact = record.contact;
            let server = match contact.kind {
                ContactKind::Email => format!("{}:{}", contact.host, contact.mail_port()),
                _ => Url::parse(&url).map(|url| url.origin().ascii_serialization()).unwrap_or_default(),
            };
            let alerting = tasks.iter().filter(|task| {
                let contacts = &task.form.settings.alerts.contacts;
                task.state != TaskState::Finished && contacts.iter().any(|it| it.name() == contact.name)
            });
            let tasks = alerting.map(|task| task.form.connections.name.clone()).collect();
            SavedContact { contact, server, is_signed: !secret.is_empty(), tasks }
        };
        Ok(records.into_iter().map(summarize).collect())
    }

    pub async fn add_contact(&self, contact: Contact) -> Result<(), Error> {
        let Record { contact, secrets } = Record::sealed(self.completed(contact, false).await?, &self.vault)?;
        let insert = query("INSERT INTO contacts VALUES (?, ?, ?) ON CONFLICT DO NOTHING").bind(&contact.name);
        match insert.bind(Json(&contact)).bind(secrets).execute(&self.store.0).await?.rows_affected() {
            0 => Err(Error::field("contact.name", "Another contact has this name.")),
            _ => Ok(()),
        }
    }

    /// A secret that is left empty stays as it is.
    pub async fn change_contact(&self, contact: Contact) -> Result<(), Error> {
        let Record { contact, secrets } = Record::sealed(self.completed(contact, true).await?, &self.vault)?;
        let update = query("UPDATE contacts SET contact = ?, secrets = ? WHERE name = ?").bind(Json(&contact));
        Ok(update.bind(secrets).bind(&contact.name).execute(&self.store.0).await.map(drop)?)
    }

    pub async fn test_contact(&self, contact: Contact, is_saved: bool) -> Result<(), Error> {
        Ok(super::send_test(&self.completed(contact, is_saved).await?).await?)
    }

    /// Refuses while a task counts on it, since that task would fail unheard.
    pub async fn delete_contact(&self, name: &str) -> Result<(), Error> {
        let contacts = self.contacts().await?;
        if let Some(saved) = contacts.iter().find(|it| it.contact.name == name && !it.tasks.is_empty()) {
            let message = format!("These tasks still alert it: {}.", saved.tasks.join(", "));
            return Err(problem("contact-in-use", message, "Take it out of their settings first.").into());
        }
        Ok(query("DELETE FROM contacts WHERE name = ?").bind(name).execute(&self.store.0).await.map(drop)?)
    }

    async fn completed(&self, contact: Contact, is_saved: bool) -> Result<Contact, Error> {
        let mut contact = contact.tidied();
        if is_saved {
            match saved(&self.store, &self.vault, &contact.name).await {
                Ok(stored) => keep_secrets(&mut contact, stored),
                // They are entered again.
                Err(Error::UnreadablePassword(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let nested = |error: FieldError| FieldError { field: format!("contact.{}", error.field), ..error };
        Error::unless_empty(contact.field_errors().into_iter().map(nested).collect())?;
        Ok(contact)
    }
}

/// A stored secret serves only the server and account that it was entered for.
fn keep_secrets(contact: &mut Contact, stored: Contact) {
    let place = |it: &Contact| (it.kind, it.host.clone(), it.mail_port(), it.tls, it.user.clone());
    if place(contact) != place(&stored) {
        return;
    }
    if contact.password.is_empty() {
        contact.password = stored.password;
    }
    if contact.url.is_empty() {
        contact.url = stored.url;
        if contact.secret.is_empty() {
            contact.secret = stored.secret;
        }
    }
}
