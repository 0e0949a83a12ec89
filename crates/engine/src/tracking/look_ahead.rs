//! A table from outside the selection has no history, and subscribers cannot have it copied. Its present definition
//! serves for its earlier rows too, if the log shows no DDL on it in between.

use async_trait::async_trait;
use penstock_core::{
    Bookmark, ChangeSink, ErrorKind, Position, Result, RowChanges, SchemaChange, TableFate, TableName, TransactionId,
};

use super::Feed;
use crate::Task;

/// Returns whether the feed's catalog now has the table.
pub(super) async fn adopt(task: &Task, feed: &Feed, table: &TableName) -> Result<bool> {
    let (from, catalog) = feed.writer().resume_point();
    let mut source = task.source.connect(task.expected_server(Some(&from)).as_ref()).await?;
    let Some((definition, _)) = source.describe(table).await? else { return Ok(false) };
    let mut scout = Scout { table, until: source.head().await?.position, is_unchanged: None };
    let Err(error) = task.source.capture(&task.selection, from.clone(), catalog, &mut scout).await;
    let is_unchanged = scout.is_unchanged.ok_or(error)?;
    if is_unchanged {
        let tables = vec![(table.clone(), TableFate::Known(definition.layout))];
        feed.writer().append_schema_change(&SchemaChange { tables, ..SchemaChange::default() }, from, 0)?;
    }
    Ok(is_unchanged)
}

/// Ends capture as soon as it has its answer.
struct Scout<'a> {
    table: &'a TableName,
    until: Position,
    is_unchanged: Option<bool>,
}

#[async_trait]
impl ChangeSink for Scout<'_> {
    fn push(&mut self, _: TransactionId, _: &RowChanges) -> Result<()> {
        Ok(())
    }

    fn savepoint(&mut self, _: TransactionId) -> u64 {
        0
    }

    fn roll_back_to(&mut self, _: TransactionId, _: u64) -> Result<()> {
        Ok(())
    }

    fn discard(&mut self, _: TransactionId) {}

    fn leave_out(&mut self, _: &TableName, _: &str) -> Result<()> {
        Ok(())
    }

    async fn commit(&mut self, _: TransactionId, end: Bookmark, _: i64) -> Result<()> {
        self.advance(end);
        self.flush()
    }

    async fn change_schema(&mut self, change: SchemaChange, end: Bookmark, _: i64) -> Result<()> {
        if change.as_logged.is_some() && change.involved.contains(self.table) && end.position <= self.until {
            self.is_unchanged = Some(false);
        }
        self.advance(end);
        self.flush()
    }

    fn advance(&mut self, end: Bookmark) {
        if end.position >= self.until {
            self.is_unchanged.get_or_insert(true);
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.is_unchanged.map_or(Ok(()), |_| Err(ErrorKind::Internal.because("The log has been read far enough")))
    }

    fn tick(&mut self) -> Result<()> {
        self.flush()
    }
}
