//! Views, routines and triggers follow a renamed database. Those that use a changed table are left to the user.

use std::sync::Arc;

use penstock_core::{SourceObject, Table};
use penstock_model::Obstacle;
use penstock_sql::reshape::{mentioned_table, with_databases};

use super::Rules;

impl Rules {
    pub fn reshape_objects<'a>(&self, objects: &mut [SourceObject], layouts: impl Iterator<Item = &'a Arc<Table>>) {
        if self.keeps_definitions() {
            return;
        }
        let layouts: Vec<_> = layouts.collect();
        let is_changed = |layout: &&&Arc<Table>| {
            self.shape(layout).is_ok_and(|shape| {
                let table = &shape.reshaping;
                table.name.table != table.source.table || !table.columns.is_empty() || shape.label.is_some()
            })
        };
        let changed: Vec<_> = layouts.iter().filter(is_changed).map(|layout| layout.name.table.as_str()).collect();
        let mut names: Vec<_> = layouts.iter().map(|layout| layout.name.clone()).collect();
        names.extend(objects.iter().map(|object| object.name.clone()));
        // A table's alias can be spelled like a database.
        let rename = |database: &str, next: &str| {
            let is_known = || names.iter().any(|it| it.database == database && it.table.eq_ignore_ascii_case(next));
            Some(self.database(database)).filter(|new| new != database && is_known())
        };
        for object in objects {
            if let Some(table) = mentioned_table(&object.translation, &object.sql_mode, &changed) {
                let construct = format!("it uses {table}, whose name or columns the task changes");
                object.obstacles.push(Obstacle { construct, line: None });
            }
            object.translation = with_databases(&object.translation, &object.sql_mode, &rename);
            object.name.database = self.database(&object.name.database);
        }
    }
}
