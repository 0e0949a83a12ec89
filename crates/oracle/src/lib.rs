//! Turns the rows of `V$LOGMNR_CONTENTS` into committed changes. Where it cannot be sure of a row, it stops.
//!
//! A row's text waits undecoded in its transaction's spool, where undo rows can cancel it. It is decoded at the
//! commit, so that nothing which was rolled back can cause an error.

mod assembly;
mod change;
mod ddl;
mod decoder;
mod error;
mod image;
mod lob;
mod mined;
mod sql_redo;
mod table;
mod transaction;
mod value;

pub use change::{Change, ChangeKind};
pub use decoder::{Decoder, OpenTransaction};
pub use error::{Cause, RedoError};
pub use mined::{FormatError, MinedRow, RowId, TableId, Xid};
pub use penstock_sql::oracle::{Layout, LayoutError};
pub use value::{Moment, Row, Value};

/// The most that one statement's text, or one assembled LOB, may take in memory.
pub const MAX_VALUE_BYTES: usize = 256 << 20;
