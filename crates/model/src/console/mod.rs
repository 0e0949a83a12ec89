//! What the console's pages and its server send each other. No stored password is among it.

pub mod access;
mod connection;
mod ddl;
pub mod editing;
mod form;
mod history;
mod import;
mod job;
mod kinds;
mod listing;
mod oracle;
mod parts;
pub mod preview;
mod proof;
mod report;
mod topology;
mod views;

pub use connection::{ConnectionForm, PasswordInput, SavedConnection};
pub use ddl::{DdlChoice, DdlCounts, DdlEntry, DdlPage, DdlQuery};
pub use form::TaskForm;
pub use history::{ChartRange, DdlHistory, History, Reading};
pub use job::{JobFields, JobForm, JobMistake, JobPreview};
pub use kinds::{TaskKind, WizardStep};
pub use listing::{Concern, Listing, SortKey, StatusFilter};
pub use oracle::{MappingForm, MiningForm, SourceTable, StartChoice};
pub use parts::{ConnectionsForm, FormPart, ObjectsForm, ScheduleForm, SettingsForm};
pub use proof::{CutoverStep, CutoverView, VerificationView};
pub use report::PrecheckReport;
pub use topology::{Drawing, Node, PlacedNode, Shape, Topology, TopologyServer, TopologyTask};
pub use views::{
    ApiPreview, Command, ConnectionUse, Connectivity, Refusal, RetryTime, TableQuery, TaskDetail, TaskLink, TaskSetup,
    TaskSummary,
};
