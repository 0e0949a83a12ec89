//! What cannot change once a scheduled migration has begun, because its ledger speaks of tables by these terms.

use penstock_core::{ErrorKind, Result};
use penstock_model::Method;
use penstock_transform::shape::Rules;

use crate::Task;
use crate::checkpoint::Checkpoint;

pub(super) fn require_same_terms(task: &Task, method: &Method, checkpoint: &Checkpoint) -> Result<()> {
    let (ledger, header) = (checkpoint.ledger(), checkpoint.header());
    let old = Rules::with(&task.definition, header.settings.clone().unwrap_or_default());
    let other = if (ledger.kind, ledger.swap) != (method.kind, method.swap) {
        "another method"
    } else if header.name_case != task.definition.oracle.name_case || moves_tables(&old, &task.rules) {
        "other names at the destination"
    } else {
        return Ok(());
    };
    Err(ErrorKind::TaskChanged.because(format!("The task was begun with {other}")))
}

/// Only what both select counts, so objects can be added and removed.
fn moves_tables(old: &Rules, new: &Rules) -> bool {
    let place = |rules: &Rules, name: &_| {
        (rules.destination(name), rules.label(name).map(|label| (label, rules.settings.merge.column.clone())))
    };
    old.settings.objects.iter().chain(&new.settings.objects).any(|object| {
        // The empty name stands for the tables that neither lists.
        let tables = object.tables.iter().flatten().map(|table| table.name.as_str()).chain([""]);
        let mut names = tables.map(|table| new.name(&object.database, table));
        names.any(|name| old.selects(&name) && new.selects(&name) && place(old, &name) != place(new, &name))
    })
}
