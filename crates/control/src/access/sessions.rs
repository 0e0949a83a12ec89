//! Signing in and out. The store holds only a hash of each session's token.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use penstock_model::Secret;
use penstock_model::console::access::{FIRST_ADMIN, Role, Viewer};
use sqlx::types::Json;
use sqlx::{query, query_as, query_scalar};

use super::passwords::{self, new_token, token_hash};
use super::{CookieChange, Exposure, Visit, problem, users};
use crate::{Control, Error, now_ms};

pub const LONGEST_SESSION: Duration = Duration::from_hours(7 * 24);
const LONGEST_IDLE_MS: i64 = 12 * 3_600_000;
pub(super) const USE_NOTED_EVERY_MS: i64 = 60_000;
const SESSIONS_PER_USER: u32 = 100;

impl Control {
    /// The same for as long as the data directory lives.
    pub async fn installation_id(&self) -> Result<String, Error> {
        Ok(query_scalar("SELECT id FROM installation").fetch_one(&self.store.0).await?)
    }

    /// Who comes without a session.
    pub async fn stranger(&self, exposure: Exposure) -> Result<Viewer, Error> {
        let select = query_as("SELECT EXISTS (SELECT 1 FROM users), predates_sign_in FROM installation");
        let (has_users, predates_sign_in): (bool, bool) = select.fetch_one(&self.store.0).await?;
        Ok(match exposure {
            Exposure::WithoutSignIn => Viewer::WithoutSignIn,
            Exposure::Loopback if !has_users && predates_sign_in => Viewer::BeforeSignIn,
            Exposure::Loopback if !has_users => Viewer::FirstVisitor,
            Exposure::Loopback | Exposure::Network => Viewer::Stranger,
        })
    }

    /// Asks the store every time, so that a change of a user holds from their next request.
    pub async fn visit(&self, address: IpAddr, session: Option<Secret>, exposure: Exposure) -> Result<Visit, Error> {
        let user = match &session {
            Some(token) if exposure != Exposure::WithoutSignIn => self.user_of_session(token, now_ms()).await?,
            _ => None,
        };
        let viewer = match user {
            Some(user) => user,
            None => self.stranger(exposure).await?,
        };
        Ok(Visit { user: viewer.name().map(String::from), viewer, address, session, cookie: Arc::default() })
    }

    pub(super) async fn user_of_session(&self, token: &Secret, now_ms: i64) -> Result<Option<Viewer>, Error> {
        let hash = token_hash(token.expose());
        let found: Option<(String, Json<Role>, i64)> = query_as(
            "SELECT name, role, used_at_ms FROM sessions JOIN users ON name = user
             WHERE token_hash = ? AND sessions.created_at_ms > ? AND used_at_ms > ?",
        )
        .bind(&hash)
        .bind(now_ms - LONGEST_SESSION.as_millis() as i64)
        .bind(now_ms - LONGEST_IDLE_MS)
        .fetch_optional(&self.store.0)
        .await?;
        let Some((name, Json(role), used_at_ms)) = found else { return Ok(None) };
        if now_ms - used_at_ms > USE_NOTED_EVERY_MS {
            let update = query("UPDATE sessions SET used_at_ms = ? WHERE token_hash = ?").bind(now_ms).bind(&hash);
            // A full disk is when the console is needed most.
            if let Err(error) = update.execute(&self.store.0).await {
                tracing::error!("cannot note a session's use: {error}");
            }
        }
        Ok(Some(Viewer::User { name, role }))
    }

    /// Makes the first admin, and signs them in.
    pub async fn set_first_password(&self, visit: &Visit, password: &str) -> Result<(), Error> {
        let already = || problem("already-set-up", "The admin password has been set already.", "Reload, and sign in.");
        if !matches!(visit.viewer, Viewer::FirstVisitor | Viewer::BeforeSignIn) {
            return Err(already().into());
        }
        let hash = passwords::hash(password).await?;
        if !users::add_first_admin(&self.store, &hash).await? {
            return Err(already().into());
        }
        self.open_session(visit, FIRST_ADMIN, &hash).await
    }

    pub async fn sign_in(&self, visit: &Visit, name: &str, password: &str) -> Result<(), Error> {
        match self.proven_hash(visit, name.trim(), password).await? {
            Some(hash) => self.open_session(visit, name.trim(), &hash).await,
            None => {
                let remedy = "Try again, or ask an admin to reset the password.";
                Err(problem("wrong-password", "The user name or the password is wrong.", remedy).into())
            }
        }
    }

    pub async fn sign_out(&self, visit: &Visit) -> Result<(), Error> {
        self.close_session(visit).await?;
        visit.cookie.get_or_init(|| CookieChange::Remove);
        Ok(())
    }

    /// Ends all the user's sessions, and gives this browser a new one.
    pub async fn change_own_password(&self, visit: &Visit, current: &str, password: &str) -> Result<(), Error> {
        let name = visit.viewer.name().unwrap_or_default();
        if self.proven_hash(visit, name, current).await?.is_none() {
            return Err(Error::field("current", "This is not your present password."));
        }
        let hash = passwords::hash(password).await?;
        users::set_hash(&self.store, name, &hash).await?;
        self.open_session(visit, name, &hash).await
    }

    /// The user's hash, if the password is theirs.
    async fn proven_hash(&self, visit: &Visit, name: &str, password: &str) -> Result<Option<String>, Error> {
        self.access.attempts.charge(name, visit.address, Instant::now())?;
        let select = query_scalar("SELECT password_hash FROM users WHERE name = ?").bind(name);
        let hash: Option<String> = select.fetch_optional(&self.store.0).await?;
        if !passwords::matches(password, hash.clone()).await? {
            return Ok(None);
        }
        self.access.attempts.give_back(name, visit.address);
        Ok(hash)
    }

    /// The session is void if the password has been reset since it was checked against `hash`.
    async fn open_session(&self, visit: &Visit, name: &str, hash: &str) -> Result<(), Error> {
        self.close_session(visit).await?;
        let (token, now_ms) = (new_token()?, now_ms());
        let mut transaction = self.store.0.begin().await?;
        query("INSERT INTO sessions SELECT ?1, name, ?2, ?2 FROM users WHERE name = ?3 AND password_hash = ?4")
            .bind(token_hash(token.expose()))
            .bind(now_ms)
            .bind(name)
            .bind(hash)
            .execute(&mut *transaction)
            .await?;
        let note = query("UPDATE users SET signed_in_at_ms = ? WHERE name = ?");
        note.bind(now_ms).bind(name).execute(&mut *transaction).await?;
        let trim = query(
            "DELETE FROM sessions WHERE token_hash IN
                 (SELECT token_hash FROM sessions WHERE user = ? ORDER BY used_at_ms DESC LIMIT -1 OFFSET ?)",
        );
        trim.bind(name).bind(SESSIONS_PER_USER).execute(&mut *transaction).await?;
        transaction.commit().await?;
        visit.cookie.get_or_init(|| CookieChange::Set(token));
        Ok(())
    }

    async fn close_session(&self, visit: &Visit) -> Result<(), Error> {
        if let Some(token) = &visit.session {
            let delete = query("DELETE FROM sessions WHERE token_hash = ?").bind(token_hash(token.expose()));
            delete.execute(&self.store.0).await?;
        }
        Ok(())
    }
}
