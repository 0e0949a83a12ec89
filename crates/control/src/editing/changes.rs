//! How two selections differ, table by table.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use penstock_model::console::editing::{Consequence, ObjectChange};
use penstock_model::{
    DatabaseSelection, DatabaseSummary, DdlOperation, NameCase, Operation, TableProgress, TableSelection,
};

/// A selected table, with whatever it leaves to its database filled in.
struct Resolved {
    destination: (String, String),
    /// What decides its rows and columns.
    shape: TableSelection,
    operations: (BTreeSet<Operation>, BTreeSet<DdlOperation>),
}

fn new_name(name: &str, rename: &Option<String>, case: NameCase) -> String {
    rename.clone().unwrap_or_else(|| case.apply(name))
}

fn resolve(database: &DatabaseSelection, table: &TableSelection, case: NameCase) -> Resolved {
    let rows = table.operations.as_ref().or(database.operations.as_ref());
    let ddl = table.ddl_operations.as_ref().or(database.ddl_operations.as_ref());
    Resolved {
        destination: (new_name(&database.database, &database.rename, case), new_name(&table.name, &table.rename, case)),
        shape: TableSelection {
            rename: None,
            operations: None,
            ddl_operations: None,
            merge: database.merge || table.merge,
            ..table.clone()
        },
        operations: (rows.cloned().unwrap_or(Operation::ALL.into()), ddl.cloned().unwrap_or(DdlOperation::ALL.into())),
    }
}

fn tables<'a>(
    objects: &'a [DatabaseSelection],
    catalog: &'a [DatabaseSummary],
    case: NameCase,
) -> BTreeMap<(&'a str, &'a str), Resolved> {
    let known: HashMap<_, _> = catalog.iter().map(|database| (&database.name, &database.tables)).collect();
    let mut tables = BTreeMap::new();
    for object in objects {
        let database = object.database.as_str();
        for table in known.get(&object.database).copied().filter(|_| object.is_whole()).into_iter().flatten() {
            tables.insert((database, table.name.as_str()), resolve(object, &TableSelection::named(&table.name), case));
        }
        for table in object.tables.iter().flatten() {
            tables.insert((database, table.name.as_str()), resolve(object, table, case));
        }
    }
    tables
}

/// `catalog` gives the tables of whole databases.
pub(super) fn between(
    before: &[DatabaseSelection],
    after: &[DatabaseSelection],
    catalog: &[DatabaseSummary],
    case: NameCase,
) -> Vec<ObjectChange> {
    let (old, new) = (tables(before, catalog, case), tables(after, catalog, case));
    let change = |consequence, (database, table): (&str, &str), Resolved { destination, .. }: &Resolved| ObjectChange {
        consequence,
        database: database.into(),
        table: Some(table.into()),
        destination: format!("{}.{}", destination.0, destination.1),
    };
    let mut changes = Vec::new();
    for (name, now) in &new {
        let consequence = match old.get(name) {
            None => Consequence::Added,
            Some(was) if was.destination != now.destination => Consequence::Renamed,
            Some(was) if was.shape.merge != now.shape.merge => Consequence::MergedInPlace,
            Some(was) if was.shape != now.shape => Consequence::CopiedAgain,
            Some(was) if was.operations != now.operations => Consequence::OtherOperations,
            Some(_) => continue,
        };
        changes.push(change(consequence, *name, now));
    }
    let removed = old.iter().filter(|(name, _)| !new.contains_key(*name));
    changes.extend(removed.map(|(name, was)| change(Consequence::Removed, *name, was)));
    for (consequence, ours, theirs) in
        [(Consequence::Whole, after, before), (Consequence::NoLongerWhole, before, after)]
    {
        let whole: BTreeSet<_> = theirs.iter().filter(|it| it.is_whole()).map(|it| &it.database).collect();
        changes.extend(ours.iter().filter(|it| it.is_whole() && !whole.contains(&it.database)).map(|it| {
            ObjectChange {
                consequence,
                database: it.database.clone(),
                table: None,
                destination: new_name(&it.database, &it.rename, case),
            }
        }));
    }
    changes.sort_by_key(|change| change.consequence);
    changes
}

