//! The net effect of consecutive changes to one table.
//!
//! Rows whose unique values changed are all deleted before any row is written. No two rows can then collide on the
//! way, however the server's collations compare them, because the rows that are written did coexist at the source.

use indexmap::IndexMap;
use penstock_core::{Row, RowChange, Table, Target, Value, Write, WriteKind};

use super::keys::Keys;

struct Net {
    /// The destination should have the row before the batch.
    existed: bool,
    delete_first: bool,
    /// As it was deleted, if nothing else calls for a delete.
    removed: Option<Row>,
    last: Option<Row>,
}

pub(super) struct Fold {
    keys: Keys,
    rows: IndexMap<Row, Net>,
    /// Inserts into a table without an identity.
    appended: Vec<Row>,
}

pub(crate) fn is_complete(row: &Row, layout: &Table) -> bool {
    row.iter().zip(&layout.columns).all(|(value, column)| !value.is_unlogged() || column.generated)
}

pub(super) fn moves_partial_row(change: &RowChange, layout: &Table) -> bool {
    let RowChange::Update { before, after } = change else { return false };
    !is_complete(after, layout)
        && layout.identity_columns().unwrap_or_default().iter().any(|&index| before[index] != after[index])
}

impl Fold {
    pub fn new(target: &Target) -> Self {
        Self { keys: Keys::of(target), rows: IndexMap::new(), appended: Vec::new() }
    }

    fn key(&self, row: &Row) -> Option<Row> {
        let key: Row = self.keys.identity.as_ref()?.iter().map(|&index| row[index].clone()).collect();
        (!key.iter().any(Value::is_unlogged)).then_some(key)
    }

    /// Gives back a change that cannot be folded: it has to run by itself, after what is folded so far.
    pub fn absorb(&mut self, change: RowChange, layout: &Table) -> Option<RowChange> {
        let (RowChange::Insert(row) | RowChange::Delete(row) | RowChange::Update { before: row, .. }) = &change;
        match (self.key(row), change) {
            (None, RowChange::Insert(row)) => self.appended.push(row),
            (Some(key), RowChange::Insert(row)) => self.insert(key, row, layout),
            (Some(key), RowChange::Delete(row)) => self.delete(key, row),
            (Some(key), RowChange::Update { before, after }) if is_complete(&after, layout) => match self.key(&after) {
                Some(new_key) if new_key == key => {
                    let unique_changed = self.keys.are_changed(&before, &after);
                    let net = self.net(key, true);
                    net.delete_first |= unique_changed;
                    net.last = Some(after);
                }
                Some(new_key) => {
                    self.delete(key, before);
                    self.insert(new_key, after, layout);
                }
                None => return Some(RowChange::Update { before, after }),
            },
            (_, change) => return Some(change),
        }
        None
    }

    fn net(&mut self, key: Row, existed: bool) -> &mut Net {
        self.rows.entry(key).or_insert(Net { existed, delete_first: false, removed: None, last: None })
    }

    fn delete(&mut self, key: Row, row: Row) {
        let is_exact = self.keys.is_exact;
        let net = self.net(key, true);
        net.removed = (is_exact && net.existed && !net.delete_first).then_some(row);
        (net.delete_first, net.last) = (true, None);
    }

    /// A row that comes back with the unique values that it had is overwritten in place, which costs half as much.
    fn insert(&mut self, key: Row, row: Row, layout: &Table) {
        let fresh = Net { existed: false, delete_first: false, removed: None, last: None };
        let net = self.rows.entry(key).or_insert(fresh);
        if net.removed.take().is_some_and(|removed| is_complete(&row, layout) && !self.keys.are_changed(&removed, &row))
        {
            net.delete_first = false;
        }
        net.last = Some(row);
    }

