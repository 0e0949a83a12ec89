//! Takes up what the user has changed since the last run: tables added or removed, their settings, and requests to
//! copy one again. It all commits at once, and a refusal changes nothing, so the user can go back.

mod keys;

use std::sync::Arc;

use penstock_core::{DestinationSession, ErrorKind, Result, Survey, Table, TableName};
use penstock_model::EventLevel;
use penstock_transform::shape::{Rules, Settings};

use crate::begin::{header, may_own, random_id};
use crate::checkpoint::{Checkpoint, Entry, Header};
use crate::record::{TableRecord, TableState};
use crate::schema::{require_copyable, require_no_history, with_linked};
use crate::task::{Attempt, Task};

struct Reconciler<'a> {
    task: &'a Task,
    destination: &'a mut dyn DestinationSession,
    checkpoint: &'a mut Checkpoint,
    old: Arc<Rules>,
    /// Told once the change is safe.
    news: Vec<(EventLevel, String)>,
}

pub(crate) async fn run(
    attempt: &Attempt,
    destination: &mut dyn DestinationSession,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let (task, before) = (&*attempt.task, checkpoint.header().clone());
    let mut now = header(task, before.lineage.clone());
    if now == before {
        return Ok(());
    }
    // The first release stored only the selection, because there was nothing more to choose.
    let is_plain = task.rules.keeps_definitions() && !task.rules.has_filters();
    let settings = before.settings.clone().unwrap_or_else(|| match is_plain && now.selection == before.selection {
        true => task.rules.settings.clone(),
        false => Settings { objects: before.selection.objects(), ..Settings::default() },
    });
    let old = Arc::new(Rules::with(&task.definition, settings));
    let outdated_keys = keys::outdated(checkpoint, &old, &task.rules);
    let mut reconciler = Reconciler { task, destination, checkpoint, old, news: Vec::new() };
    reconciler.require_same_task(&before, &now)?;
    for request in now.recopy.iter().filter(|request| !before.recopy.contains(request)) {
        reconciler.take_request(&task.rules.name(&request.database, &request.table)).await?;
    }
    if reconciler.old.settings != task.rules.settings {
        let attempt = Attempt { bookmark: reconciler.checkpoint.applied().cloned(), ..attempt.clone() };
        let survey = attempt.source().await?.survey(&task.selection, false).await?;
        task.rules.check_anew(&survey.tables)?;
        reconciler.remove_tables();
        reconciler.review_tables().await?;
        reconciler.add_tables(survey).await?;
        // The change log lacks the new tables, and its catalog has the old ones.
        if now.selection != before.selection {
            crate::capture::require_logs(task, reconciler.checkpoint, |gone| {
                gone.context(
                    "The tables cannot be changed now, because capture would have to start again at the checkpoint",
                )
                .with_remedy("Restore the task's objects, let it catch up from its change log, and then change them.")
            })
            .await?;
            now.lineage = random_id();
        }
    }
    let Reconciler { news, old, .. } = reconciler;
    keys::remove(attempt, old, outdated_keys, checkpoint).await?;
    checkpoint.put(Entry::Header(now));
    checkpoint.commit(destination).await?;
    news.into_iter().for_each(|(level, message)| task.monitor.event(level, message));
    Ok(())
}

