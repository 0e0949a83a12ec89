//! What the pages of a verification and of a cutover show.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Checked, Problem, TableVerdict, TaskState, Verdict, Verification};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct VerificationView {
    pub task: String,
    /// The latest, with only the first notable tables.
    pub found: Option<Verification>,
    pub tables_not_shown: usize,
    pub differing_rows: u64,
    pub repaired_rows: u64,
    pub has_script: bool,
    /// Not once the destination belongs to its applications.
    pub can_repair: bool,
}

impl VerificationView {
    const MOST_TABLES: usize = 100;

    pub fn new(task: String, mut found: Option<Verification>, has_script: bool, can_repair: bool) -> Self {
        let (differing_rows, repaired_rows) =
            found.as_ref().map_or((0, 0), |found| (found.differing_rows(), found.repaired_rows()));
        let mut tables_not_shown = 0;
        if let Some(Verification { tables, .. }) = &mut found {
            tables.retain(TableVerdict::is_notable);
            tables.sort_by_key(|table| std::cmp::Reverse(table.verdict));
            tables_not_shown = tables.len().saturating_sub(Self::MOST_TABLES);
            tables.truncate(Self::MOST_TABLES);
        }
        let has_script = has_script && differing_rows > repaired_rows;
        Self { task, found, tables_not_shown, differing_rows, repaired_rows, has_script, can_repair }
    }

    pub fn is_running(&self) -> bool {
        self.found.as_ref().is_some_and(|found| found.ended_at_ms.is_none())
    }

    /// For a user who may not see the servers' data.
    pub fn without_rows(mut self) -> Self {
        self.found.iter_mut().flat_map(|found| &mut found.tables).for_each(|table| table.samples.clear());
        Self { has_script: false, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CutoverStep {
    #[default]
    NotBegun,
    VerifyingInFull,
    /// It waits for the user to stop the writes.
    Verified,
    Draining,
    VerifyingChanges,
    Finishing,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CutoverView {
    pub task: String,
    /// `None` for a task without a stream.
    pub state: Option<TaskState>,
    pub step: CutoverStep,
    /// The rows that the running verification has compared, and an estimate of all.
    pub rows: (u64, u64),
    pub full: Option<Checked>,
    pub changed: Option<Checked>,
    /// Why the last try went back to [`CutoverStep::Verified`].
    pub problem: Option<Problem>,
}

impl CutoverView {
    pub fn has_differences(&self) -> bool {
        self.full.iter().chain(&self.changed).any(|checked| checked.verdict != Verdict::Equal)
    }
}
