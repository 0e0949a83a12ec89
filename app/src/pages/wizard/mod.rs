//! The steps that lead from a draft to a running task.

mod assessment;
mod autosave;
mod connections;
mod distribution;
mod frame;
mod mapping;
mod mining;
mod objects;
mod picker;
mod precheck;
mod review;
mod selection;
mod settings;
mod started;

pub use connections::ConnectionsStep;
pub use mapping::MappingStep;
pub use objects::ObjectsStep;
pub use precheck::PrecheckStep;
pub use review::ReviewStep;
pub use settings::SettingsStep;
pub use started::{TaskObjects, TaskSettings};
