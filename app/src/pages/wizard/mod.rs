//! The steps that lead from a draft to a running task.

mod assessment;
mod autosave;
mod batch;
mod binding;
mod connections;
mod distribution;
mod editor;
mod etl;
mod faults;
mod frame;
mod labels;
mod mapping;
mod mining;
mod objects;
mod picker;
mod precheck;
mod review;
mod selection;
mod settings;
mod started;
mod task_file;
mod throttles;
mod windowed;
pub mod words;

pub use connections::ConnectionsStep;
pub use mapping::MappingStep;
pub use objects::ObjectsStep;
pub use precheck::PrecheckStep;
pub use review::ReviewStep;
pub use settings::SettingsStep;
pub use started::{TaskObjects, TaskSettings};
