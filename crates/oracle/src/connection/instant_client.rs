//! Oracle's own client library, through ODPI-C, which loads it when it is first needed.

use std::io::Read;

use oracle::SqlValue;
use oracle::sql_type::{Blob, Clob, InnerValue, Lob, Nclob, OracleType, ToSql};
use penstock_model::Endpoint;

use super::descriptor::descriptor;
use super::driver::{Driver, EachRow, Query, check_size};
use super::failure::Fault;
use super::{CONNECT_TIMEOUT, Cell, Fields, ResultColumn};

const LOB_PIECE: usize = 1 << 20;

pub(super) struct InstantClient(oracle::Connection);

impl InstantClient {
    /// `reason` says why the thin driver will not do.
    pub fn connect(endpoint: &Endpoint, reason: &'static str) -> Result<Self, Fault> {
        // Clients before 19 pass over EXPIRE_TIME, and probe at the system's keepalive interval.
        let options = format!("(ENABLE=BROKEN)(EXPIRE_TIME=1)(CONNECT_TIMEOUT={})", CONNECT_TIMEOUT.as_secs());
        let descriptor = descriptor(endpoint, &options)?;
        if let Err(error) = oracle::Version::client() {
            let message = error.to_string();
            let cause = message.split(". See ").next().unwrap_or_default();
            return Err(Fault::ClientMissing { reason, cause: cause.trim_start_matches("DPI Error: ").into() });
        }
        if endpoint.tls.ca_file.is_some() || endpoint.tls.cert_file.is_some() {
            return Err(Fault::Settings(format!(
                "Instant Client is needed because {reason}, and it reads no PEM files. Remove them from the \
                 connection, and name a wallet in sqlnet.ora."
            )));
        }
        let mut connector = oracle::Connector::new(&endpoint.user, endpoint.password.expose(), descriptor);
        Ok(Self(connector.stmt_cache_size(0).connect()?))
    }
}

fn parameters(binds: &[String]) -> Vec<&dyn ToSql> {
    binds.iter().map(|bind| bind as &dyn ToSql).collect()
}

impl Driver for InstantClient {
    fn name(&self) -> &'static str {
        "Instant Client"
    }

    fn version(&self) -> Result<(u32, u32, u32), Fault> {
        let (version, _) = self.0.server_version()?;
        Ok((version.major().unsigned_abs(), version.minor().unsigned_abs(), version.update().unsigned_abs()))
    }

    fn query(&mut self, query: &Query, each: &mut EachRow<'_>) -> Result<Vec<ResultColumn>, Fault> {
        let mut statement = self.0.statement(&query.sql).fetch_array_size(query.array_rows).lob_locator().build()?;
        let rows = statement.query(&parameters(&query.binds))?;
        let columns =
            rows.column_info().iter().map(|it| ResultColumn::new(it.name(), &it.oracle_type().to_string())).collect();
        for row in rows {
            if each(Fields(row?.sql_values().iter().map(cell).collect::<Result<_, _>>()?)).is_break() {
                break;
            }
        }
        Ok(columns)
    }

    fn execute(&mut self, sql: &str, binds: &[String]) -> Result<u64, Fault> {
        Ok(self.0.execute(sql, &parameters(binds))?.row_count()?)
    }

    /// Keepalive shows a dead peer.
    fn bear_silence(&mut self, _: std::time::Duration) -> Result<(), Fault> {
        Ok(())
    }

    fn commit(&mut self) -> Result<(), Fault> {
        Ok(self.0.commit()?)
    }
}

fn cell(value: &SqlValue<'_>) -> Result<Cell, Fault> {
    if value.is_null()? {
        return Ok(Cell::Null);
    }
    let text = |bytes| String::from_utf8(bytes).map(Cell::Text).map_err(|_| Fault::InvalidText);
    let copy = |bytes: &[u8]| check_size(bytes.len()).map(|()| bytes.to_vec());
    match value.oracle_type()? {
        OracleType::CLOB => text(read(value.get::<Clob>()?)?),
        OracleType::NCLOB => text(read(value.get::<Nclob>()?)?),
        OracleType::BLOB => read(value.get::<Blob>()?).map(Cell::Bytes),
        OracleType::Rowid => Ok(Cell::Text(value.get()?)),
        // The crate's own conversion to text replaces invalid bytes.
        other => match value.as_inner_value()? {
            InnerValue::Char(bytes) => text(copy(bytes)?),
            InnerValue::Number(digits) => Ok(Cell::Text(digits.into())),
            InnerValue::Int64(number) => Ok(Cell::Text(number.to_string())),
            InnerValue::Raw(bytes) => copy(bytes).map(Cell::Bytes),
            InnerValue::Float(number) => Ok(Cell::Float(number)),
            InnerValue::Double(number) => Ok(Cell::Double(number)),
            _ => Err(Fault::Misuse(format!("a value of type {other} was not selected as text"))),
        },
    }
}

fn read(mut lob: impl Lob + Read) -> Result<Vec<u8>, Fault> {
    let units = usize::try_from(lob.size()?).unwrap_or(usize::MAX);
    check_size(units)?;
    // A short buffer takes another path in the crate, and four bytes hold any character.
    let (mut value, mut buffer) = (Vec::with_capacity(units), vec![0; (units * 4).clamp(1024, LOB_PIECE)]);
    loop {
        match lob.read(&mut buffer).map_err(|error| Fault::from_message(error.to_string()))? {
            0 if value.len() < units => return Err(Fault::Broken("a LOB ended before its length".into())),
            0 => return Ok(value),
            length => value.extend_from_slice(&buffer[..length]),
        }
        check_size(value.len())?;
    }
}

impl From<oracle::Error> for Fault {
    fn from(error: oracle::Error) -> Self {
        match error.db_error() {
            // ODPI-C reports a lost connection under a number of its own, with Oracle's in the text.
            Some(cause) => Self::from_message(cause.message().into()),
            None => Self::Misuse(error.to_string()),
        }
    }
}
