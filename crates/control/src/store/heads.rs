//! What the pages read every second. A form or a progress of 10,000 tables is parsed once, and then kept.

use std::sync::Arc;

use penstock_model::console::{ConnectionForm, TaskForm, TaskLink};
use penstock_model::{Problem, Progress, TaskState};
use sqlx::types::Json;
use sqlx::{Result, query, query_as, query_scalar};

use super::Store;
use crate::control::ByTask;

/// Every write goes through to here, and a read only fills what is missing, so that it never undoes a write.
#[derive(Default)]
pub(super) struct Parsed {
    pub forms: ByTask<Arc<TaskForm>>,
    pub progress: ByTask<Arc<Progress>>,
}

type HeadRow = (String, i64, Json<TaskState>, Option<Json<Problem>>);

/// A task without its passwords and its precheck.
pub(crate) struct TaskHead {
    pub id: String,
    pub created_at_ms: i64,
    pub state: TaskState,
    pub problem: Option<Problem>,
    pub form: Arc<TaskForm>,
}

impl TaskHead {
    pub fn connections(&self) -> [&ConnectionForm; 2] {
        [&self.form.connections.source, &self.form.connections.destination]
    }

    pub fn link(&self) -> TaskLink {
        TaskLink { id: self.id.clone(), name: self.form.connections.name.clone() }
    }
}

impl Store {
    /// Of one task, or of all, newest first.
    pub async fn heads(&self, only: Option<&str>) -> Result<Vec<TaskHead>> {
        let select = query_as(
            "SELECT id, created_at_ms, state, problem FROM tasks WHERE id = coalesce(?, id) ORDER BY created_at_ms DESC, id",
        );
        let rows: Vec<HeadRow> = select.bind(only).fetch_all(&self.0).await?;
        let mut heads = Vec::new();
        for (id, created_at_ms, Json(state), problem) in rows {
            if let Some(form) = self.form(&id).await? {
                heads.push(TaskHead { id, created_at_ms, state, problem: problem.map(|it| it.0), form });
            }
        }
        Ok(heads)
    }

    async fn form(&self, id: &str) -> Result<Option<Arc<TaskForm>>> {
        if let Some(form) = self.parsed().forms.get(id) {
            return Ok(Some(form));
        }
        let select = query_scalar("SELECT form FROM tasks WHERE id = ?").bind(id);
        let stored: Option<Json<TaskForm>> = select.fetch_optional(&self.0).await?;
        Ok(stored.map(|form| self.parsed().forms.lock().entry(id.into()).or_insert(Arc::new(form.0)).clone()))
    }

    pub async fn progress(&self, id: &str) -> Result<Progress> {
        if let Some(progress) = self.parsed().progress.get(id) {
            return Ok(Progress::clone(&progress));
        }
        let select = query_scalar("SELECT progress FROM progress WHERE task_id = ?").bind(id);
        let stored: Option<Json<Progress>> = select.fetch_optional(&self.0).await?;
        let Some(Json(stored)) = stored else { return Ok(Progress::default()) };
        Ok(Progress::clone(self.parsed().progress.lock().entry(id.into()).or_insert(Arc::new(stored))))
    }

    /// Leaves out the figures that hold only for the moment, so that an idle task writes nothing.
    pub async fn put_progress(&self, id: &str, progress: &Progress) -> Result<()> {
        let lasting = Progress {
            rows_per_second: 0.0,
            lag_ms: None,
            retry: None,
            waits_for_copy_hours: false,
            ..progress.clone()
        };
        if self.parsed().progress.get(id).is_none_or(|stored| *stored != lasting) {
            query("REPLACE INTO progress VALUES (?, ?)").bind(id).bind(Json(&lasting)).execute(&self.0).await?;
            self.parsed().progress.lock().insert(id.into(), Arc::new(lasting));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_list_parses_nothing_twice_and_still_follows_every_write() {
        let folder = tempfile::tempdir().unwrap();
        let control = crate::Control::open(folder.path()).await.unwrap();
        let (id, store) = (control.create_draft().await.unwrap(), &control.store);
        let mut form = TaskForm::default();
        form.connections.name = "renamed".into();
        store.put_form(&id, &form).await.unwrap();
        store.put_progress(&id, &Progress { backlog_bytes: 7, ..Progress::default() }).await.unwrap();
        for spoil in ["UPDATE tasks SET form = 'unread'", "UPDATE progress SET progress = 'unread'"] {
            query(spoil).execute(&store.0).await.unwrap();
        }
        let listed = control.summaries().await.unwrap().remove(0);
        assert_eq!((listed.name.as_str(), listed.backlog_bytes), ("renamed", 7));
    }
}
