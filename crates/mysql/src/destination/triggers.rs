//! A trigger at the destination would fire on rows that the source's own triggers have already made what they are.

use std::time::{Duration, Instant};

use penstock_core::{ErrorKind, Result, TableName};
use penstock_sql::string_literal;

use crate::connection::Connection;

/// Asking about one table costs as much as copying a small one.
const TABLES_ASKED_SINGLY: usize = 20;
const TRUSTED_FOR: Duration = Duration::from_secs(5);

/// A session that meets many tables asks about a whole database at once.
#[derive(Default)]
pub(super) struct TriggerGuard {
    tables_met: usize,
    /// A database, when it was looked at, and whether it had a trigger.
    survey: Option<(String, Instant, bool)>,
}

impl TriggerGuard {
    pub async fn require_none(&mut self, connection: &mut Connection, table: &TableName) -> Result<()> {
        if connection.server.is_polardbx() {
            return Ok(());
        }
        let [database, name] = [&table.database, &table.table].map(|part| string_literal(part));
        let triggers =
            format!("SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema = {database}");
        self.tables_met += 1;
        self.survey.take_if(|(surveyed, at, _)| *surveyed != table.database || at.elapsed() > TRUSTED_FOR);
        if self.survey.is_none() && self.tables_met > TABLES_ASKED_SINGLY {
            let has_any = !connection.rows(&format!("{triggers} LIMIT 1")).await?.is_empty();
            (self.survey, self.tables_met) = (Some((table.database.clone(), Instant::now(), has_any)), 0);
        }
        if let Some((.., false)) = self.survey {
            return Ok(());
        }
        let found = connection.rows(&format!("{triggers} AND event_object_table = {name}")).await?.pop();
        let Some(trigger) = found else { return Ok(()) };
        let cause = format!("Writing {table}: its trigger {} would fire on replicated rows", trigger.text(0));
        Err(ErrorKind::DestinationRefused.because(cause).with_remedy("Drop the trigger until the task has finished."))
    }
}
