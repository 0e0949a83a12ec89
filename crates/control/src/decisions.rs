//! A task's DDL items, and what the user decides about them.

use std::sync::Arc;

use penstock_model::console::{DdlChoice, DdlCounts, DdlEntry, DdlPage, DdlQuery};
use penstock_model::{DdlDecision, DdlItem, DdlProgress, DdlState, EventLevel, LeftBehind, TaskState};

use crate::store::TaskRecord;
use crate::{Control, Error};

const KINDS: [&str; 5] = ["table", "view", "function", "procedure", "trigger"];

impl Control {
    /// From a draft's assessment, or from what a started task reports.
    pub async fn ddl_page(&self, id: &str, query: &DdlQuery) -> Result<DdlPage, Error> {
        let (task, search) = (self.head(id).await?, query.search.trim().to_lowercase());
        let mut page = DdlPage::default();
        let mut entries = if task.state == TaskState::Draft {
            let (mut assessment, at_ms) = self.assessment(&self.task(id).await?).await?;
            (page.counts, page.assessed_at_ms) = (DdlCounts::of_assessment(&assessment), Some(at_ms));
            let is_found = |it: &LeftBehind| format!("{} {}", it.kind, it.name).to_lowercase().contains(&search);
            assessment.left_behind.retain(is_found);
            page.matching_left_behind = assessment.left_behind.len();
            page.left_behind = page_of(assessment.left_behind, query.left_behind_page, DdlQuery::LEFT_BEHIND_PAGE_SIZE);
            let entries = DdlEntry::list(&assessment.items, &task.form.ddl);
            page.kinds = kinds(&entries);
            entries
        } else {
            page.is_trying = task.state == TaskState::Finished && self.run(id).is_some();
            let ddl = self.progress(id).await?.ddl;
            page.counts = DdlCounts::of_progress(&ddl);
            let mut entries = DdlEntry::list(&ddl.items, &task.form.ddl);
            page.blocking = entries.extract_if(.., |it| it.item.state == DdlState::Blocking).collect();
            entries
        };
        entries.retain(|entry| mentions(entry, &search));
        page.matching = entries.len();
        page.entries = page_of(entries, query.page, DdlQuery::PAGE_SIZE);
        Ok(page)
    }

    /// `checksum` is that of the item as the user saw it. A started task runs anew, unless it is paused.
    pub async fn decide(
        self: &Arc<Self>,
        id: &str,
        item: String,
        checksum: String,
        choice: DdlChoice,
    ) -> Result<(), Error> {
        self.require_sync(id).await?;
        self.change(id, |control, mut task| async move {
            let items = match task.state {
                TaskState::Draft => control.assessment(&task).await?.0.items,
                _ => control.progress(&task.id).await?.ddl.items,
            };
            let entry = (items.iter().find(|it| it.id == item && it.checksum == checksum))
                .map(|item| DdlEntry::new(item, &task.form.ddl))
                .filter(|entry| entry.allows(&choice, task.state))
                .ok_or(Error::DdlChanged(item))?;
            record(&mut task.form.ddl, &entry.item, &choice)?;
            // The form alone, since a run may be storing how it ended.
            control.store.put_form(&task.id, &task.form).await?;
            let (level, message) = event(&entry, &choice);
            control.note(&task.id, level, message).await;
            if task.state != TaskState::Draft {
                control.take_up(task, &entry.item, choice == DdlChoice::Retry).await?;
            }
            Ok(())
        })
        .await
    }

    /// A run reads its decisions when it starts, and tries every failed item again.
    async fn take_up(self: &Arc<Self>, task: TaskRecord, item: &DdlItem, is_retry: bool) -> Result<(), Error> {
        self.stop_run(&task.id).await;
        // Until a run reports on it, the item shows as waiting.
        let marked = async {
            let mut progress = self.store.progress(&task.id).await?;
            mark_as_waiting(&mut progress.ddl, &item.id);
            self.store.put_progress(&task.id, &progress).await
        };
        if let Err(error) = marked.await {
            tracing::error!(task = task.id, "cannot store the progress: {error}");
        }
        self.restart(task, is_retry).await
    }
}

