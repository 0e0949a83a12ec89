//! A batch job's reader and writer.

mod fitting;
mod reader;
mod replica;
mod results;
mod writer;

use penstock_core::{Error, ErrorKind, Result};
use penstock_model::DatabaseKind;
use penstock_model::job::Datasource;
use penstock_sql::{Fragment, quote, string_literal};
pub use reader::MysqlJobSource;
pub use writer::MysqlJobDestination;

use crate::connection::Connection;
use crate::errors::Side;

/// A session in which the user's SQL means what it does in any other client.
async fn open_as_client(datasource: &Datasource, side: Side, statements: &[String]) -> Result<Connection> {
    let mut connection = Connection::open(&datasource.endpoint, side).await?;
    for variable in ["time_zone", "sql_mode"] {
        if let Some(value) = connection.global(variable).await? {
            connection.run(&format!("SET {variable} = {}", string_literal(&value))).await?;
        }
    }
    if let Some(database) = &datasource.database {
        connection.run(&format!("USE {}", quote(database))).await?;
    }
    for (index, statement) in statements.iter().enumerate() {
        connection.run_all(statement).await.map_err(|error| error.context(format_args!("session[{index}]")))?;
    }
    Ok(connection)
}

fn fragment(text: &str) -> Result<Fragment<'_>> {
    Fragment::new(text, DatabaseKind::Mysql).map_err(invalid)
}

fn invalid(cause: impl ToString) -> Error {
    ErrorKind::JobInvalid.because(cause.to_string())
}
