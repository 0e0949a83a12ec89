//! The five steps that lead from a draft to a running task.

mod autosave;
mod connections;
mod frame;
mod objects;
mod picker;
mod precheck;
mod review;
mod selection;
mod settings;

pub use connections::ConnectionsStep;
pub use objects::ObjectsStep;
pub use precheck::PrecheckStep;
pub use review::ReviewStep;
pub use settings::SettingsStep;
