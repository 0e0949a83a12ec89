//! What programs sign in with: tokens for the REST API, and access keys for DTS's OpenAPI.

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use penstock_model::Secret;
use penstock_model::console::access::{Credential, CredentialKind, NewCredential, Role, Viewer};
use sqlx::types::Json;
use sqlx::{FromRow, query, query_as};

use super::passwords::{new_token, token_hash};
use super::sessions::USE_NOTED_EVERY_MS;
use super::users::MAX_NAME_CHARS;
use super::{Visit, problem};
use crate::store::Store;
use crate::vault::Sealed;
use crate::{Control, Error, now_ms};

const MOST: u32 = 1000;
/// So that a token which has leaked can be told for what it is.
const TOKEN_PREFIX: &str = "pst_";

#[derive(FromRow)]
struct Record {
    id: String,
    #[sqlx(json)]
    kind: CredentialKind,
    name: String,
    #[sqlx(json)]
    role: Role,
    maker: Option<String>,
    #[sqlx(json(nullable))]
    makers_role: Option<Role>,
    secret: Sealed,
    created_at_ms: i64,
    used_at_ms: Option<i64>,
}

macro_rules! select {
    ($rest:literal) => {
        query_as::<_, Record>(concat!(
            "SELECT c.*, users.role AS makers_role FROM credentials c LEFT JOIN users ON users.name = c.maker ",
            $rest
        ))
    };
}

impl Record {
    fn role(&self) -> Role {
        if self.makers_role == Some(Role::ReadOnly) { Role::ReadOnly } else { self.role }
    }

    fn visit(&self, address: IpAddr) -> Visit {
        let name = self.maker.as_ref().map_or_else(|| format!("[{}]", self.name), |it| format!("{it} [{}]", self.name));
        Visit::of_program(name, self.role(), self.maker.clone(), address)
    }
}

impl Visit {
    fn of_program(name: String, role: Role, user: Option<String>, address: IpAddr) -> Self {
        Self { viewer: Viewer::User { name, role }, user, address, session: None, cookie: Arc::default() }
    }
}

fn account(key_id: &str) -> String {
    format!("the access key {key_id}")
}

fn new_id() -> String {
    format!("PST{:X}", uuid::Uuid::new_v4().simple())[..24].into()
}

impl Store {
    async fn add_credential<Stored>(&self, made: &Credential, secret: Stored) -> Result<(), Error>
    where
        Stored: for<'a> sqlx::Encode<'a, sqlx::Sqlite> + sqlx::Type<sqlx::Sqlite>,
    {
        let name = made.name.trim();
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(Error::field("name", "Enter 1 to 64 characters that say what it is for."));
        }
        let insert = query(
            "INSERT INTO credentials SELECT ?, ?, ?, ?, ?, ?, ?, NULL WHERE (SELECT count(*) FROM credentials) < ?",
        );
        let insert = insert.bind(&made.id).bind(Json(made.kind)).bind(name).bind(Json(made.role)).bind(&made.maker);
        match insert.bind(secret).bind(made.created_at_ms).bind(MOST).execute(&self.0).await?.rows_affected() {
            0 => Err(Error::field("name", "There are 1,000 tokens and keys, which is the limit. Revoke one first.")),
            _ => Ok(()),
        }
    }

    async fn add_token(&self, made: Credential) -> Result<NewCredential, Error> {
        let secret = format!("{TOKEN_PREFIX}{}", new_token()?.expose());
        self.add_credential(&made, token_hash(&secret)).await?;
        Ok(NewCredential { id: made.id, secret })
    }
}

fn described(kind: CredentialKind, name: &str, role: Role, maker: Option<String>) -> Credential {
    Credential { id: new_id(), kind, name: name.into(), role, maker, created_at_ms: now_ms(), used_at_ms: None }
}

/// For whoever can write the data directory, whether or not a server is using it.
pub async fn make_token(data_dir: &Path, name: &str, role: Role) -> Result<NewCredential, Error> {
    let store = Store::open_existing(data_dir).await?;
    let made = store.add_token(described(CredentialKind::Token, name, role, None)).await?;
    store.audit_locally("Made a token", name, "command line").await?;
    store.close().await;
    Ok(made)
}

impl Control {
    /// Newest first.
    pub async fn credentials(&self) -> Result<Vec<Credential>, Error> {
        let records = select!("ORDER BY c.created_at_ms DESC, id").fetch_all(&self.store.0).await?;
        let summarize = |record: Record| {
            let (role, Record { id, kind, name, maker, created_at_ms, used_at_ms, .. }) = (record.role(), record);
            Credential { id, kind, name, role, maker, created_at_ms, used_at_ms }
        };
        Ok(records.into_iter().map(summarize).collect())
    }

    pub async fn make_credential(
        &self,
        visit: &Visit,
        kind: CredentialKind,
        name: &str,
        role: Role,
    ) -> Result<NewCredential, Error> {
        let made = described(kind, name, role, visit.user.clone());
        if kind == CredentialKind::Token {
            return self.store.add_token(made).await;
        }
        let secret = new_token()?.expose().to_owned();
        self.store.add_credential(&made, self.vault.seal(&secret, &account(&made.id))?).await?;
        Ok(NewCredential { id: made.id, secret })
    }

    /// It holds from the next request.
    pub async fn revoke_credential(&self, id: &str) -> Result<(), Error> {
        match query("DELETE FROM credentials WHERE id = ?").bind(id).execute(&self.store.0).await?.rows_affected() {
            0 => Err(problem("no-such-credential", "There is no such token or key.", "Look at the list again.").into()),
            _ => Ok(()),
        }
    }

    /// An admin's key that lasts as long as this server runs.
    pub fn accept_access_key(&self, id: String, secret: Secret) {
        self.access.given_key.get_or_init(|| (id, secret));
    }

    /// `None` unless the token is valid.
    pub async fn visit_with_token(&self, address: IpAddr, token: &str) -> Result<Option<Visit>, Error> {
        let select = select!("WHERE secret = ? AND kind = ?").bind(token_hash(token)).bind(Json(CredentialKind::Token));
        let Some(record) = select.fetch_optional(&self.store.0).await? else { return Ok(None) };
        self.note_use(&record.id).await;
        Ok(Some(record.visit(address)))
    }

    /// The key's secret, and the visit of whoever proves that they have it.
    pub(crate) async fn access_key(&self, address: IpAddr, id: &str) -> Result<Option<(Secret, Visit)>, Error> {
        if let Some((_, secret)) = self.access.given_key.get().filter(|(given, _)| given == id) {
            return Ok(Some((secret.clone(), Visit::of_program(format!("[{id}]"), Role::Admin, None, address))));
        }
        let select = select!("WHERE id = ? AND kind = ?").bind(id).bind(Json(CredentialKind::AccessKey));
        let Some(record) = select.fetch_optional(&self.store.0).await? else { return Ok(None) };
        Ok(Some((self.vault.unseal(Some(&record.secret), &account(id))?, record.visit(address))))
    }

    /// A full disk is no reason to turn the caller away.
    pub(crate) async fn note_use(&self, id: &str) {
        let update =
            query("UPDATE credentials SET used_at_ms = ?1 WHERE id = ?2 AND coalesce(used_at_ms, 0) < ?1 - ?3");
        if let Err(error) = update.bind(now_ms()).bind(id).bind(USE_NOTED_EVERY_MS).execute(&self.store.0).await {
            tracing::error!("cannot note the use of a token or key: {error}");
        }
    }
}
