//! Oracle's thin driver, which needs nothing installed.

use std::io::{self, Read};
use std::mem::ManuallyDrop;
use std::time::Duration;

use oracledb::{Config, Cursor, DbType, ErrorKind, Lob, Row, Statement, ToDbValue};
use penstock_model::Endpoint;

use super::descriptor::descriptor;
use super::driver::{Driver, EachRow, Query, check_size};
use super::failure::Fault;
use super::{CONNECT_TIMEOUT, Cell, Fields, ResultColumn, USUAL_SILENCE, panics, wallet};

/// Before 23ai the driver parses a reply anew on every packet, so a read costs the square of its size.
const LOB_PIECE: usize = 128 << 10;
/// The driver asks for a third as many UTF-16 units as the buffer has bytes.
const BYTES_PER_UNIT: usize = 3;
const INSIDE_A_CHARACTER: &str = "ORA-22831";
const TOO_OLD: &str = "the server is older than 12.1";
const ENCRYPTS: &str = "the server requires native network encryption or checksums";

pub(super) struct Thin(oracledb::Connection);

impl Thin {
    pub fn connect(endpoint: &Endpoint) -> Result<Self, Fault> {
        // With two providers compiled in, rustls panics unless one is chosen.
        drop(rustls::crypto::aws_lc_rs::default_provider().install_default());
        let mut config = Config::default()
            .set_connect_string(&descriptor(endpoint, "(RETRY_DELAY=0)")?)?
            .set_credentials(&endpoint.user, endpoint.password.expose())
            .set_program("penstock")?
            .set_transport_connect_timeout(Some(CONNECT_TIMEOUT));
        let wallet = wallet::make(&endpoint.tls)?;
        if let Some(folder) = &wallet {
            config = config.set_wallet_location(folder.path().to_string_lossy());
        }
        let connection = match panics::catch(|| oracledb::connect(config).map_err(Fault::from)) {
            // The driver's `todo!()` for this case. Its version is pinned.
            Err(panic) if panic.is_at("messages/connect.rs", 100) => Err(Fault::BeyondThinDriver(ENCRYPTS)),
            Err(panic) => Err(panic.into()),
            Ok(Err(Fault::Server { code: 12660, .. })) => Err(Fault::BeyondThinDriver(ENCRYPTS)),
            Ok(Err(Fault::Server { code: 3134 | 12618, .. })) => Err(Fault::BeyondThinDriver(TOO_OLD)),
            Ok(connection) => connection,
        }?;
        connection.set_call_timeout(Some(USUAL_SILENCE))?;
        Ok(Self(connection))
    }

    /// Fetched as text, an empty LOB would be NULL. A cached statement would keep the columns from before a DDL.
    fn prepare(&self, sql: &str, array_rows: u32) -> Result<Statement, Fault> {
        Ok(self.0.statement(sql)?.exclude_from_cache().fetch_lobs().fetch_array_size(array_rows).build()?)
    }
}

/// A panic poisons the driver's lock, and dropping a statement then panics again. So a panic must not drop one.
fn dropped_only_on_return<S, T>(statement: S, work: impl FnOnce(&mut S) -> T) -> T {
    let mut statement = ManuallyDrop::new(statement);
    let result = work(&mut statement);
    drop(ManuallyDrop::into_inner(statement));
    result
}

fn parameters(binds: &[String]) -> Vec<&dyn ToDbValue> {
    binds.iter().map(|bind| bind as &dyn ToDbValue).collect()
}

impl Driver for Thin {
    fn name(&self) -> &'static str {
        super::THIN_DRIVER
    }

    fn version(&self) -> Result<(u32, u32, u32), Fault> {
        let version = self.0.version()?;
        Ok((version.0 as u32, version.1 as u32, version.2 as u32))
    }

    fn query(&mut self, query: &Query, each: &mut EachRow<'_>) -> Result<Vec<ResultColumn>, Fault> {
        let statement = self.prepare(&query.sql, query.array_rows)?;
        // This call owns the statement, so nothing can keep a panic from dropping it.
        let cursor = panics::without_unwinding(|| statement.query(&parameters(&query.binds)))?;
        dropped_only_on_return(cursor, |cursor: &mut Cursor| {
            let columns = cursor.columns().iter().map(|it| ResultColumn::new(it.name(), &it.data_type())).collect();
            let kinds: Vec<_> = cursor.columns().iter().map(|column| Kind::of(column.db_type())).collect();
            for row in cursor {
                let mut row = row?;
                let cells = kinds.iter().enumerate().map(|(index, kind)| kind.take(&mut row, index));
                if each(Fields(cells.collect::<Result<_, _>>()?)).is_break() {
                    break;
                }
            }
            Ok(columns)
        })
    }

    fn execute(&mut self, sql: &str, binds: &[String]) -> Result<u64, Fault> {
        dropped_only_on_return(self.prepare(sql, 1)?, |it| Ok(it.execute(&parameters(binds))?.rows_affected()))
    }

    fn commit(&mut self) -> Result<(), Fault> {
        Ok(self.0.commit()?)
    }

    fn bear_silence(&mut self, longest: Duration) -> Result<(), Fault> {
        Ok(self.0.set_call_timeout(Some(longest))?)
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Number,
    Bytes,
    Float,
    Double,
    Clob,
    Blob,
}

