use std::io;
use std::path::PathBuf;

use penstock_model::console::{Command, Refusal};
use penstock_model::{Check, FieldError, Problem};

/// Why a data directory cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot use {}: {cause}\nCheck its permissions, or choose another place with --data-dir.", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("another Penstock server is using {}\nStop it, or choose another place with --data-dir.", .0.display())]
    InUse(PathBuf),
    #[error(
        "{} is not a key file\nRestore it from a backup, or delete it and enter the stored passwords again.",
        .0.display()
    )]
    DamagedKey(PathBuf),
    #[error("{} was written by a newer Penstock\nUpgrade, or choose another place with --data-dir.", .0.display())]
    NewerFormat(PathBuf),
    #[error("cannot open {}: {cause}\nCheck the disk, or restore the data directory from a backup.", path.display())]
    Store { path: PathBuf, cause: sqlx::Error },
}

impl OpenError {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("There is no such task.")]
    NoSuchTask,
    #[error("Some fields need mending.")]
    Fields(Vec<FieldError>),
    #[error("The task has been started, so its settings are fixed.")]
    NotADraft,
    #[error("This can be changed only while the task is paused or has failed.")]
    NotStopped,
    #[error("Only a task with an Oracle source has a mapping.")]
    NoMapping,
    #[error("The source has no schema {0} in which this account can see a table.")]
    NoSuchSchema(String),
    #[error("The task has no table {0}.")]
    NoSuchTable(String),
    #[error("A table can be copied again only by a task with the full copy that has started and not finished.")]
    CannotRecopy,
    #[error("The task has not been started.")]
    NotStarted,
    #[error("A verification of this task is under way.")]
    Verifying,
    #[error("Only a task that is running and has reached its stream can be cut over.")]
    CannotCutOver,
    #[error("The task has not been verified in full since it last started.")]
    NotVerified,
    #[error("This kind of task cannot do that.")]
    WrongKind,
    #[error("A run is under way, or the task is paused.")]
    CannotRunNow,
    #[error("The history has no such run, or the run has no dirty rows.")]
    NoSuchRun,
    #[error("There is no such saved connection.")]
    NoSuchConnection,
    #[error("There is no such contact.")]
    NoSuchContact,
    #[error("The {0} has changed since the page showed it.")]
    DdlChanged(String),
    #[error("{0:?} does not apply to the task in its present state.")]
    WrongState(Command),
    #[error("The task's present settings have no complete precheck.")]
    NoPrecheck,
    #[error("The precheck blocks the start: {}.", .0.iter().map(|check| check.title()).collect::<Vec<_>>().join(", "))]
    Blocked(Vec<Check>),
    #[error("\"{}\" is not an alert in the latest precheck.", .0.title())]
    NotAnAlert(Check),
    #[error("The stored password for {0} cannot be decrypted: the key file has been replaced.")]
    UnreadablePassword(String),
    #[error("The password cannot be encrypted.")]
    Unsealable,
    #[error("Penstock's own store failed: {0}.")]
    Store(#[from] sqlx::Error),
    #[error("Penstock met a bug of its own: {0}.")]
    Panicked(#[from] tokio::task::JoinError),
    #[error(transparent)]
    Database(#[from] Problem),
}

pub(crate) fn problem(code: &str, message: impl Into<String>, remedy: impl Into<String>) -> Problem {
    Problem { code: code.into(), message: message.into(), remedy: remedy.into() }
}

impl Error {
    pub fn field(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self::Fields(vec![FieldError { field: field.into(), message: message.into() }])
    }

    pub(crate) fn unless_empty(errors: Vec<FieldError>) -> Result<(), Self> {
        if errors.is_empty() { Ok(()) } else { Err(Self::Fields(errors)) }
    }

    /// That of its [`Problem`].
    pub fn code(&self) -> &str {
        self.code_and_remedy().0
    }

    fn code_and_remedy(&self) -> (&str, &str) {
        match self {
            Self::Database(problem) => (&problem.code, &problem.remedy),
            Self::NoSuchTask => ("no-such-task", "It may have been deleted. Open the task list."),
            Self::Fields(_) => ("invalid-settings", "Mend the marked fields."),
            Self::NotADraft => ("already-started", "Open the task's page, or create another task."),
            Self::NotStopped => ("not-stopped", "Pause the task first."),
            Self::NoMapping => ("no-mapping", "MySQL and MariaDB tables keep their own names and types."),
            Self::NoSuchSchema(_) => {
                ("no-such-schema", "Write its name as Oracle stores it, usually in capitals, or leave it out.")
            }
            Self::NoSuchTable(_) => ("no-such-table", "It may have been dropped or renamed. Look at the list again."),
            Self::CannotRecopy => ("cannot-recopy", "Create a task that copies this table."),
            Self::NotStarted => ("not-started", "Complete its setup, and start it."),
            Self::Verifying => ("verifying", "Let it end, or stop it."),
            Self::CannotCutOver => ("cannot-cut-over", "Resume the task, and let its copy end."),
            Self::NotVerified => ("not-verified", "Verify in full first."),
            Self::WrongKind => ("wrong-kind", "Open the task's page for what it can do."),
            Self::CannotRunNow => ("cannot-run-now", "Let the run end, or resume the task."),
            Self::NoSuchRun => ("no-such-run", "Look at the history again."),
            Self::NoSuchConnection => ("no-such-connection", "It may have been deleted. Look at the list again."),
            Self::NoSuchContact => ("no-such-contact", "It may have been deleted. Look at the list again."),
            Self::WrongState(_) => ("wrong-state", "Its state has changed meanwhile. Look at it again."),
            Self::DdlChanged(_) => ("ddl-changed", "Look at it again, and decide anew."),
            Self::NoPrecheck => ("precheck-needed", "Run the precheck and let it end."),
            Self::Blocked(_) => ("precheck-blocks", "Mend the failures, then mend or ignore the alerts."),
            Self::NotAnAlert(_) => ("not-an-alert", "Only alerts can be ignored. Run the precheck again."),
            Self::UnreadablePassword(_) | Error::Unsealable => ("stored-password", "Enter the password again."),
            Self::Store(_) => ("store", "Check that the data directory's disk has room and can be written."),
            Self::Panicked(_) => ("internal", "Try again, and report this with the server's log."),
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        if let Error::Database(problem) = error {
            return problem;
        }
        let (code, remedy) = error.code_and_remedy();
        Self { code: code.into(), message: error.to_string(), remedy: remedy.into() }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::NoSuchTask => Self::NoSuchTask,
            Error::Fields(errors) => Self::Fields(errors),
            other => Self::Problem(other.into()),
        }
    }
}
