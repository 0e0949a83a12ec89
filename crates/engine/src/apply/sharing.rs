//! Divides a batch into shares that may commit in any order, or not at all.
//!
//! A row's changes stay together. So do the rows of a table that may hand a unique value to one another, and all
//! tables with foreign keys in a batch that sets off a cascade. The rest is spread by key.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexMap;
use penstock_core::{Row, RowChange, TableName, Target, Value, Write};

use super::batch::Sealed;
use super::cascades::Cascades;
use super::keys::Keys;
use crate::ahead::Done;

/// Two keys with one hash only end up in one share.
type KeyHash = u64;

/// The rows that a batch changes in one table.
struct Footprint {
    keys: Keys,
    is_indivisible: bool,
    /// For each change in the log; `None` for one that the task's settings leave out.
    changes: Vec<Option<KeyHash>>,
    /// Both keys of every row that moves.
    moved: HashSet<KeyHash>,
    /// The rows that take or give up a value which another row may give up or take.
    traders: HashSet<KeyHash>,
    has_freed_values: bool,
    /// The share of what cannot be spread.
    home: usize,
}

#[derive(Default)]
pub(super) struct Footprints(IndexMap<TableName, Footprint>);

#[derive(Default)]
pub(super) struct Share {
    pub sealed: Sealed,
    pub done: Vec<(TableName, Done)>,
}

fn hash<'a>(key: impl IntoIterator<Item = &'a Value>) -> Option<KeyHash> {
    let mut hasher = DefaultHasher::new();
    key.into_iter().try_for_each(|value| (!value.is_unlogged()).then(|| value.hash(&mut hasher)))?;
    Some(hasher.finish())
}

impl Footprint {
    fn key(&self, row: &Row) -> Option<KeyHash> {
        hash(self.keys.identity.as_ref()?.iter().map(|&index| &row[index]))
    }

    /// `None` if the change does not name its row by the identity.
    fn note(&mut self, change: &RowChange) -> Option<KeyHash> {
        let (RowChange::Insert(row) | RowChange::Delete(row) | RowChange::Update { before: row, .. }) = change;
        let key = self.key(row)?;
        if let RowChange::Update { before, after } = change {
            let new_key = self.key(after)?;
            if new_key != key {
                self.moved.extend([key, new_key]);
            } else if !self.keys.are_changed(before, after) {
                return Some(key);
            }
        }
        if !self.keys.is_exact || self.keys.has_others() {
            self.traders.insert(key);
            self.has_freed_values |= !matches!(change, RowChange::Insert(_));
        }
        Some(key)
    }

    /// `None` for a row that stays at home.
    fn spread(&self, key: Option<KeyHash>, shares: usize) -> Option<usize> {
        let is_tied = |key: &KeyHash| self.moved.contains(key) || (self.has_freed_values && self.traders.contains(key));
        key.filter(|key| !self.is_indivisible && !is_tied(key)).map(|key| (key % shares as u64) as usize)
    }

    fn share(&self, key: Option<KeyHash>, shares: usize) -> usize {
        self.spread(key, shares).unwrap_or(self.home)
    }

    fn divide(&self, write: Write, shares: usize) -> Vec<(usize, Write)> {
        let has_only_keys = matches!(write, Write::Delete(_));
        match write.into_rows() {
            Ok((rows, kind)) => {
                let mut parts = vec![Vec::new(); shares];
                for row in rows {
                    parts[self.share(if has_only_keys { hash(&row) } else { self.key(&row) }, shares)].push(row);
                }
                let filled = parts.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty());
                filled.map(|(share, rows)| (share, kind(rows))).collect()
            }
            Err((change, cascades)) => {
                let (before, after) = change.images();
                let share = self.share(before.or(after).and_then(|row| self.key(row)), shares);
                vec![(share, Write::One { change, cascades })]
            }
        }
    }
}

