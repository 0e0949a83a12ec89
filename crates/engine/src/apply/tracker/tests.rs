use std::collections::BTreeMap;

use super::*;
use crate::apply::fold::tests::layout;

fn number(value: &Value) -> i64 {
    let Value::Int(number) = value else { panic!("{value:?} was written") };
    *number
}

/// Checks both unique keys at every row, as MySQL does.
#[derive(Default)]
struct Destination(BTreeMap<i64, Row>);

impl Destination {
    fn insert(&mut self, row: Row) -> bool {
        let is_free = self.0.values().all(|other| other[0] != row[0] && other[1] != row[1]);
        is_free && self.0.insert(number(&row[0]), row).is_none()
    }

    fn flush(&mut self, tracker: &mut Tracker, is_complete: bool) -> Result<(), Untrackable> {
        let stored = tracker.keys_to_read().iter().filter_map(|key| self.0.get(&number(&key[0])).cloned()).collect();
        let net = tracker.settle(stored, is_complete)?;
        for key in net.deleted {
            self.0.remove(&number(&key[0])).unwrap();
        }
        for row in net.replaced.into_iter().chain(net.patched) {
            let mut merged = self.0.remove(&number(&row[0])).unwrap();
            merged.iter_mut().zip(row).filter(|(_, new)| !new.is_unlogged()).for_each(|(old, new)| *old = new);
            assert!(self.insert(merged));
        }
        for row in net.added {
            if !self.insert(row.values()) {
                assert!(!is_complete, "a collision");
                tracker.park(row);
            }
        }
        Ok(())
    }
}

/// As primary-key logging has it: the key, and the column that changes.
fn update(row: &mut Row, column: usize, value: i64) -> RowChange {
    let image =
        |row: &Row| (0..3).map(|at| if at == 0 || at == column { row[at].clone() } else { Value::Unlogged }).collect();
    let before = image(row);
    row[column] = Value::Int(value);
    RowChange::Update { before, after: image(row) }
}

/// One statement, which leaves both keys unique. The source's rows are by address.
fn statement(random: &mut fastrand::Rng, source: &mut BTreeMap<Address, Row>) -> Vec<(Address, RowChange)> {
    let mut addresses: Vec<_> = source.keys().copied().filter(|_| random.bool()).collect();
    random.shuffle(&mut addresses);
    let mut free = |column: usize| {
        let taken =
            |value: &i64| source.iter().any(|(at, row)| number(&row[column]) == *value && !addresses.contains(at));
        let mut free: Vec<_> = (0..12).filter(|value| !taken(value)).collect();
        random.shuffle(&mut free);
        free
    };
    let (mut ids, mut codes) = (free(0), free(1));
    match random.usize(..6) {
        column @ 0..3 => {
            let values = if column == 1 { codes } else { ids };
            let change = |(at, value)| (at, update(source.get_mut(&at).unwrap(), column, value));
            addresses.into_iter().zip(values).map(change).collect()
        }
        // A MERGE may add a row before it removes the one that had its key.
        _ => {
            let unused: Vec<_> = (0..20).filter(|at| !source.contains_key(at)).take(random.usize(..6)).collect();
            let mut changes: Vec<_> = addresses
                .iter()
                .map(|at| {
                    (
                        *at,
                        RowChange::Delete(vec![
                            source.remove(at).unwrap()[0].clone(),
                            Value::Unlogged,
                            Value::Unlogged,
                        ]),
                    )
                })
                .collect();
            for (at, (id, code)) in unused.into_iter().zip(ids.drain(..).zip(codes.drain(..))) {
                source.insert(at, [id, code, random.i64(..)].map(Value::Int).into());
                changes.push((at, RowChange::Insert(source[&at].clone())));
            }
            random.shuffle(&mut changes);
            changes
        }
    }
}

#[test]
fn keys_that_collide_in_passing_end_right_wherever_a_transaction_is_cut() {
    for (seed, has_addresses) in (0..400).map(|seed| (seed, seed % 4 != 0)) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut source, mut destination) = (BTreeMap::new(), Destination::default());
        let mut tracker = Tracker::new(&Arc::new(layout()), true).unwrap();
        for transaction in 0..30 {
            for _ in 0..random.u8(1..4) {
                for (address, change) in statement(&mut random, &mut source) {
                    tracker.note(change, has_addresses.then_some(address), transaction);
                    if random.u8(..8) == 0 {
                        assert_eq!(destination.flush(&mut tracker, false), Ok(()), "seed {seed}");
                    }
                }
            }
            if random.bool() {
                assert_eq!(destination.flush(&mut tracker, true), Ok(()), "seed {seed}");
                let by_key: BTreeMap<_, _> = source.values().map(|row| (number(&row[0]), row.clone())).collect();
                assert_eq!(destination.0, by_key, "seed {seed}");
            }
        }
    }
}

#[test]
fn a_partial_row_cannot_move_if_the_destination_lacks_it() {
    let mut tracker = Tracker::new(&Arc::new(layout()), true).unwrap();
    tracker.note(update(&mut [1, 1, 1].map(Value::Int).into(), 0, 2), Some(1), 0);
    assert_eq!(Destination::default().flush(&mut tracker, true), Err(Untrackable::RowMissing));
}

#[test]
fn a_window_reads_again_whatever_is_not_a_whole_row() {
    let mut tracker = Tracker::new(&Arc::new(layout()), true).unwrap();
    let row = |id| Row::from([id, id, id].map(Value::Int));
    let changes =
        [RowChange::Insert(row(1)), RowChange::Insert(row(2)), update(&mut row(2), 0, 3), RowChange::Delete(row(4))];
    changes.into_iter().for_each(|change| _ = tracker.note(change, None, 0));
    let replay = tracker.replay();
    assert_eq!(replay.whole_rows, [row(1)]);
    assert_eq!(replay.keys_to_read, [2, 3, 4].map(|id| vec![Value::Int(id)]));
}
