//! What a task makes of rows and tables on their way. No I/O.

pub mod etl;
pub mod filter;
pub mod names;
pub mod shape;
mod span;
