//! What parallel writers have committed beyond the applied position.
//!
//! A mark lists changes, and not the rule that gave them to a writer. So the rest of an interrupted batch can be
//! finished with any batch size, any number of writers, and any later version's rule.

use std::collections::{BTreeMap, VecDeque};

use penstock_core::{Position, TableName};
use serde::{Deserialize, Serialize};

/// For each change that the log has for a table after the applied position, whether it is written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Done(pub VecDeque<bool>);

impl From<Done> for String {
    fn from(done: Done) -> Self {
        done.0.into_iter().map(|is_done| if is_done { '1' } else { '0' }).collect()
    }
}

impl TryFrom<String> for Done {
    type Error = &'static str;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        let bits: Option<_> = digits.chars().map(|digit| Some(digit.to_digit(2)? == 1)).collect();
        bits.map(Self).ok_or("expected zeros and ones")
    }
}

/// Commits with a writer's rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Mark {
    /// The end of the batch.
    pub through: Position,
    pub done: Vec<(TableName, Done)>,
    /// Not yet in the tables' counters.
    pub conflicts: Vec<(TableName, u64)>,
}

/// All the writers' marks together.
#[derive(Default)]
pub(crate) struct Ahead {
    /// `None` if there is no mark.
    pub through: Option<Position>,
    pub done: BTreeMap<TableName, Done>,
    pub conflicts: Vec<(TableName, u64)>,
}

impl Ahead {
    pub fn absorb(&mut self, mark: Mark) {
        self.through = Some(mark.through);
        self.conflicts.extend(mark.conflicts);
        for (table, Done(theirs)) in mark.done {
            let Done(ours) = self.done.entry(table).or_default();
            ours.resize(theirs.len().max(ours.len()), false);
            ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| *ours |= theirs);
        }
    }

    pub fn as_mark(&self) -> Option<Mark> {
        let done = self.done.clone().into_iter().collect();
        Some(Mark { through: self.through?, done, conflicts: self.conflicts.clone() })
    }
}
