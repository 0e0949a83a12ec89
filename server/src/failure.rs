use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use leptos::config::errors::LeptosConfigError;
use penstock_control::convert::ScriptError;
use penstock_control::job::JobFileError;
use penstock_control::redo::RedoFileError;
use penstock_control::task_file::TaskFileError;
use penstock_control::workloads::ClusterError;
use penstock_control::{Error, OpenError};
use penstock_model::Problem;

const SET_A_PASSWORD: &str = "Set PENSTOCK_ADMIN_PASSWORD, or start on 127.0.0.1 once and set it in the browser.";

/// Why a command ends without success.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{} {cause}", path.display())]
    TaskFile { path: PathBuf, cause: TaskFileError },
    #[error("{} {cause}", path.display())]
    JobFile { path: PathBuf, cause: JobFileError },
    #[error("{0}: {1}")]
    Flag(&'static str, String),
    #[error("the task is a scheduled migration, and this command is for sync tasks")]
    Scheduled,
    #[error("the task tracks changes, and this command is for tasks with a destination server")]
    Tracking,
    #[error("--now needs a task with a schedule")]
    NoSchedule,
    #[error("{} {cause}", path.display())]
    RedoFile { path: PathBuf, cause: RedoFileError },
    #[error("{} {cause}", path.display())]
    Script { path: PathBuf, cause: ScriptError },
    #[error("not all was translated\nThe output holds the rest, and can be loaded.")]
    NotAllTranslated,
    #[error("{0} is not a loopback address, so it needs sign-in\nLeave out --no-sign-in, or listen on 127.0.0.1.")]
    NotLoopback(SocketAddr),
    #[error("{0} is not a loopback address, and the console has no admin password yet\n{SET_A_PASSWORD}")]
    NoAdmin(SocketAddr),
    #[error("a proxy opens the console to the network, and it has no admin password yet\n{SET_A_PASSWORD}")]
    ProxyWithoutAdmin,
    #[error("the password in {0} cannot be used\nUse 8 to 256 characters of UTF-8 text.")]
    Password(&'static str),
    #[error(
        "cannot serve HTTPS with {} and {}: {cause}\nGive a certificate chain and its unencrypted key, both in PEM.",
        certificate.display(),
        key.display()
    )]
    Tls { certificate: PathBuf, key: PathBuf, cause: io::Error },
    #[error("the task has no contacts\nAdd some under \"alerts\".")]
    NoContacts,
    #[error("not every contact got the alert")]
    NotAllAlerted,
    #[error("cannot listen on {address}: {cause}\nChoose another port with --listen.")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("the precheck failed\nMend the failed items above, and try again.")]
    PrecheckFailed,
    #[error("the precheck has alerts\nMend them, or accept their risks with --ignore-alerts.")]
    UnignoredAlerts,
    #[error("some tables cannot be carried as they are mapped\nMend the faults above, or leave those tables out.")]
    MappingFaults,
    #[error(
        "not everything will be created: {0}\nThe task file's \"ddl\" list takes edits of what cannot be translated."
    )]
    NotAllCreated(String),
    #[error("the two ends differ")]
    Different,
    #[error("could not tell whether both ends are equal")]
    Undecided,
    #[error("{0} {1}")]
    Url(&'static str, penstock_control::task_file::UrlError),
    #[error("cannot write {}: {cause}", path.display())]
    Output { path: PathBuf, cause: io::Error },
    #[error("the task was not cut over\n`penstock run` goes on from its checkpoint.")]
    NotCutOver,
    #[error("the self-test failed\nIts report is in {}.", .0.display())]
    SelftestFailed(PathBuf),
    /// The command does not apply to the task.
    #[error(transparent)]
    WrongTask(Problem),
    #[error(transparent)]
    DataDir(#[from] OpenError),
    #[error(transparent)]
    Cluster(#[from] ClusterError),
    #[error(transparent)]
    Problem(#[from] Problem),
    #[error("Leptos.toml is faulty: {0}")]
    Settings(#[from] LeptosConfigError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Failure {
    pub fn of_password(origin: &'static str) -> impl Fn(Error) -> Self {
        move |error| match error {
            Error::Fields(_) => Self::Password(origin),
            other => Self::Problem(other.into()),
        }
    }

    pub fn of_output(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Output { path: path.into(), cause }
    }

    /// 2 when the command or its file is at fault, as with clap's own errors.
    pub fn exit_code(&self) -> ExitCode {
        match self {
            Self::TaskFile { .. }
            | Self::JobFile { .. }
            | Self::Flag(..)
            | Self::Scheduled
            | Self::Tracking
            | Self::NoSchedule
            | Self::NotLoopback(_)
            | Self::NoAdmin(_)
            | Self::ProxyWithoutAdmin
            | Self::Password(_)
            | Self::Tls { .. }
            | Self::Cluster(_)
            | Self::NoContacts
            | Self::Undecided
            | Self::Url(..)
            | Self::Output { .. }
            | Self::WrongTask(_) => ExitCode::from(2),
            _ => ExitCode::FAILURE,
        }
    }
}
