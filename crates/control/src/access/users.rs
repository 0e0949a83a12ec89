//! Admins and read-only users. While there is any user, there is an admin.

use std::path::Path;

use penstock_model::console::access::{FIRST_ADMIN, Role, UserSummary, UsersPage};
use penstock_model::{Problem, Secret};
use sqlx::types::Json;
use sqlx::{Sqlite, Transaction, query, query_as, query_scalar};

use super::{passwords, problem};
use crate::store::Store;
use crate::{Control, Error, now_ms};

pub(super) const MAX_NAME_CHARS: usize = 64;

impl Control {
    pub async fn users(&self) -> Result<UsersPage, Error> {
        let select = query_as("SELECT name, role, created_at_ms, signed_in_at_ms FROM users ORDER BY name");
        let rows: Vec<(String, Json<Role>, i64, Option<i64>)> = select.fetch_all(&self.store.0).await?;
        let users = rows.into_iter().map(|(name, Json(role), created_at_ms, signed_in_at_ms)| UserSummary {
            name,
            role,
            created_at_ms,
            signed_in_at_ms,
        });
        let token = query_scalar("SELECT metrics_token_at_ms FROM installation");
        Ok(UsersPage { users: users.collect(), metrics_token_at_ms: token.fetch_one(&self.store.0).await? })
    }

    /// Does nothing once there is a user, so that a password changed in the console stays changed.
    pub async fn provide_first_admin(&self, password: &Secret) -> Result<(), Error> {
        if self.users().await?.users.is_empty()
            && add_first_admin(&self.store, &passwords::hash(password.expose()).await?).await?
        {
            self.store.audit_locally("Set the first admin password", FIRST_ADMIN, "environment variable").await?;
        }
        Ok(())
    }

    pub async fn add_user(&self, name: &str, role: Role, password: &str) -> Result<(), Error> {
        let name = name.trim();
        let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || "._-@".contains(it));
        if !is_plain || !(1..=MAX_NAME_CHARS).contains(&name.len()) {
            return Err(Error::field("name", "Use 1 to 64 of these: A to Z, a to z, digits and . _ - @"));
        }
        let hash = passwords::hash(password).await?;
        let mut transaction = self.store.0.begin().await?;
        let insert = query("INSERT INTO users VALUES (?, ?, ?, ?, NULL) ON CONFLICT DO NOTHING");
        let added = insert.bind(name).bind(Json(role)).bind(hash).bind(now_ms()).execute(&mut *transaction).await?;
        if added.rows_affected() == 0 {
            return Err(Error::field("name", "A user has this name. Choose another."));
        }
        commit_with_an_admin(transaction).await
    }

    /// Signs the user out, since their open pages offer what the old role could do.
    pub async fn set_user_role(&self, name: &str, role: Role) -> Result<(), Error> {
        let mut transaction = self.store.0.begin().await?;
        let update = query("UPDATE users SET role = ? WHERE name = ?").bind(Json(role)).bind(name);
        require_found(update.execute(&mut *transaction).await?.rows_affected())?;
        query("DELETE FROM sessions WHERE user = ?").bind(name).execute(&mut *transaction).await?;
        commit_with_an_admin(transaction).await
    }

    pub async fn reset_user_password(&self, name: &str, password: &str) -> Result<(), Error> {
        set_hash(&self.store, name, &passwords::hash(password).await?).await
    }

    pub async fn delete_user(&self, name: &str) -> Result<(), Error> {
        let mut transaction = self.store.0.begin().await?;
        let delete = query("DELETE FROM users WHERE name = ?").bind(name);
        require_found(delete.execute(&mut *transaction).await?.rows_affected())?;
        commit_with_an_admin(transaction).await
    }
}

/// For whoever can write the data directory, whether or not a server is using it. Returns the new password, which
/// is a random one unless it is given.
pub async fn reset_password(data_dir: &Path, name: &str, password: Option<Secret>) -> Result<Secret, Error> {
    let store = Store::open_existing(data_dir).await?;
    let password = password.map_or_else(passwords::new_token, Ok)?;
    let hash = passwords::hash(password.expose()).await?;
    if name != FIRST_ADMIN || !add_first_admin(&store, &hash).await? {
        set_hash(&store, name, &hash).await?;
    }
    store.audit_locally("Reset a password", name, "command line").await?;
    store.close().await;
    Ok(password)
}

impl Store {
    /// Beside a server that may hold the data directory.
    pub(crate) async fn open_existing(data_dir: &Path) -> Result<Self, Problem> {
        let remedy = "Give --data-dir the folder that `penstock serve` uses.";
        if !Self::is_in(data_dir) {
            return Err(problem("store", format!("{} holds no console's data.", data_dir.display()), remedy));
        }
        Self::open(data_dir).await.map_err(|cause| problem("store", cause.to_string(), remedy))
    }
}

/// `false` if there is a user already.
pub(super) async fn add_first_admin(store: &Store, hash: &str) -> Result<bool, Error> {
    let insert = query("INSERT INTO users SELECT ?, ?, ?, ?, NULL WHERE NOT EXISTS (SELECT 1 FROM users)");
    let added = insert.bind(FIRST_ADMIN).bind(Json(Role::Admin)).bind(hash).bind(now_ms()).execute(&store.0).await?;
    Ok(added.rows_affected() == 1)
}

/// Ends the user's sessions.
pub(super) async fn set_hash(store: &Store, name: &str, hash: &str) -> Result<(), Error> {
    let mut transaction = store.0.begin().await?;
    let update = query("UPDATE users SET password_hash = ? WHERE name = ?").bind(hash).bind(name);
    require_found(update.execute(&mut *transaction).await?.rows_affected())?;
    query("DELETE FROM sessions WHERE user = ?").bind(name).execute(&mut *transaction).await?;
    Ok(transaction.commit().await?)
}

fn require_found(users: u64) -> Result<(), Problem> {
    match users {
        0 => Err(problem("no-such-user", "There is no such user.", "Check the name; it may have been deleted.")),
        _ => Ok(()),
    }
}

async fn commit_with_an_admin(mut transaction: Transaction<'_, Sqlite>) -> Result<(), Error> {
    let select = query_scalar("SELECT EXISTS (SELECT 1 FROM users WHERE role = ?)").bind(Json(Role::Admin));
    let has_admin: bool = select.fetch_one(&mut *transaction).await?;
    if !has_admin {
        return Err(problem("last-admin", "That would leave no admin.", "Make another user an admin first.").into());
    }
    Ok(transaction.commit().await?)
}
