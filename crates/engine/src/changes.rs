//! Which rows the stream has changed since some moment, so that a cutover need verify only those.

use std::collections::{BTreeMap, HashSet};

use penstock_core::{Row, RowChange, Table, TableName, row_weight};

const MOST_KEY_BYTES: usize = 32 << 20;

#[derive(Debug, Default)]
pub struct Changes {
    /// The values of each table's identity at the source, or `None` for all its rows.
    pub(crate) tables: BTreeMap<TableName, Option<HashSet<Row>>>,
    weight: usize,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.tables.is_empty()
    }

    pub fn table_names(&self) -> Vec<String> {
        self.tables.keys().map(ToString::to_string).collect()
    }

    pub fn absorb(&mut self, other: &Self) {
        for (name, keys) in &other.tables {
            match keys {
                Some(keys) => self.note_keys(name, keys.iter().cloned()),
                None => self.note_table(name),
            }
        }
    }

    pub(crate) fn note_table(&mut self, name: &TableName) {
        let keys = self.tables.insert(name.clone(), None).flatten();
        self.weight -= keys.iter().flatten().map(|key| row_weight(key)).sum::<usize>();
    }

    pub(crate) fn note_rows(&mut self, layout: &Table, changes: &[RowChange]) {
        let Some(places) = layout.identity_columns() else { return self.note_table(&layout.name) };
        for change in changes {
            let (before, after) = change.images();
            let before = before.map(|row| Row::from_iter(places.iter().map(|&place| row[place].clone())));
            let after = after.map(|row| {
                let value = |(part, &place): (usize, &usize)| match &before {
                    Some(old) if row[place].is_unlogged() => old[part].clone(),
                    _ => row[place].clone(),
                };
                Row::from_iter(places.iter().enumerate().map(value))
            });
            if before.iter().chain(&after).flatten().any(|value| value.is_unlogged()) {
                return self.note_table(&layout.name);
            }
            self.note_keys(&layout.name, before.into_iter().chain(after));
        }
    }

    fn note_keys(&mut self, name: &TableName, new: impl Iterator<Item = Row>) {
        let Some(keys) = self.tables.entry(name.clone()).or_insert_with(|| Some(HashSet::new())) else { return };
        for key in new {
            let weight = row_weight(&key);
            self.weight += weight * usize::from(keys.insert(key));
        }
        if self.weight > MOST_KEY_BYTES {
            let largest = self.tables.iter().max_by_key(|(_, keys)| keys.as_ref().map(HashSet::len));
            largest.map(|(name, _)| name.clone()).iter().for_each(|name| self.note_table(name));
        }
    }
}

#[cfg(test)]
mod tests {
    use penstock_core::Value;

    use super::*;

    #[test]
    fn the_table_with_most_keys_gives_them_up_when_memory_runs_out() {
        let (busy, calm, mut changes) = (TableName::new("d", "busy"), TableName::new("d", "calm"), Changes::default());
        changes.note_keys(&calm, [vec![Value::Int(1)], vec![Value::Int(1)]].into_iter());
        changes.note_keys(&busy, (0..40).map(|number| vec![Value::Binary(vec![number; 1 << 20])]));
        assert_eq!(changes.tables, [(busy, None), (calm, Some([vec![Value::Int(1)]].into()))].into());
        assert_eq!(changes.weight, row_weight(&[Value::Int(1)]));
    }
}
