//! Users, their sessions and the audit trail.

mod attempts;
mod audit;
mod metrics_token;
mod passwords;
mod rights;
mod sessions;
mod users;
mod wording;

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

pub use audit::Call;
use penstock_model::console::access::Viewer;
use penstock_model::{Problem, Secret};
pub use rights::Right;
pub use sessions::LONGEST_SESSION;
pub use users::reset_password;

use self::attempts::Attempts;

#[derive(Default)]
pub(crate) struct Access {
    attempts: Attempts,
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

pub(crate) fn problem(code: &str, message: impl Into<String>, remedy: impl Into<String>) -> Problem {
    Problem { code: code.into(), message: message.into(), remedy: remedy.into() }
}

#[cfg(test)]
mod tests;
