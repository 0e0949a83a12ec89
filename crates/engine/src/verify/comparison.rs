//! What is compared of a table's rows, and in which form.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::Arc;

use penstock_core::{ColumnType, Fit, Result, Row, Share, SourceSession, Table, Value};
use penstock_model::Operation;
use penstock_transform::shape::{Rules, Shape};

use crate::apply::is_complete;
use crate::copy::as_copied;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Missing,
    Surplus,
    Changed,
}

pub(super) struct Comparison {
    pub shape: Arc<Shape>,
    pub share: Share,
    /// The places of the identity, if it is the source's, apart from a merged table's label.
    pub key: Option<Vec<usize>>,
    /// The place that the helper column had in the shape's rows, if it has been dropped.
    lost_helper: Option<usize>,
    is_compared: Vec<bool>,
    /// The places whose values the script would not give again.
    unrepeatable: Vec<usize>,
    /// Where the destination has put the source's text into its own JSON type.
    is_reformatted: Vec<bool>,
    tolerated: Vec<Kind>,
    hasher: RandomState,
}

fn without_column(mut table: Table, place: usize) -> Table {
    let name = table.columns.remove(place).name;
    table.keys.retain(|key| key.column_names().all(|column| column != name));
    table.origin.iter_mut().for_each(|origin| origin.address_column = None);
    table
}

/// What the user has chosen to let drift.
fn tolerated(rules: &Rules, shape: &Shape) -> Vec<Kind> {
    let drops_changes = shape.program.as_ref().is_some_and(|it| it.drops_rows && !it.drops_by_row);
    let lacks = |operation| drops_changes || !shape.operations.contains(&operation);
    let kinds = [
        (Kind::Missing, lacks(Operation::Insert)),
        (Kind::Changed, lacks(Operation::Update)),
        (Kind::Surplus, lacks(Operation::Delete) || rules.keeps_history(&shape.source.name)),
    ];
    // Without a key, a row that has changed is a missing one and a surplus one.
    let tolerates_all = lacks(Operation::Update) && shape.source.identity().is_none();
    kinds.into_iter().filter(|&(_, is_tolerated)| is_tolerated || tolerates_all).map(|(kind, _)| kind).collect()
}

impl Comparison {
    pub fn new(rules: &Rules, shape: Arc<Shape>, actual: Arc<Table>, is_owned: bool) -> Self {
        let mut target = shape.target(is_owned);
        let helper = shape.layout.address_column().filter(|name| actual.column_index(name).is_none());
        let lost_helper = helper.and_then(|name| shape.layout.column_index(name));
        if let Some(place) = lost_helper {
            (target.layout, target.fit) = (Arc::new(without_column((*target.layout).clone(), place)), Fit::ByName);
        }
        let (layout, sample) = (&target.layout, shape.without_added(vec![Value::Null; shape.layout.columns.len()]));
        let program = shape.program.iter().filter(|program| !program.is_repeatable);
        let added = (0..sample.len()).filter(|&place| sample[place].is_unlogged());
        let set = program.flat_map(|it| it.assigned.iter().filter_map(|&at| shape.place(at)).chain(added.clone()));
        let unrepeatable: Vec<_> =
            set.filter_map(|place| layout.column_index(&shape.layout.columns[place].name)).collect();
        let theirs =
            || layout.columns.iter().map(|ours| (ours, actual.column_index(&ours.name).map(|at| &actual.columns[at])));
        let is_compared: Vec<_> = theirs()
            .enumerate()
            .map(|(place, (ours, theirs))| theirs.is_some() && !ours.generated && !unrepeatable.contains(&place))
            .collect();
        let is_reformatted = theirs()
            .map(|(ours, theirs)| ours.kind != ColumnType::Json && theirs.is_some_and(|it| it.kind == ColumnType::Json))
            .collect();
        let source_key = shape.source.identity_columns().filter(|_| lost_helper.is_none());
        let label = shape.label.as_ref().map(|_| Some(layout.columns.len() - 1));
        let carried = source_key.and_then(|key| key.iter().map(|&at| shape.place(at)).chain(label).collect());
        let is_read = |key: &Vec<usize>| key.iter().all(|&place| is_compared[place]);
        let key = layout.identity_columns().filter(|key| carried.as_ref() == Some(key) && is_read(key));
        let label = shape.label.clone().map(|label| (rules.settings.merge.column.clone(), label));
        let (tolerated, share) = (tolerated(rules, &shape), Share { target, actual, label });
        Self {
            shape,
            share,
            key,
            lost_helper,
            is_compared,
            unrepeatable,
            is_reformatted,
            tolerated,
            hasher: RandomState::new(),
        }
    }

    pub fn layout(&self) -> &Table {
        &self.share.target.layout
    }

    /// The table that the task would create.
    pub fn expected(&self, rules: &Rules) -> Table {
        let mut table = self.shape.as_created();
        table.foreign_keys =
            self.shape.source.foreign_keys.iter().filter_map(|key| self.shape.foreign_key(rules, key)).collect();
        self.lost_helper.into_iter().fold(table, without_column)
    }

    pub fn notes(&self) -> Vec<String> {
        let columns = self.unrepeatable.iter().map(|&place| &self.layout().columns[place].name);
        let columns = columns.map(|name| {
            format!("Column {name} is not compared, because the ETL script may not give the same value twice.")
        });
        let kinds = self.tolerated.iter().map(|kind| match kind {
            Kind::Missing => "Missing rows do not count, because the task's settings leave out inserts.",
            Kind::Changed => "Changed rows do not count, because the task's settings leave out updates.",
            Kind::Surplus => "Surplus rows do not count, because the task's settings leave out deletes.",
        });
        columns.chain(kinds.map(String::from)).collect()
    }

