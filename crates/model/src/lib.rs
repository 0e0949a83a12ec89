//! What the wizard, the command line and the engine agree on. Plain data; builds for wasm.

pub mod alerts;
mod catalog;
pub mod console;
mod cutover;
mod ddl;
mod endpoint;
pub mod job;
mod objects;
mod oracle;
mod polardbx;
mod precheck;
mod problem;
mod refusal;
mod runs;
mod schedule;
mod secret;
mod status;
pub mod stray;
mod subscription;
mod task;
mod throttle;
mod tls;
mod validation;
mod verification;

pub use alerts::AlertSettings;
pub use catalog::{DatabaseSummary, ServerSummary, TableSummary};
pub use cutover::{BinlogPosition, Checked, CutoverChecks, CutoverReport, Handover, Irreversible};
pub use ddl::{Assessment, DdlDecision, DdlItem, DdlProgress, DdlState, LeftBehind, ObjectKind, Obstacle};
pub use endpoint::{DatabaseKind, Endpoint, EndpointError, Instance, OracleDriver};
pub use objects::{ColumnSelection, DatabaseSelection, DdlOperation, MergeSettings, Operation, Recopy, TableSelection};
pub use oracle::{ColumnMapping, ColumnOverride, NameCase, NeededLogs, OracleSettings, StartPoint, TableMapping};
pub use polardbx::{Distribution, PolardbxSettings, TableDistribution};
pub use precheck::{Check, Finding, Outcome};
pub use problem::Problem;
pub use refusal::{RefusedRow, RowSkip, SkippedRow};
pub use runs::{RunOutcome, RunPage, RunRecord, RunsSummary, Tally, Trigger};
pub use schedule::{Method, MethodKind, Missed, Period, Schedule, TimestampColumn, Weekday};
pub use secret::Secret;
pub use status::{DdlOutcome, EventLevel, Progress, Retry, Stage, TableProgress, TableStage, TaskEvent, TaskState};
pub use subscription::{
    ConsumerGroup, GroupStatus, RecordFormat, RecordLine, RecordRange, ServerTls, Standing, Subscription, TopicStatus,
};
pub use task::{Consistency, Environment, ExistingTables, Phase, Placement, RetrySettings, TaskDefinition, Tuning};
pub use throttle::{ClassLimits, Hours, InstanceClass, Throttle};
pub use tls::{Tls, TlsMode};
pub use validation::FieldError;
pub use verification::{RowDifference, TableVerdict, Verdict, Verification};
