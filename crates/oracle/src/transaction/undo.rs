//! Finds the statement that an undo row reverses. Undo rows come newest change first, and are never applied.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};

use super::grouping::Group;
use super::{Entry, Mark, Spool};
use crate::error::Result;
use crate::image::RedoText;
use crate::mined::Operation;
use crate::table::{Table, is_large};
use crate::{RowId, TableId, sql_redo};

type Columns = BTreeSet<String>;

/// The columns that the text sets, unless it cannot be read.
fn assigned_columns(text: RedoText<'_>) -> Option<Columns> {
    match text.operation {
        Operation::Update => {
            let assignments = sql_redo::dml(text.operation, text.bytes).ok()?.assignments;
            Some(assignments.into_iter().map(|(name, _)| name.into()).collect())
        }
        Operation::LobEdit => Some([sql_redo::lob_block(text.bytes).ok()?.column.into()].into()),
        Operation::Internal => Some(Columns::new()),
        _ => None,
    }
}

/// Whether the undo row had a match.
pub(super) fn undo(
    spool: &mut Spool,
    id: TableId,
    table: &Table,
    text: RedoText<'_>,
    row_id: Option<RowId>,
) -> Result<bool> {
    let undo = Undo { table, operation: text.operation, row_id, columns: assigned_columns(text) };
    let mut search = Search { undo: &undo, state: State::Looking, passed: None, is_newest: true, verdict: None };
    spool.walk_back(|entry, _| if entry.table == id { search.visit(entry) } else { Continue(()) })?;
    let Some((number, verdict)) = search.verdict else { return Ok(false) };

    let mut newest_part: Option<Group> = None;
    spool.walk_back(|entry, mark| {
        let group =
            *newest_part.insert(newest_part.filter(|it| it.number == entry.group.number).unwrap_or(entry.group));
        if group.number == number {
            *mark = verdict;
        } else if entry.table == id && undo.sweeps(&group) {
            *mark = Mark::Cancelled;
        }
        if group.number == number && entry.group.is_first { Break(()) } else { Continue(()) }
    })?;
    Ok(true)
}

struct Undo<'a> {
    table: &'a Table,
    operation: Operation,
    row_id: Option<RowId>,
    columns: Option<Columns>,
}

impl Undo<'_> {
    fn small<'c>(&self, columns: &'c Columns) -> impl Iterator<Item = &'c String> {
        let layout = &self.table.layout;
        columns.iter().filter(|name| !layout.position(name).is_some_and(|index| is_large(&layout.columns()[index])))
    }

    /// LOB writes need no undo rows of their own: they are gone when something older is undone.
    fn sweeps(&self, group: &Group) -> bool {
        let reverses_more = match self.operation {
            Operation::Update => self.columns.as_ref().is_some_and(|columns| self.small(columns).next().is_some()),
            operation => matches!(operation, Operation::Insert | Operation::Delete),
        };
        reverses_more && group.only_large_columns && RowId::may_match(group.row_id, self.row_id)
    }

    /// An update's undo sets the columns that the update set.
    fn judge_update(&self, group: &Group, columns: Option<&Columns>) -> Option<Mark> {
        let both = self.columns.as_ref().zip(columns);
        if group.only_large_columns {
            let is_whole = !group.may_be_several && both.is_some_and(|(undone, done)| undone == done);
            Some(if is_whole { Mark::Cancelled } else { Mark::Doubtful })
        } else if both.is_some_and(|(undone, done)| self.small(undone).eq(self.small(done))) {
            Some(Mark::Cancelled)
        } else if group.is_first {
            both.is_none().then_some(Mark::Cancelled)
        } else {
            Some(Mark::Doubtful)
        }
    }
}

enum State {
    Looking,
    /// Gathers the columns of an update's entries. The group is as its newest entry has it.
    InUpdate(Group, Option<Columns>),
    /// An unsupported row matches, unless it may be only a part of the statement before it.
    BehindUnsupported,
}

struct Search<'a> {
    undo: &'a Undo<'a>,
    state: State,
    /// The number of the last statement passed over.
    passed: Option<u64>,
    /// Only the table's newest statement can match without a ROWID.
    is_newest: bool,
    verdict: Option<(u64, Mark)>,
}

impl Search<'_> {
    fn visit(&mut self, entry: &Entry<'_>) -> ControlFlow<()> {
        match &mut self.state {
            State::Looking if self.passed == Some(entry.group.number) => Continue(()),
            State::Looking => self.consider(entry),
            State::BehindUnsupported => {
                self.verdict.take_if(|_| RowId::may_match(entry.group.row_id, self.undo.row_id));
                Break(())
            }
            State::InUpdate(group, columns) => {
                *columns = columns.take().zip(assigned_columns(entry.text)).map(|(mut all, more)| {
                    all.extend(more);
                    all
                });
                if !entry.group.is_first {
                    return Continue(());
                }
                self.verdict = self.undo.judge_update(group, columns.as_ref()).map(|mark| (group.number, mark));
                Break(())
            }
        }
    }

    /// `entry` is its statement's newest.
    fn consider(&mut self, entry: &Entry<'_>) -> ControlFlow<()> {
        let (undo, group) = (self.undo, entry.group);
        let is_other_row = !RowId::may_match(group.row_id, undo.row_id);
        if is_other_row || undo.sweeps(&group) {
            self.is_newest &= !is_other_row;
            self.passed = Some(group.number);
            return Continue(());
        }
        let is_exact = group.row_id.and(undo.row_id).is_some();
        let may_hold_lobs = !group.is_first || group.only_large_columns || group.row_id.is_none();
        let mark = match (group.operation, undo.operation) {
            _ if !is_exact && !self.is_newest => None,
            (Operation::Insert, Operation::Delete) | (Operation::Delete, Operation::Insert) => Some(Mark::Cancelled),
            (Operation::Update, Operation::Update) => {
                self.state = State::InUpdate(group, Some(Columns::new()));
                return self.visit(entry);
            }
            (Operation::Unsupported(_), _) if is_exact => {
                (self.state, self.verdict) = (State::BehindUnsupported, Some((group.number, Mark::Cancelled)));
                return Continue(());
            }
            (Operation::Ddl | Operation::Unsupported(_), _) | (_, Operation::Insert | Operation::Delete) => None,
            (_, Operation::Unsupported(_)) if is_exact && self.is_newest && group.is_first => Some(Mark::Cancelled),
            _ => (may_hold_lobs && undo.table.has_large_columns).then_some(Mark::Doubtful),
        };
        self.verdict = mark.map(|mark| (group.number, mark));
        Break(())
    }
}