    pub fn tolerates(&self, kind: Kind) -> bool {
        self.tolerated.contains(&kind)
    }

    pub fn tolerates_all(&self) -> bool {
        self.tolerated.len() == 3
    }

    /// Whether a row's [comparable](Self::comparable) form is all that it takes to write it.
    pub fn can_rewrite(&self) -> bool {
        self.unrepeatable.is_empty()
    }

    /// For a row of the source's log.
    pub fn is_whole_image(&self, row: &Row) -> bool {
        row.len() == self.shape.source.columns.len() && is_complete(row, &self.shape.source)
    }

    /// Rows of the source that have passed the filter, as the destination is to have them.
    pub fn convert(&self, rows: Vec<Row>) -> Result<Vec<Row>> {
        let mut rows = as_copied(&self.shape, rows, None)?;
        if let Some(place) = self.lost_helper {
            rows.iter_mut().for_each(|row| drop(row.remove(place)));
        }
        Ok(rows)
    }

    pub async fn filter_and_convert(&self, source: &mut dyn SourceSession, mut rows: Vec<Row>) -> Result<Vec<Row>> {
        if let Some(filter) = self.shape.filter.as_ref().filter(|_| !rows.is_empty()) {
            let mut passes = source.matches(&self.shape.source, filter, &Vec::from_iter(&rows)).await?.into_iter();
            rows.retain(|_| passes.next() == Some(true));
        }
        self.convert(rows)
    }

    /// Equal for equal rows of both ends, and still fit to find the row by.
    pub fn comparable(&self, mut row: Row) -> Row {
        for (place, value) in row.iter_mut().enumerate() {
            *value = match std::mem::replace(value, Value::Unlogged) {
                _ if !self.is_compared[place] => continue,
                Value::Text(text) if self.is_reformatted[place] => Value::Text(sorted_json(text)),
                other => in_type(other, &self.layout().columns[place].kind),
            };
        }
        row
    }

    /// Of a comparable row. Without a key, all of it.
    pub fn key_of(&self, row: &Row) -> Row {
        self.key.as_ref().map_or_else(|| row.clone(), |places| places.iter().map(|&place| row[place].clone()).collect())
    }

    /// As the key of a comparable row.
    pub fn key_from_source(&self, mut key: Row) -> Row {
        key.extend(self.shape.label.iter().map(|label| Value::Text(label.clone().into_bytes())));
        let kinds = self.key.iter().flatten().map(|&place| &self.layout().columns[place].kind);
        key.into_iter().zip(kinds).map(|(value, kind)| in_type(value, kind)).collect()
    }

    pub fn key_at_source(&self, key: &Row) -> Row {
        key[..key.len() - usize::from(self.shape.label.is_some())].to_vec()
    }

    /// Keyed at random, so that no data can make two rows collide other than by a chance of 1 in 2^64.
    pub fn digest(&self, row: &Row) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        row.iter().for_each(|value| (std::mem::discriminant(value), value).hash(&mut hasher));
        hasher.finish()
    }
}

fn sorted_json(text: Vec<u8>) -> Vec<u8> {
    let Ok(mut json) = serde_json::from_slice::<serde_json::Value>(&text) else { return text };
    json.sort_all_objects();
    json.to_string().into_bytes()
}

/// A table that the user made may hold the same value in a wider type. A value that does not fit stays as it is.
fn in_type(value: Value, kind: &ColumnType) -> Value {
    let whole = |digits: &str, unsigned| match unsigned {
        true => digits.parse().ok().map(Value::Unsigned),
        false => digits.parse().ok().map(Value::Int),
    };
    match (value, kind) {
        (Value::Decimal(digits), &ColumnType::Integer { unsigned, .. }) => {
            whole(shortest(&digits), unsigned).unwrap_or(Value::Decimal(digits))
        }
        (Value::Decimal(digits), _) => Value::Decimal(shortest(&digits).into()),
        (Value::Int(number), ColumnType::Decimal) => Value::Decimal(number.to_string()),
        (Value::Unsigned(number), ColumnType::Decimal) => Value::Decimal(number.to_string()),
        (Value::Int(number), ColumnType::Integer { unsigned: true, .. }) if number >= 0 => {
            Value::Unsigned(number.unsigned_abs())
        }
        (Value::Unsigned(number), ColumnType::Integer { unsigned: false, .. }) => {
            i64::try_from(number).map_or(Value::Unsigned(number), Value::Int)
        }
        (Value::Double(number), ColumnType::Float) if f64::from(number as f32) == number => Value::Float(number as f32),
        (Value::Float(number), ColumnType::Double) => Value::Double(number.into()),
        (Value::Binary(bytes), ColumnType::Text) => Value::Text(bytes),
        (Value::Text(bytes), ColumnType::Binary) => Value::Binary(bytes),
        (other, _) => other,
    }
}

fn shortest(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wider_type_holds_the_same_value_and_no_other() {
        let (decimal, int) =
            (|digits: &str| Value::Decimal(digits.into()), ColumnType::Integer { bytes: 8, unsigned: false });
        for (theirs, kind, ours) in [
            (decimal("100.00"), &int, Value::Int(100)),
            (decimal("100.01"), &int, decimal("100.01")),
            (Value::Unsigned(u64::MAX), &int, Value::Unsigned(u64::MAX)),
            (Value::Int(100), &ColumnType::Decimal, decimal("100")),
            (decimal("-0.500"), &ColumnType::Decimal, decimal("-0.5")),
            (Value::Double(0.5), &ColumnType::Float, Value::Float(0.5)),
            (Value::Double(0.1), &ColumnType::Float, Value::Double(0.1)),
        ] {
            assert_eq!(in_type(theirs, kind), ours);
        }
    }
}
