//! Where a task takes each table.

use std::collections::BTreeMap;

use penstock_model::{Phase, TaskDefinition};

/// A task between two numbered servers.
pub(super) struct Route {
    pub task: TaskDefinition,
    /// The source, then the destination.
    pub ends: [usize; 2],
    /// Tables that the source is known to have, by database and name.
    pub known_tables: Vec<(String, String)>,
}

impl Route {
    pub fn carries_rows(&self) -> bool {
        self.task.has(Phase::Full) || self.task.has(Phase::Incremental)
    }
}

pub(super) struct TableFlow {
    pub arrives_as: String,
    pub is_merged: bool,
}

pub(super) struct DatabaseFlow {
    pub arrives_as: String,
    /// The tables that are listed or known, by the source's names.
    pub tables: BTreeMap<String, TableFlow>,
    /// Any other table is taken too, under its own name.
    pub is_whole: bool,
    pub is_merged: bool,
}

pub(super) struct Flow<'a> {
    pub route: &'a Route,
    pub databases: BTreeMap<String, DatabaseFlow>,
}

impl<'a> Flow<'a> {
    /// With `ignores_case`, every name is in lower case.
    pub fn new(route: &'a Route, ignores_case: bool) -> Self {
        let fold = |name: &str| if ignores_case { name.to_lowercase() } else { name.to_owned() };
        let new_name = |name: &str, rename: Option<&str>| match rename {
            Some(rename) => fold(rename),
            None => fold(&route.task.oracle.name_case.apply(name)),
        };
        let databases = route.task.objects.iter().map(|object| {
            let known =
                route.known_tables.iter().filter(|(database, _)| object.is_whole() && *database == object.database);
            let known = known.map(|(_, name)| (name, None, false));
            let listed =
                object.tables.iter().flatten().map(|table| (&table.name, table.rename.as_deref(), table.merge));
            let mut tables = BTreeMap::new();
            for (name, rename, merge) in known.chain(listed) {
                tables.insert(
                    fold(name),
                    TableFlow { arrives_as: new_name(name, rename), is_merged: merge || object.merge },
                );
            }
            let arrives_as = new_name(&object.database, object.rename.as_deref());
            (
                fold(&object.database),
                DatabaseFlow { arrives_as, tables, is_whole: object.is_whole(), is_merged: object.merge },
            )
        });
        Self { route, databases: databases.collect() }
    }
}
