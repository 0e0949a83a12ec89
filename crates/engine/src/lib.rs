//! Schema, copy, capture and apply. It knows the traits of `penstock-core`, and no driver.

mod apply;
mod assessment;
mod begin;
mod capture;
mod checkpoint;
mod copy;
mod judge;
mod lag;
mod monitor;
mod objects;
mod pace;
mod reconcile;
mod record;
mod renaming;
mod retry;
mod run;
mod schema;
mod task;

pub use assessment::assess;
pub use monitor::Monitor;
pub use run::{Ending, run};
pub use task::Task;
