//! A column's type at the destination, with the user's override.

use penstock_model::ColumnOverride;

use super::keys::{KeyPlan, Keys};
use super::target::MAX_VARBINARY;
use super::{Draft, Rules, Target, mapping};
use crate::oracle::{ColumnSchema, DataType, TimeZoneKind};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ColumnPlan {
    /// At the destination.
    pub name: String,
    /// `None` for a column that is left out, or whose type cannot be carried. After a bad override, the usual type.
    pub target: Option<Target>,
    /// What it would be without an override.
    pub usual: Option<Target>,
    pub is_overridden: bool,
    pub round: bool,
    pub can_round: bool,
    /// The values that stop the task, such as `NaN and infinity`.
    pub misfits: Option<String>,
    /// Text that is kept as VARBINARY, because no collation would keep its key exact.
    pub is_binary_key: bool,
    /// Sentences on what is not kept.
    pub notes: Vec<String>,
}

impl ColumnPlan {
    pub(super) fn retype(&mut self, target: Target) {
        self.target = Some(target);
        if !self.is_overridden {
            self.usual = self.target;
        }
    }
}

pub(super) fn overridden(source: &DataType, chosen: Option<&ColumnOverride>) -> Result<Option<Target>, String> {
    let Some(text) = chosen.and_then(|it| it.destination_type.as_deref()) else { return Ok(None) };
    let target = Target::parse(text)?;
    mapping::allow(source, target).map(|()| Some(target))
}

/// The type in a unique or a foreign key, where `'a'` and `'a '` must stay apart.
pub(super) fn in_key(source: &DataType, target: Target, rules: &Rules) -> Target {
    let needs_bytes =
        rules.traits.exact_collation.is_none() && mapping::is_free_text(source) && !mapping::is_padded(source);
    match target {
        Target::Varchar { length } if needs_bytes => Target::Varbinary { length: (length * 4).min(MAX_VARBINARY) },
        _ => target,
    }
}

impl Draft<'_> {
    pub(super) fn plan_columns(&mut self) {
        let (schema, rules) = (self.schema, self.rules);
        for (index, column) in schema.columns.iter().enumerate() {
            let plan = self.plan_column(index, column);
            self.columns.push(plan);
        }
        let ours = rules.overrides.iter().filter(|it| it.database == schema.owner && it.table == schema.name);
        for stray in ours.filter(|it| schema.position(&it.column).is_none()) {
            self.notes.push(format!("The override of {} is not used: the table has no such column.", stray.column));
        }
    }

    fn plan_column(&mut self, index: usize, column: &ColumnSchema) -> ColumnPlan {
        let (source, rules) = (&column.data_type, self.rules);
        let mut plan = ColumnPlan { name: rules.name_case.apply(&column.name), ..ColumnPlan::default() };
        if column.is_virtual {
            plan.notes.push("A virtual column is left out.".into());
            return plan;
        }
        let mut parents = self.schema.counted_by(&column.name);
        let follows_counter = parents.any(|(key, parent)| {
            let chosen = rules.override_of(&key.parent_owner, &key.parent_table, parent);
            chosen.is_none_or(|it| it.destination_type.is_none())
        });
        let usual = match () {
            () if rules.for_subscribers => mapping::lossless,
            () if column.is_identity || follows_counter => mapping::for_counts,
            () => mapping::usual,
        };
        let Some(usual) = usual(source) else {
            let remedy = "Leave the table out, or change the column's type at the source.";
            self.fault(Some(index), format!("Type {source} cannot be carried."), remedy);
            return plan;
        };
        let chosen = rules.override_of(&self.schema.owner, &self.schema.name, &column.name);
        let overridden = overridden(source, chosen).unwrap_or_else(|cause| {
            self.fault(Some(index), cause, "Mend or remove the column's override.");
            None
        });
        let target = overridden.unwrap_or(usual);
        let (loses_digits, is_unique) =
            (mapping::has_fraction_beyond(source, target), self.schema.is_in_unique_key(&column.name));
        let wants_rounding = chosen.is_some_and(|it| it.round);
        if wants_rounding && is_unique {
            let cause = "A column of a unique key cannot be rounded, because two rows could become one.";
            self.fault(Some(index), cause, "Choose a type that holds its values, such as VARCHAR.");
        } else if wants_rounding && !mapping::is_number(source) && !mapping::is_time(source) {
            let cause = "Only NUMBER, FLOAT, DATE and TIMESTAMP can be rounded.";
            self.fault(Some(index), cause, "Remove \"round\" from the column's override.");
        }
        (plan.target, plan.usual, plan.is_overridden) = (Some(target), Some(usual), overridden.is_some());
        plan.can_round = loses_digits && !is_unique;
        plan.round = wants_rounding && plan.can_round;
        plan.misfits = mapping::misfits(source, target, plan.round);
        plan.notes = notes(column, target);
        plan
    }

    /// Chooses the AUTO_INCREMENT column. It must never be NULL, for which the destination would make up a value.
    pub(super) fn plan_counter(&mut self, keys: &Keys<'_>) {
        for index in (0..self.columns.len()).filter(|&index| self.schema.columns[index].is_identity) {
            let leads = |key: &KeyPlan<'_>| key.parts.first().is_some_and(|part| part.column == index);
            let obstacle = if !matches!(self.columns[index].target, Some(Target::Integer { .. })) {
                "an integer type"
            } else if !keys.unique.iter().chain(&keys.plain).any(leads) {
                "to be the first column of a key"
            } else if self.is_nullable(index) || self.counter.is_some() {
                "to be the only such column, and NOT NULL"
            } else {
                self.counter = Some(index);
                continue;
            };
            let note = format!("The destination does not generate its values: AUTO_INCREMENT needs {obstacle}.");
            self.columns[index].notes.push(note);
        }
    }

    pub(super) fn make_exact(&mut self, index: usize) {
        let plan = &mut self.columns[index];
        let exact = plan.target.map(|target| in_key(&self.schema.columns[index].data_type, target, self.rules));
        if let Some(exact) = exact.filter(|_| exact != plan.target) {
            plan.retype(exact);
            plan.is_binary_key = true;
            plan.notes.push("It holds UTF-8 as bytes: no collation of the destination counts trailing blanks.".into());
        }
    }
}

fn notes(column: &ColumnSchema, target: Target) -> Vec<String> {
    let mut notes = Vec::new();
    match column.data_type {
        DataType::Timestamp { zone: TimeZoneKind::With, .. } if !target.is_text() => {
            notes.push("Times are in UTC; the offset is not kept.".into());
        }
        DataType::Timestamp { zone: TimeZoneKind::Local, .. } => notes.push("Times are in UTC.".into()),
        _ => {}
    }
    notes.extend(column.collation.as_ref().map(|name| format!("Collation {name} is not kept.")));
    notes
}
