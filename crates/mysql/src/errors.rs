//! Sorts the driver's errors by what can be done about them.

use mysql_async::{DriverError, Error as DriverFailure, IoError, ServerError};
use penstock_core::{Error, ErrorKind};

pub(crate) const DUPLICATE_KEY: u16 = 1062;
pub(crate) const NO_SUCH_OBJECT: &[u16] = &[1049, 1146];
pub(crate) const DENIED: &[u16] = &[1044, 1045, 1130, 1142, 1143, 1227, 1698];
/// An index that is already there, is not there, or is needed by a foreign key.
const INDEX_CLASH: &[u16] = &[1061, 1091, 1176, 1553];
/// A character that the column's character set lacks, in a value or in what it is compared with.
const NOT_CONVERTIBLE: &[u16] = &[1366, 1977, 3854, 3988];
/// A constraint, a trigger or a column's type stands against a row's values.
const ROW_REFUSED: &[u16] = &[
    1048, 1062, 1118, 1264, 1265, 1292, 1364, 1365, 1406, 1416, 1441, 1451, 1452, 1526, 1586, 1644, 1690, 1761, 1762,
    3140, 3141, 3144, 3157, 3643, 3819, 4025,
];
const BINLOG_UNREADABLE: u16 = 1236;
const PACKET_TOO_LARGE: u16 = 1153;
const NETWORK_FAULT: u16 = 1158;
/// Too many connections, shutdown, network faults, and a connection that was killed or timed out.
const CONNECTION_LOST: &[u16] = &[1040, 1043, 1053, 1152, 1158, 1159, 1160, 1161, 1184, 1203, 1927, 4031];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Source,
    Destination,
    /// A connection test, which does not know what the server is for.
    Either,
}

impl Side {
    pub fn name(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Destination => "destination",
            Self::Either => "server",
        }
    }
}

/// PolarDB-X's own number and name, from a message such as `ERR-CODE: [PXC-4614][ERR_EXECUTE_ON_MYSQL] …`.
fn polardbx_code(message: &str) -> Option<(u16, &str)> {
    let (_, rest) = message.split_once("ERR-CODE: [")?;
    let (number, rest) = rest.strip_prefix("PXC-").or(rest.strip_prefix("TDDL-"))?.split_once("][")?;
    Some((number.parse().ok()?, rest.split_once(']')?.0))
}

/// The number that MySQL has for the same fault. PolarDB-X passes on a data node's, and has its own for the rest.
fn mysql_code(error: &ServerError) -> u16 {
    match polardbx_code(&error.message).map(|(number, _)| number) {
        Some(4006 | 4642) => 1146,
        Some(4007) if error.message.contains("doesn't exist") => 1146,
        Some(4616) => 1049,
        Some(4609 | 5306) => DUPLICATE_KEY,
        Some(5108 | 5110 | 5118) => 1142,
        // A node is out of reach. After 5006 a commit's outcome is unknown, as it is when a connection is lost.
        Some(4100..=4104 | 4106 | 4610 | 5006 | 8009 | 10001..=10003) => NETWORK_FAULT,
        _ => error.code,
    }
}

/// A deadlock, or a transaction that was killed or pre-empted by DDL. The name counts, since 4663 has two meanings.
fn is_polardbx_rollback(error: &ServerError) -> bool {
    polardbx_code(&error.message).is_some_and(|(number, name)| {
        matches!(number, 5008..=5010 | 5012 | 5014 | 5016 | 9313)
            || matches!(error.code, 1205 | 1213)
            || name == "ERR_TABLE_META_TOO_OLD"
    })
}

pub(crate) fn has_code(failure: &DriverFailure, codes: &[u16]) -> bool {
    matches!(failure, DriverFailure::Server(error) if codes.contains(&mysql_code(error)))
}

pub(crate) fn classify(failure: &DriverFailure, side: Side, address: &str) -> Error {
    let (kind, cause) = match failure {
        DriverFailure::Server(error) => {
            let kind = match mysql_code(error) {
                code if CONNECTION_LOST.contains(&code) => ErrorKind::Connection,
                code if DENIED.contains(&code) => ErrorKind::AccessDenied,
                BINLOG_UNREADABLE => ErrorKind::LogGone,
                PACKET_TOO_LARGE => ErrorKind::RowTooLarge,
                code if side == Side::Destination && INDEX_CLASH.contains(&code) => ErrorKind::IndexesDiffer,
                code if side == Side::Destination && NOT_CONVERTIBLE.contains(&code) => ErrorKind::ValueChanged,
                code if side == Side::Destination && ROW_REFUSED.contains(&code) => ErrorKind::RowRefused,
                _ if side == Side::Destination => ErrorKind::DestinationRefused,
                _ => ErrorKind::SourceRefused,
            };
            (kind, format!("{} (error {})", error.message, error.code))
        }
        DriverFailure::Io(IoError::Tls(error)) => (ErrorKind::Tls, error.to_string()),
        // This is how a handshake that the TLS library refused arrives.
        DriverFailure::Io(IoError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
            (ErrorKind::Tls, error.to_string())
        }
        DriverFailure::Io(IoError::Io(error)) => (ErrorKind::Connection, error.to_string()),
        DriverFailure::Driver(DriverError::NoClientSslFlagFromServer) => {
            (ErrorKind::Tls, "it does not offer TLS".into())
        }
        DriverFailure::Driver(error @ DriverError::NoKeyFound) => (ErrorKind::Tls, error.to_string()),
        DriverFailure::Driver(error @ DriverError::UnknownAuthPlugin { .. }) => {
            (ErrorKind::AccessDenied, error.to_string())
        }
        other => (ErrorKind::Connection, other.to_string()),
    };
    let error = kind.because(format!("The {} at {address}: {cause}", side.name()));
    match failure {
        DriverFailure::Server(cause) if is_polardbx_rollback(cause) => error.with_remedy(
            "PolarDB-X rolled the transaction back. End the DDL or the writes that it meets, then resume.",
        ),
        _ => error,
    }
}
