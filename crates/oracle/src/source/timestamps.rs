//! What timestamp differentials ask of the source.

use std::time::Duration;

use penstock_core::{DateTime, ErrorKind, Result, Row, RowFilter, Since, Table, Value};
use penstock_sql::oracle::{ColumnSchema, DataType, TimeZoneKind};
use tokio::sync::mpsc;

use super::reading::qualified;
use super::{Reading, Session};
use crate::connection::{NO_SUCH_OBJECT, quote};
use crate::source_table::{SourceTable, result_value, selected};

fn timestamp(table: &SourceTable, column: usize) -> Result<&ColumnSchema> {
    table.source_column(column).ok_or_else(|| ErrorKind::Internal.because("A ROWID was taken for a timestamp"))
}

impl Session {
    pub(super) async fn send_since(
        &mut self,
        layout: &Table,
        Since { column, moment }: Since,
        filter: Option<&RowFilter>,
        batches: mpsc::Sender<Vec<Row>>,
    ) -> Result<()> {
        let table = &self.reader_of(layout).await?;
        let name = format!("t.{}", quote(&timestamp(table, column)?.name));
        let moment = table.literal(column, &Value::DateTime(moment))?;
        // An index holds no NULLs, so they get a query of their own. A row that moves between the two is read twice.
        let without_time = layout.columns[column].nullable.then(|| format!("{name} IS NULL"));
        for rows in without_time.into_iter().chain([format!("{name} >= {moment}")]) {
            let condition =
                &Vec::from_iter([rows].into_iter().chain(filter.map(|it| table.condition(it)))).join(" AND ");
            self.send_rows(Reading { table, scn: None, condition }, &batches).await?;
        }
        Ok(())
    }

    pub(super) async fn latest_of(&mut self, layout: &Table, column: usize) -> Result<Option<DateTime>> {
        let table = SourceTable::of(layout)?;
        let column = timestamp(&table, column)?;
        let has_zone =
            matches!(column.data_type, DataType::Timestamp { zone: TimeZoneKind::With | TimeZoneKind::Local, .. });
        let (name, now) = (quote(&column.name), if has_zone { "SYSTIMESTAMP" } else { "SYSDATE" });
        let latest = format!("SELECT MAX({name}) AS {name} FROM {} WHERE {name} <= {now}", qualified(&table));
        let mut row = self.connection.row(&format!("SELECT {} FROM ({latest}) t", selected(column)), &[]).await?;
        // Nanoseconds would make it text, and the overlap covers them.
        if let Some(crate::connection::Cell::Text(text)) = row.0.first_mut()
            && let Some(point) = text.find('.').filter(|point| text.is_char_boundary(point + 10))
        {
            text.replace_range(point + 7..point + 10, "000");
        }
        Ok(match row.0.pop().and_then(|cell| result_value(cell, &column.data_type)) {
            Some(Value::DateTime(moment)) => Some(moment),
            _ => None,
        })
    }

    pub(super) async fn minutes_ahead_of_utc(&mut self) -> Result<i64> {
        // With a day added, it is never negative.
        let sql = "SELECT ROUND((SYSDATE + 1 - CAST(SYS_EXTRACT_UTC(SYSTIMESTAMP) AS DATE)) * 1440) FROM DUAL";
        Ok(self.connection.row(sql, &[]).await?.number(0).map_or(0, |minutes: u64| minutes as i64 - 1440))
    }

    pub(super) async fn oldest_transaction(&mut self) -> Result<Option<Duration>> {
        let sql =
            "SELECT CEIL((SYSDATE - MIN(TO_DATE(START_TIME, 'MM/DD/RR HH24:MI:SS'))) * 86400) FROM GV$TRANSACTION";
        match self.connection.row(sql, &[]).await {
            Err(failure) if failure.is(&[NO_SUCH_OBJECT]) => Ok(None),
            row => Ok(Some(Duration::from_secs(row?.number(0).unwrap_or(0)))),
        }
    }
}
