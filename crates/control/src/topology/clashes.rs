//! Finds the destination tables that two tasks write.

use std::collections::{BTreeMap, BTreeSet};

use super::flow::{DatabaseFlow, Flow};

/// A line for each.
#[derive(Default)]
pub(super) struct Clashes {
    pub certain: BTreeSet<String>,
    /// They come about if a whole database gains a table of a certain name.
    pub possible: BTreeSet<String>,
}

pub(super) fn clashes(own: &Flow, others: &[Flow]) -> Clashes {
    let mut clashes = Clashes::default();
    for other in others.iter().filter(|other| other.route.ends[1] == own.route.ends[1]) {
        for ours in own.databases.values() {
            for theirs in other.databases.values().filter(|theirs| theirs.arrives_as == ours.arrives_as) {
                clashes.add(ours, theirs, &other.route.task.name, merge_fault(own, other));
            }
        }
    }
    clashes
}

/// Why the two tasks cannot merge their tables.
fn merge_fault(own: &Flow, other: &Flow) -> Option<String> {
    let (own, other) = (&own.route.task, &other.route.task);
    let [own_label, label] = [own, other].map(|task| task.merge.label.as_deref().unwrap_or(task.id()));
    if own.merge.column.to_lowercase() != other.merge.column.to_lowercase() {
        Some(format!("its merge column is {}, not {}", other.merge.column, own.merge.column))
    } else {
        (own_label == label).then(|| format!("both have the merge label {label}"))
    }
}

impl Clashes {
    fn add(&mut self, ours: &DatabaseFlow, theirs: &DatabaseFlow, task: &str, merge_fault: Option<String>) {
        let database = &ours.arrives_as;
        let fault = |we_merge, they_merge| match (we_merge, they_merge) {
            (true, true) => merge_fault.as_deref(),
            (true, false) => Some("that task does not merge it"),
            (false, true) => Some("this task does not merge it"),
            (false, false) => Some("neither merges it"),
        };
        let (our_tables, their_tables) = (arrivals(ours), arrivals(theirs));
        for (table, &we_merge) in &our_tables {
            if let Some(fault) = their_tables.get(table).and_then(|&they_merge| fault(we_merge, they_merge)) {
                self.certain.insert(format!("{database}.{table} is also written by {task}, and {fault}."));
            }
        }
        let can_gain = |whole: &DatabaseFlow, table: &str| whole.is_whole && !whole.tables.contains_key(table);
        let of_whole = fault(ours.is_merged, theirs.is_merged).filter(|_| ours.is_whole && theirs.is_whole);
        if let Some(fault) = of_whole {
            self.possible.insert(format!("{database} also takes a whole database from {task}, and {fault}."));
            return;
        }
        if our_tables
            .iter()
            .any(|(table, &merged)| can_gain(theirs, table) && fault(merged, theirs.is_merged).is_some())
        {
            self.possible.insert(format!("{database} also takes a whole database from {task}."));
        }
        if their_tables.iter().any(|(table, &merged)| can_gain(ours, table) && fault(ours.is_merged, merged).is_some())
        {
            self.possible.insert(format!("{database} takes a whole database from this task, and tables from {task}."));
        }
    }
}

/// The destination's tables, and whether each is merged.
fn arrivals(database: &DatabaseFlow) -> BTreeMap<&str, bool> {
    database.tables.values().map(|table| (table.arrives_as.as_str(), table.is_merged)).collect()
}
