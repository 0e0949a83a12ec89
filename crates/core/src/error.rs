use penstock_model::Problem;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The message names the object and the cause; the kind gives the code, the remedy and whether to retry.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    /// In place of the kind's.
    remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Connection,
    AccessDenied,
    Tls,
    SourceRefused,
    DestinationRefused,
    /// The destination refused DDL because of an index that it has or lacks.
    IndexesDiffer,
    /// The destination refused a row for its values, as a constraint does.
    RowRefused,
    ValueChanged,
    /// A source value has no equal in the column's mapped type.
    ValueDoesNotFit,
    /// The source no longer has its rows as they were at the position asked for.
    HistoryGone,
    DriverMissing,
    RowTooLarge,
    RowMissing,
    TableMismatch,
    TableExists,
    ObjectMissing,
    Unsupported,
    LogGone,
    LogUnreadable,
    StatementLogged,
    DdlNotUnderstood,
    EditFailed,
    CopyNeeded,
    SourceChanged,
    /// Another server answers at the source's address, and capture has yet to find its place there.
    SourceMoved,
    TaskChanged,
    /// The names, columns, filter or script that the user chose do not fit a table.
    SettingsMismatch,
    /// A batch job's reader and writer do not fit together.
    JobInvalid,
    ReplicaBehind,
    TooManyDirtyRows,
    /// Subscribers would miss changes.
    Gap,
    /// A topic cannot be served.
    Listener,
    Fenced,
    CheckpointUnusable,
    Disk,
    ChangeLogDamaged,
    /// A verification cannot come to a verdict.
    Undecided,
    Internal,
}

/// Which of a task's two retry times applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RetryClass {
    Connection,
    Other,
}

impl ErrorKind {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into(), remedy: None }
    }

    /// `None` where waiting cannot help.
    pub fn retry_class(self) -> Option<RetryClass> {
        match self {
            Self::Connection => Some(RetryClass::Connection),
            Self::AccessDenied
            | Self::Tls
            | Self::SourceRefused
            | Self::HistoryGone
            | Self::DestinationRefused
            | Self::IndexesDiffer
            | Self::RowRefused
            | Self::SourceMoved
            | Self::Disk => Some(RetryClass::Other),
            _ => None,
        }
    }

    /// Whether a write would have gone through without one of its rows.
    pub fn blames_a_row(self) -> bool {
        matches!(self, Self::RowRefused | Self::ValueChanged | Self::RowTooLarge)
    }

    fn code_and_remedy(self) -> (&'static str, &'static str) {
        match self {
            Self::Connection => (
                "connection",
                "Check the host and port, that the server is running, and that no firewall stands in between.",
            ),
            Self::AccessDenied => (
                "access-denied",
                "Check the user and password, and that the account has the privileges that precheck lists.",
            ),
            Self::Tls => ("tls", "Check the TLS mode and the certificate files against the server's TLS set-up."),
            Self::SourceRefused => ("source-refused", "Mend the cause at the source, then resume the task."),
            Self::DestinationRefused | Self::IndexesDiffer | Self::RowRefused => {
                ("destination-refused", "Mend the cause at the destination, then resume the task.")
            }
            Self::ValueChanged => (
                "value-changed",
                "Nothing was committed. Give the destination's column a type and character set that hold the value, then resume the task.",
            ),
            Self::ValueDoesNotFit => (
                "value-does-not-fit",
                "Override the column's type with one that holds the value, or allow rounding, then resume the task.",
            ),
            Self::HistoryGone => (
                "history-gone",
                "Raise UNDO_RETENTION and the undo tablespace, or lower tuning.chunk_rows, then resume.",
            ),
            Self::DriverMissing => ("driver-missing", "Install Oracle Instant Client, then start Penstock again."),
            Self::RowTooLarge => (
                "row-too-large",
                "Run SET GLOBAL max_allowed_packet = 1073741824 at the destination, then resume the task.",
            ),
            Self::RowMissing => (
                "row-missing",
                "The destination has drifted from the source. Put the row back and resume, or copy the table again.",
            ),
            Self::TableMismatch => {
                ("table-mismatch", "Alter the destination's table to match the source's, then resume the task.")
            }
            Self::TableExists => (
                "table-exists",
                "Drop or rename the destination's table, or choose \"Ignore errors and proceed\" for existing tables.",
            ),
            Self::ObjectMissing => ("object-missing", "Check the name and its letter case, or leave the object out."),
            Self::Unsupported => ("unsupported", "Change the object at the source, or make a task that leaves it out."),
            Self::LogGone => (
                "log-gone",
                "Restore the binlog files and resume, or copy again with a new task and keep binlogs for longer.",
            ),
            Self::LogUnreadable => (
                "log-unreadable",
                "Nothing after this point was applied. Look at it with mysqlbinlog, and copy again with a new task.",
            ),
            Self::StatementLogged => {
                ("statement-logged", "Make every session use binlog_format = ROW, then copy again with a new task.")
            }
            Self::DdlNotUnderstood => (
                "ddl-not-understood",
                "Nothing after this statement was applied. Copy the table with a new task, and report the statement.",
            ),
            Self::EditFailed => ("edit-failed", "Edit it again, leaving out any part that has run, or skip it."),
            Self::CopyNeeded => (
                "copy-needed",
                "Make a new task with the schema and full phases, into a destination that lacks the table.",
            ),
            Self::SourceChanged | Self::SourceMoved => (
                "source-changed",
                "Point the task at its original source and resume it, or copy again with a new task.",
            ),
            Self::TaskChanged => ("task-changed", "Restore the task's settings, or give it a new id to start afresh."),
            Self::SettingsMismatch => {
                ("settings-mismatch", "Change the table's settings or the ETL script, then start the task again.")
            }
            Self::JobInvalid => ("job-invalid", "Mend the job's script. Nothing was written."),
            Self::ReplicaBehind => {
                ("replica-behind", "Let the replica catch up, read from the primary, or raise slaveDelayLimit.")
            }
            Self::TooManyDirtyRows => (
                "dirty-rows",
                "Look at the dirty rows, then mend their cause or raise errorLimit. The rows written so far stay.",
            ),
            Self::Gap => {
                ("gap", "Allow gaps in the subscription and resume, then have the consumers read the table anew.")
            }
            Self::Listener => {
                ("listener", "Mend the subscription's address, topic or TLS files, then resume the task.")
            }
            Self::Fenced => ("fenced", "Run a task in one place only. Stop the other runner before you resume here."),
            Self::CheckpointUnusable => (
                "checkpoint-unusable",
                "Restore the checkpoint database or use the Penstock that wrote it, or start afresh with a new \
                 task id.",
            ),
            Self::Disk => ("disk", "Free space in the data folder and check its permissions, then resume the task."),
            Self::ChangeLogDamaged => (
                "change-log-damaged",
                "Remove the task's change log folder and resume: capture starts again from the checkpoint.",
            ),
            Self::Undecided => ("undecided", "Let the task catch up, then verify again."),
            Self::Internal => ("internal", "This is a fault in Penstock. Resume the task, and report this message."),
        }
    }
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Puts the object or the action in front of the cause.
    pub fn context(self, what: impl std::fmt::Display) -> Self {
        Self { message: format!("{what}: {}", self.message), ..self }
    }

    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let (code, remedy) = error.kind.code_and_remedy();
        Self { code: code.into(), message: error.message, remedy: error.remedy.unwrap_or(remedy.into()) }
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        ErrorKind::Internal.because(error.to_string())
    }
}
