//! Compares both ends, from outside a run: schema, then rows. `docs/verification.md` explains the method.

mod comparison;
mod ends;
mod excerpt;
mod findings;
mod keyed;
mod keyless;
mod ledger;
mod scan;

use std::collections::HashSet;
use std::fs::File;
use std::sync::{Arc, Mutex, PoisonError};

use penstock_core::{ErrorKind, Result, Row, TableDefinition, TableName};
use penstock_model::{ObjectKind, TableVerdict, Verdict, Verification};

use self::comparison::Comparison;
use self::ends::{Ends, Stream};
use self::findings::{Findings, Script};
use crate::checkpoint::Checkpoint;
use crate::monitor::now_ms;
use crate::record::TableState;
use crate::{Changes, Task};

/// How often a table is compared while its definition keeps changing.
const TRIES_PER_TABLE: usize = 3;

#[derive(Default)]
pub struct Wishes {
    pub repair: bool,
    /// Gets the SQL that would repair the destination.
    pub script: Option<File>,
    /// `None` is every row of every table.
    pub only: Option<Changes>,
}

/// One verification. It disturbs no runner of the task, wherever that runs.
pub struct Verifier {
    task: Arc<Task>,
    found: Mutex<Verification>,
}

impl Verifier {
    /// The task's folder is used for temporary files only.
    pub fn new(task: Task) -> Self {
        Self { task: Arc::new(task), found: Mutex::new(Verification { started_at_ms: now_ms(), ..Default::default() }) }
    }

