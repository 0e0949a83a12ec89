//! The servers that a script can name: by a datasource, or by a JDBC URL with its account.

use std::path::Path;
use std::sync::LazyLock;

use penstock_model::job::Datasource;
use penstock_model::{DatabaseKind, Endpoint, Instance, OracleDriver, Problem, Secret, Tls, TlsMode};
use percent_encoding::percent_decode_str;
use regex::Regex;
use url::Url;

use crate::Error;
use crate::store::Store;
use crate::task_file::{self, UrlError};
use crate::vault::Vault;

static ORACLE_URL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^jdbc:oracle:(?:thin|oci):@(?://)?([\w.-]+)(?::([0-9]+))?([:/])([\w.$#-]+)$").expect("it is constant")
});

/// No message repeats a URL.
#[derive(Debug, thiserror::Error)]
pub enum DatasourceError {
    #[error("Write it as NAME=URL, once for each name.")]
    NoAssignment,
    #[error("{0}: {1}")]
    Url(String, UrlError),
    #[error("There is no datasource {0}. Save a connection of that name, or give --datasource {0}=URL.")]
    Unknown(String),
    #[error("There is no saved connection {0}.")]
    NotSaved(String),
    #[error("The console keeps no password in a script. Save a connection to {0} as {1}, and the job uses that.")]
    NoAccount(String, String),
    #[error(
        "Write jdbc:mysql://host:port/database, jdbc:oracle:thin:@host:port:SID or jdbc:oracle:thin:@//host:port/service."
    )]
    NotJdbc,
    #[error("{0}")]
    Unusable(String),
}

pub struct Datasources {
    /// The first of a name counts. One whose password cannot be read has the reason.
    named: Vec<(String, Result<Datasource, String>)>,
    /// Otherwise a JDBC URL takes the password of the saved connection with its account.
    pub(super) takes_passwords: bool,
}

impl Datasources {
    /// Each is `NAME=URL`. A MySQL URL may end in its database.
    pub fn from_flags(assignments: &[String]) -> Result<Self, DatasourceError> {
        let mut named: Vec<(String, _)> = Vec::new();
        for assignment in assignments {
            let is_new = |(name, _): &(&str, &str)| !name.contains("://") && named.iter().all(|it| it.0 != *name);
            let (name, url) = assignment.split_once('=').filter(is_new).ok_or(DatasourceError::NoAssignment)?;
            let (endpoint, database) =
                task_file::datasource(url).map_err(|it| DatasourceError::Url(name.into(), it))?;
            named.push((name.into(), Ok(Datasource { endpoint, database })));
        }
        Ok(Self { named, takes_passwords: true })
    }

    /// Adds the saved connections of the console that has this folder, if one has.
    pub async fn with_console(mut self, data_dir: &Path) -> Result<Self, Problem> {
        if Store::is_in(data_dir) {
            let store = Store::open_existing(data_dir).await?;
            let vault = Vault::open(data_dir).map_err(|it| crate::error::problem("store", it.to_string(), ""))?;
            self.named.extend(Self::saved(&store, &vault).await?.named);
            store.close().await;
        }
        Ok(self)
    }

    pub(super) async fn saved(store: &Store, vault: &Vault) -> Result<Self, Error> {
        let mut named = Vec::new();
        for record in store.connections().await? {
            let database = Some(record.form.database.trim().to_owned()).filter(|name| !name.is_empty());
            let password = vault.unseal(record.password.as_ref(), &record.form.account()).map_err(|it| it.to_string());
            named.push((record.name, password.map(|it| Datasource { endpoint: record.form.endpoint(it), database })));
        }
        Ok(Self { named, takes_passwords: false })
    }

    pub(super) fn named(&self, name: &str) -> Result<Datasource, DatasourceError> {
        let shown = || if name.contains("://") { "…".into() } else { name.chars().take(64).collect() };
        match self.named.iter().find(|(other, _)| other == name) {
            Some((_, found)) => found.clone().map_err(DatasourceError::Unusable),
            None if self.takes_passwords => Err(DatasourceError::Unknown(shown())),
            None => Err(DatasourceError::NotSaved(shown())),
        }
    }

    /// With a name for it.
    pub(super) fn of_jdbc(
        &self,
        url: &str,
        user: &str,
        password: Option<&str>,
    ) -> Result<(String, Datasource), DatasourceError> {
        let mut wanted = mysql_url(url).or_else(|| oracle_url(url)).ok_or(DatasourceError::NotJdbc)?;
        (wanted.endpoint.user, wanted.endpoint.password) = (user.into(), Secret::new(password.unwrap_or_default()));
        if self.takes_passwords {
            return Ok((wanted.endpoint.address(), wanted));
        }
        let account = |it: &Endpoint| (it.kind, it.address().to_lowercase(), it.user.clone(), it.instance.clone());
        let saved = self.named.iter().find_map(|(name, found)| {
            let found = found.as_ref().ok().filter(|found| account(&found.endpoint) == account(&wanted.endpoint))?;
            Some((name.clone(), Datasource { endpoint: found.endpoint.clone(), database: wanted.database.clone() }))
        });
        saved.ok_or_else(|| DatasourceError::NoAccount(wanted.endpoint.address(), user.into()))
    }
}

fn endpoint(kind: DatabaseKind, host: &str, port: Option<u16>, mode: TlsMode, instance: Option<Instance>) -> Endpoint {
    Endpoint {
        kind,
        host: host.trim_matches(['[', ']']).into(),
        port: port.unwrap_or(kind.default_port()),
        user: String::new(),
        password: Secret::default(),
        tls: Tls { mode, ..Tls::default() },
        instance,
        driver: OracleDriver::default(),
    }
}

/// Of the driver's options only those for TLS count. Text and times do not depend on the others here.
fn mysql_url(text: &str) -> Option<Datasource> {
    let url = Url::parse(text.strip_prefix("jdbc:")?).ok().filter(|url| matches!(url.scheme(), "mysql" | "mariadb"))?;
    let option = |name: &str| url.query_pairs().find(|(key, _)| key == name).map(|(_, it)| it.to_lowercase());
    let is = |name, value: &str| option(name).as_deref() == Some(value);
    let mode = match option("sslMode") {
        Some(mode) => TlsMode::ALL.into_iter().find(|it| it.name() == mode.replace('_', "-"))?,
        None if is("useSSL", "false") => TlsMode::Disabled,
        None if is("verifyServerCertificate", "true") => TlsMode::VerifyCa,
        None if is("requireSSL", "true") => TlsMode::Required,
        None => TlsMode::Preferred,
    };
    let database = percent_decode_str(url.path().trim_matches('/')).decode_utf8().ok()?.into_owned();
    let endpoint = endpoint(DatabaseKind::Mysql, url.host_str()?, url.port(), mode, None);
    Some(Datasource { endpoint, database: Some(database).filter(|name| !name.is_empty()) })
}

fn oracle_url(text: &str) -> Option<Datasource> {
    let found = ORACLE_URL.captures(text)?;
    let port = found.get(2).map(|port| port.as_str().parse()).transpose().ok()?;
    let instance = if &found[3] == ":" { Instance::Sid(found[4].into()) } else { Instance::Service(found[4].into()) };
    let endpoint = endpoint(DatabaseKind::Oracle, &found[1], port, TlsMode::Disabled, Some(instance));
    Some(Datasource { endpoint, database: None })
}
