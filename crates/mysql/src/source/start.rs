//! Where a stream without a copy begins, if not at the present.

use jiff::Timestamp;
use penstock_core::{ErrorKind, Position, Result};
use penstock_model::{BinlogPosition, Endpoint};

use super::Resume;
use crate::connection::Connection;

#[derive(Clone)]
pub(crate) enum Start {
    Position(BinlogPosition),
    Time(Timestamp),
}

impl Start {
    pub async fn locate(
        &self,
        connection: &mut Connection,
        endpoint: &Endpoint,
        resume: &Resume,
        present: Position,
    ) -> Result<Position> {
        let start = match self {
            Self::Position(start) => start,
            Self::Time(time) => return connection.position_at(endpoint, *time, present).await,
        };
        let (base, chosen) = connection.locate(&start.file, Some(start.offset))?;
        let files = connection.rows("SHOW BINARY LOGS").await?;
        let is_there = files.iter().any(|it| it.text(0) == start.file && it.number(1) >= Some(start.offset));
        if start.server.as_ref().is_some_and(|it| *it != resume.server) {
            let cause = format!("binlog_start belongs to another server than {}", endpoint.address());
            return Err(ErrorKind::SourceChanged.because(cause));
        } else if !is_there || base != resume.base {
            return Err(ErrorKind::LogGone.because(format!("The source's binlog does not hold {start}")));
        }
        Ok(chosen)
    }
}
