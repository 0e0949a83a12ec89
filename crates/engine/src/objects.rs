//! Keeps the destination's views, routines and triggers like the source's.
//!
//! They hold no rows, so their DDL is not replayed: whenever it shows in the stream, they are read again and compared.
//! One that cannot be created is listed and holds up nothing. Triggers wait until the task finishes.

use std::collections::BTreeMap;

use penstock_core::{DestinationSession, ErrorKind, Result, SourceObject, TableName, checksum};
use penstock_model::{DdlProgress, DdlState, EventLevel, ExistingTables, MethodKind, ObjectKind, Phase};
use serde::{Deserialize, Serialize};

use crate::checkpoint::{Checkpoint, Entry};
use crate::task::{Attempt, Task};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Presence {
    /// The task has not made it. Whatever has its name is someone else's.
    Absent,
    /// The task may have made it, in any version.
    Claimed,
    /// With a checksum of what ran.
    Made(String),
    /// It counts as there, until the source changes it.
    Assumed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ObjectRecord {
    pub object: SourceObject,
    pub presence: Presence,
    /// Its place in the source's order.
    pub rank: usize,
}

impl ObjectRecord {
    /// Some need no counterpart, such as a trigger that has become AUTO_INCREMENT.
    pub fn is_missing(&self) -> bool {
        let is_needed = !self.object.translation.is_empty() || !self.object.obstacles.is_empty();
        is_needed && matches!(self.presence, Presence::Absent | Presence::Claimed)
    }
}

pub(crate) struct Objects<'a> {
    attempt: &'a Attempt,
    destination: &'a mut dyn DestinationSession,
    checkpoint: &'a mut Checkpoint,
}

/// A task that only copies rows leaves the rest of the schema alone.
fn has_objects(task: &Task) -> bool {
    let has_whole_database = task.selection.databases().any(|name| task.selection.has_whole(name));
    has_whole_database && (task.definition.has(Phase::Schema) || task.streams())
}

/// As the destination is to have them.
async fn read(attempt: &Attempt, checkpoint: &Checkpoint) -> Result<Vec<SourceObject>> {
    let mut objects = attempt.source().await?.objects(&attempt.task.selection).await?.carried;
    // They would fire on the rows of later runs.
    if attempt.task.definition.method.as_ref().is_some_and(|method| method.kind != MethodKind::NewDatabase) {
        objects.retain(|object| object.kind != ObjectKind::Trigger);
    }
    let layouts = checkpoint.tables().values().filter_map(|record| record.layout.as_ref());
    attempt.task.rules.reshape_objects(&mut objects, layouts);
    Ok(objects)
}

/// Without the schema phase, what exists at the start is taken to be at the destination too.
pub(crate) async fn assume_present(attempt: &Attempt, checkpoint: &mut Checkpoint) -> Result<()> {
    let task = &attempt.task;
    if has_objects(task) && !task.definition.has(Phase::Schema) {
        for (rank, object) in read(attempt, checkpoint).await?.into_iter().enumerate() {
            checkpoint.put(Entry::Object(ObjectRecord { object, presence: Presence::Assumed, rank }));
        }
    }
    Ok(())
}

impl<'a> Objects<'a> {
    pub fn new(
        attempt: &'a Attempt,
        destination: &'a mut dyn DestinationSession,
        checkpoint: &'a mut Checkpoint,
    ) -> Self {
        Self { attempt, destination, checkpoint }
    }

    /// Returns `false` if it should be repeated, because the source could not be read or an object not be dropped.
    /// After the cutover the objects are the applications', and only those that failed are tried again.
    pub async fn bring_into_step(&mut self) -> Result<bool> {
        let task = &self.attempt.task;
        if !has_objects(task) {
            return Ok(true);
        }
        let mut is_settled = true;
        if !self.checkpoint.is_finished() {
            match read(self.attempt, self.checkpoint).await {
                Ok(objects) => is_settled = self.note_changes(&objects).await?,
                Err(error) => {
                    task.monitor.event(EventLevel::Warning, format!("Views and routines cannot be read: {error}."));
                    is_settled = false;
                }
            }
        }
        self.create_missing().await?;
        Ok(is_settled)
    }

    /// For a destination that the user may have cleared since.
    pub async fn forget_missing(&mut self) -> Result<()> {
        for record in Vec::from_iter(self.checkpoint.objects().values().cloned()) {
            if record.presence != Presence::Absent && !self.destination.has_object(&record.object).await? {
                self.set(&record, Presence::Absent);
            }
        }
        Ok(())
    }

    /// A view follows its source late, so it may still have a name that a table is about to take.
    pub async fn make_way_for(&mut self, tables: &[TableName]) -> Result<()> {
        let tables: Vec<_> = tables.iter().map(|name| self.attempt.task.rules.destination(name)).collect();
        let is_in_the_way = |it: &&ObjectRecord| it.object.kind == ObjectKind::View && tables.contains(&it.object.name);
        for record in Vec::from_iter(self.checkpoint.objects().values().filter(is_in_the_way).cloned()) {
            self.remove(&record).await?;
        }
        Ok(())
    }

