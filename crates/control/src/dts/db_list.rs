//! DbList, DTS's selection of objects, in both directions.

use std::collections::BTreeSet;

use penstock_model::{ColumnSelection, DatabaseSelection, DdlOperation, NameCase, Operation, TableSelection};
use serde_json::{Map, Value, json};

use super::invalid;
use super::parameters::{Parameters, object};
use crate::Error;

const DML: [(&str, Operation); 3] = [("i", Operation::Insert), ("u", Operation::Update), ("d", Operation::Delete)];
const DDL: [(&str, DdlOperation); 5] = [
    ("ct", DdlOperation::Create),
    ("at", DdlOperation::Alter),
    ("dt", DdlOperation::Drop),
    ("rt", DdlOperation::Rename),
    ("tt", DdlOperation::Truncate),
];
const NO_OPERATION: &str = "none";

/// An object's name at the source, its new one if that differs, and its other settings.
fn entries(path: &str, entries: Map<String, Value>) -> Result<Vec<(String, Option<String>, Parameters)>, Error> {
    let read = |(name, settings): (String, Value)| {
        let path = format!("{path}.{name}");
        let Value::Object(settings) = settings else { return Err(invalid(&path, "Give a JSON object.")) };
        let mut settings = Parameters::of_object(&path, settings);
        settings.only_as(&[("state", "normal")])?;
        let rename = settings.text("name").filter(|new| *new != name);
        Ok((name, rename, settings))
    };
    entries.into_iter().map(read).collect()
}

/// The objects under either spelling of `key`, and whether all others are selected too.
fn beneath(settings: &mut Parameters, key: &str) -> Result<(Option<Map<String, Value>>, bool), Error> {
    let listed = match settings.object(key)? {
        Some(listed) => Some(listed),
        None => settings.object(&key.to_lowercase())?,
    };
    match (listed.filter(|listed| !listed.is_empty()), settings.flag("all")?) {
        (None, Some(false)) => Err(invalid(&settings.path(key), "With \"all\": false, list some here.")),
        (None, _) => Ok((None, false)),
        (listed, all) => Ok((listed, all == Some(true))),
    }
}

fn operations<T: Copy + Ord>(
    settings: &mut Parameters,
    key: &str,
    codes: &[(&str, T)],
) -> Result<Option<BTreeSet<T>>, Error> {
    let Some(list) = settings.text(key) else { return Ok(None) };
    let known = |code: &str| {
        let advice = || format!("It has no code \"{code}\". Use none, or some of {}.", words(codes, |_| true));
        let found = codes.iter().find(|(known, _)| known.eq_ignore_ascii_case(code));
        found.map(|(_, operation)| *operation).ok_or_else(|| invalid(&settings.path(key), advice()))
    };
    let given =
        list.split(',').map(str::trim).filter(|code| !code.is_empty() && !code.eq_ignore_ascii_case(NO_OPERATION));
    given.map(known).collect::<Result<_, _>>().map(Some)
}

fn words<T>(codes: &[(&str, T)], is_chosen: impl Fn(&T) -> bool) -> String {
    codes.iter().filter(|(_, operation)| is_chosen(operation)).map(|(code, _)| *code).collect::<Vec<_>>().join(",")
}

pub(super) fn read(text: &str) -> Result<Vec<DatabaseSelection>, Error> {
    let database = |(database, rename, mut settings): (String, _, Parameters)| {
        let (listed, all_tables) = beneath(&mut settings, "Table")?;
        let tables = listed.map(|listed| entries(&settings.path("Table"), listed)?.into_iter().map(table).collect());
        let (operations, ddl_operations) =
            (operations(&mut settings, "dml_op", &DML)?, operations(&mut settings, "ddl_op", &DDL)?);
        settings.finish()?;
        let tables = tables.transpose()?;
        Ok(DatabaseSelection { database, rename, tables, all_tables, operations, ddl_operations, merge: false })
    };
    entries("DbList", object("DbList", text)?)?.into_iter().map(database).collect()
}