    /// Empties the fold into writes, each with whether the destination should already have its rows.
    pub fn drain(&mut self) -> impl Iterator<Item = (Write, bool)> + use<> {
        // The destination then visits each page once.
        self.rows.sort_unstable_by(|a, _, b, _| a.iter().map(Value::rough_order).cmp(b.iter().map(Value::rough_order)));
        let [mut deleted, mut transient, mut changed, mut added] = Default::default();
        for (key, net) in self.rows.drain(..) {
            if net.delete_first {
                Vec::push(if net.existed { &mut deleted } else { &mut transient }, key);
            }
            Vec::extend(if net.existed && !net.delete_first { &mut changed } else { &mut added }, net.last);
        }
        let writes: [(WriteKind, _, _); 5] = [
            (Write::Delete, deleted, true),
            (Write::Delete, transient, false),
            (Write::Upsert, changed, true),
            (Write::Upsert, added, false),
            (Write::Insert, std::mem::take(&mut self.appended), false),
        ];
        writes.into_iter().filter(|(_, rows, _)| !rows.is_empty()).map(|(kind, rows, exist)| (kind(rows), exist))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use std::collections::BTreeMap;

    use penstock_core::{Column, ColumnType, Fit, Key, KeyKind, KeyPart};

    use super::*;

    /// A primary key, a unique column and a plain one.
    pub fn layout() -> Table {
        let column = |name: &str| Column {
            name: name.into(),
            kind: ColumnType::Integer { bytes: 8, unsigned: false },
            declared: "bigint".into(),
            charset: None,
            nullable: false,
            generated: false,
            zone_dependent: false,
        };
        let key = |name: &str, kind| Key {
            name: name.into(),
            kind,
            parts: vec![KeyPart { column: Some(name.into()), prefix: false, descending: false }],
        };
        Table {
            name: Default::default(),
            columns: ["id", "code", "note"].map(column).into(),
            keys: vec![key("id", KeyKind::Primary), key("code", KeyKind::Unique)],
            foreign_keys: Vec::new(),
            charset: Default::default(),
            transactional: true,
            origin: None,
        }
    }

    /// With `collates`, its identity is one that the model's server does not compare exactly.
    pub fn target(collates: bool, has_code: bool) -> Target {
        let mut layout = layout();
        if collates {
            layout.columns[0].kind = ColumnType::Text;
        }
        layout.keys.truncate(1 + usize::from(has_code));
        Target { layout: layout.into(), name: Default::default(), owned: true, fit: Fit::Mirror }
    }

    /// A server's table. Like a collation, it ignores something that the engine can see: the sign.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Model(BTreeMap<i64, Row>);

    fn collated(value: &Value) -> i64 {
        let Value::Int(number) = value else { unreachable!() };
        number.abs()
    }

    impl Model {
        /// Stores the row unless another has its code.
        fn store(&mut self, row: Row, target: &Target) -> bool {
            let collides = |other: &Row| collated(&other[1]) == collated(&row[1]) && target.layout.keys.len() > 1;
            let free = self.0.iter().all(|(id, other)| *id == collated(&row[0]) || !collides(other));
            if free {
                self.0.insert(collated(&row[0]), row);
            }
            free
        }

        pub fn random_change(&mut self, random: &mut fastrand::Rng, target: &Target) -> Option<RowChange> {
            let mut row: Row = (0..3).map(|_| Value::Int(random.i64(-8..=8))).collect();
            if target.layout.columns[0].kind != ColumnType::Text {
                row[0] = Value::Int(collated(&row[0]));
            }
            let mut next = self.clone();
            let before = next.0.remove(&random.i64(0..=8));
            for (new, old) in row.iter_mut().zip(before.iter().flatten()).filter(|_| random.bool()) {
                new.clone_from(old);
            }
            let change = match before {
                Some(before) if random.u8(..4) == 0 => RowChange::Delete(before),
                _ if next.0.contains_key(&collated(&row[0])) || !next.store(row.clone(), target) => return None,
                Some(before) => RowChange::Update { before, after: row },
                None => RowChange::Insert(row),
            };
            *self = next;
            Some(change)
        }

        /// Returns how many of the rows were there. No two rows may collide.
        pub fn write(&mut self, write: Write, target: &Target) -> u64 {
            let found = match write {
                Write::Delete(keys) => keys.iter().filter(|key| self.0.remove(&collated(&key[0])).is_some()).count(),
                Write::Upsert(rows) => {
                    let found = rows.iter().filter(|row| self.0.contains_key(&collated(&row[0]))).count();
                    assert!(rows.into_iter().all(|row| self.store(row, target)), "a collision");
                    found
                }
                other => panic!("{other:?}"),
            };
            found as u64
        }
    }

    #[test]
    fn any_history_folds_to_its_result_without_a_collision_or_a_conflict() {
        for seed in 0..400 {
            let mut random = fastrand::Rng::with_seed(seed);
            let target = target(random.bool(), random.bool());
            let (mut source, mut destination, mut fold) = (Model::default(), Model::default(), Fold::new(&target));
            for _ in 0..10 {
                for _ in 0..random.u8(..40) {
                    let change = source.random_change(&mut random, &target);
                    assert_eq!(change.and_then(|change| fold.absorb(change, &target.layout)), None);
                }
                for (write, exist) in fold.drain() {
                    let expected = if exist { write.row_count() as u64 } else { 0 };
                    assert_eq!(destination.write(write, &target), expected, "seed {seed}");
                }
                assert_eq!(destination, source, "seed {seed}");
            }
        }
    }

    #[test]
    fn a_row_that_is_deleted_and_comes_back_is_written_once() {
        let (target, row) = (target(false, true), |note| [1, 2, note].map(Value::Int).to_vec());
        let mut fold = Fold::new(&target);
        for change in [RowChange::Delete(row(3)), RowChange::Insert(row(4))] {
            fold.absorb(change, &target.layout);
        }
        assert_eq!(Vec::from_iter(fold.drain()), [(Write::Upsert(vec![row(4)]), true)]);
    }

    #[test]
    fn a_partial_update_is_not_folded() {
        let (before, after) =
            (vec![Value::Int(1), Value::Unlogged, Value::Unlogged], vec![Value::Int(2), Value::Unlogged, Value::Null]);
        let change = RowChange::Update { before, after };
        assert!(moves_partial_row(&change, &layout()));
        assert_eq!(Fold::new(&target(false, true)).absorb(change.clone(), &layout()), Some(change));
    }
}
