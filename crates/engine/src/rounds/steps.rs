//! Takes a run from step to step. Each can be repeated, and is noted in the ledger before the next begins.

use std::sync::Arc;

use penstock_core::{DestinationSession, Result, Survey, Table, TableName, failpoint};
use penstock_model::{ExistingTables, Method, MethodKind, Phase, Tally, TaskDefinition};
use penstock_transform::names::SourceNames;
use penstock_transform::shape::placing::{narrowed, stamped, swap_of};

use super::Round;
use super::ledger::{Copy, Ledger, Step};
use super::terms::require_same_terms;
use crate::begin::{header, random_id};
use crate::checkpoint::{Checkpoint, Entry};
use crate::monitor::Lane;
use crate::objects::Objects;
use crate::record::{TableRecord, TableState};
use crate::task::Attempt;

pub(super) enum Next {
    Copy { definition: Box<TaskDefinition>, is_new: bool },
    End(Tally),
}

pub(super) struct Steps<'a> {
    pub attempt: Attempt,
    pub method: &'a Method,
    pub round: &'a Round,
    pub ledger: Ledger,
    /// It takes the source's names, as in any task.
    pub destination: Box<dyn DestinationSession>,
    pub copy_id: String,
    checkpoint: Checkpoint,
}

pub(super) fn source_name(layout: &Table) -> TableName {
    SourceNames::of(layout).table
}

impl<'a> Steps<'a> {
    pub async fn open(attempt: Attempt, method: &'a Method, round: &'a Round, copy_id: String) -> Result<Self> {
        let mut destination = attempt.destination().await?;
        let mut checkpoint = match Checkpoint::load(&mut *destination).await? {
            Some(checkpoint) => require_same_terms(&attempt.task, method, &checkpoint).map(|()| checkpoint)?,
            None => Checkpoint::default(),
        };
        checkpoint.put(Entry::Header(header(&attempt.task, random_id())));
        let ledger = Ledger { kind: method.kind, swap: method.swap, ..checkpoint.ledger().clone() };
        Ok(Self { ledger, attempt, method, round, destination, checkpoint, copy_id })
    }

    /// Begins the run, or goes on with it as far as the destination still is as the ledger has it.
    async fn take_up(&mut self) -> Result<()> {
        let is_resumed = self.ledger.key == self.round.key;
        let goes_on = match self.ledger.copy {
            Some(Copy::Beside { is_swapping: true, .. }) => is_resumed,
            Some(Copy::FirstRows { .. }) if self.ledger.step == Step::Copying => self.is_copy_intact().await?,
            _ => is_resumed && self.is_copy_intact().await?,
        };
        if !goes_on {
            self.clear_away(false).await?;
        }
        if !is_resumed {
            (self.ledger.key, self.ledger.step, self.ledger.tally) =
                (self.round.key.clone(), Step::Planning, Tally::default());
        }
        Ok(())
    }

    /// `rows_copied` is set once the copy that it asked for has ended.
    pub async fn advance(mut self, rows_copied: Option<u64>) -> Result<Next> {
        if rows_copied.is_none() {
            self.take_up().await?;
        }
        let is_new = self.ledger.copy.is_none();
        loop {
            self.ledger.step = match self.ledger.step {
                Step::Planning => {
                    if is_new {
                        self.attempt.task.destination.remove_checkpoint(&self.copy_id).await?;
                    }
                    match self.method.kind {
                        MethodKind::NewDatabase => self.plan_new_databases().await?,
                        MethodKind::SameDatabase if self.method.swap => self.plan_swap().await?,
                        MethodKind::SameDatabase => self.plan_in_place().await?,
                        MethodKind::Timestamp => self.plan_first_rows().await?,
                    }
                    Step::Copying
                }
                Step::Copying => {
                    if let (Some(definition), None) = (self.copy_definition(), rows_copied) {
                        return Ok(Next::Copy { definition: Box::new(definition), is_new });
                    }
                    self.require_no_rows_kept().await?;
                    self.ledger.tally.rows = rows_copied.unwrap_or(0);
                    self.note_new_databases();
                    Step::Concluding
                }
                Step::Concluding => {
                    failpoint("run-copied");
                    self.conclude().await?;
                    Step::Done
                }
                Step::Done => {
                    self.attempt.task.destination.remove_checkpoint(&self.copy_id).await?;
                    return Ok(Next::End(self.ledger.tally));
                }
            };
            self.commit().await?;
            self.attempt.task.monitor.made_progress(Lane::Delivery);
        }
    }

