//! How an existing destination table differs from the source's. Precheck lists it, and the writer enforces it.

use penstock_core::{Column, ColumnType, ForeignKey, Key, Table, same_identifier};
use penstock_sql::adapt::{Profile, Spread};

pub(crate) struct Difference {
    pub text: String,
    /// Rows could go wrong without any error from the server.
    pub blocking: bool,
}

fn blocking(text: String) -> Difference {
    Difference { text, blocking: true }
}

fn notable(text: String) -> Difference {
    Difference { text, blocking: false }
}

/// With the types that the destination lacks as the bytes that stand for them.
pub(crate) fn as_stored(source: &Table, destination: &Profile) -> Table {
    let mut stored = source.clone();
    for column in stored.columns.iter_mut().filter(|column| destination.keeps_as_bytes(column)) {
        column.declared = match std::mem::replace(&mut column.kind, ColumnType::Binary) {
            ColumnType::Packed { bytes } => format!("binary({bytes})"),
            _ => "longblob".into(),
        };
    }
    stored
}

/// PolarDB-X's unique keys that do not hold across partitions. A row could get in twice by the one that names it.
pub(crate) fn local_keys(source: &Table, destination: &Table, spread: &Spread) -> Vec<Difference> {
    let difference = |key: &Key| Difference {
        text: format!("its {} holds in each partition only, for want of a UNIQUE GLOBAL INDEX", key_text(key)),
        blocking: source.identity().is_some_and(|identity| sorted_columns(identity) == sorted_columns(key)),
    };
    spread.local_keys(destination).into_iter().map(difference).collect()
}

pub(crate) fn differences(source: &Table, destination: &Table) -> Vec<Difference> {
    let mut found = Vec::new();
    if !destination.transactional {
        found.push(blocking("its engine has no transactions, so rows cannot commit with the checkpoint".into()));
    }
    for column in &source.columns {
        match destination.column_index(&column.name) {
            Some(index) => found.extend(column_difference(column, &destination.columns[index])),
            None if column.generated => found.push(notable(format!("it lacks the generated column {}", column.name))),
            None => found.push(blocking(format!("it lacks column {}", column.name))),
        }
    }
    let extra = destination.columns.iter().filter(|column| source.column_index(&column.name).is_none());
    found.extend(extra.map(|column| notable(format!("it has the extra column {}", column.name))));

    for key in source.keys.iter().filter(|key| !has_key(destination, key)) {
        let text = format!("it lacks the {}", key_text(key));
        found.push(Difference { text, blocking: source.identity() == Some(key) });
    }
    let extra = destination.keys.iter().filter(|key| key.is_unique() && !has_key(source, key));
    found.extend(
        extra.map(|key| notable(format!("it has the extra {}, so rows can overwrite each other", key_text(key)))),
    );
    found
}

/// The source does not log what these do, so the destination has to do the same.
pub(crate) fn missing_cascades(source: &Table, destination: &Table) -> Vec<Difference> {
    let missing =
        source.unlogged_cascades().filter(|key| !destination.foreign_keys.iter().any(|it| acts_alike(key, it)));
    missing.map(|key| blocking(format!("it lacks the cascading foreign key {} to {}", key.name, key.parent))).collect()
}

/// In a table that has run the source's own DDL, these mean that it or the schema history has gone astray.
pub(crate) fn surplus_constraints(source: &Table, destination: &Table) -> Vec<Difference> {
    let keys = destination.keys.iter().filter(|key| key.is_unique() && !has_key(source, key)).map(key_text);
    let is_known = |key: &ForeignKey| source.foreign_keys.iter().any(|it| it.cascades() && same_link(it, key));
    let cascades = destination.foreign_keys.iter().filter(|key| key.cascades() && !is_known(key));
    let cascades = cascades.map(|key| format!("cascading foreign key {}", key.name));
    keys.chain(cascades).map(|what| blocking(format!("it has the {what}, which the source lacks"))).collect()
}