impl Kind {
    fn of(db_type: &'static DbType) -> Self {
        match db_type {
            oracledb::DB_TYPE_NUMBER => Self::Number,
            oracledb::DB_TYPE_RAW | oracledb::DB_TYPE_LONG_RAW => Self::Bytes,
            oracledb::DB_TYPE_BINARY_FLOAT => Self::Float,
            oracledb::DB_TYPE_BINARY_DOUBLE => Self::Double,
            oracledb::DB_TYPE_CLOB | oracledb::DB_TYPE_NCLOB => Self::Clob,
            oracledb::DB_TYPE_BLOB => Self::Blob,
            _ => Self::Text,
        }
    }

    fn take(self, row: &mut Row, index: usize) -> Result<Cell, Fault> {
        let cell = match self {
            Self::Text => row.take::<Option<String>>(index)?.map(Cell::Text),
            Self::Number => match row.take::<Option<String>>(index)? {
                // The driver writes negative infinity as a minus and zeros.
                Some(digits) if digits.starts_with("-00") => return Err(Fault::InvalidNumber),
                digits => digits.map(Cell::Text),
            },
            Self::Bytes => row.take::<Option<Vec<u8>>>(index)?.map(Cell::Bytes),
            Self::Float => row.take::<Option<f32>>(index)?.map(Cell::Float),
            Self::Double => row.take::<Option<f64>>(index)?.map(Cell::Double),
            Self::Blob => row.take::<Option<Lob>>(index)?.map(|lob| read(lob, 1)).transpose()?.map(Cell::Bytes),
            Self::Clob => match row.take::<Option<Lob>>(index)? {
                Some(lob) => String::from_utf8(read(lob, BYTES_PER_UNIT)?).map(Cell::Text).map(Some),
                None => Ok(None),
            }
            .map_err(|_| Fault::InvalidText)?,
        };
        match &cell {
            Some(Cell::Text(text)) => check_size(text.len())?,
            Some(Cell::Bytes(bytes)) => check_size(bytes.len())?,
            _ => {}
        }
        Ok(cell.unwrap_or_default())
    }
}

fn read(mut lob: Lob, bytes_per_unit: usize) -> Result<Vec<u8>, Fault> {
    let units = lob.get_size()?;
    check_size(units)?;
    let piece = units.min(LOB_PIECE) * bytes_per_unit;
    let (mut value, mut buffer) = (Vec::with_capacity(units), vec![0; piece + bytes_per_unit]);
    let is_invalid = |error: &io::Error| error.kind() == io::ErrorKind::InvalidData;
    loop {
        let length = match lob.read(&mut buffer[..piece]) {
            // The piece ended inside a surrogate pair. A failed read does not move on.
            Err(error) if is_invalid(&error) || error.to_string().contains(INSIDE_A_CHARACTER) => lob.read(&mut buffer),
            length => length,
        };
        match length {
            Ok(0) if value.len() < units => return Err(Fault::Broken("a LOB ended before its length".into())),
            Ok(0) => return Ok(value),
            Ok(length) => value.extend_from_slice(&buffer[..length]),
            Err(error) if is_invalid(&error) => return Err(Fault::InvalidText),
            Err(error) => return Err(Fault::from_message(error.to_string())),
        }
        check_size(value.len())?;
    }
}

impl From<oracledb::Error> for Fault {
    fn from(error: oracledb::Error) -> Self {
        let message = error.to_string();
        let refused = |code: u32, what: String| Self::Server { code, message: format!("ORA-{code:05}: {what}") };
        match error.kind() {
            ErrorKind::DbError(error) => Self::Server { code: error.code() as u32, message },
            ErrorKind::InvalidServiceName(_, name, ..) => refused(12514, format!("the listener has no service {name}")),
            ErrorKind::InvalidSid(_, name, ..) => refused(12505, format!("the listener has no SID {name}")),
            ErrorKind::ListenerRefusedConnection(.., code) => refused(*code as u32, "the listener refused".into()),
            ErrorKind::ServerVersionNotSupported => Self::BeyondThinDriver(TOO_OLD),
            ErrorKind::NoCredentials => Self::Settings("Enter the account's name and password.".into()),
            ErrorKind::InvalidEncodedString => Self::InvalidText,
            ErrorKind::CallTimeoutExceeded | ErrorKind::UnableToRecover => Self::Broken("it stopped answering".into()),
            ErrorKind::TlsOperation | ErrorKind::PemFileOperation | ErrorKind::WalletPrivateKeyInvalid(_) => {
                Self::Tls(message)
            }
            ErrorKind::StreamOperation => {
                // The driver keeps only the text of the cause, which for a handshake is that of the TLS library.
                let cause = message.strip_prefix("stream operation failed: ").unwrap_or(&message).to_owned();
                let is_tls = ["certificate", "fatal alert", "corrupt message", "peer is incompatible"];
                if is_tls.iter().any(|it| cause.contains(it)) { Self::Tls(cause) } else { Self::Broken(cause) }
            }
            ErrorKind::UnsupportedConversion(..)
            | ErrorKind::WrongNumPositionalBinds(..)
            | ErrorKind::ParseError(..) => Self::Misuse(message),
            _ => Self::Broken(message),
        }
    }
}