fn table((name, rename, mut settings): (String, Option<String>, Parameters)) -> Result<TableSelection, Error> {
    let column = |(name, rename, mut settings): (String, _, Parameters)| {
        // DTS's console describes each column, which the source does better.
        settings.pass_over("key type");
        settings.only_as(&[("sharedKey", "false")])?;
        settings.finish().map(|()| ColumnSelection { name, rename })
    };
    let (listed, all_columns) = beneath(&mut settings, "Column")?;
    let columns = listed.map(|listed| entries(&settings.path("Column"), listed)?.into_iter().map(column).collect());
    let filter = settings.text("filter").filter(|filter| !filter.trim().is_empty());
    let (operations, ddl_operations) =
        (operations(&mut settings, "dml_op", &DML)?, operations(&mut settings, "ddl_op", &DDL)?);
    settings.finish()?;
    let columns = columns.transpose()?;
    Ok(TableSelection { name, rename, filter, operations, ddl_operations, columns, all_columns, merge: false })
}

pub(super) fn write(objects: &[DatabaseSelection], case: NameCase) -> String {
    let named = |name: &String, rename: &Option<String>, mut settings: Value| {
        settings["name"] = rename.clone().unwrap_or_else(|| case.apply(name)).into();
        settings.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        (name.clone(), settings)
    };
    let table = |table: &TableSelection| {
        let columns = table
            .columns
            .as_ref()
            .map(|all| Map::from_iter(all.iter().map(|it| named(&it.name, &it.rename, json!({})))));
        let settings = json!({
            "all": table.only_columns().is_none(), "Column": columns, "filter": table.filter,
            "dml_op": listed(&DML, &table.operations), "ddl_op": listed(&DDL, &table.ddl_operations),
        });
        named(&table.name, &table.rename, settings)
    };
    let database = |object: &DatabaseSelection| {
        let settings = json!({
            "all": object.is_whole(), "Table": object.tables.as_ref().map(|all| Map::from_iter(all.iter().map(table))),
            "dml_op": listed(&DML, &object.operations), "ddl_op": listed(&DDL, &object.ddl_operations),
        });
        named(&object.database, &object.rename, settings)
    };
    Value::from(Map::from_iter(objects.iter().map(database))).to_string()
}

fn listed<T: Ord>(codes: &[(&str, T)], chosen: &Option<BTreeSet<T>>) -> Option<String> {
    chosen
        .as_ref()
        .map(|chosen| if chosen.is_empty() { NO_OPERATION.into() } else { words(codes, |it| chosen.contains(it)) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selection_comes_back_from_its_db_list() {
        let objects: Vec<DatabaseSelection> = serde_json::from_value(json!([
            {"database": "a", "operations": [], "ddl_operations": ["alter", "truncate"]},
            {"database": "b", "rename": "c", "all_tables": true, "tables": [
                {"name": "t", "rename": "u", "where": "id > 9", "operations": ["insert"],
                 "columns": [{"name": "id"}, {"name": "x", "rename": "y"}]},
                {"name": "v", "all_columns": true, "columns": [{"name": "x", "rename": "y"}]}]},
            {"database": "d", "tables": [{"name": "t"}]},
        ]))
        .unwrap();
        assert_eq!(read(&write(&objects, NameCase::Keep)).unwrap(), objects);
    }

    #[test]
    fn what_is_not_understood_is_named() {
        for (settings, named) in [
            (json!({"all": false}), "DbList.a.Table"),
            (json!({"all": true, "dml_op": "i,x"}), "no code \"x\""),
            (json!({"View": {"v": {}}}), "DbList.a.View"),
            (json!({"Table": {"t": {"part_key": "id"}}}), "DbList.a.Table.t.part_key"),
            (json!({"Table": {"t": 1}}), "DbList.a.Table.t"),
        ] {
            let refusal = read(&json!({"a": settings}).to_string()).unwrap_err().to_string();
            assert!(refusal.contains(named), "{refusal}");
        }
    }
}