impl Reconciler<'_> {
    fn changed(&self, how: &str) -> penstock_core::Error {
        ErrorKind::TaskChanged.because(format!("Task {} {how}", self.task.definition.id()))
    }

    fn require_same_task(&self, before: &Header, now: &Header) -> Result<()> {
        let (old, new) = (&self.old, &self.task.rules);
        let has_merged = self.checkpoint.tables().keys().any(|name| old.is_merged(name));
        if (&before.phases, before.name_case) != (&now.phases, now.name_case) {
            Err(self.changed("was begun with other phases or letter case"))
        } else if has_merged && old.settings.merge != new.settings.merge {
            Err(self.changed("was begun with another column or label for merged tables"))
        } else if self.checkpoint.is_finished() && old.settings != new.settings {
            Err(self.changed("has finished, with other objects or settings"))
        } else {
            Ok(())
        }
    }

    fn remove_tables(&mut self) {
        let removed = self.checkpoint.tables().keys().filter(|name| !self.task.rules.selects(name));
        for name in Vec::from_iter(removed.cloned()) {
            self.checkpoint.remove(&name);
            let kept = self.old.destination(&name);
            self.news.push((EventLevel::Info, format!("{kept} is no longer followed. Its rows stay as they are.")));
        }
        let whole = self.task.rules.whole_databases();
        let objects = self.checkpoint.objects().iter().filter(|(_, it)| !whole.contains(&it.object.name.database));
        for id in Vec::from_iter(objects.map(|(id, _)| id.clone())) {
            self.checkpoint.remove_object(&id);
        }
    }

    async fn review_tables(&mut self) -> Result<()> {
        let (old, new) = (self.old.clone(), &self.task.rules);
        let mut moved = Vec::new();
        for name in Vec::from_iter(self.checkpoint.tables().keys().cloned()) {
            if old.destination(&name) != new.destination(&name) {
                self.start_over(&name).await?;
                let (kept, made) = (old.destination(&name), new.destination(&name));
                self.news.push((EventLevel::Info, format!("{name} now goes to {made}. {kept} keeps its rows.")));
                moved.push(name);
            } else if old.is_merged(&name) != new.is_merged(&name) {
                let error = self.changed(&format!("cannot begin or cease to merge {name} in the table that it has"));
                return Err(error.with_remedy("Give the table another name at the destination as well."));
            }
        }
        self.mark_stale(moved, "a new name for a table that it cascades with")?;
        let is_changed = |layout: &&Arc<Table>| match (old.shape(layout), new.shape(layout)) {
            (Ok(before), Ok(now)) => !before.is_like(&now, old.settings.etl != new.settings.etl),
            _ => true,
        };
        for name in Vec::from_iter(self.checkpoint.followed_layouts().filter(is_changed).map(|it| it.name.clone())) {
            let reason = "its new settings";
            if old.keeps_history(&name) {
                require_no_history(self.task, &name, &self.checkpoint.tables()[&name], reason)?;
            }
            self.copy_again(&name, reason);
        }
        Ok(())
    }

    /// For a table that the destination is not known to have.
    async fn start_over(&mut self, name: &TableName) -> Result<()> {
        if self.task.streams() && !self.task.copies() {
            return Err(self.changed(&format!("has no full phase, so it cannot take on {name}")));
        }
        let owned = may_own(self.task, name, self.destination.occupancy(name).await?)?;
        let layout = self.checkpoint.remove(name).and_then(|(record, _)| record.layout);
        self.checkpoint.put(Entry::Table(name.clone(), TableRecord::new(TableState::Waiting, layout, owned)));
        Ok(())
    }

    async fn add_tables(&mut self, survey: Survey) -> Result<()> {
        let (task, mut databases) = (self.task, survey.catalog.databases);
        databases.extend(self.checkpoint.databases().clone().into_iter().filter(|(it, _)| task.rules.has_database(it)));
        self.checkpoint.put(Entry::Databases(databases));
        for (definition, rows_estimated) in survey.tables {
            let name = definition.layout.name.clone();
            if !self.old.selects(&name) {
                self.start_over(&name).await?;
                // Capture has no history of it, and describes it anew.
                let layout = (!task.streams()).then_some(definition.layout);
                self.checkpoint.update(&name, |it| (it.layout, it.rows_estimated) = (layout, rows_estimated));
                self.news.push((EventLevel::Info, format!("{name} has been added.")));
            }
        }
        if task.streams() { crate::apply::require_cascade_parents(self.checkpoint, &task.selection) } else { Ok(()) }
    }

    async fn take_request(&mut self, name: &TableName) -> Result<()> {
        match self.checkpoint.tables().get(name).filter(|_| !self.checkpoint.is_finished()).map(|it| &it.state) {
            None => self.news.push((EventLevel::Warning, format!("{name} is not followed, so it is not copied."))),
            Some(TableState::Skipped) => {
                self.start_over(name).await?;
                self.mark_stale(vec![name.clone()], "a request for a table that it cascades with")?;
            }
            Some(_) => self.copy_again(name, "a request"),
        }
        Ok(())
    }

    /// With the tables that cascades link them to, or none.
    fn mark_stale(&mut self, names: Vec<TableName>, reason: &str) -> Result<()> {
        let names = with_linked(self.task, self.checkpoint, names);
        for name in &names {
            require_copyable(self.task, name, self.checkpoint.tables()[name].owned, reason)?;
        }
        for name in names {
            self.checkpoint.update(&name, |record| record.state = TableState::Stale);
            self.news.push((EventLevel::Info, format!("{name} will be copied again because of {reason}.")));
        }
        Ok(())
    }

    fn copy_again(&mut self, name: &TableName, reason: &str) {
        if let Err(error) = self.mark_stale(vec![name.clone()], reason) {
            self.news.push((EventLevel::Warning, format!("{error}. The rows that {name} has stay as they are.")));
        }
    }
}