pub(super) fn acts_alike(a: &ForeignKey, b: &ForeignKey) -> bool {
    let effects = |key: &ForeignKey| [key.on_delete, key.on_update].map(|it| it.changes_children().then_some(it));
    same_link(a, b) && effects(a) == effects(b)
}

pub(super) fn same_link(a: &ForeignKey, b: &ForeignKey) -> bool {
    a.parent.eq_ignoring_case(&b.parent)
        && a.columns.len() == b.columns.len()
        && a.columns.iter().zip(&b.columns).all(|(a, b)| same_identifier(a, b))
}

fn sorted_columns(key: &Key) -> Vec<String> {
    let mut names: Vec<_> = key.column_names().map(str::to_lowercase).collect();
    names.sort();
    names
}

fn has_key(table: &Table, key: &Key) -> bool {
    table.keys.iter().any(|other| other.is_unique() == key.is_unique() && sorted_columns(other) == sorted_columns(key))
}

pub(super) fn key_text(key: &Key) -> String {
    let kind = if key.is_unique() { "unique key" } else { "index" };
    format!("{kind} {} ({})", key.name, key.column_names().collect::<Vec<_>>().join(", "))
}

pub(super) fn describe(column: &Column) -> String {
    let collation = column.charset.as_ref().map(|it| format!(" {}", it.collation.as_ref().unwrap_or(&it.name)));
    let generated = if column.generated { " generated" } else { "" };
    let null = if column.nullable { "" } else { " NOT NULL" };
    format!("{}{}{generated}{null}", column.declared, collation.unwrap_or_default())
}

fn column_difference(source: &Column, destination: &Column) -> Option<Difference> {
    let (theirs, ours) = (describe(source), describe(destination));
    (theirs != ours).then(|| Difference {
        text: format!("column {} is {theirs} at the source and {ours} here", source.name),
        blocking: !keeps_or_refuses(&source.kind, &destination.kind)
            || rounds_or_pads(source, destination)
            || (destination.generated && !source.generated),
    })
}

/// FLOAT(M,D) rounds, CHAR trims and BINARY pads, all without a warning. So each needs its like at the source.
fn rounds_or_pads(source: &Column, destination: &Column) -> bool {
    let numbers = |column: &Column| -> Vec<u32> {
        column.declared.split(|it: char| !it.is_ascii_digit()).skip(1).filter_map(|it| it.parse().ok()).collect()
    };
    let is_varying = |column: &Column| {
        ["var", "text", "blob", "long", "json"].iter().any(|it| column.declared.to_lowercase().contains(it))
    };
    let width = |column: &Column| numbers(column).first().copied().unwrap_or(1);
    match destination.kind {
        ColumnType::Float | ColumnType::Double => {
            numbers(destination).get(1).is_some_and(|scale| numbers(source).get(1) != Some(scale))
        }
        ColumnType::Text => !is_varying(destination) && is_varying(source),
        ColumnType::Binary => !is_varying(destination) && (is_varying(source) || width(source) != width(destination)),
        _ => false,
    }
}

/// Whether a strict server either stores every value of the first type unchanged in the second, or complains.
fn keeps_or_refuses(source: &ColumnType, destination: &ColumnType) -> bool {
    use ColumnType::{Date, DateTime, Decimal, Double, Enum, Float, Integer, Json, Set, Text, Time, Timestamp};
    match (source, destination) {
        // Values travel as positions in the list.
        (Enum { labels: ours }, Enum { labels: theirs }) | (Set { labels: ours }, Set { labels: theirs }) => {
            theirs.starts_with(ours)
        }
        (Time { precision: ours }, Time { precision: theirs })
        | (
            DateTime { precision: ours } | Timestamp { precision: ours },
            DateTime { precision: theirs } | Timestamp { precision: theirs },
        ) => ours <= theirs,
        (Integer { .. }, Integer { .. } | Decimal) | (Float, Double) | (Date, DateTime { .. }) | (Json, Text) => true,
        _ => source == destination,
    }
}
