//! One session with a server, set up so that nothing depends on the server's defaults.

mod watchdog;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use mysql_async::prelude::Queryable;
use mysql_async::{ClientIdentity, Conn, DriverError, OptsBuilder, SslOpts};
use penstock_core::{Error, ErrorKind, Result};
use penstock_model::{Endpoint, ServerSummary, Tls, TlsMode};
use penstock_sql::adapt::{Product, Profile};
use penstock_sql::{DefaultCollations, Dialect};

use self::watchdog::Watchdog;
use crate::errors::{self, Side};
use crate::polardbx::{self, Generation};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(30);
/// The protocol's own limit. A binlog event can be larger than the server's `max_allowed_packet`.
const LARGEST_PACKET: usize = 1 << 30;
const UNKNOWN_OR_FIXED: &[u16] = &[1193, 1227, 1229, 1238];

/// A row of a small text result.
pub(crate) struct Fields(Vec<Option<Vec<u8>>>);

impl Fields {
    pub fn new(row: mysql_async::Row) -> Self {
        let bytes = |value| match value {
            Some(mysql_async::Value::Bytes(bytes)) => Some(bytes),
            _ => None,
        };
        Self(row.unwrap_raw().into_iter().map(bytes).collect())
    }

    pub fn bytes(&self, index: usize) -> &[u8] {
        self.0.get(index).and_then(Option::as_deref).unwrap_or_default()
    }

    /// Empty for NULL.
    pub fn text(&self, index: usize) -> String {
        String::from_utf8_lossy(self.bytes(index)).into()
    }

    pub fn is_null(&self, index: usize) -> bool {
        self.0.get(index).is_none_or(Option::is_none)
    }

