//! Finds where a stream begins that is to start at a time.

use jiff::Timestamp;
use penstock_core::{ErrorKind, Position, Result};
use penstock_model::Endpoint;

use super::cursor::unreadable;
use super::stretch::{Stretch, begins_transaction};
use crate::connection::Connection;

/// A caller who means "now" has a clock of its own.
const CLOCK_SKEW_SECONDS: i64 = 60;

async fn creation_second(endpoint: &Endpoint, file: &str, end: Position) -> Result<i64> {
    let first = Stretch::open(endpoint, file, end).await?.next().await?;
    let (_, description) = first.ok_or_else(|| unreadable(format!("The binlog {file} is empty")))?;
    Ok(description.header().timestamp().into())
}

impl Connection {
    /// The newest file that was begun before `time`. No earlier one holds anything of that time.
    pub async fn binlog_file_at(&mut self, endpoint: &Endpoint, time: Timestamp) -> Result<String> {
        if self.server.is_polardbx() {
            let refusal = ErrorKind::Unsupported.because("PolarDB-X's binlog cannot be searched by time");
            return Err(refusal.with_remedy("Give a file and an offset, as binlog_start."));
        }
        let now = self.row("SELECT UNIX_TIMESTAMP()").await?.number::<i64>(0).unwrap_or(0);
        if time.as_second() > now + CLOCK_SKEW_SECONDS {
            let refusal = ErrorKind::SourceRefused.because(format!("The source's clock has not reached {time}"));
            return Err(refusal.with_remedy("Choose an earlier time, and check its time zone."));
        }
        let files = Vec::from_iter(self.rows("SHOW BINARY LOGS").await?.iter().map(|row| row.text(0)));
        let (_, end) = self.binlog_end().await?;
        let (mut candidates, mut found) = (files.as_slice(), None);
        while let Some(file) = candidates.get(candidates.len() / 2) {
            let (older, from_file) = candidates.split_at(candidates.len() / 2);
            if creation_second(endpoint, file, end).await? < time.as_second() {
                (candidates, found) = (&from_file[1..], Some(file.clone()));
            } else {
                candidates = older;
            }
        }
        found.ok_or_else(|| {
            ErrorKind::LogGone
                .because(format!("The source's binlog does not reach back to {time}"))
                .with_remedy("Choose a later time, or add the full phase.")
        })
    }

    /// The start of the first transaction that is dated `time` or later, or else `end`.
    pub async fn position_at(&mut self, endpoint: &Endpoint, time: Timestamp, end: Position) -> Result<Position> {
        let mut stretch = Stretch::open(endpoint, &self.binlog_file_at(endpoint, time).await?, end).await?;
        while let Some((start, event)) = stretch.next().await? {
            // This event is written at the commit, and has the same date.
            if begins_transaction(&event) && i64::from(event.header().timestamp()) >= time.as_second() {
                return Ok(start);
            }
        }
        Ok(end)
    }
}
