//! The parts that several pages share.

mod code;
mod connection_fields;
mod ddl;
mod dialog;
mod endpoints;
mod form;
mod icon;
mod layout;
mod loading;
mod mapping;
mod navigation;
mod notice;
mod oracle_fields;
mod pager;
mod settings_summary;
mod status;
mod task_actions;
mod theme;

pub use code::CodeBlock;
pub use connection_fields::{ANY_KIND, ConnectionFields, SaveConnectionDialog};
pub use ddl::{DdlEntries, DdlList, DdlQuestions, DdlSearch, Decisions};
pub use dialog::Dialog;
pub use endpoints::{Endpoints, EndpointsState};
pub use form::{
    Choice, FieldMessage, SearchBox, Section, Select, SubmitButton, TextField, keep_from_submitting, on_submit,
    reveal_first_error,
};
pub use icon::Icon;
pub use layout::{Layout, Leftovers, PageHeader};
pub use loading::{Waiting, load, redirect};
pub use mapping::TypeMapping;
pub use notice::{EmptyState, Notice, ProblemNotice, RefusalNotice, Tone};
pub use pager::Pager;
pub use settings_summary::SettingsSummary;
pub use status::{Badge, PhaseMeter, labels, route, run_look, state_badge, state_look};
pub use task_actions::TaskActions;
#[cfg(feature = "ssr")]
pub use theme::Theme;
