//! What the console and the command line call: the store, the supervisor and the choice of connectors.

pub mod access;
pub mod alerts;
mod api_preview;
mod assessments;
mod connections;
mod control;
pub mod convert;
mod copy_pace;
pub mod cutover;
mod data_dir;
mod decisions;
mod defining;
mod drafts;
pub mod dts;
mod editing;
mod error;
pub mod job;
pub mod mapping;
mod overview;
mod prechecks;
mod recopy;
pub mod redo;
mod run;
pub mod runs;
pub mod runtime;
pub mod script;
pub mod selftest;
pub mod skipping;
mod store;
mod supervisor;
pub mod task_file;
mod topology;
pub mod tracking;
mod transfer;
pub mod trials;
mod vault;
mod verifications;
pub mod workloads;

pub use control::{Control, log_event};
pub use error::{Error, OpenError};

/// Milliseconds since 1970, UTC.
pub fn now_ms() -> i64 {
    use std::time::{SystemTime, UNIX_EPOCH};
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as i64)
}
