//! Takes up what the user has changed since the last run: tables added or removed, their settings, and requests to
//! copy one again. It all commits at once, and a refusal changes nothing, so the user can go back.

use std::sync::Arc;

use penstock_core::{DestinationSession, ErrorKind, Result, Survey, Table, TableName};
use penstock_model::EventLevel;
use penstock_transform::shape::{Rules, Settings};

use crate::begin::{header, may_own, random_id};
use crate::checkpoint::{Checkpoint, Entry, Header};
use crate::record::{TableRecord, TableState};
use crate::task::{Attempt, Task};

struct Reconciler<'a> {
    task: &'a Task,
    checkpoint: &'a mut Checkpoint,
    old: Rules,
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
    let mut reconciler =
        Reconciler { task, checkpoint, old: Rules::with(&task.definition, settings), news: Vec::new() };
    reconciler.require_same_task(&before, &now)?;
    if reconciler.old.settings != task.rules.settings {
        let attempt = Attempt { bookmark: reconciler.checkpoint.applied().cloned(), ..attempt.clone() };
        let survey = attempt.source().await?.survey(&task.selection, false).await?;
        task.rules.check_anew(survey.tables.iter().map(|(definition, _)| &definition.layout))?;
        reconciler.remove_tables();
        reconciler.review_tables()?;
        // The change log lacks the new tables, and its catalog has the old ones.
        if reconciler.add_tables(destination, survey).await? || now.selection != before.selection {
            crate::capture::require_logs(task, reconciler.checkpoint).await?;
            now.lineage = random_id();
        }
    }
    for request in now.recopy.iter().filter(|request| !before.recopy.contains(request)) {
        reconciler.copy_again(&task.rules.name(&request.database, &request.table), "a request");
    }
    let Reconciler { news, .. } = reconciler;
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

    fn goes_on(&self, name: &TableName) -> bool {
        let (old, new) = (&self.old, &self.task.rules);
        old.selects(name) && new.selects(name) && old.destination(name) == new.destination(name)
    }

    fn remove_tables(&mut self) {
        for name in Vec::from_iter(self.checkpoint.tables().keys().filter(|name| !self.goes_on(name)).cloned()) {
            self.checkpoint.remove(&name);
            let kept = self.old.destination(&name);
            self.news.push((EventLevel::Info, format!("{kept} is no longer followed. It stays as it is.")));
        }
        let whole = self.task.rules.whole_databases();
        let objects = self.checkpoint.objects().iter().filter(|(_, it)| !whole.contains(&it.object.name.database));
        for id in Vec::from_iter(objects.map(|(id, _)| id.clone())) {
            self.checkpoint.remove_object(&id);
        }
    }

    fn review_tables(&mut self) -> Result<()> {
        let (old, new) = (&self.old, &self.task.rules);
        if let Some(name) = self.checkpoint.tables().keys().find(|name| old.is_merged(name) != new.is_merged(name)) {
            let error = self.changed(&format!("cannot begin or cease to merge {name} in the table that it has"));
            return Err(error.with_remedy("Give the table another name at the destination as well."));
        }
        let is_changed = |layout: &&Arc<Table>| match (old.shape(layout), new.shape(layout)) {
            (Ok(before), Ok(now)) => !before.is_like(&now, old.settings.etl != new.settings.etl),
            _ => true,
        };
        for name in Vec::from_iter(self.checkpoint.followed_layouts().filter(is_changed).map(|it| it.name.clone())) {
            self.copy_again(&name, "its new settings");
        }
        Ok(())
    }

    /// Returns whether there are any.
    async fn add_tables(&mut self, destination: &mut dyn DestinationSession, survey: Survey) -> Result<bool> {
        let (task, mut has_added) = (self.task, false);
        let mut databases = survey.catalog.databases;
        databases.extend(self.checkpoint.databases().clone().into_iter().filter(|(it, _)| task.rules.has_database(it)));
        self.checkpoint.put(Entry::Databases(databases));
        for (definition, rows_estimated) in survey.tables {
            let name = definition.layout.name.clone();
            if self.goes_on(&name) {
                continue;
            } else if task.streams() && !task.copies() {
                return Err(self.changed(&format!("has no full phase, so it cannot take on {name}")));
            }
            let owned = may_own(task, &name, destination.occupancy(&name).await?)?;
            // Capture has no history of it, and describes it anew.
            let layout = (!task.streams()).then_some(definition.layout);
            let record = TableRecord { rows_estimated, ..TableRecord::new(TableState::Waiting, layout, owned) };
            self.news.push((EventLevel::Info, format!("{name} has been added.")));
            self.checkpoint.put(Entry::Table(name, record));
            has_added = true;
        }
        if task.streams() {
            crate::apply::require_cascade_parents(self.checkpoint, &task.selection)?;
        }
        Ok(has_added)
    }

    fn copy_again(&mut self, name: &TableName, reason: &str) {
        let is_open = |record: &&TableRecord| record.is_followed() && !self.checkpoint.is_finished();
        let Some(record) = self.checkpoint.tables().get(name).filter(is_open) else { return };
        self.news.push(match crate::schema::require_copyable(self.task, name, record.owned, reason) {
            Ok(()) => {
                self.checkpoint.update(name, |record| record.state = TableState::Stale);
                (EventLevel::Info, format!("{name} will be copied again because of {reason}."))
            }
            Err(error) => (EventLevel::Warning, format!("{error}. The rows that it has stay as they are.")),
        });
    }
}
