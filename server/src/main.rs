//! The `penstock` command.

// `cargo install` ignores .cargo/config.toml, and the pages' types then nest deeper than the default allows.
#![recursion_limit = "512"]

mod commands;
mod ddl_advice;
mod failure;
mod signals;
mod terminal;
mod web;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use penstock_control::task_file;
use penstock_model::console::access::FIRST_ADMIN;

use crate::failure::Failure;
use crate::terminal::Terminal;

/// Moves a live Oracle or MySQL-family database into PolarDB-X, MySQL or MariaDB and keeps it in step.
#[derive(Parser)]
#[command(version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the console, and run its tasks
    Serve {
        #[command(flatten)]
        listening: commands::Listening,
        #[command(flatten)]
        storage: Storage,
        #[command(flatten)]
        clustering: commands::Clustering,
    },
    /// Give one of the console's users a new password, and print it. The server may be running
    ResetPassword {
        #[arg(default_value = FIRST_ADMIN)]
        user: String,
        /// Take the password from the first line of standard input
        #[arg(long)]
        stdin: bool,
        #[command(flatten)]
        storage: Storage,
    },
    /// Make a token for the REST API, and print it. The server may be running
    Token {
        /// What it is for. The audit trail shows it
        name: String,
        /// Let it only look
        #[arg(long)]
        read_only: bool,
        #[command(flatten)]
        storage: Storage,
    },
    /// Run one task without the console, or resume it. Ctrl-C or SIGTERM stops it cleanly; SIGHUP rereads its throttle
    Run {
        #[command(flatten)]
        task: commands::RunningTask,
        #[command(flatten)]
        storage: Storage,
    },
    /// Run a DataWorks or DataX batch job once. The console's saved connections are datasources too
    Job {
        #[command(flatten)]
        job: commands::RunningJob,
        #[command(flatten)]
        storage: Storage,
    },
    /// Check whether a task can start. Changes nothing on either server
    Precheck {
        /// The task file
        #[arg(value_name = "TASK.json")]
        task: PathBuf,
        /// Print the findings as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        storage: Storage,
    },
    /// Compare both ends, even while the source is written to. Exits with 0 if equal, 1 if different, 2 if it cannot tell
    Verify(commands::Verifying),
    /// Run a task to its end: verify, wait for the writes to stop, verify what has changed since, and finish
    Cutover {
        #[command(flatten)]
        cutover: commands::CuttingOver,
        #[command(flatten)]
        storage: Storage,
    },
    /// Print the rows that a task has skipped, as CSV
    Skipped {
        /// The task file
        #[arg(value_name = "TASK.json")]
        task: PathBuf,
    },
    /// Prove Penstock on two servers, in scratch schemas, and write a report
    Selftest(commands::Selftest),
    /// Send a test alert to each of a task's contacts
    TestAlerts {
        /// The task file
        #[arg(value_name = "TASK.json")]
        task: PathBuf,
        #[command(flatten)]
        storage: Storage,
    },
    /// Print the DDL that a task will run, and what will not be created. Changes nothing on either server
    Assess {
        /// The task file
        #[arg(value_name = "TASK.json")]
        task: PathBuf,
        /// Print the assessment as JSON, not as a script
        #[arg(long)]
        json: bool,
    },
    /// Show what an Oracle source's tables and columns become. Changes nothing on either server
    Mapping {
        /// The task file
        #[arg(value_name = "TASK.json")]
        task: PathBuf,
        /// Print the mapping as JSON, with each CREATE TABLE
        #[arg(long)]
        json: bool,
    },
    /// Translate a script of Oracle's DDL: a script for the mysql client on stdout, findings on stderr
    Convert(commands::Conversion),
    /// Decode a file of rows mined from Oracle's redo, and print the committed changes as JSON
    Redo {
        /// An object with "table", a CREATE TABLE statement, and "rows" of V$LOGMNR_CONTENTS
        #[arg(value_name = "FILE.json")]
        file: PathBuf,
        /// Add each change's SCN and ROWID
        #[arg(long)]
        origin: bool,
    },
    /// Print the JSON Schema of a task file, for editors
    Schema,
    /// Print a shell's completions
    Completions { shell: Shell },
}

#[derive(Args)]
struct Storage {
    /// Where tasks and their change logs are kept
    #[arg(long, value_name = "DIR", default_value = "penstock-data")]
    data_dir: PathBuf,
}

/// Rows are made on one thread and dropped on another, which took the system's allocator a third of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The MySQL driver has no other way to set it. Its 128 pooled buffers would each grow to the size of a statement.
const DEFAULT_ENVIRONMENT: &str = "MYSQL_ASYNC_BUFFER_POOL_CAP=4";

fn main() -> ExitCode {
    // While there is only one thread.
    dotenvy::from_read(DEFAULT_ENVIRONMENT.as_bytes()).expect("the text is constant");
    run_command()
}

#[tokio::main]
async fn run_command() -> ExitCode {
    let command = CommandLine::parse().command;
    let terminal = Terminal::with_logging();
    let outcome = match command {
        Command::Serve { listening, storage, clustering } => {
            commands::serve(listening, clustering, &storage.data_dir).await
        }
        Command::Token { name, read_only, storage } => commands::token(&name, read_only, &storage.data_dir).await,
        Command::ResetPassword { user, stdin, storage } => {
            commands::reset_password(&user, stdin, &storage.data_dir).await
        }
        Command::TestAlerts { task, storage } => commands::test_alerts(&task, &storage.data_dir).await,
        Command::Run { task, storage } => commands::run(task, &storage.data_dir, &terminal).await,
        Command::Job { job, storage } => commands::job(job, &storage.data_dir).await,
        Command::Precheck { task, json, storage } => commands::precheck(&task, &storage.data_dir, json).await,
        Command::Verify(verifying) => commands::verify(verifying).await,
        Command::Cutover { cutover, storage } => commands::cutover(cutover, &storage.data_dir, &terminal).await,
        Command::Skipped { task } => commands::skipped(&task).await,
        Command::Selftest(selftest) => commands::selftest(selftest).await,
        Command::Assess { task, json } => commands::assess(&task, json).await,
        Command::Mapping { task, json } => commands::mapping(&task, json).await,
        Command::Convert(conversion) => commands::convert(conversion),
        Command::Redo { file, origin } => commands::redo(&file, origin),
        Command::Schema => print(format!("{:#}\n", task_file::schema()).as_bytes()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "penstock", &mut script);
            print(&script)
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("error: {failure}");
            failure.exit_code()
        }
    }
}

fn print(text: &[u8]) -> Result<(), Failure> {
    Ok(io::stdout().write_all(text)?)
}