    /// So far.
    pub fn found(&self) -> Verification {
        self.found.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn update(&self, change: impl FnOnce(&mut Verification)) {
        change(&mut self.found.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// Returns once the destination has every change that the source has made so far.
    pub async fn drain(&self) -> Result<()> {
        let (mut ends, _) = Ends::open(self).await?;
        ends.stream = Stream::Running;
        ends.wait_for_stream().await
    }

    pub async fn run(&self, wishes: Wishes) -> Verification {
        let outcome = self.compare_tables(wishes).await;
        self.update(|found| {
            found.problem = outcome.err().map(Into::into);
            let unfinished = found.problem.as_ref().map(|_| Verdict::Unknown);
            found.verdict = found.tables.iter().map(|table| table.verdict).chain(unfinished).max().unwrap_or_default();
            (found.ended_at_ms, found.waits_for_stream) = (Some(now_ms()), false);
        });
        self.found()
    }

    async fn compare_tables(&self, wishes: Wishes) -> Result<()> {
        let (mut ends, checkpoint) = Ends::open(self).await?;
        if wishes.repair && checkpoint.is_finished() && checkpoint.applied().is_some() {
            let cause = "The task has been cut over, so a repair would undo what applications have written since";
            return Err(ErrorKind::Undecided
                .because(cause)
                .with_remedy("Export the SQL, and run what you choose of it."));
        }
        ends.wait_for_stream().await?;
        let mut tables = Vec::new();
        match &wishes.only {
            None => tables = ends.source.survey(&self.task.selection, false).await?.tables,
            Some(changes) => {
                for (name, keys) in changes.tables.iter().filter(|(name, _)| self.task.rules.selects(name)) {
                    let described = ends.source.describe(name).await?;
                    tables
                        .extend(described.map(|(it, rows)| (it, keys.as_ref().map_or(rows, |keys| keys.len() as u64))));
                }
            }
        }
        let checkpoint = ends.checkpoint().await?;
        self.update(|found| {
            (found.tables_total, found.rows_estimated) = (tables.len(), tables.iter().map(|(_, rows)| rows).sum());
            found.notes = notes(&checkpoint, ends.stream);
        });
        let mut script = wishes.script.map(|file| Script::begin(file, &ends.inspector.script_opening())).transpose()?;
        for (definition, _) in tables {
            let name = definition.layout.name.clone();
            let keys = wishes.only.as_ref().and_then(|changes| changes.tables.get(&name)?.as_ref());
            let request =
                Request { checkpoint: &checkpoint, keys, repair: wishes.repair, has_script: script.is_some() };
            let findings = self.compare_table(&mut ends, definition, &request).await?;
            let verdict = findings.end(script.as_mut())?;
            self.update(|found| {
                found.tables.push(verdict);
                found.tables_done = found.tables.len();
                found.rows_compared = found.tables.iter().map(|table| table.rows_compared).sum();
            });
        }
        script.map_or(Ok(()), Script::end)
    }

    /// A table's own trouble is one of its findings. It fails only if a server is lost.
    async fn compare_table<'a>(
        &'a self,
        ends: &mut Ends<'a>,
        mut definition: TableDefinition,
        request: &Request<'_>,
    ) -> Result<Findings> {
        let (name, mut tries) = (definition.layout.name.clone(), 1);
        loop {
            let mut findings = Findings::new(self.blank_verdict(&name), request, &self.task.folder)?;
            if let Err(error) = compare(ends, &definition, request, &mut findings).await {
                findings.verdict.problem = Some(error.into());
                *ends = Ends::open(self).await?.0;
            }
            findings.verdict.conclude();
            if findings.verdict.verdict == Verdict::Equal || ends.stream != Stream::Running || tries == TRIES_PER_TABLE
            {
                return Ok(findings);
            }
            ends.wait_for_stream().await?;
            match ends.source.describe(&name).await? {
                Some((now, _)) if now.layout != definition.layout => definition = now,
                // The destination's may have been behind, or ahead.
                Some(_) if !findings.verdict.schema_differences.is_empty() && findings.verdict.rows_compared == 0 => {}
                Some(_) => return Ok(findings),
                None => {
                    let notes = vec!["It was dropped or renamed at the source in the meantime.".into()];
                    return Findings::new(
                        TableVerdict { notes, ..self.blank_verdict(&name) },
                        request,
                        &self.task.folder,
                    );
                }
            }
            tries += 1;
        }
    }

    fn blank_verdict(&self, name: &TableName) -> TableVerdict {
        let destination = self.task.rules.destination(name).to_string();
        TableVerdict { table: name.to_string(), destination, ..TableVerdict::default() }
    }
}

struct Request<'a> {
    checkpoint: &'a Checkpoint,
    /// At the source. `None` is all rows.
    keys: Option<&'a HashSet<Row>>,
    repair: bool,
    has_script: bool,
}

fn notes(checkpoint: &Checkpoint, stream: Stream) -> Vec<String> {
    let objects = checkpoint.objects().iter();
    let missing = objects
        .filter(|(_, it)| it.is_missing() && (it.object.kind != ObjectKind::Trigger || checkpoint.is_finished()));
    let mut notes: Vec<_> = missing.map(|(id, _)| format!("The destination lacks {id}.")).collect();
    if stream == Stream::Stopped {
        notes.push("The task is not running, so changes that it has yet to apply count as differences.".into());
    }
    notes
}

async fn compare(
    ends: &mut Ends<'_>,
    definition: &TableDefinition,
    request: &Request<'_>,
    findings: &mut Findings,
) -> Result<()> {
    let (task, name) = (ends.verifier.task.clone(), &definition.layout.name);
    let record = request.checkpoint.tables().get(name);
    match record.map(|record| &record.state) {
        None | Some(TableState::Live | TableState::InWindow { .. }) => {}
        Some(TableState::Skipped) => {
            findings.verdict.notes.push("It is left out, as the user chose.".into());
            return Ok(());
        }
        Some(_) => return Err(ErrorKind::Undecided.because(format!("The copy of {name} has not ended"))),
    }
    let shape = task.rules.shape(&definition.layout)?;
    let Some(actual) = ends.inspector.layout(&task.rules.destination(name)).await? else {
        findings.verdict.schema_differences.push("The destination has no such table.".into());
        return Ok(());
    };
    let is_owned = record.is_some_and(|record| record.owned);
    let comparison = Comparison::new(&task.rules, shape, actual, is_owned);
    // Before its window closes a table lacks indexes, and until its parents' do, foreign keys.
    let is_strict =
        is_owned && !task.rules.is_merged(name) && record.is_some_and(|it| it.is_live() && !it.lacks_foreign_keys);
    let schema = ends.inspector.compare_schema(&comparison.expected(&task.rules), &comparison.share.actual, is_strict);
    findings.verdict.schema_differences = schema.differences;
    findings.verdict.notes = [schema.notes, comparison.notes()].concat();
    findings.verdict.columns = comparison.layout().columns.iter().map(|column| column.name.clone()).collect();
    match &comparison.key {
        _ if comparison.tolerates_all() => Ok(()),
        Some(_) => keyed::compare(ends, &comparison, request.keys, findings).await,
        None => keyless::compare(ends, &comparison, findings).await,
    }
}
