//! The selected objects and their settings, in a few lines however many they are.

use penstock_model::{DatabaseKind, DatabaseSelection, TableSelection};

use super::abridged;
use crate::language::{t, tf};
use crate::pages::wizard::words;

pub fn selected(objects: &[DatabaseSelection], kind: DatabaseKind) -> String {
    let line = |object: &DatabaseSelection| match (object.only_tables(), kind) {
        (Some(tables), _) => {
            format!("{}: {}", object.database, abridged(tables.iter().map(|table| table.name.clone()), ", "))
        }
        (None, DatabaseKind::Mysql) => {
            tf!("{name}: the whole database, with tables added later", name = object.database)
        }
        (None, DatabaseKind::Oracle) => {
            tf!("{name}: the whole schema, with tables added later", name = object.database)
        }
    };
    abridged(objects.iter().map(line), "\n")
}

/// A line for each object that does not arrive as it is.
pub fn changed(objects: &[DatabaseSelection]) -> Option<String> {
    let lines = objects.iter().flat_map(|object| {
        let own = TableSelection {
            rename: object.rename.clone(),
            operations: object.operations.clone(),
            ddl_operations: object.ddl_operations.clone(),
            merge: object.merge,
            ..TableSelection::default()
        };
        let tables = object.tables.iter().flatten();
        let tables = tables.filter_map(|table| line(format!("{}.{}", object.database, table.name), table));
        line(object.database.clone(), &own).into_iter().chain(tables)
    });
    Some(abridged(lines, "\n")).filter(|text| !text.is_empty())
}

fn line(name: String, settings: &TableSelection) -> Option<String> {
    let (rows, ddl) = (settings.operations.as_ref(), settings.ddl_operations.as_ref());
    let parts = [
        settings.merge.then(|| t("Merged").to_owned()),
        settings.filter.as_ref().map(|filter| format!("WHERE {filter}")),
        words::columns(settings),
        (rows.is_some() || ddl.is_some()).then(|| words::operations(rows, ddl)),
    ];
    let parts: String = parts.into_iter().flatten().map(|part| format!(" · {part}")).collect();
    match &settings.rename {
        Some(rename) => Some(format!("{name} → {rename}{parts}")),
        None => (!parts.is_empty()).then(|| name + &parts),
    }
}
