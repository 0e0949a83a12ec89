//! Reads a table's rows, as they are or as they were at an SCN. It takes no lock.

use std::mem;
use std::ops::ControlFlow;
use std::sync::Arc;

use penstock_core::{Result, Row, gather, row_weight};
use tokio::sync::mpsc;

use super::Session;
use crate::connection::{Connection, Fields, quote};
use crate::source_table::SourceTable;

const BATCH_BYTES: usize = 1 << 20;
/// The thin driver parses a reply anew on every packet, so larger arrays are slower.
const ARRAY_ROWS: u32 = 1000;
const ARRAY_ROWS_WITH_LOBS: u32 = 20;

pub(crate) struct Reading<'a> {
    pub table: &'a Arc<SourceTable>,
    /// `None` is the present.
    pub scn: Option<u64>,
    /// On the alias `t`. Empty for every row.
    pub condition: &'a str,
}

pub(super) fn qualified(table: &SourceTable) -> String {
    format!("{}.{}", quote(&table.schema.owner), quote(&table.schema.name))
}

/// For the rows with these values of the identity.
pub(crate) fn key_condition(table: &SourceTable, keys: &[Row]) -> Result<String> {
    let columns = table.key_columns();
    let literals = |key: &Row| -> Result<Vec<_>> {
        key.iter().enumerate().map(|(part, value)| table.key_literal(part, value)).collect()
    };
    let keys = keys.iter().map(literals).collect::<Result<Vec<_>>>()?;
    if let [column] = &columns[..] {
        return Ok(format!("{column} IN ({})", keys.concat().join(", ")));
    }
    let matches = |key: &Vec<String>| {
        columns.iter().zip(key).map(|(column, value)| format!("{column} = {value}")).collect::<Vec<_>>().join(" AND ")
    };
    Ok(keys.iter().map(matches).collect::<Vec<_>>().join(" OR "))
}

#[derive(Default)]
struct Batch {
    rows: Vec<Row>,
    weight: usize,
    rounded: u64,
}

impl Connection {
    /// Ends early if the receiver is dropped. Returns how many values `convert` has counted as rounded.
    pub async fn send_rows(
        &mut self,
        sql: &str,
        has_lobs: bool,
        convert: impl Fn(Fields, &mut u64) -> Result<Row> + Send + 'static,
        batches: &mpsc::Sender<Vec<Row>>,
    ) -> Result<u64> {
        let (array_rows, sender) = (if has_lobs { ARRAY_ROWS_WITH_LOBS } else { ARRAY_ROWS }, batches.clone());
        let collect = move |batch: &mut Batch, fields: Fields| {
            let row = convert(fields, &mut batch.rounded)?;
            batch.weight += row_weight(&row);
            batch.rows.push(row);
            if batch.weight >= BATCH_BYTES {
                batch.weight = 0;
                if sender.blocking_send(mem::take(&mut batch.rows)).is_err() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        };
        let last = self.scan(sql, &[], array_rows, Batch::default(), collect).await?;
        if !last.rows.is_empty() {
            // A receiver that has gone has an error of its own to report.
            let _ = batches.send(last.rows).await;
        }
        Ok(last.rounded)
    }
}

impl Session {
    /// Ends early if the receiver is dropped.
    pub async fn send_rows(&mut self, reading: Reading<'_>, batches: &mpsc::Sender<Vec<Row>>) -> Result<()> {
        let Reading { table, scn, condition } = reading;
        self.connection.require_readable(&table.schema).await?;
        // Left to itself, the optimizer may scan the whole table for each range.
        let hint = if condition.starts_with("t.ROWID") { "/*+ ROWID(t) */ " } else { "" };
        let moment = scn.map(|scn| format!(" AS OF SCN {scn}")).unwrap_or_default();
        let filter = if condition.is_empty() { "" } else { " WHERE " };
        let sql =
            format!("SELECT {hint}{} FROM {}{moment} t{filter}{condition}", table.select_list(), qualified(table));
        let (has_lobs, table) = (table.has_lobs(), table.clone());
        let read = move |fields, rounded: &mut u64| table.read(fields, rounded);
        self.context.observer.rounded(self.connection.send_rows(&sql, has_lobs, read, batches).await?);
        Ok(())
    }

    /// For a few rows.
    pub async fn fetch_rows(&mut self, reading: Reading<'_>) -> Result<Vec<Row>> {
        gather(|batches| async move { self.send_rows(reading, &batches).await }).await
    }
}
