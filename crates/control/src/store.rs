//! The SQLite file: tasks, their progress and events, and saved connections.

mod events;
mod heads;
mod proofs;
mod readings;

use std::path::Path;
use std::sync::Arc;

use penstock_model::console::{ConnectionForm, PrecheckReport, TaskForm, WizardStep};
use penstock_model::{Check, Problem, TaskState};
use sqlx::migrate::MigrateError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePool, SqlitePoolOptions};
use sqlx::types::Json;
use sqlx::{FromRow, Result, query, query_as};

use self::heads::Parsed;
pub(crate) use self::heads::TaskHead;
use crate::OpenError;
use crate::vault::Sealed;

#[derive(FromRow)]
pub(crate) struct TaskRecord {
    pub id: String,
    pub created_at_ms: i64,
    /// What the task should be doing. It is never `Retrying`, which only a live run knows.
    #[sqlx(json)]
    pub state: TaskState,
    /// Holds no typed password.
    #[sqlx(json)]
    pub form: TaskForm,
    pub source_password: Option<Sealed>,
    pub destination_password: Option<Sealed>,
    #[sqlx(json)]
    pub reached: WizardStep,
    /// Complete, and of the form as it is now.
    #[sqlx(json(nullable))]
    pub precheck: Option<PrecheckReport>,
    #[sqlx(json)]
    pub ignored: Vec<Check>,
    #[sqlx(json(nullable))]
    pub problem: Option<Problem>,
}

#[derive(FromRow)]
pub(crate) struct ConnectionRecord {
    pub id: i64,
    pub name: String,
    #[sqlx(json)]
    pub form: ConnectionForm,
    pub password: Option<Sealed>,
}

pub(crate) struct Store(pub SqlitePool, Parsed);

impl Store {
    const FILE: &str = "penstock.db";

    pub fn is_in(data_dir: &Path) -> bool {
        data_dir.join(Self::FILE).exists()
    }

    pub async fn open(data_dir: &Path) -> Result<Self, OpenError> {
        let path = data_dir.join(Self::FILE);
        let failed = |cause| OpenError::Store { path: path.clone(), cause };
        let options =
            SqliteConnectOptions::new().filename(&path).create_if_missing(true).journal_mode(SqliteJournalMode::Wal);
        // One connection, so that writers queue in the pool and never time out on SQLite's lock.
        let pool = SqlitePoolOptions::new().max_connections(1).connect_with(options).await.map_err(failed)?;
        match sqlx::migrate!().run(&pool).await {
            Ok(()) => Ok(Self(pool, Parsed::default())),
            Err(MigrateError::VersionMissing(_)) => Err(OpenError::NewerFormat(path)),
            Err(error) => Err(failed(error.into())),
        }
    }

    fn parsed(&self) -> &Parsed {
        &self.1
    }

    pub async fn close(&self) {
        self.0.close().await;
    }

    /// Newest first.
    pub async fn tasks(&self) -> Result<Vec<TaskRecord>> {
        query_as("SELECT * FROM tasks ORDER BY created_at_ms DESC, id").fetch_all(&self.0).await
    }

    pub async fn task(&self, id: &str) -> Result<Option<TaskRecord>> {
        query_as("SELECT * FROM tasks WHERE id = ?").bind(id).fetch_optional(&self.0).await
    }

    pub async fn put_task(&self, task: &TaskRecord) -> Result<()> {
        query(
            "INSERT INTO tasks
                 (id, created_at_ms, state, form, source_password, destination_password, reached, precheck, ignored,
                  problem)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
             ON CONFLICT DO UPDATE SET state = ?3, form = ?4, source_password = ?5, destination_password = ?6,
                 reached = ?7, precheck = ?8, ignored = ?9, problem = ?10",
        )
        .bind(&task.id)
        .bind(task.created_at_ms)
        .bind(Json(task.state))
        .bind(Json(&task.form))
        .bind(&task.source_password)
        .bind(&task.destination_password)
        .bind(Json(task.reached))
        .bind(task.precheck.as_ref().map(Json))
        .bind(Json(&task.ignored))
        .bind(task.problem.as_ref().map(Json))
        .execute(&self.0)
        .await?;
        self.parsed().forms.lock().insert(task.id.clone(), Arc::new(task.form.clone()));
        Ok(())
    }

    pub async fn put_form(&self, id: &str, form: &TaskForm) -> Result<()> {
        query("UPDATE tasks SET form = ? WHERE id = ?").bind(Json(form)).bind(id).execute(&self.0).await?;
        self.parsed().forms.lock().insert(id.into(), Arc::new(form.clone()));
        Ok(())
    }

