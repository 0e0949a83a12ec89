//! The selected tables under the task's names, columns and merges.

use std::collections::HashMap;

use penstock_core::{Key, Result, Table, TableDefinition};
use penstock_model::{Check, DatabaseSelection, Finding, TaskDefinition};
use penstock_transform::shape::Rules;

use super::{counted, failure};
use crate::destination::comparison::{differences, surplus_constraints};

/// What a task brings, by the destination's names.
pub struct Arrivals {
    pub(super) objects: Vec<DatabaseSelection>,
    /// Each with its size at the source.
    pub(super) tables: Vec<(TableDefinition, u64)>,
    /// For each of them that is merged, what marks its rows.
    pub(super) labels: Vec<Option<String>>,
    /// The most that the source can send in one value.
    pub(super) largest_value: usize,
}

/// Whether [`Check::ObjectSettings`] has anything to look at.
pub fn has_object_settings(task: &TaskDefinition) -> bool {
    let rules = Rules::new(task);
    !rules.keeps_definitions() || rules.has_filters()
}

impl Arrivals {
    /// With the finding for [`Check::ObjectSettings`]. `tables` are as the source has them.
    pub fn of(
        task: &TaskDefinition,
        tables: &[(TableDefinition, u64)],
        largest_value: usize,
    ) -> (Finding, Option<Self>) {
        let (check, rules) = (Check::ObjectSettings, Rules::new(task));
        let shaping = || -> Result<_> {
            rules.check_anew(tables)?;
            let shapes = tables.iter().map(|(it, _)| rules.shape(&it.layout)).collect::<Result<Vec<_>>>()?;
            let arriving = tables.iter().map(|(definition, bytes)| Ok((rules.definition(definition)?, *bytes)));
            Ok((shapes, arriving.collect::<Result<Vec<_>>>()?))
        };
        let (shapes, tables) = match shaping() {
            Ok(shaped) => shaped,
            Err(error) => return (failure(check, error), None),
        };
        let (mut first_of, mut misfits, mut losses) = (HashMap::new(), Vec::new(), Vec::new());
        for shape in &shapes {
            let name = &shape.source.name;
            let first = *first_of.entry(&shape.reshaping.name).or_insert(shape);
            let faults = merge_faults(&shape.layout, &first.layout).into_iter();
            misfits.extend(faults.map(|it| format!("{name}, in a table made for {}: {it}", first.source.name)));
            losses.extend(shape.reshaping.keys_left_out.iter().map(|key| format!("{name}: {key} is left out")));
            let is_second = |key: &&Key| key.is_unique() && Some(*key) != shape.layout.identity();
            let unique = shape.layout.keys.iter().filter(is_second).filter(|_| rules.keeps_old_rows(name));
            losses.extend(unique.map(|key| format!("{name}: a new row overwrites a kept one with its {}", key.name)));
        }
        let finding = if !misfits.is_empty() {
            let remedy = "Give them the same keys and column types, or do not merge them.";
            Finding::failed(check, "Tables that are to be merged do not fit together.", remedy).with_details(misfits)
        } else if !losses.is_empty() {
            let found = format!("{} will not hold at the destination as at the source.", counted(losses.len(), "key"));
            let risk = "A key that is left out is not enforced, and queries that need it are slower. A unique key makes \
                        a row that is kept give way to a new one.";
            let remedy = "Select all of a key's columns, and the table's updates and deletes, if you need the key.";
            Finding::alert(check, found, remedy, risk).with_details(losses)
        } else {
            Finding::passed(check, format!("The settings fit {}.", counted(shapes.len(), "table")))
        };
        let labels = shapes.iter().map(|shape| shape.label.clone()).collect();
        (finding, Some(Self { objects: rules.arriving_objects(), tables, labels, largest_value }))
    }

    pub(super) fn layouts(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().map(|(definition, _)| &*definition.layout)
    }
}

/// Why `table` cannot be merged into `made`, which gains the columns that it lacks.
pub(super) fn merge_faults(table: &Table, made: &Table) -> Vec<String> {
    let mut grown = Table { transactional: true, ..made.clone() };
    grown.columns.extend(table.columns.iter().filter(|it| made.column_index(&it.name).is_none()).cloned());
    let found = differences(table, &grown).into_iter().chain(surplus_constraints(table, &grown));
    found.filter(|difference| difference.blocking).map(|difference| difference.text).collect()
}
