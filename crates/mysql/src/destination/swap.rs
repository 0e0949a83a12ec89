//! Puts freshly loaded tables in the place of those that readers use.

use std::collections::BTreeSet;

use penstock_core::{ErrorKind, Occupancy, Result, Swap, TableName};
use penstock_sql::{quote_table, string_literal};

use super::session::Session;
use crate::connection::Connection;

/// New readers queue behind a RENAME that waits, so it gives up soon and is tried again.
const LOCK_WAIT_SECONDS: u32 = 2;

impl Session {
    pub async fn swap(&mut self, swaps: &[Swap]) -> Result<()> {
        let (lock, mut renames) = (self.lock("").await?, Vec::new());
        for Swap { loaded, live, retired } in swaps {
            let is_there = self.connection.occupancy(live).await? != Occupancy::Absent;
            let steps = is_there.then_some((live, retired)).into_iter().chain([(loaded, live)]);
            renames.extend(steps.map(|(from, to)| format!("{} TO {}", quote_table(from), quote_table(to))));
        }
        if !renames.is_empty() {
            let live: Vec<_> = swaps.iter().map(|swap| &swap.live).collect();
            if let Some(tie) = self.connection.ties_of(&live).await?.pop() {
                return Err(ErrorKind::TableMismatch
                    .because(format!("The tables cannot be swapped: {tie}"))
                    .with_remedy("Drop it at the destination, then run the task again."));
            }
            self.bindings.clear();
            self.connection.set_if_known(&format!("lock_wait_timeout = {LOCK_WAIT_SECONDS}")).await?;
            self.connection.run(&format!("RENAME TABLE {}", renames.join(", "))).await?;
            self.connection.set_if_known("lock_wait_timeout = DEFAULT").await?;
        }
        self.unlock(&lock).await
    }
}

impl Connection {
    /// What would go with these tables when they are retired: their triggers, and others' foreign keys to them.
    pub async fn ties_of(&mut self, tables: &[&TableName]) -> Result<Vec<String>> {
        let mut ties = Vec::new();
        if self.server.is_polardbx() && !self.has_foreign_keys().await? {
            return Ok(ties);
        }
        let dialect = self.server.dialect;
        let stored =
            |database: &str, table: &str| TableName::new(dialect.object_name(database), dialect.object_name(table));
        let tables: BTreeSet<_> = tables.iter().map(|name| stored(&name.database, &name.table)).collect();
        for database in BTreeSet::from_iter(tables.iter().map(|name| &name.database)) {
            let name = string_literal(database);
            let keys = format!(
                "SELECT referenced_table_name, constraint_schema, table_name, constraint_name \
                 FROM information_schema.referential_constraints WHERE unique_constraint_schema = {name}"
            );
            for key in self.rows(&keys).await? {
                let (parent, child) = (stored(database, &key.text(0)), stored(&key.text(1), &key.text(2)));
                if tables.contains(&parent) && !tables.contains(&child) {
                    ties.push(format!("{child} has the foreign key {} to {parent}", key.text(3)));
                }
            }
            let triggers = format!(
                "SELECT event_object_table, trigger_name FROM information_schema.triggers \
                 WHERE event_object_schema = {name}"
            );
            for trigger in if self.server.is_polardbx() { Vec::new() } else { self.rows(&triggers).await? } {
                let table = stored(database, &trigger.text(0));
                ties.extend(tables.contains(&table).then(|| format!("{table} has the trigger {}", trigger.text(1))));
            }
        }
        Ok(ties)
    }
}
