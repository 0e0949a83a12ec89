//! Users, their sessions, tokens and keys, and the audit trail.

mod attempts;
mod audit;
mod credentials;
mod metrics_token;
mod passwords;
mod rights;
mod sessions;
mod users;
mod wording;

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

pub use audit::Call;
pub use credentials::make_token;
pub(crate) use passwords::token_hash;
use penstock_model::Secret;
use penstock_model::console::access::Viewer;
pub use rights::Right;
pub use sessions::LONGEST_SESSION;
pub use users::reset_password;

use self::attempts::Attempts;
use crate::error::problem;

#[derive(Default)]
pub(crate) struct Access {
    attempts: Attempts,
    /// The id and the secret of an access key that is in no store.
    given_key: OnceLock<(String, Secret)>,
}

/// How the server was started.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exposure {
    /// On loopback, with `--no-sign-in`.
    WithoutSignIn,
    Loopback,
    /// On another address, or behind a proxy.
    Network,
}

/// One request, and who made it.
#[derive(Clone)]
pub struct Visit {
    pub viewer: Viewer,
    /// Who is signed in, or has made the token or the key.
    user: Option<String>,
    address: IpAddr,
    session: Option<Secret>,
    cookie: Arc<OnceLock<CookieChange>>,
}

pub enum CookieChange {
    Set(Secret),
    Remove,
}

impl Visit {
    /// What signing in or out during this request asks of the answer.
    pub fn cookie_change(&self) -> Option<&CookieChange> {
        self.cookie.get()
    }
}

#[cfg(test)]
mod tests;
