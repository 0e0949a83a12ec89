//! Whether a table is still what a task would make of the source's, however each product spells it.

use penstock_core::{Column, ColumnType, Key, KeyKind, SchemaFindings, Table, same_identifier};
use penstock_sql::adapt::{Product, Profile, collation};

use super::comparison::{acts_alike, as_stored, describe, differences, key_text, same_link};

pub(super) fn compare(expected: &Table, actual: &Table, profile: &Profile, is_strict: bool) -> SchemaFindings {
    let (expected, mut found) = (&as_stored(expected, profile), SchemaFindings::default());
    let mut note = |matters: bool, text: String| {
        if matters { &mut found.differences } else { &mut found.notes }.push(format!("The destination {text}."));
    };
    if !is_strict {
        for difference in differences(expected, actual).into_iter().filter(|it| it.blocking) {
            note(true, format!("cannot take the rows exactly: {}", difference.text));
        }
    }
    for ours in &expected.columns {
        match actual.column_index(&ours.name).map(|index| &actual.columns[index]) {
            None => note(is_strict, format!("lacks column {}", ours.name)),
            Some(theirs) if is_alike(ours, theirs) => {}
            Some(theirs) => {
                note(
                    is_strict,
                    format!("has column {} as {}, and not as {}", ours.name, describe(theirs), describe(ours)),
                );
            }
        }
    }
    for extra in actual.columns.iter().filter(|it| expected.column_index(&it.name).is_none()) {
        note(is_strict, format!("has the extra column {}", extra.name));
    }
    let is_polardbx = profile.product == Product::Polardbx;
    for key in expected.keys.iter().filter(|key| !actual.keys.iter().any(|it| same_key(key, it))) {
        let may_be_left_out = expected.key_columns(key).is_none() || (is_polardbx && key.kind > KeyKind::Plain);
        note(is_strict && !may_be_left_out && !expected.may_be_implicit(key), format!("lacks the {}", key_text(key)));
    }
    for key in actual.keys.iter().filter(|key| !expected.keys.iter().any(|it| same_key(key, it))) {
        // A server makes these by itself.
        let is_shard_key = is_polardbx && key.name.starts_with("auto_shard_key");
        if !actual.may_be_implicit(key) && !is_shard_key {
            note(is_strict && key.is_unique(), format!("has the extra {}", key_text(key)));
        }
    }
    for key in expected.foreign_keys.iter().filter(|key| !actual.foreign_keys.iter().any(|it| acts_alike(key, it))) {
        note(is_strict && !is_polardbx, format!("lacks the foreign key {} to {}", key.name, key.parent));
    }
    for key in actual.foreign_keys.iter().filter(|key| !expected.foreign_keys.iter().any(|it| same_link(key, it))) {
        note(is_strict, format!("has the extra foreign key {} to {}", key.name, key.parent));
    }
    found
}

fn same_key(a: &Key, b: &Key) -> bool {
    let kind = |key: &Key| key.kind.max(KeyKind::Unique);
    kind(a) == kind(b)
        && a.column_names().count() == b.column_names().count()
        && a.column_names().zip(b.column_names()).all(|(a, b)| same_identifier(a, b))
}

/// The type's name and its sizes, without what only one product prints.
fn spelling(column: &Column) -> (String, Vec<u32>) {
    let declared = column.declared.to_lowercase();
    let name = declared.split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default().to_owned();
    let sizes = declared.split_once('(').and_then(|(_, rest)| rest.split_once(')')).map_or("", |(sizes, _)| sizes);
    (name, sizes.split(',').filter_map(|size| size.trim().parse().ok()).filter(|&size| size != 0).collect())
}

fn is_alike(ours: &Column, theirs: &Column) -> bool {
    let has_same_type = match ours.kind {
        ColumnType::Json => matches!(theirs.kind, ColumnType::Json | ColumnType::Text),
        ColumnType::Decimal | ColumnType::Text | ColumnType::Binary => spelling(ours) == spelling(theirs),
        ColumnType::Bit => ours.kind == theirs.kind && spelling(ours).1 == spelling(theirs).1,
        _ => ours.kind == theirs.kind,
    };
    let has_same_charset = ours.charset.as_ref().zip(theirs.charset.as_ref()).is_none_or(|(ours, theirs)| {
        let collations = ours.collation.as_ref().zip(theirs.collation.as_ref());
        ours.name == theirs.name && collations.is_none_or(|(ours, theirs)| collation::likeness(ours, theirs).is_some())
    });
    has_same_type && has_same_charset && (ours.nullable, ours.generated) == (theirs.nullable, theirs.generated)
}
