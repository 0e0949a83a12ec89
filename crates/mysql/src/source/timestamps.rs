//! What timestamp differentials ask of the source.

use std::time::Duration;

use penstock_core::{ColumnType, DateTime, ErrorKind, Result, Since, Table, Value};
use penstock_sql::{quote, quote_table};

use super::text_row;
use crate::connection::Connection;
use crate::literal::format_datetime;

/// A zero date says as little as NULL does.
pub(super) fn condition(table: &Table, Since { column, moment }: Since) -> String {
    let (name, is_nullable) = (quote(&table.columns[column].name), table.columns[column].nullable);
    let or_null = if is_nullable { format!(" OR {name} IS NULL") } else { String::new() };
    format!("({name} >= '{}' OR {name} = 0{or_null})", format_datetime(&moment))
}

impl Connection {
    pub async fn latest(&mut self, table: &Table, column: usize) -> Result<Option<DateTime>> {
        let (name, column) = (quote_table(&table.name), &table.columns[column]);
        // The session's zone is UTC, and a DATETIME is most likely in the server's.
        let now = match column.kind {
            ColumnType::Timestamp { .. } => "NOW(6)".into(),
            _ => format!("'{}'", self.in_zone("@@global.time_zone", "SELECT NOW(6)").await?.text(0)),
        };
        let latest = self.row(&format!("SELECT MAX({0}) FROM {name} WHERE {0} <= {now}", quote(&column.name))).await?;
        Ok(match text_row::value(latest.bytes(0).into(), &column.kind) {
            Some(Value::DateTime(moment)) => Some(moment),
            _ => None,
        })
    }

    pub async fn utc_offset_minutes(&mut self) -> Result<i64> {
        let offset = "SELECT ROUND(TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW()) / 60)";
        Ok(self.in_zone("@@global.time_zone", offset).await?.number(0).unwrap_or(0))
    }

    pub async fn oldest_open(&mut self) -> Result<Option<Duration>> {
        // Its transactions are on many nodes, with clocks of their own.
        if self.server.is_polardbx() {
            return Ok(None);
        }
        // A statement has its time before it joins InnoDB, so the statements are looked at first.
        let statements = "SELECT MAX(time) FROM information_schema.processlist WHERE command IN ('Query', 'Execute')";
        let statement = self.row(statements).await?.number(0);
        // InnoDB's list is a cache, which is renewed only after it has not been read for 100 ms.
        tokio::time::sleep(Duration::from_millis(120)).await;
        let transactions =
            "SELECT UNIX_TIMESTAMP() - MIN(UNIX_TIMESTAMP(trx_started)) FROM information_schema.innodb_trx";
        match self.in_zone("'SYSTEM'", transactions).await {
            Ok(transaction) => Ok(Some(Duration::from_secs(transaction.number(0).max(statement).unwrap_or(0)))),
            Err(error) if error.kind() == ErrorKind::AccessDenied => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn in_zone(&mut self, zone: &str, query: &str) -> Result<crate::connection::Fields> {
        self.run(&format!("SET time_zone = {zone}")).await?;
        let row = self.row(query).await;
        self.run("SET time_zone = '+00:00'").await.and(row)
    }
}
