//! MySQL, MariaDB and PolarDB-X, as a source and as a destination.

mod binlog;
mod connection;
mod destination;
mod dictionary;
mod errors;
mod job;
mod json_text;
mod literal;
mod polardbx;
pub mod precheck;
mod scratch;
mod source;

pub use destination::MysqlDestination;
pub use dictionary::{browse, probe};
pub use job::{MysqlJobDestination, MysqlJobSource};
pub use scratch::ScratchSession;
pub use source::MysqlSource;
