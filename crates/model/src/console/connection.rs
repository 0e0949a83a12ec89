//! A server's address and account, as typed.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DatabaseKind, Endpoint, FieldError, Instance, OracleDriver, Secret, Tls, TlsMode};

const MAX_PASSWORD_BYTES: usize = 4096;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConnectionForm {
    pub kind: DatabaseKind,
    /// What the user expects of a MySQL-family server. A task goes by the server's own version.
    pub polardbx: bool,
    pub host: String,
    pub port: String,
    pub user: String,
    pub password: PasswordInput,
    pub tls: Tls,
    pub instance: Option<Instance>,
    pub driver: OracleDriver,
    /// Where a batch job finds tables whose names have no database. On Oracle, a schema.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub database: String,
}

impl Default for ConnectionForm {
    fn default() -> Self {
        Self::new(DatabaseKind::default())
    }
}

impl ConnectionForm {
    pub fn new(kind: DatabaseKind) -> Self {
        Self {
            kind,
            polardbx: false,
            host: String::new(),
            port: kind.default_port().to_string(),
            user: String::new(),
            password: PasswordInput::default(),
            tls: Tls { mode: kind.default_tls_mode(), ..Tls::default() },
            instance: (kind == DatabaseKind::Oracle).then(|| Instance::Service(String::new())),
            driver: OracleDriver::default(),
            database: String::new(),
        }
    }

    /// Keeps the host and the account. The rest means something else to another kind of server.
    pub fn set_kind(&mut self, kind: DatabaseKind) {
        if kind != self.kind {
            let Self { host, user, password, .. } = std::mem::take(self);
            *self = Self { host, user, password, ..Self::new(kind) };
        }
    }

    /// The modes that the field checks accept for this kind of server.
    pub fn tls_modes(kind: DatabaseKind) -> Vec<TlsMode> {
        let is_accepted = |mode: &TlsMode| {
            let form = Self { tls: Tls { mode: *mode, ..Tls::default() }, ..Self::new(kind) };
            form.field_errors("source").iter().all(|error| error.field != "source.ssl-mode")
        };
        TlsMode::ALL.into_iter().filter(is_accepted).collect()
    }

    /// A port that is no number becomes 0, which [`ConnectionForm::field_errors`] reports.
    pub fn endpoint(&self, password: Secret) -> Endpoint {
        let path = |path: &Option<String>| path.as_deref().map(str::trim).filter(|p| !p.is_empty()).map(String::from);
        let is_oracle = self.kind == DatabaseKind::Oracle;
        let instance = match &self.instance {
            Some(Instance::Sid(name)) => Instance::Sid(name.trim().into()),
            other => Instance::Service(other.as_ref().map_or("", Instance::name).trim().into()),
        };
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
            instance: is_oracle.then_some(instance),
            driver: if is_oracle { self.driver } else { OracleDriver::default() },
        }
    }

    /// `host:port`.
    pub fn address(&self) -> String {
        self.endpoint(Secret::default()).address()
    }

    /// Whom a password belongs to: the URL of the user, host and port, and of Oracle's instance, which has its own users.
    pub fn account(&self) -> String {
        let Self { tls, driver, .. } = Self::new(self.kind);
        Endpoint { tls, driver, ..self.endpoint(Secret::default()) }.to_string()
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
                let instance = if self.kind == DatabaseKind::Oracle { ", instance" } else { "" };
                format!("Enter the password again: the stored one is for another host, port{instance} or user.")
            }
            _ => return errors,
        };
        errors.push(FieldError { field: format!("{side}.password"), message });
        errors
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SavedConnection {
    pub id: i64,
    pub name: String,
    pub form: ConnectionForm,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_has_the_instance_and_neither_driver_nor_tls() {
        let mut form: ConnectionForm = serde_json::from_str(r#"{"host": "db", "user": "sync"}"#).unwrap();
        assert_eq!(form.account(), "mysql://sync@db:3306");
        form.set_kind(DatabaseKind::Oracle);
        (form.instance, form.driver) = (Some(Instance::Sid(" ORCL ".into())), OracleDriver::InstantClient);
        form.tls.mode = TlsMode::VerifyIdentity;
        assert_eq!(form.account(), "oracle://sync@db:1521?sid=ORCL");
        form.set_kind(DatabaseKind::Mysql);
        assert_eq!(form, ConnectionForm { host: "db".into(), user: "sync".into(), ..ConnectionForm::default() });
    }
}
