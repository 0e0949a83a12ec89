//! Schema, copy, capture, apply and verify. It knows the traits of `penstock-core`, and no driver.

mod ahead;
mod apply;
mod assessment;
mod beat;
mod begin;
mod capture;
mod changes;
mod checkpoint;
mod copy;
mod handover;
mod judge;
mod lag;
mod monitor;
mod objects;
mod pace;
mod reconcile;
mod record;
mod refusals;
mod renaming;
mod retry;
mod run;
mod schema;
mod side_by_side;
mod task;
mod verify;

pub use assessment::assess;
pub use changes::Changes;
pub use handover::handover;
pub use monitor::Monitor;
pub use refusals::skipped_rows;
pub use run::{Ending, run};
pub use task::Task;
pub use verify::{Verifier, Wishes};
