//! Where the runs of a scheduled migration put their tables.

use penstock_core::{Swap, Table, TableName, checksum};
use penstock_model::{DatabaseSelection, TableSelection, TaskDefinition};

use super::Rules;

/// A name and the suffix fit in 64 characters.
const KEPT_CHARS: usize = 50;

/// `_yyyymmdd_HH_mm_ss`.
pub fn stamp(time: jiff::civil::DateTime) -> String {
    time.strftime("_%Y%m%d_%H_%M_%S").to_string()
}

/// The task, with the stamp after each database's name.
pub fn stamped(task: &TaskDefinition, stamp: &str) -> TaskDefinition {
    let (rules, mut task) = (Rules::new(task), task.clone());
    for object in &mut task.objects {
        object.rename = Some(rules.database(&rules.name(&object.database, "").database) + stamp);
    }
    task.polardbx.tables.iter_mut().for_each(|choice| choice.database += stamp);
    task
}

/// Tables wait in databases of their own, where their constraints' names are free, unless they cannot move.
pub fn swap_of(task_id: &str, live: TableName, in_place: bool) -> Swap {
    let aside = |role: &str| {
        let mut name = live.clone();
        let part = if in_place { &mut name.table } else { &mut name.database };
        let sum = checksum(&format!("{task_id}/{part}"));
        *part = format!("{}_{role}_{sum:.8}", part.chars().take(KEPT_CHARS).collect::<String>());
        name
    };
    Swap { loaded: aside("new"), retired: aside("old"), live }
}

/// Why the table could not take another's place.
pub fn swap_fault(table: &Table, is_selected: &dyn Fn(&TableName) -> bool, in_place: bool) -> Option<String> {
    let key = table.foreign_keys.iter().find(|key| in_place || !is_selected(&key.parent))?;
    Some(match in_place {
        true => format!("{} has the foreign key {}, whose name cannot be used twice", table.name, key.name),
        false => format!("{} has a foreign key to {}, which is not selected", table.name, key.parent),
    })
}

/// The task with only these tables, by the source's own names. `place` moves each from where it would arrive, and
/// must keep a database's tables together.
pub fn narrowed(task: &TaskDefinition, tables: &[TableName], place: impl Fn(TableName) -> TableName) -> TaskDefinition {
    let (rules, mut narrow) = (Rules::new(task), task.clone());
    let object = |object: &DatabaseSelection| {
        let (mut database, mut kept) = (None, Vec::new());
        for table in tables.iter().filter(|table| table.database == object.database) {
            let name = rules.name(&table.database, &table.table);
            if rules.selects(&name) {
                let settings = rules.listed(&name).cloned().unwrap_or(TableSelection::named(&table.table));
                let to = place(rules.destination(&name));
                kept.push(TableSelection { rename: (to.table != name.table).then_some(to.table), ..settings });
                database = Some(to.database);
            }
        }
        let rename = Some(database?).filter(|name| *name != rules.name(&object.database, "").database);
        Some(DatabaseSelection { rename, tables: Some(kept), all_tables: false, ..object.clone() })
    };
    narrow.objects = task.objects.iter().filter_map(object).collect();
    let arriving: Vec<_> = tables.iter().map(|it| rules.destination(&rules.name(&it.database, &it.table))).collect();
    for choice in &mut narrow.polardbx.tables {
        if let Some(name) = arriving.iter().find(|name| choice.names(&name.database, &name.table)) {
            TableName { database: choice.database, table: choice.table } = place(name.clone());
        }
    }
    narrow
}