impl Footprints {
    /// `changes` are one record's, with `None` for those that are left out. Only a table that `is_exact`ly as the
    /// source's was can be divided by any unique key but its identity.
    pub fn note<'a>(&mut self, target: &Target, is_exact: bool, changes: impl Iterator<Item = Option<&'a RowChange>>) {
        let place = self.0.get_index_of(&target.layout.name).unwrap_or_else(|| {
            let (keys, (changes, moved, traders, has_freed_values, home)) = (Keys::of(target), Default::default());
            // Someone else's table may have keys of its own.
            let is_indivisible = !target.owned || (!is_exact && keys.has_others());
            let footprint = Footprint { keys, is_indivisible, changes, moved, traders, has_freed_values, home };
            self.0.insert_full(target.layout.name.clone(), footprint).0
        });
        let footprint = &mut self.0[place];
        for change in changes {
            let key = change.map(|change| footprint.note(change));
            footprint.is_indivisible |= key == Some(None);
            footprint.changes.push(key.map(Option::unwrap_or_default));
        }
    }

    /// A table with fewer than `fewest` changes for each share is not worth a statement in each.
    fn settle_homes(&mut self, sealed: &Sealed, cascades: &Cascades, shares: usize, fewest: usize) {
        let has_cascade = sealed.writes.iter().any(|(_, write)| matches!(write, Write::One { cascades: true, .. }));
        let (mut loads, mut home_of_linked) = (vec![0; shares], None);
        self.0.sort_by_cached_key(|_, footprint| std::cmp::Reverse(footprint.changes.len()));
        for (name, footprint) in &mut self.0 {
            let is_linked = has_cascade && cascades.links(name);
            let lightest = (0..shares).min_by_key(|&share| loads[share]).unwrap_or(0);
            footprint.home = if is_linked { *home_of_linked.get_or_insert(lightest) } else { lightest };
            footprint.is_indivisible |= is_linked || footprint.changes.len() < fewest * shares;
            loads[footprint.home] +=
                footprint.changes.iter().filter(|&&it| footprint.spread(it, shares).is_none()).count();
        }
    }

    /// Returns those of `count` shares that have a write.
    pub fn divide(mut self, sealed: Sealed, cascades: &Cascades, count: usize, fewest: usize) -> Vec<Share> {
        self.settle_homes(&sealed, cascades, count, fewest);
        let mut shares: Vec<_> = (0..count).map(|_| Share::default()).collect();
        for ((target, write), expectation) in sealed.writes.into_iter().zip(sealed.expectations) {
            for (number, part) in self.0[&target.layout.name].divide(write, count) {
                shares[number].sealed.writes.push((target.clone(), part));
                shares[number].sealed.expectations.push(expectation);
            }
        }
        for (name, footprint) in &self.0 {
            let owner = |key: &Option<KeyHash>| key.map(|key| footprint.share(Some(key), count));
            let owners: Vec<_> = footprint.changes.iter().map(owner).collect();
            for (number, share) in shares.iter_mut().enumerate().filter(|(number, _)| owners.contains(&Some(*number))) {
                share.done.push((name.clone(), Done(owners.iter().map(|&owner| owner == Some(number)).collect())));
                share.sealed.lossy.extend(sealed.lossy.get(name).cloned());
            }
        }
        shares.retain(|share| !share.sealed.writes.is_empty());
        shares
    }
}

#[cfg(test)]
mod tests {
    use super::super::batch::Batch;
    use super::super::fold::tests::{Model, target};
    use super::*;
    use crate::ahead::{Ahead, Mark};
    use crate::record::Intake;

    fn seal(target: &Target, changes: Vec<RowChange>) -> Sealed {
        let mut batch = Batch::default();
        batch.add(target, Intake::Apply, true, changes, None);
        batch.seal()
    }

    fn write(destination: &mut Model, sealed: &Sealed) {
        let found: Vec<_> =
            sealed.writes.iter().map(|(to, write)| Some(destination.write(write.clone(), to))).collect();
        assert_eq!(sealed.mismatches(&found).count(), 0, "a conflict");
    }

    #[test]
    fn whichever_shares_commit_the_rest_of_the_changes_lead_to_the_source() {
        let mut divided = 0;
        for seed in 0..3000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (target, mut source) = (target(random.bool(), random.bool()), Model::default());
            (0..30).for_each(|_| drop(source.random_change(&mut random, &target)));
            let mut destination = source.clone();
            let changes: Vec<_> =
                (0..random.u8(..20)).filter_map(|_| source.random_change(&mut random, &target)).collect();
            let mut footprints = Footprints::default();
            footprints.note(&target, true, changes.iter().map(Some));
            let mut shares = footprints.divide(seal(&target, changes.clone()), &Cascades::default(), 3, 0);
            divided += usize::from(shares.len() > 1);

            random.shuffle(&mut shares);
            let mut ahead = Ahead::default();
            for Share { sealed, done } in shares.into_iter().filter(|_| random.bool()) {
                write(&mut destination, &sealed);
                let mark = serde_json::to_string(&Mark { through: Default::default(), done, conflicts: Vec::new() });
                ahead.absorb(serde_json::from_str(&mark.unwrap()).unwrap());
            }
            let mut done = ahead.done.into_values().flat_map(|done| done.0);
            let rest: Vec<_> = changes.into_iter().filter(|_| done.next() != Some(true)).collect();
            for piece in rest.chunks(random.usize(1..10)) {
                write(&mut destination, &seal(&target, piece.to_vec()));
            }
            assert_eq!(destination, source, "seed {seed}");
        }
        assert!(divided > 1000, "only {divided} batches were divided");
    }
}
