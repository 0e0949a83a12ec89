//! Sign-in, users, tokens, the audit trail and alert contacts.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use penstock_model::alerts::Contact;
use penstock_model::console::access::{
    AuditPage, AuditQuery, Credential, CredentialKind, NewCredential, Role, SavedContact, UsersPage,
};

use super::Reply;
#[cfg(feature = "ssr")]
use super::{control, control_for_anyone, reply};

#[server(prefix = "/console", endpoint = "set_first_password", input = Json)]
pub async fn set_first_password(password: String) -> Reply<()> {
    let (control, visit) = control_for_anyone()?;
    reply(control.set_first_password(&visit, &password).await)
}

#[server(prefix = "/console", endpoint = "sign_in", input = Json)]
pub async fn sign_in(name: String, password: String) -> Reply<()> {
    let (control, visit) = control_for_anyone()?;
    reply(control.sign_in(&visit, &name, &password).await)
}

#[server(prefix = "/console", endpoint = "sign_out", input = Json)]
pub async fn sign_out() -> Reply<()> {
    let (control, visit) = control_for_anyone()?;
    reply(control.sign_out(&visit).await)
}

#[server(prefix = "/console", endpoint = "change_own_password", input = Json)]
pub async fn change_own_password(current: String, password: String) -> Reply<()> {
    let (control, visit) = control_for_anyone()?;
    reply(control.change_own_password(&visit, &current, &password).await)
}

#[server(prefix = "/console", endpoint = "list_users", input = Json)]
pub async fn list_users() -> Reply<UsersPage> {
    reply(control()?.users().await)
}

#[server(prefix = "/console", endpoint = "add_user", input = Json)]
pub async fn add_user(name: String, role: Role, password: String) -> Reply<()> {
    reply(control()?.add_user(&name, role, &password).await)
}

#[server(prefix = "/console", endpoint = "set_user_role", input = Json)]
pub async fn set_user_role(name: String, role: Role) -> Reply<()> {
    reply(control()?.set_user_role(&name, role).await)
}

#[server(prefix = "/console", endpoint = "reset_user_password", input = Json)]
pub async fn reset_user_password(name: String, password: String) -> Reply<()> {
    reply(control()?.reset_user_password(&name, &password).await)
}

#[server(prefix = "/console", endpoint = "delete_user", input = Json)]
pub async fn delete_user(name: String) -> Reply<()> {
    reply(control()?.delete_user(&name).await)
}

#[server(prefix = "/console", endpoint = "make_metrics_token", input = Json)]
pub async fn make_metrics_token() -> Reply<String> {
    reply(control()?.make_metrics_token().await.map(|token| token.expose().to_owned()))
}

#[server(prefix = "/console", endpoint = "revoke_metrics_token", input = Json)]
pub async fn revoke_metrics_token() -> Reply<()> {
    reply(control()?.revoke_metrics_token().await)
}

#[server(prefix = "/console", endpoint = "list_credentials", input = Json)]
pub async fn list_credentials() -> Reply<Vec<Credential>> {
    reply(control()?.credentials().await)
}

#[server(prefix = "/console", endpoint = "make_credential", input = Json)]
pub async fn make_credential(kind: CredentialKind, name: String, role: Role) -> Reply<NewCredential> {
    let (control, visit) = control_for_anyone()?;
    reply(control.make_credential(&visit, kind, &name, role).await)
}

#[server(prefix = "/console", endpoint = "revoke_credential", input = Json)]
pub async fn revoke_credential(credential: String) -> Reply<()> {
    reply(control()?.revoke_credential(&credential).await)
}

#[server(prefix = "/console", endpoint = "read_audit", input = Json)]
pub async fn read_audit(query: AuditQuery) -> Reply<AuditPage> {
    reply(control()?.audit_page(&query).await)
}

#[server(prefix = "/console", endpoint = "list_contacts", input = Json)]
pub async fn list_contacts() -> Reply<Vec<SavedContact>> {
    reply(control()?.contacts().await)
}

#[server(prefix = "/console", endpoint = "add_contact", input = Json)]
pub async fn add_contact(contact: Contact) -> Reply<()> {
    reply(control()?.add_contact(contact).await)
}

#[server(prefix = "/console", endpoint = "change_contact", input = Json)]
pub async fn change_contact(contact: Contact) -> Reply<()> {
    reply(control()?.change_contact(contact).await)
}

#[server(prefix = "/console", endpoint = "test_contact", input = Json)]
pub async fn test_contact(contact: Contact, is_saved: bool) -> Reply<()> {
    reply(control()?.test_contact(contact, is_saved).await)
}

#[server(prefix = "/console", endpoint = "delete_contact", input = Json)]
pub async fn delete_contact(name: String) -> Reply<()> {
    reply(control()?.delete_contact(&name).await)
}
