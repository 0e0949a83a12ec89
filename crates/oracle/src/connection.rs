//! One session with a server, set up so that nothing depends on the server's defaults.

mod descriptor;
mod driver;
mod failure;
mod fields;
mod instant_client;
mod panics;
mod thin;
mod wallet;
mod worker;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::Duration;

use penstock_core::{ErrorKind, Result};
use penstock_model::{Endpoint, ServerSummary, TlsMode};

use self::driver::Query;
pub(crate) use self::failure::{Failure, NO_PRIVILEGE, NO_SUCH_OBJECT};
pub(crate) use self::fields::{Cell, Fields, ResultColumn};
use self::worker::Worker;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The thin driver has no keepalive, so only silence shows a dead peer.
pub(crate) const USUAL_SILENCE: Duration = Duration::from_mins(15);
pub(crate) const THIN_DRIVER: &str = "the built-in driver";
const SMALL_ARRAY_ROWS: u32 = 500;
const SETTINGS: [&str; 2] = [
    "ALTER SESSION SET NLS_CALENDAR = 'GREGORIAN' NLS_DATE_FORMAT = 'SYYYY-MM-DD HH24:MI:SS' \
     NLS_TIMESTAMP_FORMAT = 'SYYYY-MM-DD HH24:MI:SS.FF9' \
     NLS_TIMESTAMP_TZ_FORMAT = 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM' NLS_NUMERIC_CHARACTERS = '.,' \
     NLS_SORT = 'BINARY' NLS_COMP = 'BINARY'",
    "ALTER SESSION SET TIME_ZONE = '+00:00'",
];

#[derive(Clone, Debug)]
pub(crate) struct Server {
    /// Major, minor and release. From 18 on, the second is the release update.
    pub version: (u32, u32, u32),
    /// Such as `Oracle 19.21.0`.
    pub product: String,
    /// Which driver reached it, for messages.
    pub driver: &'static str,
}

impl Server {
    pub fn is_at_least(&self, major: u32, minor: u32) -> bool {
        (self.version.0, self.version.1) >= (major, minor)
    }
}

/// Binds are positional, `:1` and `:2`, and each is used once. Dates, times and intervals must be selected as text.
///
/// A call whose future is dropped ends at its next row. The connection can be used again afterwards.
pub(crate) struct Connection {
    pub server: Server,
    /// Read when first needed.
    pub charsets: Option<[String; 2]>,
    worker: Worker,
    columns: HashMap<String, Vec<String>>,
}

impl Connection {
    pub async fn open(endpoint: &Endpoint) -> Result<Self> {
        let opening = async {
            let (worker, server) = Worker::start(endpoint.clone()).await?;
            let mut connection = Self { server, charsets: None, worker, columns: HashMap::new() };
            connection.set_up().await?;
            Ok(connection)
        };
        let silent = format!("Oracle at {} did not answer in {} s", endpoint.address(), CONNECT_TIMEOUT.as_secs());
        tokio::time::timeout(CONNECT_TIMEOUT, opening).await.unwrap_or(Err(ErrorKind::Connection.because(silent)))
    }

    pub async fn set_up(&mut self) -> Result<(), Failure> {
        for setting in SETTINGS {
            self.execute(setting, &[]).await?;
        }
        Ok(())
    }

    pub async fn rows(&mut self, sql: &str, binds: &[&str]) -> Result<Vec<Fields>, Failure> {
        self.scan(sql, binds, SMALL_ARRAY_ROWS, Vec::new(), |rows, row| {
            rows.push(row);
            Ok(ControlFlow::Continue(()))
        })
        .await
    }

    /// The first row; all NULL if there is none.
    pub async fn row(&mut self, sql: &str, binds: &[&str]) -> Result<Fields, Failure> {
        self.scan(sql, binds, 1, Fields(Vec::new()), |first, row| {
            *first = row;
            Ok(ControlFlow::Break(()))
        })
        .await
    }

    /// Also for PL/SQL blocks. Returns the number of rows changed.
    pub async fn execute(&mut self, sql: &str, binds: &[&str]) -> Result<u64, Failure> {
        let (sql, binds) = (sql.to_owned(), owned(binds));
        self.worker.call(move |driver, _| driver.execute(&sql, &binds)).await
    }

    pub async fn commit(&mut self) -> Result<(), Failure> {
        self.worker.call(|driver, _| driver.commit()).await
    }

    pub async fn bear_silence(&mut self, longest: Duration) -> Result<(), Failure> {
        self.worker.call(move |driver, _| driver.bear_silence(longest)).await
    }

    /// `each` runs on the connection's thread and may block. `array_rows` is the fetch size.
    pub async fn scan<S: Send + 'static>(
        &mut self,
        sql: &str,
        binds: &[&str],
        array_rows: u32,
        mut state: S,
        mut each: impl FnMut(&mut S, Fields) -> Result<ControlFlow<()>> + Send + 'static,
    ) -> Result<S, Failure> {
        let query = Query { sql: sql.into(), binds: owned(binds), array_rows: array_rows.max(1) };
        let scanning = self.worker.call(move |driver, is_abandoned| {
            let mut outcome = Ok(());
            driver.query(&query, &mut |row| {
                if is_abandoned() {
                    return ControlFlow::Break(());
                }
                each(&mut state, row).unwrap_or_else(|error| {
                    outcome = Err(error);
                    ControlFlow::Break(())
                })
            })?;
            Ok(outcome.map(|()| state))
        });
        Ok(scanning.await??)
    }

    /// Of a table, or of a query in parentheses. It reads no row.
    pub async fn describe(&mut self, rows: &str) -> Result<Vec<ResultColumn>, Failure> {
        let query = Query { sql: format!("SELECT * FROM {rows} WHERE 1 = 0"), binds: Vec::new(), array_rows: 1 };
        self.worker.call(move |driver, _| driver.query(&query, &mut |_| ControlFlow::Break(()))).await
    }

    /// False also if this version lacks the view, or the account cannot see it.
    pub async fn has_column(&mut self, view: &str, column: &str) -> Result<bool, Failure> {
        if !self.columns.contains_key(view) {
            let columns = match self.describe(view).await {
                Err(failure) if failure.is(&[NO_SUCH_OBJECT]) => Vec::new(),
                columns => columns?,
            };
            self.columns.insert(view.into(), columns.into_iter().map(|column| column.name).collect());
        }
        Ok(self.columns.get(view).is_some_and(|names| names.iter().any(|name| name.eq_ignore_ascii_case(column))))
    }
}

fn owned(binds: &[&str]) -> Vec<String> {
    binds.iter().map(|&bind| bind.into()).collect()
}

/// No name holds a double quote. Doubling one makes the server refuse the name, so it cannot end the identifier.
pub(crate) fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(crate) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// Signs in to a server. Gives up after a few seconds.
pub async fn probe(endpoint: &Endpoint) -> Result<ServerSummary> {
    let product = Connection::open(endpoint).await?.server.product;
    Ok(ServerSummary { product, encrypted: endpoint.tls.mode != TlsMode::Disabled })
}
