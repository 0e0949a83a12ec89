//! Counts a table's differences, keeps a few to show, and writes the SQL that would mend them all.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write as _};
use std::path::Path;

use penstock_core::{ErrorKind, Result, Row, RowChange, Write};
use penstock_model::{RowDifference, TableVerdict};
use penstock_transform::etl::show;

use super::Request;
use super::comparison::{Comparison, Kind};
use super::ends::{Ends, Stream};
use super::excerpt::Excerpt;
use super::ledger::scratch_failed;
use crate::refusals::assignments;

const MOST_SAMPLES: usize = 50;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Difference {
    pub key: Row,
    /// As the destination is to have it.
    pub source: Option<Row>,
    /// In its comparable form.
    pub destination: Option<Row>,
    pub count: u64,
}

impl Difference {
    pub fn kind(&self) -> Kind {
        match (&self.source, &self.destination) {
            (None, _) => Kind::Surplus,
            (_, None) => Kind::Missing,
            _ => Kind::Changed,
        }
    }

    fn sample(&self, comparison: &Comparison) -> RowDifference {
        let columns = &comparison.layout().columns;
        let key_columns = comparison.key.iter().flatten().map(|&place| &columns[place]);
        let (source, destination) = (self.source.clone().map(|row| comparison.comparable(row)), &self.destination);
        let shown = |row: &Row| row.iter().zip(columns).map(|(value, column)| show(value, column)).collect();
        let differs =
            |&place: &usize| source.iter().zip(destination).any(|(ours, theirs)| ours[place] != theirs[place]);
        RowDifference {
            key: assignments(key_columns.zip(&self.key)),
            count: self.count,
            source: source.as_ref().map(shown),
            destination: destination.as_ref().map(shown),
            differing: (0..columns.len()).filter(differs).collect(),
        }
    }
}

/// The writes that remove rows, and those that add or replace them. All of the first go first, because two keys
/// that differ may be one to the destination.
pub(super) fn mending(comparison: &Comparison, differences: &[Difference]) -> [Vec<Write>; 2] {
    let times = |it: &Difference, row: &Option<Row>| std::iter::repeat_n(row.clone(), it.count as usize).flatten();
    let rows: Vec<_> = differences.iter().flat_map(|it| times(it, &it.source)).collect();
    let surplus = differences.iter().filter(|it| it.kind() == Kind::Surplus);
    if comparison.key.is_some() {
        let keys: Vec<_> = surplus.map(|it| it.key.clone()).collect();
        return [(keys, Write::Delete as fn(_) -> _), (rows, Write::Upsert)]
            .map(|(rows, write)| Vec::from_iter((!rows.is_empty()).then(|| write(rows))));
    }
    let delete = |row| Write::One { change: RowChange::Delete(row), cascades: false };
    [
        surplus.flat_map(|it| times(it, &it.destination)).map(delete).collect(),
        Vec::from_iter((!rows.is_empty()).then_some(Write::Upsert(rows))),
    ]
}

pub(super) struct Script(BufWriter<File>);

impl Script {
    pub fn begin(file: File, opening: &str) -> Result<Self> {
        let mut writer = BufWriter::new(file);
        writeln!(writer, "{opening}START TRANSACTION;").map_err(scratch_failed)?;
        Ok(Self(writer))
    }

    pub fn end(mut self) -> Result<()> {
        writeln!(self.0, "COMMIT;").and_then(|()| self.0.flush()).map_err(scratch_failed)
    }
}

pub(super) struct Findings {
    pub verdict: TableVerdict,
    /// `None` until it is known whether the table can be repaired.
    may_repair: Option<bool>,
    /// For the two halves of [`mending`].
    statements: Vec<File>,
}

impl Findings {
    pub fn new(verdict: TableVerdict, request: &Request, folder: &Path) -> Result<Self> {
        let files = (0..2).filter(|_| request.has_script).map(|_| tempfile::tempfile_in(folder));
        let statements = files.collect::<io::Result<_>>().map_err(scratch_failed)?;
        Ok(Self { verdict, may_repair: (!request.repair).then_some(false), statements })
    }

    pub async fn record(
        &mut self,
        ends: &mut Ends<'_>,
        comparison: &Comparison,
        differences: &[Difference],
    ) -> Result<()> {
        for difference in differences {
            *match difference.kind() {
                Kind::Missing => &mut self.verdict.missing,
                Kind::Surplus => &mut self.verdict.surplus,
                Kind::Changed => &mut self.verdict.changed,
            } += difference.count;
            if self.verdict.samples.len() < MOST_SAMPLES {
                self.verdict.samples.push(difference.sample(comparison));
            }
        }
        if self.statements.is_empty() || self.obstacle(comparison).is_some() {
            return Ok(());
        }
        for (file, writes) in self.statements.iter_mut().zip(mending(comparison, differences)) {
            for write in writes {
                file.write_all(&ends.inspector.script(&comparison.share.target, &write).await?)
                    .map_err(scratch_failed)?;
            }
        }
        Ok(())
    }

    /// Why no statement can be written for the table's rows. It is noted.
    fn obstacle(&mut self, comparison: &Comparison) -> Option<()> {
        let lacks_column = |name: &String| comparison.share.actual.column_index(name).is_none();
        self.note_once(match () {
            () if self.verdict.columns.iter().any(lacks_column) => {
                "Its rows cannot be repaired until it has all its columns."
            }
            () if comparison.key.is_none() && !comparison.can_rewrite() => {
                "Its rows can only be repaired by a new copy."
            }
            () => return None,
        });
        Some(())
    }

    fn note_once(&mut self, note: &str) {
        if !self.verdict.notes.iter().any(|it| it == note) {
            self.verdict.notes.push(note.into());
        }
    }

    /// Whether repairs are asked for, and safe.
    pub async fn may_repair(&mut self, ends: &mut Ends<'_>, comparison: &Comparison) -> Result<bool> {
        if self.may_repair != Some(false) && ends.stream != Stream::Running && ends.has_moved().await? {
            return Err(ErrorKind::Undecided.because("The task was started during the verification"));
        }
        if let Some(known) = self.may_repair {
            return Ok(known);
        }
        let mut is_safe = self.obstacle(comparison).is_none();
        if is_safe && ends.stream == Stream::Stopped {
            let head = ends.source.head().await?.position;
            let mut pending = Excerpt::take(ends, &comparison.shape.source, head).await?;
            is_safe = !pending.has_gaps && pending.next_changes()?.is_none();
            if !is_safe {
                self.note_once(
                    "It is not repaired, because the task would then apply some changes twice. Start the task first.",
                );
            }
        }
        Ok(*self.may_repair.insert(is_safe))
    }

    pub fn end(mut self, script: Option<&mut Script>) -> Result<TableVerdict> {
        // Shorter first, which puts numbers in order.
        self.verdict.samples.sort_by_cached_key(|it| (it.key.len(), it.key.clone()));
        if let Some(Script(writer)) = script {
            for mut file in self.statements {
                file.rewind().and_then(|()| io::copy(&mut file, writer)).map_err(scratch_failed)?;
            }
        }
        Ok(self.verdict)
    }
}