/// Adds what a run does not know: the tables' DDL that earlier runs settled and, while it `is_starting`, whatever it
/// has yet to come to.
pub(crate) fn carry_over(now: &mut DdlProgress, earlier: &DdlProgress, decisions: &[DdlDecision], is_starting: bool) {
    let keeps_objects = is_starting && now.created + now.stored == 0 && now.items.iter().all(is_of_a_table);
    if keeps_objects {
        (now.created, now.stored) = (earlier.created, earlier.stored);
    }
    let kept = |item: &DdlItem| {
        let state = match item.state {
            state if !is_of_a_table(item) => keeps_objects.then_some(state)?,
            _ if now.items.iter().any(|it| it.id == item.id) => return None,
            state if is_starting => state,
            // It no longer blocks, so its decision has been carried out.
            _ if decisions.iter().find(|it| it.is_about(item))?.skip => DdlState::Skipped,
            _ => DdlState::Created,
        };
        Some(DdlItem { state, ..item.clone() })
    };
    let kept: Vec<_> = earlier.items.iter().filter_map(kept).collect();
    now.items.splice(..0, kept);
}

fn is_of_a_table(item: &DdlItem) -> bool {
    item.id.starts_with("table ") || item.id.starts_with("statement ")
}

fn mark_as_waiting(DdlProgress { created, stored, items }: &mut DdlProgress, id: &str) {
    for item in items.iter_mut().filter(|it| it.id == id) {
        match std::mem::replace(&mut item.state, DdlState::Planned) {
            DdlState::Created if !is_of_a_table(item) => *created = created.saturating_sub(1),
            DdlState::Stored => *stored = stored.saturating_sub(1),
            _ => {}
        }
    }
}

fn page_of<T>(all: Vec<T>, page: usize, size: usize) -> Vec<T> {
    all.into_iter().skip(page.saturating_mul(size)).take(size).collect()
}

fn kinds(entries: &[DdlEntry]) -> Vec<(String, usize)> {
    let to_create = || entries.iter().filter(|it| !it.is_problem() && !it.is_skipped());
    let counted = KINDS.map(|kind| (kind.to_owned(), to_create().filter(|it| it.kind_and_name().0 == kind).count()));
    counted.into_iter().filter(|(_, count)| *count > 0).collect()
}

fn mentions(DdlEntry { item, .. }: &DdlEntry, search: &str) -> bool {
    let problems = item.obstacles.iter().map(|it| &it.construct).chain(&item.error);
    std::iter::once(&item.id).chain(problems).any(|text| text.to_lowercase().contains(search))
}

fn record(decisions: &mut Vec<DdlDecision>, item: &DdlItem, choice: &DdlChoice) -> Result<(), Error> {
    let about = DdlDecision { id: item.id.clone(), checksum: Some(item.checksum.clone()), sql: None, skip: false };
    let decision = match choice {
        DdlChoice::Retry => return Ok(()),
        DdlChoice::Undo => None,
        DdlChoice::Skip => Some(DdlDecision { skip: true, ..about }),
        DdlChoice::Edit(sql) => Some(DdlDecision { sql: Some(sql.trim().into()), ..about }),
    };
    Error::unless_empty(decision.iter().flat_map(|it| it.field_errors("ddl")).collect())?;
    decisions.retain(|it| it.id != item.id);
    decisions.extend(decision);
    Ok(())
}

/// The SQL stays out of it: events reach the log, and a routine may hold a secret.
fn event(entry: &DdlEntry, choice: &DdlChoice) -> (EventLevel, String) {
    let id = &entry.item.id;
    match choice {
        DdlChoice::Edit(_) => (EventLevel::Info, format!("Chose to run an edit in place of the {id}.")),
        DdlChoice::Skip => (EventLevel::Warning, format!("Chose to skip the {id}.")),
        DdlChoice::Undo if entry.is_skipped() => (EventLevel::Info, format!("No longer skipping the {id}.")),
        DdlChoice::Undo => (EventLevel::Info, format!("Took back the edit of the {id}.")),
        DdlChoice::Retry => (EventLevel::Info, format!("Chose to retry the {id}.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_keeps_what_is_settled_and_replaces_the_rest() {
        let item = |id: &str, state| DdlItem { id: id.into(), state, ..DdlItem::default() };
        let items = vec![
            item("statement at 1", DdlState::Planned),
            item("statement at 2", DdlState::Blocking),
            item("view a.b", DdlState::Failed),
        ];
        let earlier = DdlProgress { created: 3, stored: 0, items };
        let decisions = [DdlDecision { id: "statement at 1".into(), skip: true, ..DdlDecision::default() }];
        let shown = |created, is_starting| {
            let mut now = DdlProgress { created, ..DdlProgress::default() };
            carry_over(&mut now, &earlier, &decisions, is_starting);
            (now.created, now.items.len())
        };
        assert_eq!([shown(0, true), shown(4, true), shown(0, false)], [(3, 3), (4, 2), (0, 1)]);
    }
}
