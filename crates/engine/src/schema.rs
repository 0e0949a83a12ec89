//! Takes tables through the states in which their structure at the destination changes.

mod creation;

use indexmap::IndexSet;
use penstock_core::{
    DestinationSession, ErrorKind, Indexes, Occupancy, Position, Result, Statement, TableName, failpoint,
};
use penstock_model::{DdlState, EventLevel, Phase, Stage};

use self::creation::{create_together, first_indexes};
use crate::checkpoint::Checkpoint;
use crate::monitor::Lane;
use crate::objects::is_refusal;
use crate::record::{TableRecord, TableState};
use crate::task::{Attempt, Task};

/// Each step commits. None may be taken while the session has uncommitted rows.
pub(crate) struct Schema<'a> {
    attempt: &'a Attempt,
    destination: &'a mut dyn DestinationSession,
    checkpoint: &'a mut Checkpoint,
}

/// Only a table that the task made, and can fill, may be thrown away.
pub(crate) fn require_copyable(task: &Task, name: &TableName, owned: bool, reason: &str) -> Result<()> {
    let obstacle = match (task.copies(), owned) {
        (true, true) => return Ok(()),
        (false, _) => "the task has no full phase",
        (true, false) => "the task did not create it",
    };
    Err(ErrorKind::CopyNeeded.because(format!("{name} must be copied again because of {reason}, but {obstacle}")))
}

/// The tables, and all that cascades link them to: those can only be copied together. Only those that are followed.
pub(crate) fn with_linked(task: &Task, checkpoint: &Checkpoint, names: Vec<TableName>) -> Vec<TableName> {
    let (mut pending, mut seen) = (names, IndexSet::new());
    while let Some(name) = pending.pop() {
        if !checkpoint.tables().contains_key(&name) || !seen.insert(name.clone()) {
            continue;
        }
        for (child, key) in checkpoint.cascading_keys().filter(|_| task.streams()) {
            if *child == name || key.parent == name {
                pending.extend([child.clone(), key.parent.clone()]);
            }
        }
    }
    seen.into_iter().filter(|name| checkpoint.tables()[name].is_followed()).collect()
}

/// Only the user can give up the rows that a table keeps beyond the source's.
pub(crate) fn require_no_history(task: &Task, name: &TableName, record: &TableRecord, reason: &str) -> Result<()> {
    if !(record.is_live() && task.rules.keeps_history(name)) {
        return Ok(());
    }
    let cause = format!("{name} must be copied again because of {reason}, and would lose the rows that it keeps");
    let remedy = "Save the rows that the source no longer has, then ask for the table to be copied again.";
    Err(ErrorKind::CopyNeeded.because(cause).with_remedy(remedy))
}

pub(crate) fn mark_stale(task: &Task, checkpoint: &mut Checkpoint, names: Vec<TableName>, reason: &str) -> Result<()> {
    for name in with_linked(task, checkpoint, names) {
        let record = &checkpoint.tables()[&name];
        require_copyable(task, &name, record.owned, reason)?;
        require_no_history(task, &name, record, reason)?;
        task.monitor.event(EventLevel::Warning, format!("{name} will be copied again because of {reason}."));
        checkpoint.update(&name, |record| record.state = TableState::Stale);
    }
    Ok(())
}

impl<'a> Schema<'a> {
    pub fn new(
        attempt: &'a Attempt,
        destination: &'a mut dyn DestinationSession,
        checkpoint: &'a mut Checkpoint,
    ) -> Self {
        Self { attempt, destination, checkpoint }
    }

    async fn commit(&mut self, changed: &[TableName]) -> Result<()> {
        if !changed.is_empty() {
            self.checkpoint.commit(self.destination).await?;
            self.attempt.task.monitor.show(self.checkpoint, changed);
            self.attempt.task.monitor.made_progress(Lane::Delivery);
        }
        Ok(())
    }

