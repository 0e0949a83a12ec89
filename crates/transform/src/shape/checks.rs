//! Settings under which the destination's rows could go wrong, and changes after which they would be.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use penstock_core::{
    Column, ForeignKey, ReferentialAction, Result, Table, TableDefinition, TableName, same_identifier,
};
use penstock_model::Operation;

use super::rules::{scripted_name, shadowed};
use super::{Rules, Shape, mismatch};

const LONGEST_NAME: usize = 64;

impl Shape {
    pub(super) fn check(&self, rules: &Rules) -> Result<()> {
        let fault = self.column_fault().or_else(|| self.script_fault(rules)).or_else(|| self.key_fault(rules));
        fault.map_or(Ok(()), |fault| Err(mismatch(format!("Table {}: {fault}", self.source.name))))
    }

    fn column_fault(&self) -> Option<String> {
        if !self.changes_columns() {
            return None;
        }
        let (columns, mut seen) = (&self.layout.columns, HashSet::new());
        if let Some(twin) = columns.iter().find(|it| !seen.insert(it.name.to_lowercase())) {
            return Some(format!("two columns would be named {}", twin.name));
        }
        if let Some(long) = columns.iter().find(|it| it.name.chars().count() > LONGEST_NAME) {
            return Some(format!("the name of column {} has more than {LONGEST_NAME} characters", long.name));
        }
        (!self.is_kept.contains(&true)).then(|| "none of its columns is selected".into())
    }

    fn script_fault(&self, rules: &Rules) -> Option<String> {
        let (program, table) = (self.program.as_ref()?, &self.source);
        let unique_keys = table.keys.iter().filter(|key| key.is_unique());
        let unique: Vec<_> = unique_keys.flat_map(|key| key.column_names()).collect();
        let mut changed = program.assigned.iter().chain(program.renamed.iter().map(|(index, _)| index));
        let is_unique = |index: &&usize| unique.iter().any(|it| same_identifier(it, &table.columns[**index].name));
        if let Some(&index) = changed.find(is_unique) {
            let name = &table.columns[index].name;
            return Some(format!("the ETL script changes column {name}, which is in a unique key"));
        }
        if let Some(column) = program.assigned.iter().map(|&index| &table.columns[index]).find(|it| it.generated) {
            return Some(format!("the ETL script sets the generated column {}", column.name));
        }
        let changes_own_columns = !program.assigned.is_empty() && !program.is_repeatable;
        (rules.streams && table.identity().is_none() && changes_own_columns)
            .then(|| "it has no key, and rows that the ETL script sets differently each time cannot be found".into())
    }

    fn key_fault(&self, rules: &Rules) -> Option<String> {
        let mut identity = self.source.identity().into_iter().flat_map(|key| key.column_names());
        if let Some(name) = identity.find(|name| self.reshaping.column(name).is_none()) {
            return Some(format!("column {name} identifies its rows, so it cannot be left out"));
        }
        let reuses_addresses = self.source.address_column().is_some() && !self.operations.contains(&Operation::Delete);
        (rules.streams && reuses_addresses)
            .then(|| "it has no key and Oracle reuses ROWIDs, so its deletes cannot be left out".into())
    }

    /// The source's columns from which the filter and the script work out a row, or which the script sets.
    fn deciding_columns(&self) -> Vec<&Column> {
        let of_script = self.program.iter().flat_map(|it| it.read.iter().chain(&it.assigned)).copied();
        let places = self.filter.iter().flat_map(|filter| filter.columns()).chain(of_script);
        places.map(|index| &self.source.columns[index]).collect()
    }

