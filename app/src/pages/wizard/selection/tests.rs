use serde_json::json;

use super::*;

/// The databases `east` and `west`, each with these tables, and nothing selected.
pub fn shops(tables: &[&str]) -> (Selection, Catalog) {
    let tables: BTreeMap<_, _> = tables.iter().map(|name| (name.to_string(), (1, 10))).collect();
    (Selection::default(), Catalog(["east", "west"].map(|name| (name.into(), tables.clone())).into()))
}

#[test]
fn a_table_keeps_its_settings_while_its_database_is_whole_or_not() {
    let (mut selection, catalog) = shops(&["a", "b", "c"]);
    let (east, [a, b, c]) = (Object::database("east"), ["a", "b", "c"].map(|name| Object::table("east", name)));
    selection.add(&east);
    selection.add(&a);
    assert_eq!(json!(selection.objects()), json!([{"database": "east"}]));

    selection.rename(&b, "bee".into());
    let renamed = json!({"name": "b", "rename": "bee"});
    let whole = json!([{"database": "east", "tables": [renamed], "all_tables": true}]);
    assert_eq!(json!(selection.objects()), whole);
    assert_eq!(selection.list(&catalog), [east.clone(), a.clone(), b.clone(), c.clone()]);
    assert_eq!(Selection::new(selection.objects(), NameCase::Keep), selection);

    selection.remove(&a, &catalog);
    assert_eq!(json!(selection.objects()), json!([{"database": "east", "tables": [renamed, {"name": "c"}]}]));
    selection.add(&east);
    assert_eq!(json!(selection.objects()), whole);
    [a, b, c].iter().for_each(|table| selection.remove(table, &catalog));
    assert!(selection.is_empty());
}

#[test]
fn a_name_follows_the_letter_case_unless_it_is_given() {
    let (mut selection, staff) = (Selection::new(Vec::new(), NameCase::Lower), Object::table("HR", "STAFF"));
    selection.rename(&staff, "staff".into());
    assert!(selection.has(&staff) && !selection.has_settings(&staff));
    selection.rename(&staff, "STAFF".into());
    assert_eq!([selection.new_name(&Object::database("HR")), selection.new_name(&staff)], ["hr", "STAFF"]);
}

#[test]
fn a_table_lists_only_the_operations_in_which_it_differs_from_its_database() {
    let (mut selection, table) = (Selection::default(), Object::table("east", "a"));
    let inserts = Operations { rows: [Operation::Insert].into(), ..Operations::default() };
    selection.set_operations(&Object::database("east"), inserts.clone());
    selection.set_operations(&table, inserts.clone());
    assert!(selection.operations(&table) == inserts && !selection.has_settings(&table));
    selection.set_operations(&table, Operations::default());
    assert_eq!(json!(selection.settings(&table)), json!({"name": "a", "operations": ["insert", "update", "delete"]}));
}
