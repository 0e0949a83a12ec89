//! A task's events, and apart from them the source's DDL statements.

use penstock_model::TaskEvent;
use penstock_model::console::DdlHistory;
use sqlx::types::Json;
use sqlx::{Result, query, query_scalar};

use super::Store;

const EVENTS_KEPT: u32 = 500;
const STATEMENTS_KEPT: u32 = 1000;
const STATEMENT_BYTES: usize = 16 << 10;

impl Store {
    /// Newest first.
    pub async fn events(&self, id: &str) -> Result<Vec<TaskEvent>> {
        let select = query_scalar("SELECT event FROM events WHERE task_id = ? ORDER BY id DESC").bind(id);
        let events: Vec<Json<TaskEvent>> = select.fetch_all(&self.0).await?;
        Ok(events.into_iter().map(|event| event.0).collect())
    }

    pub async fn ddl_history(&self, id: &str, page: usize) -> Result<DdlHistory> {
        let skipped = i64::try_from(page.saturating_mul(DdlHistory::PAGE_SIZE)).unwrap_or(i64::MAX);
        let select = query_scalar("SELECT event FROM ddl_history WHERE task_id = ? ORDER BY id DESC LIMIT ? OFFSET ?");
        let statements: Vec<Json<TaskEvent>> =
            select.bind(id).bind(DdlHistory::PAGE_SIZE as i64).bind(skipped).fetch_all(&self.0).await?;
        let count = query_scalar("SELECT count(*) FROM ddl_history WHERE task_id = ?").bind(id);
        let total: i64 = count.fetch_one(&self.0).await?;
        Ok(DdlHistory { statements: statements.into_iter().map(|it| it.0).collect(), total: total as usize })
    }

    /// Drops the task's oldest events and statements beyond their limits.
    pub async fn add_events(&self, id: &str, events: &[TaskEvent]) -> Result<()> {
        let mut transaction = self.0.begin().await?;
        for event in events {
            let insert = match event.ddl {
                None => query("INSERT INTO events (event, task_id) VALUES (?, ?)").bind(Json(event)),
                Some(_) => query("INSERT INTO ddl_history (event, task_id) VALUES (?, ?)").bind(Json(shortened(event))),
            };
            insert.bind(id).execute(&mut *transaction).await?;
        }
        let trim = query(
            "DELETE FROM events WHERE task_id = ?1
             AND id <= (SELECT id FROM events WHERE task_id = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
        );
        trim.bind(id).bind(EVENTS_KEPT).execute(&mut *transaction).await?;
        let trim = query(
            "DELETE FROM ddl_history WHERE task_id = ?1
             AND id <= (SELECT id FROM ddl_history WHERE task_id = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
        );
        trim.bind(id).bind(STATEMENTS_KEPT).execute(&mut *transaction).await?;
        transaction.commit().await
    }
}

fn shortened(event: &TaskEvent) -> TaskEvent {
    let mut event = event.clone();
    if event.message.len() > STATEMENT_BYTES {
        event.message.replace_range(event.message.floor_char_boundary(STATEMENT_BYTES).., "…");
    }
    event
}

#[cfg(test)]
mod tests {
    use penstock_model::{DdlOutcome, EventLevel};

    use super::*;

    fn event(at_ms: i64) -> TaskEvent {
        TaskEvent { at_ms, level: EventLevel::Info, message: String::new(), ddl: None }
    }

    #[tokio::test]
    async fn each_task_keeps_its_newest_events() {
        let folder = tempfile::tempdir().unwrap();
        let control = crate::Control::open(folder.path()).await.unwrap();
        let (quiet, busy) = (control.create_draft().await.unwrap(), control.create_draft().await.unwrap());
        control.store.add_events(&quiet, &[event(0)]).await.unwrap();
        control.store.add_events(&busy, &(1..=600).map(event).collect::<Vec<_>>()).await.unwrap();
        assert_eq!(control.store.events(&busy).await.unwrap(), (101..=600).rev().map(event).collect::<Vec<_>>());
        assert_eq!(control.store.events(&quiet).await.unwrap(), [event(0)]);
    }

    #[tokio::test]
    async fn statements_are_bounded_and_paged_apart_from_events() {
        let folder = tempfile::tempdir().unwrap();
        let control = crate::Control::open(folder.path()).await.unwrap();
        let (id, store) = (control.create_draft().await.unwrap(), &control.store);
        let statement = |at_ms| TaskEvent { ddl: Some(DdlOutcome::Applied), ..event(at_ms) };
        let long = TaskEvent { message: "表".repeat(STATEMENT_BYTES), ..statement(1100) };
        let all = (1..1100).map(statement).chain([long]).chain((1..=600).map(event));
        store.add_events(&id, &all.collect::<Vec<_>>()).await.unwrap();

        let (first, last) = (store.ddl_history(&id, 0).await.unwrap(), store.ddl_history(&id, 99).await.unwrap());
        assert_eq!((first.total, last.statements.last()), (1000, Some(&statement(101))));
        assert_eq!(first.statements[0].message, "表".repeat(STATEMENT_BYTES / 3) + "…");
        assert_eq!(store.ddl_history(&id, usize::MAX).await.unwrap().statements, []);
        assert!(store.events(&id).await.unwrap().iter().all(|it| it.ddl.is_none()));
    }
}
