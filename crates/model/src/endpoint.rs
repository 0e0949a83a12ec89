//! The address of a database server, and its URL form.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::{Secret, Tls, TlsMode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DatabaseKind {
    /// The whole family; the dialect comes from the server's version.
    #[default]
    Mysql,
    /// Only as a source.
    Oracle,
}

impl DatabaseKind {
    pub fn scheme(self) -> &'static str {
        match self {
            Self::Mysql => "mysql",
            Self::Oracle => "oracle",
        }
    }

    pub fn default_port(self) -> u16 {
        match self {
            Self::Mysql => 3306,
            Self::Oracle => 1521,
        }
    }

    /// Oracle's listeners have separate ports for TLS, so there is nothing to prefer.
    pub fn default_tls_mode(self) -> TlsMode {
        match self {
            Self::Mysql => TlsMode::Preferred,
            Self::Oracle => TlsMode::Disabled,
        }
    }
}

/// Which of an Oracle listener's databases is meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Instance {
    /// "Non-RAC instance".
    Sid(String),
    /// "RAC or PDB instance".
    Service(String),
}

impl Instance {
    pub fn name(&self) -> &str {
        let (Self::Sid(name) | Self::Service(name)) = self;
        name
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum OracleDriver {
    /// The thin driver, and Instant Client for a server that it cannot serve.
    #[default]
    Auto,
    InstantClient,
}

/// Read from a URL. It is written (`Display`, `Serialize`) as that URL without the password.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(
    with = "String",
    description = "A URL: mysql://user:password@host:3306, or oracle://user:password@host:1521/SERVICE"
)]
pub struct Endpoint {
    pub kind: DatabaseKind,
    /// A name or an address; IPv6 without brackets.
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: Secret,
    pub tls: Tls,
    /// Set for Oracle.
    pub instance: Option<Instance>,
    pub driver: OracleDriver,
}

/// No message repeats any part of the URL: a misplaced character can put the password anywhere in it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EndpointError {
    #[error(
        "not a URL like mysql://user:password@host:3306 ({0}); in a password, write / as %2F, ? as %3F and # as %23"
    )]
    Malformed(String),
    #[error("the URL must start with oracle://, or with mysql://, which serves MySQL and MariaDB")]
    UnknownScheme,
    #[error("the URL has no user; write mysql://user:password@host:3306")]
    NoUser,
    #[error("the URL names a database; remove it, and list databases under \"objects\"")]
    HasDatabase,
    #[error("the URL must end in either /SERVICE_NAME or ?sid=SID")]
    NoInstance,
    #[error(
        "the URL has an unknown option; the options are ssl-mode, ssl-ca, ssl-cert and ssl-key, and for Oracle sid and \
         driver=instant-client"
    )]
    UnknownOption,
    #[error("ssl-mode must be disabled, preferred, required, verify-ca or verify-identity")]
    UnknownTlsMode,
}

impl FromStr for Endpoint {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        let malformed = |cause: &dyn fmt::Display| EndpointError::Malformed(cause.to_string());
        let decode = |part| percent_decode_str(part).decode_utf8().map(String::from).map_err(|e| malformed(&e));
        let url = Url::parse(text).map_err(|e| malformed(&e))?;
        let kind = match url.scheme() {
            "mysql" | "mariadb" => DatabaseKind::Mysql,
            "oracle" => DatabaseKind::Oracle,
            _ => return Err(EndpointError::UnknownScheme),
        };
        if url.fragment().is_some() || url.path().contains('@') {
            return Err(malformed(&"it has a stray character"));
        }
        let host = match url.host().ok_or_else(|| malformed(&"it has no host"))? {
            Host::Ipv6(address) => address.to_string(),
            host => host.to_string(),
        };
        if url.username().is_empty() {
            return Err(EndpointError::NoUser);
        }
        let path = decode(url.path().trim_matches('/'))?;
        let mut endpoint = Self {
            kind,
            host,
            port: url.port().unwrap_or(kind.default_port()),
            user: decode(url.username())?,
            password: Secret::new(decode(url.password().unwrap_or_default())?),
            tls: Tls { mode: kind.default_tls_mode(), ..Tls::default() },
            instance: (!path.is_empty()).then_some(Instance::Service(path)),
            driver: OracleDriver::default(),
        };
        url.query_pairs().try_for_each(|(name, value)| endpoint.set_option(&name, &value))?;
        match (kind, &endpoint.instance) {
            (DatabaseKind::Mysql, Some(_)) => Err(EndpointError::HasDatabase),
            (DatabaseKind::Oracle, None) => Err(EndpointError::NoInstance),
            _ => Ok(endpoint),
        }
    }
}

impl Endpoint {
    /// Stands for the destination of a task that writes to no server. The name never resolves.
    pub fn nowhere() -> Self {
        let (kind, password, tls, instance, driver) = Default::default();
        Self {
            kind,
            host: "nowhere.invalid".into(),
            port: 3306,
            user: "nobody".into(),
            password,
            tls,
            instance,
            driver,
        }
    }

