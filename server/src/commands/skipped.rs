use std::io::{self, Write};
use std::path::Path;

use penstock_control::skipping::skipped_csv;

use super::read_sync_task;
use crate::failure::Failure;

pub async fn skipped(file: &Path) -> Result<(), Failure> {
    Ok(io::stdout().write_all(skipped_csv(&read_sync_task(file)?).await?.as_bytes())?)
}
