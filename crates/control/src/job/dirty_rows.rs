//! A run's dirty rows, as CSV: the reason, then the row as it was read.

use std::fmt::Display;
use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use penstock_core::{Error, ErrorKind, Result, Value};
use penstock_engine::DirtyRow;
use penstock_transform::etl::spell;

use crate::skipping::as_text;

/// As LOAD DATA writes it.
const NULL: &str = "\\N";

pub(super) struct DirtyRows<'a> {
    path: &'a Path,
    writer: Option<csv::Writer<File>>,
}

impl<'a> DirtyRows<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, writer: None }
    }

    /// Finds out whether the file could be written, and leaves all as it was.
    pub fn probe(&self) -> Result<()> {
        let tried = match File::create_new(self.path) {
            Ok(_) => fs::remove_file(self.path),
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => Err(cause),
            Err(_) if self.path.is_file() || self.path.is_dir() => {
                OpenOptions::new().write(true).open(self.path).map(drop)
            }
            // Closing a pipe would end it for its reader.
            Err(_) => Ok(()),
        };
        tried.map_err(|cause| self.failure(cause))
    }

    pub fn add(&mut self, row: &DirtyRow<'_>) -> Result<()> {
        self.write(row).map_err(|cause| self.failure(cause))
    }

    fn failure(&self, cause: impl Display) -> Error {
        ErrorKind::Disk
            .because(format!("A dirty row cannot be kept in {}: {cause}", self.path.display()))
            .with_remedy("Check that its folder exists, may be written and has space, then run the job again.")
    }

    fn write(&mut self, &DirtyRow { columns, row, reason }: &DirtyRow<'_>) -> csv::Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => {
                let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(self.path)?;
                let writer = self.writer.insert(csv::WriterBuilder::new().flexible(true).from_writer(file));
                writer.write_record(["reason"].into_iter().chain(columns.iter().map(|it| &*it.name)).map(as_text))?;
                writer
            }
        };
        let field = |(value, column): (&Value, _)| match (spell(value, column), value) {
            (None, _) => NULL.into(),
            (Some(text), Value::Text(_)) => as_text(&text),
            (Some(number), _) => number,
        };
        writer.write_record([as_text(reason)].into_iter().chain(row.iter().zip(columns).map(field)))?;
        Ok(writer.flush()?)
    }
}