    async fn note_changes(&mut self, now: &[SourceObject]) -> Result<bool> {
        let (mut gone, mut is_settled) = (self.checkpoint.objects().clone(), true);
        for (rank, object) in now.iter().enumerate() {
            let presence = match gone.remove(&object.id()) {
                None => Presence::Absent,
                Some(old) if old.object == *object && old.rank == rank => continue,
                Some(old) if old.object == *object => old.presence,
                // Only its translation has moved, as when a table that it uses has changed.
                Some(old) if old.presence == Presence::Assumed && old.object.original == object.original => {
                    old.presence
                }
                Some(old) if self.remove(&old).await? => Presence::Absent,
                Some(_) => {
                    is_settled = false;
                    continue;
                }
            };
            self.checkpoint.put(Entry::Object(ObjectRecord { object: object.clone(), presence, rank }));
        }
        for (id, old) in gone {
            if !self.remove(&old).await? {
                is_settled = false;
                continue;
            }
            if old.presence != Presence::Absent {
                self.attempt.task.monitor.event(EventLevel::Info, format!("Dropped: {id}."));
            }
            self.checkpoint.remove_object(&id);
        }
        self.checkpoint.commit(self.destination).await.map(|_| is_settled)
    }

    /// An outdated version would give wrong answers without a word, so it goes even if its successor fails.
    /// Returns whether it has gone.
    async fn remove(&mut self, record: &ObjectRecord) -> Result<bool> {
        if record.presence == Presence::Absent {
            return Ok(true);
        }
        self.set(record, Presence::Claimed);
        self.checkpoint.commit(self.destination).await?;
        match self.destination.drop_object(&record.object).await {
            Ok(()) => self.set(record, Presence::Absent),
            Err(error) if is_refusal(error.kind()) => {
                self.attempt.task.monitor.event(EventLevel::Warning, format!("{error}."));
                return Ok(false);
            }
            Err(error) => return Err(error),
        }
        self.checkpoint.commit(self.destination).await.map(|_| true)
    }

    fn set(&mut self, record: &ObjectRecord, presence: Presence) {
        self.checkpoint.put(Entry::Object(ObjectRecord { presence, ..record.clone() }));
    }

    async fn create_missing(&mut self) -> Result<()> {
        let (task, mut records) = (&self.attempt.task, Vec::from_iter(self.checkpoint.objects().values().cloned()));
        records.sort_by_key(|record| record.rank);
        let (mut items, mut due) = (BTreeMap::new(), Vec::new());
        for record in records {
            let (object, mut item) = (&record.object, record.object.item());
            let decision = task.decision(&item);
            let edit = decision.and_then(|it| it.sql.as_ref());
            let sql = edit.unwrap_or(&object.translation).clone();
            let is_there = record.presence == Presence::Made(checksum(&sql))
                || (edit.is_none() && record.presence == Presence::Assumed);
            item.state = if decision.is_some_and(|it| it.skip) {
                if record.presence != Presence::Absent {
                    self.set(&record, Presence::Absent);
                }
                DdlState::Skipped
            } else if is_there || (sql.is_empty() && object.obstacles.is_empty()) {
                DdlState::Created
            } else if edit.is_none() && !object.obstacles.is_empty() {
                DdlState::Failed
            } else if object.kind == ObjectKind::Trigger && !self.checkpoint.is_finished() {
                DdlState::Stored
            } else if record.presence != Presence::Absent || !self.destination.has_object(object).await? {
                self.set(&record, Presence::Claimed);
                due.push((record, sql));
                DdlState::Failed
            } else if task.definition.existing_tables == ExistingTables::Proceed {
                self.set(&record, Presence::Assumed);
                DdlState::Created
            } else {
                item.error = Some("The destination already has one of this name. Drop it, or skip this one.".into());
                DdlState::Failed
            };
            items.insert(item.id.clone(), (item, edit.is_some()));
        }
        // The claims must be safe before anything is made.
        self.checkpoint.commit(self.destination).await?;
        let wanted = due.len();
        // What needs another object fails until that one exists.
        loop {
            let (before, mut failed) = (due.len(), Vec::new());
            for (record, sql) in due {
                let Some((item, _)) = items.get_mut(&record.object.id()) else { continue };
                match self.destination.replace_object(&record.object, &sql).await {
                    Ok(()) => {
                        (item.state, item.error) = (DdlState::Created, None);
                        self.set(&record, Presence::Made(checksum(&sql)));
                    }
                    Err(error) if is_refusal(error.kind()) => {
                        item.error = Some(error.to_string());
                        failed.push((record, sql));
                    }
                    Err(error) => return Err(error),
                }
            }
            due = failed;
            if due.is_empty() || due.len() == before {
                break;
            }
        }
        // Part of it may have been made, and the user may come to write one by hand.
        for (record, _) in &due {
            self.remove(&ObjectRecord { presence: Presence::Claimed, ..record.clone() }).await?;
        }
        self.checkpoint.commit(self.destination).await?;
        if wanted > due.len() {
            task.monitor
                .event(EventLevel::Info, format!("Views, routines and triggers created: {}.", wanted - due.len()));
        }
        let count = |state| items.values().filter(|(item, _)| item.state == state).count() as u64;
        let (created, stored) = (count(DdlState::Created), count(DdlState::Stored));
        let notable = items
            .into_values()
            .filter(|(item, is_edited)| *is_edited || matches!(item.state, DdlState::Failed | DdlState::Skipped));
        task.monitor.show_objects(DdlProgress { created, stored, items: notable.map(|(item, _)| item).collect() });
        Ok(())
    }
}

/// The destination has answered, and the session can go on.
pub(crate) fn is_refusal(kind: ErrorKind) -> bool {
    !matches!(kind, ErrorKind::Connection | ErrorKind::Fenced | ErrorKind::Tls)
}
