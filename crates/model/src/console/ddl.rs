//! DDL items as the pages list them: each with the user's decision, problems first, a page at a time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Assessment, DdlDecision, DdlItem, DdlProgress, DdlState, LeftBehind, TaskState};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DdlChoice {
    Edit(String),
    Skip,
    /// Takes back an edit or a skip.
    Undo,
    Retry,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DdlEntry {
    #[serde(flatten)]
    pub item: DdlItem,
    pub decision: Option<DdlDecision>,
}

impl DdlEntry {
    pub const SQL_FIELD: &str = "ddl.sql";

    /// Problems first, then what the user has decided on, and otherwise in the order given.
    pub fn list(items: &[DdlItem], decisions: &[DdlDecision]) -> Vec<Self> {
        let mut entries: Vec<_> = items.iter().map(|item| Self::new(item, decisions)).collect();
        entries.sort_by_key(|it| (it.item.state != DdlState::Blocking, !it.is_problem(), it.decision.is_none()));
        entries
    }

    pub fn new(item: &DdlItem, decisions: &[DdlDecision]) -> Self {
        Self { item: item.clone(), decision: decisions.iter().find(|it| it.is_about(item)).cloned() }
    }

    /// Such as `view`, and `shop.totals`.
    pub fn kind_and_name(&self) -> (&str, &str) {
        self.item.id.split_once(' ').unwrap_or(("", &self.item.id))
    }

    /// Whether the rows depend on it, as they do not on a view, a routine or a trigger.
    pub fn shapes_a_table(&self) -> bool {
        matches!(self.kind_and_name().0, "table" | "statement")
    }

    pub fn is_problem(&self) -> bool {
        matches!(self.item.state, DdlState::Failed | DdlState::Blocking)
    }

    pub fn edit(&self) -> Option<&str> {
        self.decision.as_ref()?.sql.as_deref()
    }

    pub fn is_skipped(&self) -> bool {
        self.item.state == DdlState::Skipped || self.decision.as_ref().is_some_and(|it| it.skip)
    }

    /// What runs, or would run if it could.
    pub fn sql(&self) -> &str {
        self.edit().unwrap_or(&self.item.translation)
    }

    /// Where an edit begins.
    pub fn draft(&self) -> &str {
        Some(self.sql()).filter(|sql| !sql.trim().is_empty()).unwrap_or(&self.item.original)
    }

    /// Once the rows have gone past a table's DDL, no decision can call it back.
    pub fn allows(&self, choice: &DdlChoice, task: TaskState) -> bool {
        let waits = self.item.state == DdlState::Planned && matches!(task, TaskState::Paused | TaskState::Failed);
        let is_open = task == TaskState::Draft || !self.shapes_a_table() || self.is_problem() || waits;
        match choice {
            DdlChoice::Edit(_) => is_open,
            // Skipping drops nothing.
            DdlChoice::Skip => is_open && !self.is_skipped() && self.item.state != DdlState::Created,
            DdlChoice::Undo => is_open && self.decision.is_some(),
            DdlChoice::Retry => {
                // Nothing else would take up a finished task's decision if its try was cut short.
                let is_left = task == TaskState::Finished && self.item.state == DdlState::Planned;
                task != TaskState::Draft && (self.is_problem() || is_left)
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DdlCounts {
    pub planned: usize,
    pub created: usize,
    pub stored: usize,
    pub failed: usize,
    pub blocking: usize,
    pub skipped: usize,
    pub left_behind: usize,
}

impl DdlCounts {
    pub fn of_assessment(assessment: &Assessment) -> Self {
        Self { left_behind: assessment.left_behind.len(), ..Self::default() }.with(&assessment.items)
    }

    pub fn of_progress(DdlProgress { created, stored, items }: &DdlProgress) -> Self {
        Self { created: *created as usize, stored: *stored as usize, ..Self::default().with(items) }
    }

    fn with(mut self, items: &[DdlItem]) -> Self {
        for item in items {
            *match item.state {
                DdlState::Planned => &mut self.planned,
                DdlState::Created => &mut self.created,
                DdlState::Stored => &mut self.stored,
                DdlState::Failed => &mut self.failed,
                DdlState::Blocking => &mut self.blocking,
                DdlState::Skipped => &mut self.skipped,
            } += 1;
        }
        self
    }

    pub fn problems(&self) -> usize {
        self.failed + self.blocking
    }

    /// Before the start.
    pub fn to_create(&self) -> usize {
        self.planned + self.stored
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DdlQuery {
    pub search: String,
    pub page: usize,
    pub left_behind_page: usize,
}

impl DdlQuery {
    pub const PAGE_SIZE: usize = 15;
    pub const LEFT_BEHIND_PAGE_SIZE: usize = 30;
}

/// A part of a draft's assessment, or of what a started task reports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DdlPage {
    pub counts: DdlCounts,
    /// How many of each kind a draft will create.
    pub kinds: Vec<(String, usize)>,
    /// Milliseconds since 1970, UTC. Only for a draft.
    pub assessed_at_ms: Option<i64>,
    /// What holds up a started task, whatever the query. It is not among `entries`.
    pub blocking: Vec<DdlEntry>,
    pub entries: Vec<DdlEntry>,
    pub matching: usize,
    pub left_behind: Vec<LeftBehind>,
    pub matching_left_behind: usize,
    /// A finished task is trying its objects again.
    pub is_trying: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn item(id: &str, state: DdlState) -> DdlItem {
        DdlItem { id: id.into(), state, checksum: "new".into(), ..DdlItem::default() }
    }

    fn skip(id: &str, checksum: &str) -> DdlDecision {
        DdlDecision { id: id.into(), checksum: Some(checksum.into()), sql: None, skip: true }
    }

    #[test]
    fn problems_come_first_and_a_lapsed_decision_is_not_shown() {
        use DdlState::{Blocking, Failed, Planned, Skipped};
        let items = [item("a", Planned), item("b", Skipped), item("c", Failed), item("d", Blocking)];
        let entries = DdlEntry::list(&items, &[skip("b", "new"), skip("c", "old")]);
        let listed: Vec<_> = entries.iter().map(|it| (it.item.id.as_str(), it.decision.is_some())).collect();
        assert_eq!(listed, [("d", false), ("c", false), ("b", true), ("a", false)]);
    }

    #[test]
    fn a_skipped_table_comes_back_only_before_the_start() {
        let undo =
            |id, task| DdlEntry::new(&item(id, DdlState::Skipped), &[skip(id, "new")]).allows(&DdlChoice::Undo, task);
        assert!(undo("table a.b", TaskState::Draft) && undo("view a.b", TaskState::Running));
        assert!(!undo("table a.b", TaskState::Running) && !undo("statement at 7", TaskState::Paused));
    }
}