    pub async fn create_planned(&mut self) -> Result<()> {
        let task = &self.attempt.task;
        let planned = self.checkpoint.names_where(|record| matches!(record.state, TableState::Planned(_)));
        task.rules.check(self.checkpoint.followed_layouts())?;
        // A selected database arrives even if it has no tables yet.
        let wanted =
            |database: &str| task.definition.has(Phase::Schema) || planned.iter().any(|it| it.database == database);
        for (name, charset) in self.checkpoint.databases().iter().filter(|(name, _)| wanted(name)) {
            self.destination.create_database(name, charset).await?;
        }
        let mut tables = Vec::new();
        for name in &planned {
            let record = &self.checkpoint.tables()[name];
            let TableState::Planned(definition) = &record.state else { continue };
            let item = crate::assessment::item(definition, &task.rules.definition(definition)?);
            tables.push((name, definition.clone(), first_indexes(task, definition, record.rows_estimated), item));
            task.monitor.enter(Stage::Schema);
        }
        // The first of several merged tables creates it.
        let plain =
            tables.iter().filter(|(name, .., item)| task.decision(item).is_none() && !task.rules.is_merged(name));
        let plain: Vec<_> = plain.map(|(_, definition, indexes, _)| (definition, *indexes)).collect();
        let mut outcomes = create_together(self.attempt, &plain).await?;
        for (name, definition, indexes, item) in tables {
            let decision = task.decision(&item);
            let created = match decision.map(|decision| &decision.sql) {
                None if let Some(created) = outcomes.remove(name) => created,
                None => self.destination.create_table(&definition, indexes).await,
                Some(Some(sql)) => self.create_as_edited(name, sql).await,
                Some(None) => {
                    task.monitor.event(EventLevel::Warning, format!("{name} is left out, as the user chose."));
                    task.monitor.show_decided(item, DdlState::Skipped);
                    self.checkpoint.update(name, |record| record.state = TableState::Skipped);
                    continue;
                }
            };
            task.monitor.show_outcome(item, created)?;
            failpoint("table-created");
            self.checkpoint.update(name, |record| {
                let layout = &definition.layout;
                // The user's own statement has whatever indexes and keys the table is to have.
                record.owned &= decision.is_none();
                record.lacks_foreign_keys = record.owned && !layout.foreign_keys.is_empty();
                record.began_with_indexes = indexes != Indexes::Essential;
                record.has_doubtful_indexes = layout.keys.iter().any(|key| layout.may_be_implicit(key));
                record.state =
                    if task.copies() { TableState::Copying { definition, floor: None } } else { TableState::Live };
            });
            task.monitor.show(self.checkpoint, [name]);
        }
        self.commit(&planned).await?;
        if !planned.is_empty() {
            task.monitor.event(EventLevel::Info, format!("Tables created: {}.", planned.len()));
        }
        Ok(())
    }

    async fn create_as_edited(&mut self, name: &TableName, sql: &str) -> Result<()> {
        if self.destination.occupancy(name).await? == Occupancy::Absent {
            let statement = Statement { sql: sql.into(), settings: Default::default() };
            if let Err(error) = self.destination.run_edited(&name.database, &statement).await {
                // Otherwise the next run would take a half-made table for the whole.
                self.destination.drop_table(name).await?;
                return Err(crate::apply::edit_failed(error));
            }
        }
        let arriving = self.attempt.task.rules.destination(name);
        match self.destination.occupancy(name).await? {
            Occupancy::Absent => {
                Err(ErrorKind::ObjectMissing.because(format!("The edited statement does not create {arriving}")))
            }
            _ => Ok(()),
        }
    }

    /// Describes the tables that wait to be copied again. Returns whether any changed its state.
    pub async fn plan_waiting(&mut self) -> Result<bool> {
        let task = &self.attempt.task;
        let mut source = self.attempt.source().await?;
        let mut changed = Vec::new();
        for name in self.checkpoint.names_where(|record| record.state == TableState::Waiting && record.layout.is_some())
        {
            let described = source.describe(&name).await?;
            // The source may be ahead of the stream.
            if let Some(((now, _), before)) = described.as_ref().zip(self.checkpoint.tables()[&name].layout.as_ref()) {
                task.rules.require_named_columns(before, &now.layout)?;
            }
            match described {
                Some((definition, rows_estimated)) => self.checkpoint.update(&name, |record| {
                    if !task.streams() {
                        record.layout = Some(definition.layout.clone());
                    }
                    (record.state, record.rows_estimated) = (TableState::Planned(definition), rows_estimated);
                }),
                None if task.streams() => continue,
                None => {
                    task.monitor
                        .event(EventLevel::Warning, format!("{name} no longer exists at the source, and is left out."));
                    self.checkpoint.remove(&name);
                }
            }
            changed.push(name);
        }
        self.commit(&changed).await?;
        Ok(!changed.is_empty())
    }

