//! Turns the rows of `V$LOGMNR_CONTENTS` into committed changes. Where it cannot be sure of a row, it stops.
//!
//! A row's text waits undecoded in its transaction's spool, where undo rows can cancel it. It is decoded at the
//! commit, so that nothing which was rolled back can cause an error.

mod assembly;
mod capture;
mod change;
mod connection;
mod database;
mod ddl;
mod decoder;
mod dictionary;
mod error;
mod image;
mod job;
mod lob;
mod mapper;
mod mined;
pub mod precheck;
mod scratch;
mod source;
mod source_table;
mod sql_redo;
mod table;
mod transaction;
mod value;

pub use change::{Change, ChangeKind, Decoded};
pub use connection::probe;
pub use decoder::{Decoder, OpenTransaction};
pub use dictionary::browse;
pub use error::{Cause, RedoError};
pub use job::OracleJobSource;
pub use mapper::mapping;
pub use mined::{FormatError, MinedRow, RowId, TableId, Xid};
pub use penstock_sql::oracle::{Layout, LayoutError};
pub use scratch::ScratchSession;
pub use source::OracleSource;
pub use value::{Moment, Row, Value};

/// The most that one statement's text, or one assembled LOB, may take in memory.
pub const MAX_VALUE_BYTES: usize = 256 << 20;