    fn set_option(&mut self, name: &str, value: &str) -> Result<(), EndpointError> {
        let normal = |text: &str| text.to_lowercase().replace('_', "-");
        let is_oracle = self.kind == DatabaseKind::Oracle;
        match normal(name).as_str() {
            "ssl-mode" => {
                let mode = TlsMode::ALL.into_iter().find(|mode| mode.name() == normal(value));
                self.tls.mode = mode.ok_or(EndpointError::UnknownTlsMode)?;
            }
            "ssl-ca" => self.tls.ca_file = Some(value.into()),
            "ssl-cert" => self.tls.cert_file = Some(value.into()),
            "ssl-key" => self.tls.key_file = Some(value.into()),
            "sid" if is_oracle && self.instance.is_some() => return Err(EndpointError::NoInstance),
            "sid" if is_oracle => self.instance = Some(Instance::Sid(value.into())),
            "driver" if is_oracle && normal(value) == "instant-client" => self.driver = OracleDriver::InstantClient,
            _ => return Err(EndpointError::UnknownOption),
        }
        Ok(())
    }

    /// `host:port`, for messages.
    pub fn address(&self) -> String {
        if self.host.contains(':') {
            format!("[{}]:{}", self.host, self.port)
        } else {
            format!("{}:{}", self.host, self.port)
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}@{}", self.kind.scheme(), utf8_percent_encode(&self.user, ESCAPED), self.address())?;
        let mut sid = None;
        match &self.instance {
            Some(Instance::Service(name)) => write!(f, "/{}", utf8_percent_encode(name, ESCAPED))?,
            Some(Instance::Sid(name)) => sid = Some(name.as_str()),
            None => {}
        }
        let options = [
            ("sid", sid),
            ("driver", (self.driver == OracleDriver::InstantClient).then_some("instant-client")),
            ("ssl-mode", (self.tls.mode != self.kind.default_tls_mode()).then(|| self.tls.mode.name())),
            ("ssl-ca", self.tls.ca_file.as_deref()),
            ("ssl-cert", self.tls.cert_file.as_deref()),
            ("ssl-key", self.tls.key_file.as_deref()),
        ];
        let mut separator = '?';
        for (name, value) in options {
            if let Some(value) = value {
                write!(f, "{separator}{name}={}", utf8_percent_encode(value, ESCAPED))?;
                separator = '&';
            }
        }
        Ok(())
    }
}

impl TryFrom<String> for Endpoint {
    type Error = EndpointError;

    fn try_from(text: String) -> Result<Self, EndpointError> {
        text.parse()
    }
}

impl From<Endpoint> for String {
    fn from(endpoint: Endpoint) -> Self {
        endpoint.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_part() {
        let endpoint: Endpoint = "mysql://s%40x:p%2Fw@d@[::1]?ssl-mode=VERIFY_CA&ssl-ca=/a%20b.pem".parse().unwrap();
        assert_eq!((endpoint.user.as_str(), endpoint.password.expose()), ("s@x", "p/w@d"));
        assert_eq!(endpoint.address(), "[::1]:3306");
        assert_eq!(endpoint.tls, Tls { mode: TlsMode::VerifyCa, ca_file: Some("/a b.pem".into()), ..Tls::default() });
    }

    #[test]
    fn is_written_without_its_password() {
        let endpoint: Endpoint = "mysql://sync:hunter2@db:3307?ssl-mode=required".parse().unwrap();
        assert_eq!(serde_json::to_string(&endpoint).unwrap(), r#""mysql://sync@db:3307?ssl-mode=required""#);
        assert!(!format!("{endpoint:?}").contains("hunter2"));
    }

    #[test]
    fn oracle_takes_a_service_or_a_sid() {
        let read = |url: &str| url.parse::<Endpoint>().map(|it| (it.instance.clone().unwrap(), it.to_string()));
        assert_eq!(
            read("oracle://u:p@db/pdb.example"),
            Ok((Instance::Service("pdb.example".into()), "oracle://u@db:1521/pdb.example".into()))
        );
        assert_eq!(
            read("oracle://u:p@db:2484/?SID=ORCL&driver=instant-client"),
            Ok((Instance::Sid("ORCL".into()), "oracle://u@db:2484?sid=ORCL&driver=instant-client".into()))
        );
        assert_eq!(read("oracle://u:p@db"), Err(EndpointError::NoInstance));
        assert_eq!(read("oracle://u:p@db/a?sid=b"), Err(EndpointError::NoInstance));
        assert_eq!(read("mysql://u:p@db?sid=b"), Err(EndpointError::UnknownOption));
    }

    #[test]
    fn errors_do_not_repeat_the_password() {
        for url in ["mysql://u:hunter2/x@db", "mysql://u:1/hunter2@db", "mysql://u:1#hunter2@db", "u:hunter2@db"] {
            assert!(!url.parse::<Endpoint>().unwrap_err().to_string().contains("hunter2"), "{url}");
        }
    }
}
