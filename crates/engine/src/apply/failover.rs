//! The stream passes from one server's log to another's. Positions in the first mean nothing in the second.

use penstock_core::{Bookmark, Position, Result};
use penstock_model::EventLevel;

use super::Applier;
use crate::record::{TableRecord, TableState};
use crate::schema::mark_stale;

impl Applier<'_> {
    /// Before the first transaction from the new server, which ends at `first`.
    pub(super) async fn follow_failover(&mut self, first: &Bookmark) -> Result<()> {
        let (task, last) = (self.attempt.task.clone(), self.reached.0.position);
        let is_old = |position: Position| position.generation() < first.position.generation();
        // What the old server showed beyond its last captured change may come again, or never.
        let saw_more = |record: &TableRecord| match record.state {
            TableState::InWindow { window, .. } if is_old(window.from) && window.to > last => true,
            _ => record.read_until.is_some_and(|read| is_old(read) && read > last),
        };
        let may_repeat_ddl = self.checkpoint.intent().is_some();
        let exposed =
            self.checkpoint.names_where(|record| record.is_followed() && (may_repeat_ddl || saw_more(record)));
        self.commit().await?;
        self.source = None;
        self.judge = Default::default();
        let place = task.source.locate(first);
        task.monitor.event(EventLevel::Warning, format!("The source has failed over. The stream goes on at {place}."));
        if !exposed.is_empty() {
            mark_stale(&task, self.checkpoint, exposed, "a failover before the stream had caught up")?;
            self.checkpoint.put(crate::checkpoint::Entry::Intent(None));
            self.has_stale_tables = true;
            self.commit().await?;
        }
        Ok(())
    }
}
