//! Capture's side of the sink: the position, the catalog there, and the changes that send a table back to the copy.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use penstock_core::{
    Bookmark, Catalog, ChangeSink, Error, LoggedDdl, Position, Result, RowChanges, SchemaChange, SchemaChangeKind,
    Selection, SourceSession, TableFate, TableName, TransactionId,
};

use super::followed::{Followed, Tables};
use crate::source::{Resume, Session};
use crate::source_table::SourceTable;
use crate::{Cause, RedoError};

/// Transactions are handed over one at a time.
const TRANSACTION: TransactionId = 0;
/// A table whose redo keeps failing stops the task, rather than being copied for ever.
const LOSSES_BORNE: usize = 2;
const LOSSES_COUNT_FOR: Duration = Duration::from_hours(24);

pub(super) struct Handover<'a> {
    /// In the PDB, if there is one.
    pub session: Session,
    pub selection: &'a Selection,
    pub tables: Tables,
    pub position: Position,
    pub resume: Resume,
    /// The objects whose rows this pass has found no table for.
    pub passed_over: HashSet<u64>,
    /// The statement that is being followed, until a change has carried it.
    pub logged: Option<LoggedDdl>,
    sink: &'a mut dyn ChangeSink,
    losses: HashMap<TableName, Vec<Instant>>,
}

/// Where a record stands in the log, unless that place is taken, and its time.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub position: Position,
    pub at_ms: i64,
}

impl<'a> Handover<'a> {
    pub fn new(
        session: Session,
        selection: &'a Selection,
        from: &Bookmark,
        catalog: &Catalog,
        sink: &'a mut dyn ChangeSink,
    ) -> Result<Self> {
        let (tables, resume) = (Tables::new(catalog)?, Resume::of(from)?);
        let (passed_over, losses) = Default::default();
        Ok(Self {
            session,
            selection,
            tables,
            position: from.position,
            resume,
            passed_over,
            logged: None,
            sink,
            losses,
        })
    }

    fn take_position(&mut self, wanted: Position) -> Bookmark {
        let Position { offset, step, .. } = self.position;
        let next = step.checked_add(1).map_or(Position::new(0, offset + 1), |step| Position { step, ..self.position });
        self.position = wanted.max(next);
        self.resume.at(self.position)
    }

    fn now(&self) -> Moment {
        Moment { position: self.position, at_ms: jiff::Timestamp::now().as_millisecond() }
    }

    pub fn advance(&mut self, position: Position) {
        let end = self.take_position(position);
        self.sink.advance(end);
    }

    pub fn tick(&mut self) -> Result<()> {
        self.sink.tick()
    }

    pub fn push(&mut self, rows: &RowChanges) -> Result<()> {
        self.sink.push(TRANSACTION, rows)
    }

    pub fn leave_out(&mut self, table: &TableName, cause: &str) -> Result<()> {
        self.sink.leave_out(table, cause)
    }

    pub fn is_for_subscribers(&self) -> bool {
        self.session.context.task.subscription.is_some()
    }

    pub async fn commit(&mut self, moment: Moment) -> Result<()> {
        let end = self.take_position(moment.position);
        self.sink.commit(TRANSACTION, end, moment.at_ms).await
    }

    pub async fn change_schema(&mut self, change: SchemaChange, moment: Moment, described_at: u64) -> Result<()> {
        change.tables.iter().try_for_each(|(name, fate)| self.tables.set(name, fate, described_at))?;
        let end = self.take_position(moment.position);
        self.sink.change_schema(SchemaChange { as_logged: self.logged.take(), ..change }, end, moment.at_ms).await
    }

    /// The tables, by the source's names, go on as they are now, or not at all if they do not exist.
    pub async fn copy_again(&mut self, source_names: &[TableName], reason: String, moment: Moment) -> Result<()> {
        let described_at = self.session.connection.current_scn().await?;
        let (source_names, mut objects) = (&self.with_dependents(source_names).await?, Vec::new());
        let mut change = SchemaChange { kind: SchemaChangeKind::Recopy, summary: reason, ..SchemaChange::default() };
        for source_name in source_names.iter().filter(|name| self.selection.contains(name)) {
            let name = self.session.context.destination_name(&source_name.database, &source_name.table);
            let defined = self.session.define(&source_name.database, &source_name.table).await?;
            let twin = self.tables.arriving_as(&name).map(|it| it.source_name()).filter(|it| it != source_name);
            let fate = match (defined, twin.filter(|twin| !source_names.contains(twin))) {
                (Some(_), Some(twin)) => return Err(crate::source::twins(&twin, source_name, &name)),
                (Some((definition, _)), None) => {
                    objects.push(SourceTable::of(&definition.layout)?.objects.table);
                    TableFate::Known(definition.layout)
                }
                (None, _) if self.tables.named(source_name).is_some() => {
                    // With two names, it was renamed.
                    if source_names.len() == 1 {
                        self.sink.leave_out(&name, "it was gone before its new definition could be read")?;
                    }
                    TableFate::Gone
                }
                (None, _) => continue,
            };
            change.involved.push(name.clone());
            change.tables.push((name, fate));
        }
        let until = self.session.connection.current_scn().await?;
        self.resume.note_described(&objects, until, self.position);
        if change.tables.is_empty() { Ok(()) } else { self.change_schema(change, moment, described_at).await }
    }