/// The checkpoint still has the tables that are `followed`, so one that returns to its place is not new there.
pub(super) fn mark_restored(changes: &mut [ObjectChange], followed: &[TableProgress]) {
    let route = |table: &TableProgress| {
        let source = format!("{}.{}", table.database, table.table);
        (source.to_lowercase(), table.renamed.clone().unwrap_or(source))
    };
    let routes: BTreeSet<_> = followed.iter().map(route).collect();
    for change in changes.iter_mut().filter(|it| matches!(it.consequence, Consequence::Added | Consequence::Renamed)) {
        if routes.contains(&(change.source().to_lowercase(), change.destination.clone())) {
            change.consequence = Consequence::Restored;
        }
    }
    changes.sort_by_key(|change| change.consequence);
}

/// As much of `objects` as arrives in a table that it did not write to before.
pub(super) fn newcomers(objects: &[DatabaseSelection], changes: &[ObjectChange]) -> Vec<DatabaseSelection> {
    let mut names: HashMap<&str, Vec<&String>> = HashMap::new();
    for change in changes.iter().filter(|it| matches!(it.consequence, Consequence::Added | Consequence::Renamed)) {
        names.entry(&change.database).or_default().extend(&change.table);
    }
    let narrow = |object: &DatabaseSelection| {
        let names = names.get(object.database.as_str())?;
        let listed: HashMap<_, _> = object.tables.iter().flatten().map(|table| (&table.name, table)).collect();
        let table = |name: &&String| listed.get(name).map_or_else(|| TableSelection::named(*name), |it| (*it).clone());
        Some(DatabaseSelection { tables: Some(names.iter().map(table).collect()), all_tables: false, ..object.clone() })
    };
    objects.iter().filter_map(narrow).collect()
}

#[cfg(test)]
mod tests {
    use penstock_model::TableSummary;
    use serde_json::{Value, json};

    use super::*;

    fn objects(json: Value) -> Vec<DatabaseSelection> {
        serde_json::from_value(json).unwrap()
    }

    fn catalog() -> Vec<DatabaseSummary> {
        let tables = ["A", "B", "C", "D", "E", "F"].map(|name| TableSummary { name: name.into(), rows: 0, bytes: 0 });
        vec![DatabaseSummary { name: "HR".into(), tables: tables.into() }]
    }

    #[test]
    fn each_table_has_its_weightiest_consequence() {
        let before = objects(json!([{"database": "HR"}]));
        let after = objects(json!([
            {"database": "HR", "tables": [
                {"name": "A", "rename": "a"},
                {"name": "B", "rename": "Bee", "where": "N > 1"},
                {"name": "C", "where": "N > 1", "operations": []},
                {"name": "F", "merge": true},
                {"name": "D", "operations": ["insert"]},
            ]},
            {"database": "NEW", "tables": [{"name": "T"}]},
        ]));
        let changes = between(&before, &after, &catalog(), NameCase::Lower);
        let told: Vec<_> = changes.iter().map(|it| (it.consequence, it.destination.as_str())).collect();
        let expected = [
            (Consequence::Added, "new.t"),
            (Consequence::Renamed, "hr.Bee"),
            (Consequence::CopiedAgain, "hr.c"),
            (Consequence::MergedInPlace, "hr.f"),
            (Consequence::OtherOperations, "hr.d"),
            (Consequence::Removed, "hr.e"),
            (Consequence::NoLongerWhole, "hr"),
        ];
        assert_eq!(told, expected);
        let renamed = json!({"database": "HR", "tables": [{"name": "B", "rename": "Bee", "where": "N > 1"}]});
        assert_eq!(newcomers(&after, &changes), objects(json!([renamed, after[1]])));
    }

    #[test]
    fn a_database_that_becomes_whole_adds_only_its_other_tables() {
        let listed = ["A", "B", "C", "D", "F"].map(TableSelection::named);
        let (before, after) = (json!([{"database": "HR", "tables": listed}]), objects(json!([{"database": "HR"}])));
        let changes = between(&objects(before), &after, &catalog(), NameCase::Keep);
        assert_eq!(newcomers(&after, &changes), objects(json!([{"database": "HR", "tables": [{"name": "E"}]}])));
    }
}
