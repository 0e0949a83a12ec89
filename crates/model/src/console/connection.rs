//! A server's address and account, as typed.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{DatabaseKind, Endpoint, FieldError, Secret, Tls};

const MAX_PASSWORD_BYTES: usize = 4096;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PasswordInput {
    Typed(String),
    /// The server holds a password that was entered for `account`, and for no other.
    Stored {
        account: String,
        /// The saved connection to take it from; `None` keeps the one that the task has.
        connection: Option<i64>,
    },
}

impl Default for PasswordInput {
    fn default() -> Self {
        Self::Typed(String::new())
    }
}

impl fmt::Debug for PasswordInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PasswordInput(..)")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConnectionForm {
    pub kind: DatabaseKind,
    pub host: String,
    pub port: String,
    pub user: String,
    pub password: PasswordInput,
    pub tls: Tls,
}

impl Default for ConnectionForm {
    fn default() -> Self {
        let kind = DatabaseKind::default();
        Self {
            kind,
            host: String::new(),
            port: kind.default_port().to_string(),
            user: String::new(),
            password: PasswordInput::default(),
            tls: Tls::default(),
        }
    }
}

impl ConnectionForm {
    /// A port that is no number becomes 0, which [`ConnectionForm::field_errors`] reports.
    pub fn endpoint(&self, password: Secret) -> Endpoint {
        let path = |path: &Option<String>| path.as_deref().map(str::trim).filter(|p| !p.is_empty()).map(String::from);
        Endpoint {
            kind: self.kind,
            host: self.host.trim().trim_start_matches('[').trim_end_matches(']').into(),
            port: self.port.trim().parse().unwrap_or(0),
            user: self.user.trim().into(),
            password,
            tls: Tls {
                mode: self.tls.mode,
                ca_file: path(&self.tls.ca_file),
                cert_file: path(&self.tls.cert_file),
                key_file: path(&self.tls.key_file),
            },
        }
    }

    /// `host:port`.
    pub fn address(&self) -> String {
        self.endpoint(Secret::default()).address()
    }

    /// Whom a password belongs to: the URL of the user, host and port.
    pub fn account(&self) -> String {
        Endpoint { tls: Tls::default(), ..self.endpoint(Secret::default()) }.to_string()
    }

    pub fn has_stored_password(&self) -> bool {
        matches!(&self.password, PasswordInput::Stored { account, .. } if *account == self.account())
    }

    /// `side` starts each field's path.
    pub fn field_errors(&self, side: &str) -> Vec<FieldError> {
        let mut errors = self.endpoint(Secret::default()).field_errors(side);
        let message = match &self.password {
            PasswordInput::Typed(text) if text.len() > MAX_PASSWORD_BYTES => {
                format!("Use at most {MAX_PASSWORD_BYTES} bytes.")
            }
            PasswordInput::Stored { .. } if !self.has_stored_password() => {
                "Enter the password again: the stored one is for another host, port or user.".into()
            }
            _ => return errors,
        };
        errors.push(FieldError { field: format!("{side}.password"), message });
        errors
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedConnection {
    pub id: i64,
    pub name: String,
    pub form: ConnectionForm,
}