    async fn conclude(&mut self) -> Result<()> {
        match self.method.kind {
            MethodKind::NewDatabase => return self.drop_old_databases().await,
            MethodKind::SameDatabase => self.swap().await?,
            MethodKind::Timestamp => {}
        }
        let survey = self.survey().await?;
        self.bring_objects(&survey).await?;
        if self.method.kind == MethodKind::Timestamp {
            self.bring_differences(&survey).await?;
        }
        self.ledger.copy = None;
        Ok(())
    }

    /// After a failure, so that no half-filled table passes for a whole one.
    pub async fn give_up(mut self, is_watched: bool) -> Result<()> {
        let is_incomplete = self.ledger.step == Step::Copying || matches!(self.ledger.copy, Some(Copy::Beside { .. }));
        if self.ledger.key == self.round.key && is_incomplete && self.method.kind != MethodKind::Timestamp {
            self.clear_away(is_watched).await?;
        }
        Ok(())
    }

    pub async fn drop_databases(&mut self, names: &[String]) -> Result<()> {
        for name in names {
            self.destination.drop_database(name).await?;
        }
        Ok(())
    }

    pub fn copy_definition(&self) -> Option<TaskDefinition> {
        let task = &self.attempt.task.definition;
        let definition = match self.ledger.copy.as_ref()? {
            Copy::NewDatabases { stamp, .. } => stamped(task, stamp),
            Copy::Beside { tables, in_place, .. } => {
                narrowed(task, tables, |live| swap_of(task.id(), live, *in_place).loaded)
            }
            Copy::FirstRows { tables, .. } => {
                TaskDefinition { existing_tables: ExistingTables::Report, ..narrowed(task, tables, |name| name) }
            }
            Copy::InPlace { tables } => {
                TaskDefinition { existing_tables: ExistingTables::Proceed, ..narrowed(task, tables, |name| name) }
            }
        };
        Some(definition).filter(|it| !it.objects.is_empty())
    }

    pub async fn survey(&mut self) -> Result<Survey> {
        let task = &self.attempt.task;
        let survey = self.attempt.source().await?.survey(&task.selection, false).await?;
        task.rules.check_anew(&survey.tables)?;
        Ok(survey)
    }

    /// A selected database arrives even if it has no tables.
    pub async fn create_databases(&mut self, survey: &Survey) -> Result<()> {
        for (name, charset) in
            survey.catalog.databases.iter().filter(|_| self.attempt.task.definition.has(Phase::Schema))
        {
            self.destination.create_database(name, charset).await?;
        }
        Ok(())
    }

    async fn bring_objects(&mut self, survey: &Survey) -> Result<()> {
        for (definition, _) in &survey.tables {
            let record = TableRecord::new(TableState::Live, Some(Arc::clone(&definition.layout)), false);
            self.checkpoint.absorb(Entry::Table(definition.layout.name.clone(), record));
        }
        let mut objects = Objects::new(&self.attempt, &mut *self.destination, &mut self.checkpoint);
        objects.forget_missing().await?;
        objects.bring_into_step().await.map(drop)
    }

    pub async fn commit(&mut self) -> Result<()> {
        self.checkpoint.put(Entry::Ledger(self.ledger.clone()));
        self.checkpoint.commit(&mut *self.destination).await.map(drop)
    }
}
