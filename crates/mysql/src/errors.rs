//! Sorts the driver's errors by what can be done about them.

use mysql_async::{DriverError, Error as DriverFailure, IoError};
use penstock_core::{Error, ErrorKind};

pub(crate) const DUPLICATE_KEY: u16 = 1062;
pub(crate) const NO_SUCH_OBJECT: &[u16] = &[1049, 1146];
pub(crate) const DENIED: &[u16] = &[1044, 1045, 1130, 1142, 1143, 1227, 1698];
/// An index that is already there, is not there, or is needed by a foreign key.
const INDEX_CLASH: &[u16] = &[1061, 1091, 1176, 1553];
const BINLOG_UNREADABLE: u16 = 1236;
const PACKET_TOO_LARGE: u16 = 1153;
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

pub(crate) fn has_code(failure: &DriverFailure, codes: &[u16]) -> bool {
    matches!(failure, DriverFailure::Server(error) if codes.contains(&error.code))
}

pub(crate) fn classify(failure: &DriverFailure, side: Side, address: &str) -> Error {
    let (kind, cause) = match failure {
        DriverFailure::Server(error) => {
            let kind = match error.code {
                code if CONNECTION_LOST.contains(&code) => ErrorKind::Connection,
                code if DENIED.contains(&code) => ErrorKind::AccessDenied,
                BINLOG_UNREADABLE => ErrorKind::LogGone,
                PACKET_TOO_LARGE => ErrorKind::RowTooLarge,
                code if side == Side::Destination && INDEX_CLASH.contains(&code) => ErrorKind::IndexesDiffer,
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
    kind.because(format!("The {} at {address}: {cause}", side.name()))
}