    /// Finishes what an earlier step or attempt has left to do.
    pub async fn settle(&mut self) -> Result<()> {
        self.drop_stale().await?;
        self.add_foreign_keys(None).await
    }

    pub async fn drop_stale(&mut self) -> Result<()> {
        let marked = self.checkpoint.names_where(|record| record.state == TableState::Stale);
        mark_stale(&self.attempt.task, self.checkpoint, marked, "a change to a table that it cascades with")?;
        let stale = self.checkpoint.names_where(|record| record.state == TableState::Stale);
        let refers_to_stale = |record: &TableRecord| {
            record.owned && record.layout.iter().flat_map(|it| &it.foreign_keys).any(|key| stale.contains(&key.parent))
        };
        let children = self.checkpoint.names_where(refers_to_stale);
        for child in &children {
            self.checkpoint.update(child, |record| record.lacks_foreign_keys = true);
        }
        // The marks must be safe before anything is dropped.
        self.commit(&stale).await?;
        for name in &stale {
            for child in &children {
                self.destination.drop_foreign_keys(child, name).await?;
            }
            self.destination.drop_table(name).await?;
            failpoint("stale-table-dropped");
            self.attempt.task.monitor.note_changes(|changes| changes.note_table(name));
            self.checkpoint.forget_rows(name);
            self.checkpoint.count(name, |counters| (counters.rows_copied, counters.rows_kept) = (0, 0));
            self.checkpoint.update(name, |record| (record.state, record.read_until) = (TableState::Waiting, None));
        }
        self.commit(&stale).await
    }

    /// Closes the windows for whose end `is_behind` holds: all their changes have been applied.
    pub async fn close_windows(&mut self, is_behind: impl Fn(Position) -> bool + Send) -> Result<()> {
        let closing = self
            .checkpoint
            .names_where(|it| matches!(it.state, TableState::InWindow { window, .. } if is_behind(window.to)));
        for name in &closing {
            let record = &self.checkpoint.tables()[name];
            if let (TableState::InWindow { definition, window }, true) = (&record.state, record.owned)
                && window.from != window.to
                && definition.layout.other_unique_keys().next().is_some()
            {
                self.destination.add_indexes(definition, Indexes::All).await?;
            }
            failpoint("window-closing");
            self.checkpoint.update(name, |record| record.state = TableState::Live);
        }
        self.commit(&closing).await?;
        self.add_foreign_keys(Some(&closing)).await
    }

    /// A foreign key is added once both its tables are live. With `newly_live`, only around those tables.
    async fn add_foreign_keys(&mut self, newly_live: Option<&[TableName]>) -> Result<()> {
        let mut completed = Vec::new();
        for name in self.checkpoint.names_where(|record| record.lacks_foreign_keys && record.is_live()) {
            let Some(layout) = self.checkpoint.tables()[&name].layout.clone() else { continue };
            let mut linked = layout.foreign_keys.iter().map(|key| &key.parent).chain([&name]);
            if newly_live.is_some_and(|live| !linked.any(|table| live.contains(table))) {
                continue;
            }
            let is_ready = |parent| self.checkpoint.tables().get(parent).is_none_or(TableRecord::is_done);
            let ready: Vec<_> = layout.foreign_keys.iter().filter(|key| is_ready(&key.parent)).collect();
            let rules = &self.attempt.task.rules;
            let shape = rules.shape(&layout)?;
            let arriving: Vec<_> = ready.iter().filter_map(|key| shape.foreign_key(rules, key)).collect();
            match self.destination.add_foreign_keys(&name, &Vec::from_iter(&arriving)).await {
                // No row depends on them, and the DDL that would mend them cannot arrive while they hold up the task.
                Err(error) if layout.origin.is_some() && is_refusal(error.kind()) => {
                    self.attempt.task.monitor.event(EventLevel::Warning, format!("{error}. They are left out."));
                }
                added => added?,
            }
            if ready.len() == layout.foreign_keys.len() {
                self.checkpoint.update(&name, |record| record.lacks_foreign_keys = false);
                completed.push(name.clone());
            }
        }
        self.commit(&completed).await
    }
}
