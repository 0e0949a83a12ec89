//! What the engine and the connectors agree on. No driver and no I/O.

mod catalog;
mod change;
mod destination;
mod error;
mod failpoint;
mod filter;
mod inspector;
mod job;
mod object;
mod position;
mod selection;
mod source;
mod table;
mod value;

pub use catalog::{Catalog, TableFate};
pub use change::{
    Address, LoggedDdl, RowChange, RowChanges, SchemaChange, SchemaChangeKind, SessionSettings, Statement,
};
pub use destination::{
    Claim, Destination, DestinationSession, DestinationTraits, Edit, Fit, Indexes, Occupancy, Swap, Target, Write,
    WriteKind,
};
pub use error::{Error, ErrorKind, Result, RetryClass};
pub use failpoint::{failpoint, is_forced};
pub use filter::{FilterCases, FilterPart, RowFilter};
pub use inspector::{Inspector, SchemaFindings, Share};
pub use job::{JobDestination, JobSource, KeyRange, QuerySession, Reception, ReplicaDelay, RowWriter};
pub use object::{Objects, SourceObject, checksum};
pub use position::{Bookmark, Position};
pub use selection::Selection;
pub use source::{
    Bound, ChangeSink, Head, History, Observer, Since, Slice, Source, SourceSession, Survey, TransactionId, gather,
};
pub use table::{
    Charset, Column, ColumnType, ForeignKey, Key, KeyKind, KeyPart, Origin, ReferentialAction, Table, TableDefinition,
    TableName, same_identifier,
};
pub use value::{DateTime, Row, Value, data_bytes, row_weight};
