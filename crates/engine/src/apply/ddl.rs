//! A schema change is a barrier, and cannot commit with the checkpoint. It is replayed exactly once, or else its
//! tables are copied again.

use std::collections::BTreeMap;
use std::sync::Arc;

use penstock_core::{
    ErrorKind, Occupancy, Position, Result, SchemaChange, SchemaChangeKind, Statement, Table, TableFate, TableName,
};
use penstock_model::{DdlOperation, DdlOutcome, EventLevel};

use super::Applier;
use super::decisions::Decided;
use super::reshaping::subjects;
use crate::checkpoint::{Entry, Intent};
use crate::record::{Intake, TableRecord, TableState};
use crate::schema::{Schema, mark_stale, require_copyable};

impl Applier<'_> {
    /// Leaves its last edits for the commit that moves the position.
    pub(super) async fn change_schema(&mut self, change: &SchemaChange, position: Position) -> Result<()> {
        let (task, summary) = (self.attempt.task.clone(), &change.summary);
        let follows = |record: &TableRecord| record.intake(position) != Intake::Skip;
        match (change.kind, &change.statement) {
            (SchemaChangeKind::NotFollowed, _) => {
                task.monitor.event(
                    EventLevel::Warning,
                    format!("Not applied, because tasks do not follow such DDL: {summary}"),
                );
                Ok(())
            }
            (SchemaChangeKind::Objects, _) => Ok(()),
            (SchemaChangeKind::UnseenRows, _) => {
                self.drop_for_copy(self.checkpoint.names_where(follows), summary).await
            }
            (SchemaChangeKind::Remap, _) => {
                let is_retyped =
                    |(name, fate): &&(TableName, TableFate)| match (self.checkpoint.tables().get(name), fate) {
                        (Some(TableRecord { owned: true, layout: Some(old), .. }), TableFate::Known(new)) => {
                            old.columns != new.columns
                        }
                        _ => false,
                    };
                // Without a copy it is for the user to alter the table, which the next write asks for.
                let retyped = change.tables.iter().filter(|it| task.copies() && is_retyped(it));
                let retyped = retyped.map(|(name, _)| name.clone()).collect();
                self.drop_for_copy(retyped, summary).await?;
                self.record(change, TableState::Waiting);
                Ok(())
            }
            (SchemaChangeKind::Relocate, _) => {
                let is_exposed = |name: &&TableName| {
                    self.checkpoint.tables().get(name).is_some_and(|record| record.intake(position) == Intake::Replay)
                };
                self.drop_for_copy(change.involved.iter().filter(is_exposed).cloned().collect(), summary).await
            }
            (SchemaChangeKind::Truncate, Some(statement)) => {
                if change.involved.iter().filter_map(|name| self.checkpoint.tables().get(name)).any(follows) {
                    let ran = self.run(change, &self.decide(change, statement)).await;
                    task.monitor.show_outcome(self.item(change, statement), ran)?;
                }
                Ok(())
            }
            _ if !change.involved.is_empty() && change.involved.iter().all(|name| self.is_skipped(name, change)) => {
                self.record(change, TableState::Skipped);
                Ok(())
            }
            (kind, _)
                if self.is_new_and_left_out(change)
                    && (kind == SchemaChangeKind::Recopy || !self.can_replay(change, position)) =>
            {
                task.monitor.ddl_event(DdlOutcome::Skipped, summary);
                self.record(change, TableState::Skipped);
                Ok(())
            }
            (SchemaChangeKind::Recopy, _) => self.copy_again(change).await,
            (_, None) => {
                self.record(change, TableState::Live);
                Ok(())
            }
            (_, Some(statement)) if self.can_replay(change, position) => {
                let replayed = self.replay(change, statement, position).await;
                task.monitor.show_outcome(self.item(change, statement), replayed)
            }
            _ => self.copy_again(change).await,
        }
    }

    /// Oracle drops the foreign keys of a table's children with it, and a renamed table may come back as another.
    pub(super) async fn release_orphans(&mut self, change: &SchemaChange) -> Result<()> {
        let is_renamed = |name: &TableName| change.renames.iter().any(|(from, _)| from == name);
        for (parent, _) in change.tables.iter().filter(|(name, fate)| *fate == TableFate::Gone && !is_renamed(name)) {
            let is_orphan =
                |it: &Arc<Table>| it.origin.is_some() && it.foreign_keys.iter().any(|key| key.parent == *parent);
            for child in
                self.checkpoint.names_where(|record| record.owned && record.layout.as_ref().is_some_and(is_orphan))
            {
                self.destination.drop_foreign_keys(&child, parent).await?;
                self.checkpoint.update(&child, |record| {
                    let layout = record.layout.iter_mut().map(Arc::make_mut);
                    layout.for_each(|layout| layout.foreign_keys.retain(|key| key.parent != *parent));
                });
            }
        }
        Ok(())
    }

    fn is_new_and_left_out(&self, change: &SchemaChange) -> bool {
        self.is_left_out(change) && change.tables.iter().all(|(name, _)| !self.checkpoint.tables().contains_key(name))
    }

    /// Under the name that it has or is given.
    fn is_skipped(&self, name: &TableName, change: &SchemaChange) -> bool {
        let old_name = change.renames.iter().find(|(_, to)| to == name).map_or(name, |(from, _)| from);
        self.checkpoint.tables().get(old_name).is_some_and(|record| record.state == TableState::Skipped)
    }

    fn can_replay(&self, change: &SchemaChange, position: Position) -> bool {
        let tables = self.checkpoint.tables();
        if change.renames.is_empty()
            && change.tables.iter().all(|(_, fate)| *fate == TableFate::Gone)
            && !change.tables.is_empty()
        {
            return true;
        }
        // A parent that is not live may lack the index, or the moment, that a new foreign key needs.
        let adds_early_foreign_key = |(name, fate): &(TableName, TableFate)| {
            let (TableFate::Known(layout), true) = (fate, change.involved.contains(name)) else { return false };
            let old_keys = tables.get(name).and_then(|record| record.layout.as_ref()).map(|old| &old.foreign_keys);
            let mut new_keys = layout.foreign_keys.iter().filter(|key| old_keys.is_none_or(|old| !old.contains(key)));
            new_keys.any(|key| tables.get(&key.parent).is_some_and(|parent| !parent.is_done()))
        };
        change.involved.iter().filter_map(|name| tables.get(name)).all(|record| record.is_settled(position))
            && !change.tables.iter().any(adds_early_foreign_key)
    }

    async fn replay(&mut self, change: &SchemaChange, statement: &Statement, position: Position) -> Result<()> {
        let (fingerprint, decided) =
            (self.destination.fingerprint(&change.involved).await?, self.decide(change, statement));
        let is_as_written = matches!(decided, Decided::Run(_));
        match self.checkpoint.intent().filter(|intent| intent.position == position) {
            Some(intent) if intent.fingerprint != fingerprint => {}
            Some(_) if change.kind == SchemaChangeKind::Swap => return self.copy_again(change).await,
            _ => {
                if is_as_written {
                    self.make_room(change).await?;
                }
                self.checkpoint.put(Entry::Intent(Some(Intent { position, fingerprint })));
                self.commit().await?;
                penstock_core::failpoint("ddl-intended");
                match self.run(change, &decided).await {
                    Err(error) if error.kind() == ErrorKind::CopyNeeded && self.attempt.task.copies() => {
                        return self.copy_again(&SchemaChange { summary: error.to_string(), ..change.clone() }).await;
                    }
                    Err(error) if error.kind() == ErrorKind::IndexesDiffer && self.can_have_drifted(change) => {
                        return self.copy_again(change).await;
                    }
                    result => result?,
                }
            }
        }
        // A table that misses only what the settings leave out, and keeps its layout, is still the task's.
        let is_untouched =
            matches!(decided, Decided::Skipped) && self.is_left_out(change) && self.keeps_layouts(change);
        // In the statement's order, because a table can pass through several names.
        let mut moving = BTreeMap::new();
        for (from, to) in &change.renames {
            let moved = moving.remove(from).or_else(|| self.checkpoint.remove(from));
            moving.extend(moved.map(|moved| (to.clone(), moved)));
        }
        for (name, (record, counters)) in moving {
            if self.attempt.task.rules.selects(&name) {
                self.checkpoint.put(Entry::Table(name.clone(), record));
                self.checkpoint.put(Entry::Counters(name, counters));
            } else {
                self.attempt
                    .task
                    .monitor
                    .event(EventLevel::Warning, format!("{name} is outside the selection, and is no longer followed."));
            }
        }
        self.record(change, TableState::Live);
        if is_as_written || is_untouched { Ok(()) } else { self.disown(change).await }
    }

    fn can_have_drifted(&self, change: &SchemaChange) -> bool {
        let mut records = change.involved.iter().filter_map(|name| self.checkpoint.tables().get(name));
        // The server names an index after its first column, which may have another name here.
        let has_other_columns = |it: &Arc<Table>| {
            it.origin.is_some() || self.attempt.task.rules.shape(it).is_ok_and(|it| it.changes_columns())
        };
        // A copy takes its keys' names from Oracle's dictionary, which the stream may have had to make up.
        let is_doubtful = |it: &TableRecord| it.has_doubtful_indexes || it.layout.iter().any(has_other_columns);
        self.attempt.task.copies() && records.any(is_doubtful)
    }

    async fn run(&mut self, change: &SchemaChange, decided: &Decided) -> Result<()> {
        let (summary, database) = (&change.summary, change.involved.first().map_or("", |name| &name.database));
        let shares = if matches!(decided, Decided::Run(_)) { self.emptied_shares(change) } else { Vec::new() };
        for name in &shares {
            self.destination.empty_table(name).await?;
        }
        let ran = match decided {
            Decided::Run(statement) if statement.sql.is_empty() && shares.is_empty() => {
                self.attempt.task.monitor.ddl_event(DdlOutcome::Skipped, summary);
                return Ok(());
            }
            Decided::Run(statement) if statement.sql.is_empty() => Ok(()),
            Decided::Run(statement) => self.destination.run_ddl(statement).await.map(|notes| {
                for note in notes {
                    self.attempt.task.monitor.event(EventLevel::Warning, format!("{note} In: {summary}"));
                }
            }),
            Decided::Edited(statement) => {
                self.destination.run_edited(database, statement).await.map_err(super::edit_failed)
            }
            Decided::Skipped => return Ok(()),
        };
        if let Err(error) = ran {
            if error.kind() != ErrorKind::Connection {
                // It has not run, and whatever is done to the table to let it run must not look as if it had.
                self.checkpoint.put(Entry::Intent(None));
                self.checkpoint.commit(self.destination).await?;
            }
            return Err(error.context(summary));
        }
        let outcome = if matches!(decided, Decided::Run(_)) { DdlOutcome::Applied } else { DdlOutcome::Edited };
        self.attempt.task.monitor.ddl_event(outcome, summary);
        Ok(())
    }

    /// Tables that are new to the task need their database, and must not meet a table that is not the task's.
    async fn make_room(&mut self, change: &SchemaChange) -> Result<()> {
        let (databases, rules) = (self.checkpoint.databases(), &self.attempt.task.rules);
        for (from, to) in change.renames.iter().filter(|(from, to)| from.database != to.database) {
            if let Some(charset) = databases.get(&to.database).or(databases.get(&from.database)) {
                self.destination.create_database(&to.database, charset).await?;
            }
        }
        let remaining = change.tables.iter().filter(|(_, fate)| *fate != TableFate::Gone).map(|(name, _)| name);
        // A destination that ignores letter case shows a table under its new name already.
        let is_new = |name: &&TableName| {
            !self.checkpoint.tables().contains_key(name)
                && !change
                    .renames
                    .iter()
                    .any(|(from, _)| rules.destination(from).eq_ignoring_case(&rules.destination(name)))
        };
        let renamed = change.renames.iter().map(|(_, to)| to).filter(|_| change.kind != SchemaChangeKind::Recopy);
        for name in remaining.chain(renamed).filter(is_new) {
            let occupancy = self.destination.occupancy(name).await?;
            if occupancy == Occupancy::Filled || (occupancy == Occupancy::Empty && !rules.is_merged(name)) {
                let (name, summary) = (rules.destination(name), &change.summary);
                return Err(ErrorKind::TableExists
                    .because(format!("The destination already has table {name}, in the way of {summary}")));
            }
            if let Some(charset) = databases.get(&name.database) {
                self.destination.create_database(&name.database, charset).await?;
            }
        }
        Ok(())
    }

    async fn drop_for_copy(&mut self, names: Vec<TableName>, reason: &str) -> Result<()> {
        mark_stale(&self.attempt.task, self.checkpoint, names, reason)?;
        Schema::new(self.attempt, self.destination, self.checkpoint).drop_stale().await
    }

    async fn copy_again(&mut self, change: &SchemaChange) -> Result<()> {
        let subjects = subjects(change);
        for name in &subjects {
            require_copyable(&self.attempt.task, name, true, &change.summary)?;
        }
        let is_kept = |name: &&TableName| {
            change.tables.contains(&((*name).clone(), TableFate::Gone))
                && !self.attempt.task.rules.allows(name, DdlOperation::Drop)
        };
        let dropped = subjects.iter().filter(|name| !is_kept(name)).cloned().collect();
        self.drop_for_copy(dropped, &change.summary).await?;
        self.make_room(change).await?;
        self.record(change, TableState::Waiting);
        // The change may have linked further tables to these.
        mark_stale(&self.attempt.task, self.checkpoint, subjects, &change.summary)?;
        self.has_stale_tables = true;
        self.attempt.task.monitor.ddl_event(DdlOutcome::Copied, &change.summary);
        Ok(())
    }

    /// Brings the checkpoint's catalog past the change. Tables that are new get `state`.
    fn record(&mut self, change: &SchemaChange, state: TableState) {
        for (name, fate) in &change.tables {
            let layout = match fate {
                TableFate::Known(layout) => Some(layout.clone()),
                TableFate::Unknown => None,
                TableFate::Gone => {
                    self.checkpoint.remove(name);
                    continue;
                }
            };
            let record = self
                .checkpoint
                .tables()
                .get(name)
                .cloned()
                .unwrap_or_else(|| TableRecord::new(state.clone(), None, true));
            let has_zone_dependence =
                |layout: &Option<Arc<Table>>| layout.iter().flat_map(|it| &it.columns).any(|it| it.zone_dependent);
            if has_zone_dependence(&layout) && !has_zone_dependence(&record.layout) {
                let message = format!(
                    "{name} has gained a stored generated column that depends on the time zone. The destination \
                     works it out in UTC."
                );
                self.attempt.task.monitor.event(EventLevel::Warning, message);
            }
            let former_layout = record.layout.clone().or(record.former_layout.clone()).filter(|_| layout.is_none());
            self.checkpoint.put(Entry::Table(name.clone(), TableRecord { layout, former_layout, ..record }));
        }
        if !change.databases.is_empty() {
            let databases = self.checkpoint.databases().clone().into_iter().chain(change.databases.iter().cloned());
            self.checkpoint.put(Entry::Databases(databases.collect()));
        }
        self.checkpoint.put(Entry::Intent(None));
    }
}