    /// Whether the rows that this shape gave are still right once DDL has left `after` in their table's place.
    pub fn carries_over(&self, after: &Self, rules: &Rules) -> bool {
        let [old, new] = [self, after].map(|shape| &shape.source);
        let keeps_charset = |column: &Column| {
            new.column_index(&column.name).is_none_or(|index| new.columns[index].charset == column.charset)
        };
        // Dropping a column can leave a key with only selected ones.
        let keeps_keys =
            self.reshaping.keys_left_out.iter().all(|name| {
                after.reshaping.keys_left_out.contains(name) || !new.keys.iter().any(|key| key.name == *name)
            });
        let [old_list, new_list] = [old, new]
            .map(|it| rules.row_settings(&it.name).and_then(|it| Some((it.columns.as_ref()?, it.all_columns))));
        let [old_name, new_name] = [old, new].map(|it| (&it.name.database, scripted_name(&it.name.table)));
        let has_script = self.program.is_some() || after.program.is_some();
        keeps_keys
            && old_list == new_list
            && rules.filter_text(&old.name) == rules.filter_text(&new.name)
            && self.deciding_columns() == after.deciding_columns()
            && self.reshaping.added == after.reshaping.added
            && self.label == after.label
            && (self.reshaping.charsets.is_none() || old.columns.iter().all(keeps_charset))
            && (old_name == new_name || !has_script || !rules.script_names_tables())
    }

    /// Settings go by name. A renamed column would slip out of them: lost if it was selected, bare if it was masked.
    fn require_named_columns(&self, after: &Table, rules: &Rules) -> Result<()> {
        let old = &self.source;
        let listed = rules.row_settings(&old.name).into_iter().flat_map(|it| it.columns.iter().flatten());
        let moved = self.program.iter().flat_map(|it| it.dropped.iter().chain(it.renamed.iter().map(|it| &it.0)));
        let others = self.deciding_columns().into_iter().chain(moved.map(|&index| &old.columns[index]));
        let mut named = listed.map(|it| &it.name).chain(others.map(|it| &it.name));
        let lost = named.find(|name| old.column_index(name).is_some() && after.column_index(name).is_none());
        let gained = after.columns.iter().find(|column| old.column_index(&column.name).is_none());
        let Some((lost, gained)) = lost.zip(gained) else { return Ok(()) };
        Err(mismatch(format!(
            "Table {}: the settings name column {lost}, which the source has replaced with {}",
            old.name, gained.name
        )))
    }

    /// A statement is left out where a column that it reads is missing. It must not take a mask or a drop with it.
    fn require_lasting_script(&self, after: &Table, rules: &Rules) -> Result<()> {
        let (Some(before), old) = (&self.program, &self.source) else { return Ok(()) };
        let place_after = |index: &usize| after.column_index(&old.columns[*index].name);
        let Some(&lost) = before.read.iter().find(|index| place_after(index).is_none()) else { return Ok(()) };
        let now = rules.program(after)?;
        let is_set = |place: usize| now.as_ref().is_some_and(|it| it.assigned.contains(&place));
        let still_drops = now.as_ref().is_some_and(|it| it.drops_rows);
        if before.assigned.iter().filter_map(place_after).all(is_set) && (still_drops || !before.drops_rows) {
            return Ok(());
        }
        let (table, column) = (&old.name, &old.columns[lost].name);
        Err(mismatch(format!(
            "Table {table}: the ETL script changes rows by column {column}, which the source has dropped"
        )))
    }

    /// Whether both give the same rows. `scripts_differ` says that they come from different scripts.
    pub fn is_like(&self, other: &Self, scripts_differ: bool) -> bool {
        let columns = |shape: &Self| {
            let is_converted = |(name, charset): &&(String, _)| {
                let own = shape.source.column_index(name).and_then(|at| shape.source.columns[at].charset.as_ref());
                own != Some(charset)
            };
            let charsets = shape.reshaping.charsets.iter().flat_map(|(_, columns)| columns).filter(is_converted);
            (shape.layout.columns.clone(), Vec::from_iter(charsets.cloned()), shape.reshaping.added.clone())
        };
        (&self.filter, &self.label, &self.is_kept) == (&other.filter, &other.label, &other.is_kept)
            && columns(self) == columns(other)
            && !(scripts_differ && (self.program.is_some() || other.program.is_some()))
    }

