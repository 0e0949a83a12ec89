//! What the console's pages and its server send each other. No stored password is among it.

pub mod access;
mod connection;
mod ddl;
pub mod editing;
mod form;
mod oracle;
pub mod preview;
mod report;
mod views;

pub use connection::{ConnectionForm, PasswordInput, SavedConnection};
pub use ddl::{DdlChoice, DdlCounts, DdlEntry, DdlPage, DdlQuery};
pub use form::{ConnectionsForm, FormPart, ObjectsForm, SettingsForm, TaskForm, WizardStep};
pub use oracle::{MappingForm, MiningForm, SourceTable, StartChoice};
pub use report::PrecheckReport;
pub use views::{Command, Connectivity, Refusal, TableQuery, TaskDetail, TaskSetup, TaskSummary};
