//! What is wrong with the selected objects, found as they are edited.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use penstock_model::FieldError;

use super::selection::{Catalog, Object, Selection};
use crate::language::{t, tf, told};

const MAX_NAME_CHARS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Name(&'static str),
    /// That table arrives under the same name.
    Clash(Object),
    Refused(String),
}

pub type Faults = HashMap<Object, Fault>;

impl Fault {
    pub fn message(&self) -> String {
        match self {
            Self::Name(message) => (*message).into(),
            Self::Clash(other) => tf!("Clashes with {table}. Rename one, or mark both as merged.", table = other),
            Self::Refused(message) => told(message),
        }
    }
}

/// Why the destination would not take the name.
pub fn name_fault(name: &str) -> Option<&'static str> {
    if name.trim().is_empty() {
        Some(t("Enter a name."))
    } else if name.chars().count() > MAX_NAME_CHARS {
        Some(t("Too long. Use at most 64 characters."))
    } else if name.trim() != name {
        Some(t("Remove the blank at its start or end."))
    } else if name.contains(|it: char| it.is_control() || it > '\u{ffff}') {
        Some(t("MySQL's names cannot hold this character."))
    } else {
        None
    }
}

/// With the catalog it finds what the server's check of the fields cannot: clashes with whole databases' tables.
pub fn faults(selection: &Selection, catalog: &Catalog) -> Faults {
    let mut faults = Faults::new();
    if !selection.renames_anything() {
        return faults;
    }
    let (list, mut database) = (selection.list(catalog), String::new());
    let mut arrivals = HashMap::with_capacity(list.len());
    for object in &list {
        let rename = selection.settings(object).and_then(|settings| settings.rename.as_ref());
        if let Some(message) = rename.and_then(|name| name_fault(name)) {
            faults.insert(object.clone(), Fault::Name(message));
        }
        let name = rename.cloned().unwrap_or_else(|| selection.usual_name(object.name()));
        if !object.is_table() {
            database = name;
            continue;
        }
        match arrivals.entry((database.clone(), name)) {
            Entry::Vacant(free) => {
                free.insert(object);
            }
            Entry::Occupied(taken) if selection.is_merged(object) && selection.is_merged(taken.get()) => {}
            Entry::Occupied(taken) => {
                for (one, other) in [(object, *taken.get()), (*taken.get(), object)] {
                    faults.entry(one.clone()).or_insert_with(|| Fault::Clash(other.clone()));
                }
            }
        }
    }
    faults
}

/// The server names an object by its place, as in `objects[0].tables[7].rename`.
pub fn refused(selection: &Selection, errors: &[FieldError]) -> Faults {
    let objects = selection.objects();
    let place = |path: &str, list: &str| path.split_once(list)?.1.split_once(']')?.0.parse::<usize>().ok();
    let fault = |FieldError { field, message }: &FieldError| {
        let database = objects.get(place(field, "objects[")?)?;
        let table = place(field, ".tables[").and_then(|index| database.tables.as_ref()?.get(index));
        let object = Object { database: database.database.clone(), table: table.map(|table| table.name.clone()) };
        Some((object, Fault::Refused(message.clone())))
    };
    errors.iter().rev().filter_map(fault).collect()
}

#[cfg(test)]
mod tests {
    use penstock_model::console::{TaskForm, WizardStep};

    use super::super::selection::tests::shops;
    use super::*;

    #[test]
    fn tables_of_whole_databases_clash_until_both_are_merged() {
        let (mut selection, catalog) = shops(&["orders"]);
        let [east, west] = ["east", "west"].map(Object::database);
        selection.add(&east);
        selection.rename(&west, "east".into());
        selection.edit(&west, |settings| settings.merge = true);
        let found = faults(&selection, &catalog);
        assert_eq!(found[&Object::table("west", "orders")], Fault::Clash(Object::table("east", "orders")));
        assert_eq!(found.len(), 2);
        selection.edit(&Object::table("east", "orders"), |settings| settings.merge = true);
        assert!(faults(&selection, &catalog).is_empty());
    }

    #[test]
    fn a_name_is_faulty_just_when_the_server_refuses_it() {
        for name in ["fine", "", " a", "a\tb", "😀", &"表".repeat(64), &"a".repeat(65)] {
            let ((mut selection, _), table) = (shops(&[]), Object::table("west", "b"));
            [Object::database("east"), Object::table("west", "a")].iter().for_each(|object| selection.add(object));
            selection.rename(&table, name.into());
            let mut form = TaskForm::default();
            form.objects.selection = selection.objects();
            let refused: Vec<_> = refused(&selection, &form.errors_at(WizardStep::Objects)).into_keys().collect();
            assert_eq!(refused, Vec::from_iter(name_fault(name).map(|_| table)), "{name}");
        }
    }
}
