//! A new database every time.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use penstock_core::{ErrorKind, Result};
use penstock_model::EventLevel;
use penstock_transform::shape::placing::stamp;

use super::ledger::Copy;
use super::steps::Steps;

impl Steps<'_> {
    pub async fn plan_new_databases(&mut self) -> Result<()> {
        let plain = BTreeSet::from_iter(self.attempt.task.rules.arriving_objects().into_iter().map(|it| it.database));
        let mut time = self.round.at.datetime();
        let (stamp, databases) = loop {
            let stamp = stamp(time);
            let databases: Vec<_> = plain.iter().map(|name| format!("{name}{stamp}")).collect();
            // The clocks go back once a year.
            if !self.ledger.made.iter().flatten().any(|made| databases.contains(made)) {
                break (stamp, databases);
            }
            time = time.saturating_add(SignedDuration::from_secs(1));
        };
        for name in &databases {
            if self.destination.has_database(name).await? {
                return Err(ErrorKind::TableExists
                    .because(format!("The destination has a database {name}, which this task did not make"))
                    .with_remedy("Run the task again, or give its databases another name at the destination."));
            }
        }
        self.ledger.copy = Some(Copy::NewDatabases { stamp, databases });
        Ok(())
    }

    /// From here on they are complete.
    pub fn note_new_databases(&mut self) {
        let is_new = |copy: &mut Copy| matches!(copy, Copy::NewDatabases { .. });
        if let Some(Copy::NewDatabases { databases, .. }) = self.ledger.copy.take_if(is_new) {
            self.ledger.made.push(databases.clone());
            self.ledger.tally.databases = databases;
        }
    }

    pub async fn drop_old_databases(&mut self) -> Result<()> {
        let Some(keep) = self.method.keep else { return Ok(()) };
        // Those that the user has dropped do not count, and their names are no longer the task's.
        for place in (0..self.ledger.made.len()).rev() {
            for name in self.ledger.made[place].clone() {
                if !self.destination.has_database(&name).await? {
                    self.ledger.made[place].retain(|made| *made != name);
                }
            }
        }
        self.ledger.made.retain(|databases| !databases.is_empty());
        while self.ledger.made.len() > keep as usize {
            let oldest = self.ledger.made.remove(0);
            self.drop_databases(&oldest).await?;
            self.commit().await?;
            self.attempt.task.monitor.event(EventLevel::Info, format!("Dropped: {}.", oldest.join(", ")));
        }
        Ok(())
    }
}
