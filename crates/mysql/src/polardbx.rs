//! What only PolarDB-X is asked.

use std::time::Duration;

use penstock_core::{ErrorKind, Position, Result, TableName};
use penstock_sql::quote;
use tokio::time::Instant;

use crate::connection::Connection;
use crate::errors::NO_SUCH_OBJECT;

/// The last release that carries the name of 1.0, or DRDS.
const LAST_OF_FIRST_GENERATION: [u32; 3] = [5, 4, 12];
const POLL: Duration = Duration::from_millis(200);
const LONGEST_TRAIL: Duration = Duration::from_secs(60);
/// The binlog's TSO goes on with a transaction's id and more.
const TSO_DIGITS: usize = 19;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Generation {
    First,
    Second,
}

/// With the release, from a version such as `5.7.25-TDDL-5.4.19-20241031`. The Standard Edition is a MySQL.
pub(crate) fn recognize(version: &str) -> Option<(Generation, &str)> {
    let mut parts = version.split('-').skip_while(|part| !matches!(*part, "TDDL" | "PXC"));
    let (mark, release) = (parts.next()?, parts.next().unwrap_or_default());
    let numbers: Vec<u32> = release.split('.').take(3).map_while(|part| part.parse().ok()).collect();
    let is_first = mark == "TDDL" && numbers[..] <= LAST_OF_FIRST_GENERATION[..];
    Some((if is_first { Generation::First } else { Generation::Second }, release))
}

impl Connection {
    pub async fn has_foreign_keys(&mut self) -> Result<bool> {
        if !self.server.is_polardbx() {
            return Ok(true);
        }
        let value = self.row("SHOW VARIABLES LIKE 'enable_foreign_key'").await?.text(1).to_lowercase();
        Ok(matches!(value.as_str(), "true" | "on" | "1"))
    }

    /// Whether it exists, in the older mode that has no PARTITION BY KEY.
    pub async fn is_in_drds_mode(&mut self, database: &str) -> Result<bool> {
        let shown = self.rows_unless(&format!("SHOW CREATE DATABASE {}", quote(database)), NO_SUCH_OBJECT).await?;
        Ok(shown.iter().flatten().any(|row| row.text(1).to_lowercase().replace(' ', "").contains("mode='drds'")))
    }

    /// The binlog is merged from the data nodes' after the commits. Waits until it holds every commit so far, and
    /// returns its files' base name and its end.
    pub async fn caught_up_binlog_end(&mut self) -> Result<(String, Position)> {
        let refused = |cause: &str| {
            let remedy = "Make sure that the instance's CDC nodes run and keep up, then resume the task.";
            ErrorKind::SourceRefused.because(cause).with_remedy(remedy)
        };
        let now = self.row("SELECT TSO_TIMESTAMP()").await?.number::<u64>(0);
        let (now, deadline) = (now.ok_or_else(|| refused("PolarDB-X gave no TSO"))?, Instant::now() + LONGEST_TRAIL);
        while Instant::now() < deadline {
            let status = self.row("SHOW FULL MASTER STATUS").await?;
            let reached = status.text(2).get(..TSO_DIGITS).and_then(|digits| digits.parse::<u64>().ok());
            if reached.is_some_and(|reached| reached >= now) {
                return self.locate(&status.text(0), status.number(1));
            }
            tokio::time::sleep(POLL).await;
        }
        Err(refused(&format!("PolarDB-X's binlog trails its commits by more than {} s", LONGEST_TRAIL.as_secs())))
    }

    /// DDL runs as a job, which can outlive its connection and so its named lock. Changes the default database.
    pub async fn await_ddl_jobs(&mut self, table: &TableName) -> Result<()> {
        if self.rows_unless(&format!("USE {}", quote(&table.database)), NO_SUCH_OBJECT).await?.is_none() {
            return Ok(());
        }
        loop {
            let jobs = self.rows("SHOW DDL").await?;
            let is_ours =
                |job: &&crate::connection::Fields| TableName::new(job.text(1), job.text(2)).eq_ignoring_case(table);
            let Some(job) = jobs.iter().find(is_ours) else { return Ok(()) };
            let (id, state) = (job.text(0), job.text(5));
            if state.contains("PAUSED") {
                return Err(ErrorKind::DestinationRefused
                    .because(format!("DDL job {id} on {table} is {state} at the destination"))
                    .with_remedy(format!("Run CONTINUE DDL {id} or CANCEL DDL {id} there, then resume the task.")));
            }
            tokio::time::sleep(5 * POLL).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_release_tells_the_generation_and_the_prefix_nothing() {
        assert_eq!(recognize("5.7.25-TDDL-5.4.19-20241031"), Some((Generation::Second, "5.4.19")));
        assert_eq!(recognize("8.0.32-PXC-5.4.12-SNAPSHOT"), Some((Generation::Second, "5.4.12")));
        assert_eq!(recognize("5.6.29-TDDL-5.4.12-16315258"), Some((Generation::First, "5.4.12")));
        assert_eq!(recognize("8.0.32-X-Cluster-8.4.19"), None);
    }
}