    /// Why the destination's foreign key would not do to this end of it what the source's does.
    fn cascade_fault(&self, key: &ForeignKey, is_parent: bool) -> Option<&'static str> {
        let names = if is_parent { &key.parent_columns } else { &key.columns };
        let places: Vec<_> = names.iter().filter_map(|name| self.source.column_index(name)).collect();
        let is_linked = |name: &str| names.iter().any(|it| same_identifier(it, name));
        let is_set = self.program.iter().flat_map(|it| &it.assigned).any(|index| places.contains(index));
        let mut charsets = self.reshaping.charsets.iter().flat_map(|(_, columns)| columns);
        let is_own = |charset| places.iter().any(|&at| self.source.columns[at].charset.as_ref() == Some(charset));
        let drops_rows = self.filter.is_some() || self.program.as_ref().is_some_and(|it| it.drops_rows);
        let updates_child = key.on_update.changes_children() || key.on_delete == ReferentialAction::SetNull;
        Some(match () {
            () if self.label.is_some() => "be merged",
            () if self.is_lossy() => "leave out operations",
            () if is_parent && drops_rows => "leave out rows",
            () if is_set || places.iter().any(|&at| !self.is_kept[at]) => "change or leave out the key's columns",
            () if charsets.any(|(name, it)| is_linked(name) && !is_own(it)) => "change the key's character set",
            () if !is_parent && updates_child && self.deciding_columns().iter().any(|it| is_linked(&it.name)) => {
                "use the key's columns in a filter or a script"
            }
            () => return None,
        })
    }
}

impl Rules {
    /// Passes if the settings do not fit `before`: the user has already mended them for `after`.
    pub fn require_named_columns(&self, before: &Arc<Table>, after: &Table) -> Result<()> {
        let Ok(shape) = self.shape(before) else { return Ok(()) };
        shape.require_named_columns(after, self)?;
        shape.require_lasting_script(after, self)
    }

    /// What holds between tables, for all of a task's. Shapes of other tables are forgotten.
    ///
    /// Settings that do not fit a table fail when it is written to, and not here: they may be for DDL still to come.
    pub fn check<'a>(&self, layouts: impl IntoIterator<Item = &'a Arc<Table>>) -> Result<()> {
        let shapes = layouts.into_iter().filter_map(|layout| Some((&layout.name, self.shape(layout).ok()?)));
        let shapes: BTreeMap<_, _> = shapes.collect();
        self.shapes().retain(|name, _| shapes.contains_key(name));
        let mut taken = HashMap::new();
        for shape in shapes.values() {
            let TableName { database, table } = &shape.reshaping.name;
            if let Some(other) = taken.insert((database.to_lowercase(), table.to_lowercase()), shape) {
                require_no_clash(other, shape)?;
            }
            for key in shape.source.unlogged_cascades().filter(|_| self.streams) {
                let ends = [Some((shape, false)), shapes.get(&key.parent).map(|parent| (parent, true))];
                let fault = |(end, is_parent): (&Arc<Shape>, bool)| {
                    Some(format!("{} cannot {}", end.source.name, end.cascade_fault(key, is_parent)?))
                };
                if let Some(fault) = ends.into_iter().flatten().find_map(fault) {
                    return Err(mismatch(format!(
                        "Foreign key {} of {} cascades, and the source does not log cascades, so {fault}",
                        key.name, shape.source.name
                    )));
                }
            }
        }
        Ok(())
    }

    /// For the tables as they are when the settings are made. Later, DDL may drop a listed column.
    pub fn check_anew(&self, tables: &[(TableDefinition, u64)]) -> Result<()> {
        for (definition @ TableDefinition { layout, .. }, _) in tables {
            let settings = self.row_settings(&layout.name).filter(|_| shadowed(&layout.name.table).is_none());
            let mut listed = settings.into_iter().flat_map(|it| it.columns.iter().flatten());
            if let Some(column) = listed.find(|column| layout.column_index(&column.name).is_none()) {
                return Err(mismatch(format!("Table {} has no column {}", layout.name, column.name)));
            }
            self.definition(definition)?;
        }
        self.check(tables.iter().map(|(definition, _)| &definition.layout))
    }
}

/// Their names at the destination differ at most in letter case.
fn require_no_clash(a: &Shape, b: &Shape) -> Result<()> {
    let is_same = a.reshaping.name == b.reshaping.name;
    let are_twins_at_source = a.source.name.table.to_lowercase() == b.source.name.table.to_lowercase()
        && a.source.name.database.to_lowercase() == b.source.name.database.to_lowercase();
    if if is_same { a.label.is_some() && b.label.is_some() } else { are_twins_at_source } {
        return Ok(());
    }
    let cause = format!("{} and {} would both be written to {}", a.source.name, b.source.name, b.reshaping.name);
    Err(mismatch(cause).with_remedy("Rename one of them, or choose to merge both."))
}