    pub async fn lose(&mut self, table: &Followed, cause: RedoError, moment: Moment) -> Result<()> {
        // Rows that are mined after their table's DDL may be unreadable, and that is no fault.
        let is_excused = cause.cause() == Cause::DictionaryMismatch && self.session.has_changed(&table.source).await?;
        let reason = format!("redo that cannot be decoded: {}", cause.summary());
        self.leave_out(&table.layout.name, &reason)?;
        // Describing the table anew would cost its subscribers all its changes up to now.
        if self.is_for_subscribers() && !is_excused {
            return Ok(());
        }
        let losses = self.losses.entry(table.layout.name.clone()).or_default();
        losses.retain(|at| at.elapsed() < LOSSES_COUNT_FOR);
        losses.extend((!is_excused).then(Instant::now));
        if losses.len() > LOSSES_BORNE {
            let remedy = "Precheck the task and mend what it finds, then resume: the table is copied once more.";
            return Err(Error::from(cause).context("Copying the table again has not helped").with_remedy(remedy));
        }
        self.copy_again(&[table.source_name()], reason, moment).await
    }

    /// The task's overrides may have been edited since the catalog's layouts were made.
    pub async fn follow_overrides(&mut self) -> Result<()> {
        let context = self.session.context.clone();
        let checksum = Resume::checksum(&context.task);
        if checksum == self.resume.overrides {
            return Ok(());
        }
        let (kind, summary) = (SchemaChangeKind::Remap, "a changed column type".into());
        let mut change = SchemaChange { kind, summary, ..SchemaChange::default() };
        for table in self.tables.all() {
            let layout = context.mapper().await?.define(&table.source.schema, &table.source.objects)?.layout;
            if layout != table.layout {
                change.involved.push(layout.name.clone());
                change.tables.push((layout.name.clone(), TableFate::Known(layout)));
            }
        }
        self.resume.overrides = checksum;
        self.change_schema(change, self.now(), 0).await
    }

    /// Describes the tables that the user has added to the task, which the catalog has only by name.
    pub async fn adopt(&mut self, catalog: &Catalog) -> Result<()> {
        let is_added = |name: &TableName| catalog.tables.get(name) == Some(&None);
        if !catalog.tables.keys().any(is_added) {
            return Ok(());
        }
        let mut source_names = Vec::new();
        for (definition, _) in self.session.survey(self.selection, false).await?.tables {
            if is_added(&definition.layout.name) {
                let schema = SourceTable::of(&definition.layout)?.schema;
                source_names.push(TableName::new(schema.owner, schema.name));
            }
        }
        let summary = String::from("the arrival of tables from outside the selection");
        self.copy_again(&source_names, summary.clone(), self.now()).await?;
        let dropped = catalog.tables.keys().filter(|name| is_added(name) && self.tables.arriving_as(name).is_none());
        let tables: Vec<_> = dropped.map(|name| (name.clone(), TableFate::Gone)).collect();
        if tables.is_empty() {
            return Ok(());
        }
        self.change_schema(SchemaChange { summary, tables, ..SchemaChange::default() }, self.now(), 0).await
    }

    pub fn note_unlogged(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.resume.was_unlogged, true) {
            self.advance(self.position);
        }
        self.tick()
    }

    pub async fn recover_from_unlogged(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.resume.was_unlogged) {
            return Ok(());
        }
        let names: Vec<_> = self.tables.all().map(|table| table.source_name()).collect();
        let reason = "a time without supplemental logging";
        names.iter().try_for_each(|name| self.leave_out(name, reason))?;
        self.copy_again(&names, reason.into(), self.now()).await
    }
}
