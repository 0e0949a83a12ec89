//! A batch job's reader and writer.

mod fitting;
mod reader;
mod replica;
mod results;
mod statements;
mod writer;

use penstock_core::{Error, ErrorKind, Result};
use penstock_model::DatabaseKind;
use penstock_model::job::Datasource;
use penstock_sql::{Fragment, quote, string_literal};
pub use reader::MysqlJobSource;
pub use writer::MysqlJobDestination;

use crate::connection::Connection;
use crate::errors::Side;

/// Under these, a stored date such as 2020-02-00 silently becomes zero on its way through a temporary table.
const ZEROING_MODES: [&str; 3] = ["NO_ZERO_IN_DATE", "NO_ZERO_DATE", "TRADITIONAL"];

/// A session in which the user's SQL means what it does in any other client.
async fn open_as_client(datasource: &Datasource, side: Side, statements: &[String]) -> Result<Connection> {
    let mut connection = Connection::open(&datasource.endpoint, side).await?;
    if let Some(zone) = connection.global("time_zone").await? {
        connection.run(&format!("SET time_zone = {}", string_literal(&zone))).await?;
    }
    if let Some(modes) = connection.global("sql_mode").await? {
        let kept = Vec::from_iter(modes.split(',').filter(|mode| !ZEROING_MODES.contains(mode)));
        connection.run(&format!("SET sql_mode = {}", string_literal(&kept.join(",")))).await?;
    }
    if let Some(database) = &datasource.database {
        connection.run(&format!("USE {}", quote(database))).await?;
    }
    for (index, statement) in statements.iter().enumerate() {
        statements::run(&mut connection, statement)
            .await
            .map_err(|error| error.context(format_args!("session[{index}]")))?;
    }
    Ok(connection)
}

fn fragment(text: &str) -> Result<Fragment<'_>> {
    Fragment::new(text, DatabaseKind::Mysql).map_err(invalid)
}

fn invalid(cause: impl ToString) -> Error {
    ErrorKind::JobInvalid.because(cause.to_string())
}
