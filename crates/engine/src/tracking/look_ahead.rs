//! A table from outside the selection has no history, and subscribers cannot have it copied. Its present definition
//! serves for its earlier rows too, if the log shows no DDL on it in between.

use penstock_core::{Result, SchemaChange, TableFate, TableName};

use super::Feed;
use crate::Task;
use crate::capture::{Seen, Watching};

/// Returns whether the feed's catalog now has the table.
pub(super) async fn adopt(task: &Task, feed: &Feed, table: &TableName) -> Result<bool> {
    let (from, catalog) = feed.writer().resume_point();
    let mut source = task.source.connect(task.expected_server(Some(&from)).as_ref()).await?;
    let Some((definition, _)) = source.describe(table).await? else { return Ok(false) };
    let (until, mut has_changed) = (source.head().await?.position, false);
    let mut scout = Watching::new(|seen| {
        if let Seen::Schema(change, at) = seen {
            has_changed |= change.as_logged.is_some() && change.involved.contains(table) && at <= until;
        }
        (has_changed || matches!(seen, Seen::Position(at) if at >= until)).then_some(!has_changed)
    });
    let Err(error) = task.source.capture(&task.selection, from.clone(), catalog, &mut scout).await;
    let is_unchanged = scout.verdict.ok_or(error)?;
    if is_unchanged {
        let tables = vec![(table.clone(), TableFate::Known(definition.layout))];
        feed.writer().append_schema_change(&SchemaChange { tables, ..SchemaChange::default() }, from, 0)?;
    }
    Ok(is_unchanged)
}