    pub fn number<T: FromStr>(&self, index: usize) -> Option<T> {
        self.text(index).parse().ok()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Server {
    pub dialect: Dialect,
    /// As `VERSION()` gives it.
    pub version: String,
    pub max_packet: usize,
    side: Side,
    address: String,
    /// That of the connection which it was taken from. PolarDB-X has none, because its sessions are on many nodes.
    watchdog: Option<Arc<Watchdog>>,
}

impl Server {
    /// Versions are written as in version comments.
    pub fn is_at_least(&self, mysql: u32, mariadb: u32) -> bool {
        self.dialect.version >= if self.dialect.mariadb { mariadb } else { mysql }
    }

    pub fn is_polardbx(&self) -> bool {
        polardbx::recognize(&self.version).is_some()
    }

    /// As far as the version tells it.
    pub fn profile(&self) -> Profile {
        let product = match (self.is_polardbx(), self.dialect.mariadb) {
            (true, _) => Product::Polardbx,
            (_, true) => Product::Mariadb,
            _ => Product::Mysql,
        };
        Profile { version: self.dialect.version, ..Profile::of(product) }
    }

    pub fn product(&self) -> String {
        if let Some((_, release)) = polardbx::recognize(&self.version) {
            return format!("{} ({release})", ServerSummary::POLARDBX);
        }
        let name = if self.dialect.mariadb { "MariaDB" } else { "MySQL" };
        format!("{name} {}", self.version.split('-').next().unwrap_or_default())
    }

    /// Every call of the driver goes through here.
    pub async fn answer<T>(&self, call: impl Future<Output = mysql_async::Result<T>>) -> mysql_async::Result<T> {
        let Some(watchdog) = &self.watchdog else { return call.await };
        tokio::select! {
            biased;
            answer = call => answer,
            // Boxed only once the call has to wait.
            failure = async { Box::pin(watchdog.give_up()).await } => Err(failure),
        }
    }

    pub fn error(&self, failure: &mysql_async::Error) -> Error {
        errors::classify(failure, self.side, &self.address)
    }
}

pub(crate) struct Connection {
    /// `None` only once the connection has been given away.
    conn: Option<Conn>,
    pub server: Server,
    /// A large result is being read; see `Drop`.
    pub streaming: bool,
    /// That of the binlog positions which it gives.
    pub generation: u32,
    /// Read when first needed.
    pub default_collations: Option<DefaultCollations>,
    /// Read when first needed: MariaDB lists over a thousand, and every DDL statement asks.
    pub collation_names: Option<Arc<BTreeSet<String>>>,
}

impl Connection {
    pub async fn open(endpoint: &Endpoint, side: Side) -> Result<Self> {
        let address = endpoint.address();
        let silent = format!("The {} at {address} did not answer in {} s", side.name(), CONNECT_TIMEOUT.as_secs());
        let server = Server {
            dialect: Dialect::default(),
            version: String::new(),
            max_packet: 0,
            side,
            address,
            watchdog: None,
        };
        let opening = async {
            check_tls_files(&endpoint.tls)?;
            let conn = sign_in(endpoint).await.map_err(|failure| server.error(&failure))?;
            let mut connection = Self {
                conn: Some(conn),
                server,
                streaming: false,
                generation: 0,
                default_collations: None,
                collation_names: None,
            };
            connection.set_up(endpoint).await?;
            Ok(connection)
        };
        tokio::time::timeout(CONNECT_TIMEOUT, opening).await.unwrap_or(Err(ErrorKind::Connection.because(silent)))
    }

    async fn set_up(&mut self, endpoint: &Endpoint) -> Result<()> {
        let facts = self.row("SELECT VERSION(), @@lower_case_table_names, @@max_allowed_packet").await?;
        let version = facts.text(0);
        let numbers = version.split(['.', '-']).take(3).map(|part| part.parse::<u32>().unwrap_or(0));
        self.server.dialect = Dialect {
            mariadb: version.contains("MariaDB"),
            version: numbers.fold(0, |sum, part| sum * 100 + part.min(99)),
            lower_case_names: facts.number::<u8>(1) != Some(0),
            ..Dialect::default()
        };
        self.server.max_packet = facts.number(2).unwrap_or(1 << 20);
        self.server.version = version;
        if self.server.is_polardbx() {
            return self.set_up_polardbx().await;
        }
        let (host, session) = (self.row("SELECT @@hostname").await?.text(0), self.driver()?.id());
        self.server.watchdog = Some(Arc::new(Watchdog::new(endpoint.clone(), session, host)));
        let settings = "NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', autocommit = 1, \
             completion_type = 0, \
             sql_quote_show_create = 1, sql_auto_is_null = 0, sql_safe_updates = 0, sql_big_selects = 1, \
             sql_select_limit = 18446744073709551615, net_write_timeout = 3600, wait_timeout = 604800";
        let optional: &[_] = match self.server.dialect.mariadb {
            true => &["max_statement_time = 0"],
            false => &["max_execution_time = 0", "show_gipk_in_create_table_and_information_schema = 1"],
        };
        self.set(settings, optional).await
    }

    async fn set_up_polardbx(&mut self) -> Result<()> {
        let Server { version, side, address, dialect, .. } = &mut self.server;
        if let Some((Generation::First, release)) = polardbx::recognize(version) {
            return Err(ErrorKind::Unsupported
                .because(format!("The {} at {address} is PolarDB-X 1.0 (DRDS {release})", side.name()))
                .with_remedy("Use PolarDB-X 2.0. Version 1.0 has neither AUTO mode nor a global binlog."));
        }
        dialect.version = Profile::POLARDBX_VERSION;
        self.run("SET NAMES utf8mb4").await?;
        self.run("SET time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', autocommit = 1").await?;
        self.set_if_known("sql_auto_is_null = 0").await?;
        self.set_if_known("wait_timeout = 604800").await
    }

    /// Has text arrive as it is stored. PolarDB-X would take `binary` for Latin-1, so its queries cast instead.
    pub async fn keep_text_as_stored(&mut self) -> Result<()> {
        if self.server.is_polardbx() { Ok(()) } else { self.run("SET character_set_results = binary").await }
    }

    /// For settings that only some versions have, or let a session change.
    pub async fn set_if_known(&mut self, assignment: &str) -> Result<()> {
        self.rows_unless(&format!("SET SESSION {assignment}"), UNKNOWN_OR_FIXED).await.map(drop)
    }

    /// In one round trip where the server knows all that is `optional`.
    pub async fn set(&mut self, required: &str, optional: &[&str]) -> Result<()> {
        let all = format!("SET {required}, {}", optional.join(", "));
        if self.server.is_polardbx() || self.rows_unless(&all, UNKNOWN_OR_FIXED).await?.is_none() {
            self.run(&format!("SET {required}")).await?;
            for assignment in optional {
                self.set_if_known(assignment).await?;
            }
        }
        Ok(())
    }

    pub fn driver(&mut self) -> Result<&mut Conn> {
        self.conn.as_mut().ok_or_else(given_away)
    }

    pub async fn query(&mut self, sql: &[u8]) -> Result<mysql_async::Result<Vec<mysql_async::Row>>> {
        Ok(self.server.answer(self.conn.as_mut().ok_or_else(given_away)?.query(sql)).await)
    }

    pub fn into_driver(mut self) -> Result<Conn> {
        self.conn.take().ok_or_else(given_away)
    }

    /// `None` if the server answers with one of the error codes.
    pub async fn rows_unless(&mut self, sql: &str, codes: &[u16]) -> Result<Option<Vec<Fields>>> {
        match self.query(sql.as_bytes()).await? {
            Ok(rows) => Ok(Some(rows.into_iter().map(Fields::new).collect())),
            Err(failure) if errors::has_code(&failure, codes) => Ok(None),
            Err(failure) => Err(self.server.error(&failure)),
        }
    }

    pub async fn rows(&mut self, sql: &str) -> Result<Vec<Fields>> {
        Ok(self.rows_unless(sql, &[]).await?.unwrap_or_default())
    }

    /// The first row; all NULL if there is none.
    pub async fn row(&mut self, sql: &str) -> Result<Fields> {
        Ok(self.rows(sql).await?.into_iter().next().unwrap_or(Fields(Vec::new())))
    }

    pub async fn run(&mut self, sql: &str) -> Result<()> {
        self.rows(sql).await.map(drop)
    }

    /// For the user's own text. It reads every statement's result, and so its error.
    pub async fn run_all(&mut self, sql: &str) -> Result<()> {
        let ran = self.server.answer(self.conn.as_mut().ok_or_else(given_away)?.query_drop(sql)).await;
        ran.map_err(|failure| self.server.error(&failure))
    }

    /// So that parallel writers do not wait for each other. A statement binlog rules it out.
    pub async fn avoid_gap_locks(&mut self) -> Result<()> {
        if self.server.is_polardbx()
            || self.row("SELECT @@log_bin AND @@binlog_format = 'STATEMENT'").await?.number(0) != Some(1)
        {
            self.run("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED").await?;
        }
        Ok(())
    }

    /// `None` if this server does not have the variable.
    pub async fn global(&mut self, variable: &str) -> Result<Option<String>> {
        let rows = self.rows(&format!("SHOW GLOBAL VARIABLES LIKE '{}'", variable.replace('_', "\\_"))).await?;
        Ok(rows.first().map(|row| row.text(1)))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let has_stalled = self.server.watchdog.as_ref().is_some_and(|watchdog| watchdog.has_given_up());
        // Inside the runtime the driver would first read the rest of the result, which may be a whole table.
        if let Some(conn) = self.conn.take().filter(|_| self.streaming || has_stalled) {
            std::thread::spawn(move || drop(conn));
        }
    }
}

fn given_away() -> Error {
    ErrorKind::Internal.because("A connection was used after it had been given away")
}

/// The driver would report a missing file as a network fault.
fn check_tls_files(tls: &Tls) -> Result<()> {
    for path in [&tls.ca_file, &tls.cert_file, &tls.key_file].into_iter().flatten() {
        std::fs::File::open(path).map_err(|error| ErrorKind::Tls.because(format!("Cannot read {path}: {error}")))?;
    }
    Ok(())
}

async fn sign_in(endpoint: &Endpoint) -> mysql_async::Result<Conn> {
    // Oracle's driver brings a second provider, and with two rustls panics unless one is chosen.
    drop(rustls::crypto::aws_lc_rs::default_provider().install_default());
    let options = OptsBuilder::default()
        .ip_or_hostname(&endpoint.host)
        .tcp_port(endpoint.port)
        .user(Some(&endpoint.user))
        .pass(Some(endpoint.password.expose()))
        .prefer_socket(false)
        .tcp_keepalive(Some(KEEPALIVE))
        .max_allowed_packet(Some(LARGEST_PACKET))
        .wait_timeout(Some(usize::from(u16::MAX)))
        .connect_attribute("program_name", "penstock");
    match Conn::new(options.clone().ssl_opts(tls_options(&endpoint.tls))).await {
        Err(mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer))
            if endpoint.tls.mode == TlsMode::Preferred =>
        {
            Conn::new(options).await
        }
        // The driver's own switch for skipping the name does not recognize this error of its TLS library.
        Err(failure)
            if endpoint.tls.mode == TlsMode::VerifyCa
                && let Some(name) = name_in_certificate(&failure) =>
        {
            let tls = tls_options(&endpoint.tls).map(|tls| tls.with_danger_tls_hostname_override(Some(name)));
            Conn::new(options.ssl_opts(tls)).await
        }
        result => result,
    }
}

/// From the error for a trusted certificate that is made out to other names.
fn name_in_certificate(failure: &mysql_async::Error) -> Option<String> {
    let message = failure.to_string();
    let (name, _) = message.split_once("DnsName(\"")?.1.split_once('"')?;
    Some(name.replace('*', "any"))
}

fn tls_options(tls: &Tls) -> Option<SslOpts> {
    let file = |path: &String| PathBuf::from(path).into();
    let identity = tls.cert_file.as_ref().zip(tls.key_file.as_ref());
    let options = SslOpts::default()
        .with_danger_accept_invalid_certs(!tls.mode.verifies())
        .with_danger_skip_domain_validation(tls.mode != TlsMode::VerifyIdentity)
        .with_root_certs(tls.ca_file.iter().map(file).collect())
        .with_disable_built_in_roots(tls.ca_file.is_some())
        .with_client_identity(identity.map(|(certificate, key)| ClientIdentity::new(file(certificate), file(key))));
    (tls.mode != TlsMode::Disabled).then_some(options)
}
