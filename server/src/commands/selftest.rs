use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use penstock_control::selftest::{self, Setup};
use penstock_control::task_file;

use super::verify::scratch_folder;
use crate::failure::Failure;
use crate::signals;

#[derive(Args)]
pub struct Selftest {
    /// As in a task file. Write a password as '${NAME}' to take it from the environment
    source_url: String,
    destination_url: String,
    /// The scratch schema at the source. It must hold no table
    #[arg(long, visible_alias = "source-schema", value_name = "NAME")]
    schema: String,
    /// The scratch database at the destination, if it has another name
    #[arg(long, value_name = "NAME")]
    destination_schema: Option<String>,
    /// The source, with an account that can make and fill tables there, if the first cannot
    #[arg(long, value_name = "URL")]
    writer: Option<String>,
    #[arg(long, value_name = "FILE", default_value = "penstock-selftest.txt")]
    report: PathBuf,
}

pub async fn selftest(options: Selftest) -> Result<(), Failure> {
    let endpoint = |name, url: &str| task_file::endpoint(url).map_err(|cause| Failure::Url(name, cause));
    let setup = Setup {
        source: endpoint("SOURCE_URL", &options.source_url)?,
        writer: endpoint("--writer", options.writer.as_ref().unwrap_or(&options.source_url))?,
        destination: endpoint("DESTINATION_URL", &options.destination_url)?,
        destination_schema: options.destination_schema.unwrap_or_else(|| options.schema.to_lowercase()),
        source_schema: options.schema,
    };
    let (stop, scratch) = (signals::stop_requested()?, scratch_folder(&std::env::temp_dir())?);
    let report = selftest::run(&setup, scratch.path(), &stop).await.map_err(Failure::WrongTask)?;
    write!(io::stdout(), "{report}")?;
    std::fs::write(&options.report, report.to_string()).map_err(Failure::of_output(&options.report))?;
    if report.has_passed() { Ok(()) } else { Err(Failure::SelftestFailed(options.report)) }
}
