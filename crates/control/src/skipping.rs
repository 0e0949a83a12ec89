//! Going on without a row that the destination refuses, and the list of such rows.

use std::sync::Arc;

use penstock_model::{EventLevel, Problem, RowSkip, SkippedRow, TaskDefinition, TaskState};

use crate::{Control, Error, runtime};

/// With a header, oldest first.
pub async fn skipped_csv(task: &TaskDefinition) -> Result<String, Problem> {
    Ok(as_csv(&penstock_engine::skipped_rows(&*runtime::destination(task), task.id()).await?))
}

fn as_csv(rows: &[SkippedRow]) -> String {
    let record = |it: &SkippedRow| {
        let time = jiff::Timestamp::from_millisecond(it.at_ms).unwrap_or_default().to_string();
        let operation = if it.is_delete { "delete" } else { "write" };
        [&time, &it.row.database, &it.row.table, operation, &it.row.key, &it.values, &it.row.cause].map(as_text)
    };
    let header = ["time", "database", "table", "operation", "key", "values", "cause"].map(String::from);
    let mut writer = csv::Writer::from_writer(Vec::new());
    // Records of one length cannot fail to reach memory.
    std::iter::once(header).chain(rows.iter().map(record)).for_each(|record| drop(writer.write_record(record)));
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into()
}

/// A spreadsheet would run it as a formula.
pub(crate) fn as_text(field: &str) -> String {
    if field.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{field}") } else { field.into() }
}

impl Control {
    /// A failed task is resumed for it.
    pub async fn skip_row(self: &Arc<Self>, id: &str, skip: RowSkip) -> Result<(), Error> {
        self.require_sync(id).await?;
        self.change(id, |control, mut task| async move {
            if task.state == TaskState::Draft {
                return Err(Error::NotStarted);
            }
            let (table, tables) =
                (format!("{}.{}", skip.database, skip.table), control.progress(&task.id).await?.tables);
            if task.state == TaskState::Finished
                || !tables.iter().any(|it| it.database == skip.database && it.table == skip.table)
            {
                return Err(Error::NoSuchTable(table));
            }
            let message = match skip.key {
                Some(_) => format!("Chose to skip a row of {table} that the destination refuses."),
                None => format!("Chose to skip every row of {table} that the destination refuses."),
            };
            task.form.skip_rows.retain(|earlier| *earlier != skip);
            task.form.skip_rows.push(skip);
            control.store.put_form(&task.id, &task.form).await?;
            control.note(&task.id, EventLevel::Warning, message).await;
            control.restart(task, false).await
        })
        .await
    }

    /// With the task's name.
    pub async fn export_skipped(&self, id: &str) -> Result<(String, String), Error> {
        let task = self.definition(&self.task(id).await?)?;
        Ok((task.name.clone(), skipped_csv(&task).await?))
    }
}

#[cfg(test)]
mod tests {
    use penstock_model::RefusedRow;

    use super::*;

    #[test]
    fn every_field_stays_text() {
        let row =
            RefusedRow { database: "=cmd()".into(), table: "a,b".into(), key: "k = \"\n".into(), cause: "c".into() };
        let text = as_csv(&[SkippedRow { row, at_ms: 0, is_delete: true, values: String::new() }]);
        assert!(text.ends_with("\n1970-01-01T00:00:00Z,'=cmd(),\"a,b\",delete,\"k = \"\"\n\",,c\n"), "{text}");
    }
}
