//! The net effect of consecutive changes to one table.
//!
//! Rows whose unique values changed are all deleted before any row is written. No two rows can then collide on the
//! way, however the server's collations compare them, because the rows that are written did coexist at the source.

use indexmap::IndexMap;
use penstock_core::{Row, RowChange, Table, Value, Write};

struct Net {
    /// The destination should have the row before the batch.
    existed: bool,
    delete_first: bool,
    last: Option<Row>,
}

pub(super) struct Fold {
    identity: Option<Vec<usize>>,
    /// The columns of the other unique keys. `None` if one is on an expression, which any change may alter.
    unique_columns: Option<Vec<usize>>,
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
    pub fn new(layout: &Table) -> Self {
        let others = layout.keys.iter().filter(|key| key.is_unique() && Some(*key) != layout.identity());
        let columns: Option<Vec<_>> = others.map(|key| layout.key_columns(key)).collect();
        let unique_columns =
            columns.map(|it| it.concat()).filter(|it| it.iter().all(|&index| !layout.columns[index].generated));
        Self { identity: layout.identity_columns(), unique_columns, rows: IndexMap::new(), appended: Vec::new() }
    }

    fn key(&self, row: &Row) -> Option<Row> {
        let key: Row = self.identity.as_ref()?.iter().map(|&index| row[index].clone()).collect();
        (!key.iter().any(Value::is_unlogged)).then_some(key)
    }

    /// Gives back a change that cannot be folded: it has to run by itself, after what is folded so far.
    pub fn absorb(&mut self, change: RowChange, layout: &Table) -> Option<RowChange> {
        let (RowChange::Insert(row) | RowChange::Delete(row) | RowChange::Update { before: row, .. }) = &change;
        match (self.key(row), change) {
            (None, RowChange::Insert(row)) => self.appended.push(row),
            (Some(key), RowChange::Insert(row)) => self.net(key, false).last = Some(row),
            (Some(key), RowChange::Delete(_)) => self.delete(key),
            (Some(key), RowChange::Update { before, after }) if is_complete(&after, layout) => match self.key(&after) {
                Some(new_key) if new_key == key => {
                    let unique_changed =
                        self.unique_columns.as_ref().is_none_or(|it| it.iter().any(|&at| before[at] != after[at]));
                    let net = self.net(key, true);
                    net.delete_first |= unique_changed;
                    net.last = Some(after);
                }
                Some(new_key) => {
                    self.delete(key);
                    self.net(new_key, false).last = Some(after);
                }
                None => return Some(RowChange::Update { before, after }),
            },
            (_, change) => return Some(change),
        }
        None
    }

    fn net(&mut self, key: Row, existed: bool) -> &mut Net {
        self.rows.entry(key).or_insert(Net { existed, delete_first: false, last: None })
    }

    fn delete(&mut self, key: Row) {
        let net = self.net(key, true);
        (net.delete_first, net.last) = (true, None);
    }

    /// Empties the fold into writes, each with the number of its rows that the destination should already have.
    pub fn drain(&mut self) -> impl Iterator<Item = (Write, u64)> + use<> {
        let (mut deleted, mut changed, mut added, mut expected_deletes) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for (key, net) in self.rows.drain(..) {
            if net.delete_first {
                deleted.push(key);
                expected_deletes += u64::from(net.existed);
            }
            (if net.existed && !net.delete_first { &mut changed } else { &mut added }).extend(net.last);
        }
        let write =
            |rows: Vec<Row>, kind: fn(Vec<Row>) -> Write, expected| (!rows.is_empty()).then(|| (kind(rows), expected));
        let expected_changes = changed.len() as u64;
        [
            write(deleted, Write::Delete, expected_deletes),
            write(changed, Write::Upsert, expected_changes),
            write(added, Write::Upsert, 0),
            write(std::mem::take(&mut self.appended), Write::Insert, 0),
        ]
        .into_iter()
        .flatten()
    }
}

#[cfg(test)]
pub(super) mod tests {
    use std::collections::BTreeMap;

    use penstock_core::{Column, ColumnType, Key, KeyKind, KeyPart};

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

    /// Like a collation, the model's server ignores something that the fold can see: the sign.
    fn collated(value: &Value) -> i64 {
        let Value::Int(number) = value else { unreachable!() };
        number.abs()
    }

    /// Stores the row unless another has its code.
    fn store(table: &mut BTreeMap<i64, Row>, row: Row) -> bool {
        let free = table.iter().all(|(id, other)| *id == collated(&row[0]) || collated(&other[1]) != collated(&row[1]));
        if free {
            table.insert(collated(&row[0]), row);
        }
        free
    }

    fn random_change(random: &mut fastrand::Rng, source: &mut BTreeMap<i64, Row>) -> Option<RowChange> {
        let mut row: Row = (0..3).map(|_| Value::Int(random.i64(-8..=8))).collect();
        let mut next = source.clone();
        let before = next.remove(&random.i64(0..=8));
        for (new, old) in row.iter_mut().zip(before.iter().flatten()).filter(|_| random.bool()) {
            new.clone_from(old);
        }
        let change = match before {
            Some(before) if random.u8(..4) == 0 => RowChange::Delete(before),
            _ if next.contains_key(&collated(&row[0])) || !store(&mut next, row.clone()) => return None,
            Some(before) => RowChange::Update { before, after: row },
            None => RowChange::Insert(row),
        };
        *source = next;
        Some(change)
    }

    #[test]
    fn any_history_folds_to_its_result_without_a_collision_or_a_conflict() {
        let layout = layout();
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut source, mut destination, mut fold) = (BTreeMap::new(), BTreeMap::new(), Fold::new(&layout));
            for _ in 0..10 {
                for _ in 0..random.u8(..40) {
                    let change = random_change(&mut random, &mut source);
                    assert_eq!(change.and_then(|change| fold.absorb(change, &layout)), None);
                }
                for (write, expected) in fold.drain() {
                    let found = match write {
                        Write::Delete(keys) => {
                            keys.iter().filter(|key| destination.remove(&collated(&key[0])).is_some()).count()
                        }
                        Write::Upsert(rows) => {
                            let found = rows.iter().filter(|row| destination.contains_key(&collated(&row[0]))).count();
                            assert!(
                                rows.into_iter().all(|row| store(&mut destination, row)),
                                "seed {seed}: a collision"
                            );
                            found
                        }
                        other => panic!("seed {seed}: {other:?}"),
                    };
                    assert_eq!(found as u64, expected, "seed {seed}");
                }
                assert_eq!(destination, source, "seed {seed}");
            }
        }
    }

    #[test]
    fn a_partial_update_is_not_folded() {
        let (before, after) =
            (vec![Value::Int(1), Value::Unlogged, Value::Unlogged], vec![Value::Int(2), Value::Unlogged, Value::Null]);
        let change = RowChange::Update { before, after };
        assert!(moves_partial_row(&change, &layout()));
        assert_eq!(Fold::new(&layout()).absorb(change.clone(), &layout()), Some(change));
    }
}
