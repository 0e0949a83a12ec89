//! Copying one table of a started task again.

use std::sync::Arc;

use penstock_model::{EventLevel, Phase, Recopy, TaskState};

use crate::{Control, Error};

impl Control {
    /// The names are the source's. A paused task does it when it is resumed; a failed one is resumed for it.
    pub async fn recopy(self: &Arc<Self>, id: &str, database: String, table: String) -> Result<(), Error> {
        self.require_sync(id).await?;
        self.change(id, |control, mut task| async move {
            let copies = task.form.objects.phases.contains(&Phase::Full);
            if !copies || matches!(task.state, TaskState::Draft | TaskState::Finished) {
                return Err(Error::CannotRecopy);
            }
            let name = format!("{database}.{table}");
            if !control.progress(&task.id).await?.tables.iter().any(|it| it.database == database && it.table == table) {
                return Err(Error::NoSuchTable(name));
            }
            match task.form.recopy.iter_mut().find(|it| it.database == database && it.table == table) {
                Some(earlier) => earlier.round += 1,
                None => task.form.recopy.push(Recopy { database, table, round: 1 }),
            }
            // The form alone, since a run may be storing how it ended.
            control.store.put_form(&task.id, &task.form).await?;
            control.stop_run(&task.id).await;
            if control.head(&task.id).await.is_ok_and(|now| now.state == TaskState::Finished) {
                return Err(Error::CannotRecopy);
            }
            control.note(&task.id, EventLevel::Warning, format!("Chose to copy {name} again.")).await;
            control.restart(task, false).await
        })
        .await
    }
}