    pub async fn set_state(&self, id: &str, state: TaskState, problem: Option<&Problem>) -> Result<()> {
        let update = query("UPDATE tasks SET state = ?, problem = ? WHERE id = ?");
        update.bind(Json(state)).bind(problem.map(Json)).bind(id).execute(&self.0).await.map(drop)
    }

    /// `false` if the task is no longer in the state `from`.
    pub async fn move_state(&self, id: &str, from: TaskState, to: TaskState) -> Result<bool> {
        let update = query("UPDATE tasks SET state = ?, problem = NULL WHERE id = ? AND state = ?");
        Ok(update.bind(Json(to)).bind(id).bind(Json(from)).execute(&self.0).await?.rows_affected() == 1)
    }

    pub async fn delete_task(&self, id: &str) -> Result<()> {
        query("DELETE FROM tasks WHERE id = ?").bind(id).execute(&self.0).await?;
        self.parsed().forms.lock().remove(id);
        self.parsed().progress.lock().remove(id);
        Ok(())
    }

    pub async fn connections(&self) -> Result<Vec<ConnectionRecord>> {
        query_as("SELECT * FROM connections ORDER BY name COLLATE NOCASE").fetch_all(&self.0).await
    }

    pub async fn connection(&self, id: i64) -> Result<Option<ConnectionRecord>> {
        query_as("SELECT * FROM connections WHERE id = ?").bind(id).fetch_optional(&self.0).await
    }

    /// `false` if the name is taken.
    pub async fn add_connection(&self, name: &str, form: &ConnectionForm, password: Option<&Sealed>) -> Result<bool> {
        let insert = query("INSERT INTO connections (name, form, password) VALUES (?, ?, ?) ON CONFLICT DO NOTHING");
        Ok(insert.bind(name).bind(Json(form)).bind(password).execute(&self.0).await?.rows_affected() == 1)
    }

    /// `false` if the name is another's.
    pub async fn put_connection(&self, record: &ConnectionRecord) -> Result<bool> {
        let update = query("UPDATE OR IGNORE connections SET name = ?, form = ?, password = ? WHERE id = ?");
        let update = update.bind(&record.name).bind(Json(&record.form)).bind(&record.password).bind(record.id);
        Ok(update.execute(&self.0).await?.rows_affected() == 1)
    }

    pub async fn delete_connection(&self, id: i64) -> Result<()> {
        query("DELETE FROM connections WHERE id = ?").bind(id).execute(&self.0).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use penstock_model::console::{ChartRange, TableQuery};
    use sqlx::raw_sql;

    use super::*;
    use crate::Control;

    #[tokio::test]
    async fn a_released_store_opens_with_all_that_it_held() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("secret.key"), [7; 32]).unwrap();
        let file = SqliteConnectOptions::new().filename(folder.path().join("penstock.db")).create_if_missing(true);
        let old = SqlitePool::connect_with(file).await.unwrap();
        raw_sql(include_str!("../migrations/0001_tasks_and_connections.sql")).execute(&old).await.unwrap();
        raw_sql(include_str!("store/released-0.1.0.sql")).execute(&old).await.unwrap();
        old.close().await;

        let control = Control::open(folder.path()).await.unwrap();
        let detail = control.detail("old", &TableQuery::default()).await.unwrap();
        let summary = &detail.summary;
        assert_eq!((summary.state, summary.rows_copied, summary.changes_applied), (TaskState::Paused, 100, 6));
        assert_eq!(detail.events[0].message, "Paused.");
        let task = control.definition(&control.task("old").await.unwrap()).unwrap();
        assert_eq!([task.source.password.expose(), task.destination.password.expose()], ["from", "to"]);
        assert_eq!((task.field_errors(), task.ddl.len()), (Vec::new(), 1));
        assert_eq!(control.connection_uses().await.unwrap()[0].tasks[0].name, "shop");
        assert!(control.history("old", ChartRange::Week).await.unwrap().readings.iter().all(Option::is_none));
    }

    #[tokio::test]
    async fn a_newer_format_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).await.unwrap();
        let later = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                     VALUES (9999, '', TRUE, x'', 0)";
        query(later).execute(&store.0).await.unwrap();
        store.close().await;
        assert!(matches!(Store::open(folder.path()).await, Err(OpenError::NewerFormat(_))));
    }
}
