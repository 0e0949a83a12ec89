//! Watches all the console's tasks. It reads their settings anew at every look, so a change holds at once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use penstock_model::alerts::AlertContact;
use penstock_model::{EventLevel, Problem, TaskState};
use sqlx::types::Json;
use sqlx::{query, query_scalar};
use tokio::time::MissedTickBehavior;
use tokio_util::sync::CancellationToken;

use super::outbox::{Outbox, Report};
use super::watch::{Condition, Open, Subject, Watch};
use super::{LOOK_EVERY, contacts};
use crate::store::TaskHead;
use crate::{Control, Error};

#[derive(Default)]
struct Watched {
    watch: Watch,
    /// As they were when it was last checked that they exist.
    contacts: Vec<AlertContact>,
}

impl Control {
    /// Returns after `stop`, once the alerts under way have been sent.
    pub async fn watch_for_alerts(self: Arc<Self>, stop: CancellationToken) {
        let (mut outbox, mut reports) = Outbox::new();
        let (mut watched, mut looks) = (HashMap::new(), tokio::time::interval(LOOK_EVERY));
        looks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                () = stop.cancelled() => break,
                Some(report) = reports.recv() => self.take_report(report, &watched).await,
                _ = looks.tick() => if let Err(error) = self.look_at_all(&mut watched, &mut outbox).await {
                    tracing::error!("cannot watch the tasks for alerts: {error}");
                },
            }
        }
        outbox.close().await;
        while let Ok(report) = reports.try_recv() {
            self.take_report(report, &watched).await;
        }
    }

    async fn look_at_all(&self, watched: &mut HashMap<String, Watched>, outbox: &mut Outbox) -> Result<(), Error> {
        for name in outbox.names().map(String::from).collect::<Vec<_>>() {
            if let Ok(contact) = contacts::saved(&self.store, &self.vault, &name).await {
                outbox.readdress(&contact);
            }
        }
        let mut tasks = self.heads(None).await?;
        tasks.retain(|task| task.state != TaskState::Draft && !task.form.settings.alerts.contacts.is_empty());
        watched.retain(|id, _| tasks.iter().any(|task| task.id == *id));
        for task in tasks {
            if !watched.contains_key(&task.id) {
                let select = query_scalar("SELECT troubles FROM open_alerts WHERE task_id = ?").bind(&task.id);
                let open: Option<Json<Open>> = select.fetch_optional(&self.store.0).await?;
                let watch = Watch::with(open.unwrap_or_default().0);
                watched.insert(task.id.clone(), Watched { watch, contacts: Vec::new() });
            }
            self.look_at(&task, watched.entry(task.id.clone()).or_default(), outbox).await;
        }
        Ok(())
    }

    async fn look_at(&self, task: &TaskHead, watched: &mut Watched, outbox: &mut Outbox) {
        let (id, settings) = (task.id.as_str(), &task.form.settings.alerts);
        let (progress, runs) = (self.run(id).map(|run| run.live()), self.runs_summary(task));
        let condition = match (task.state, &task.problem, &progress) {
            (TaskState::Failed, Some(problem), _) => Condition::Failed(problem),
            (TaskState::Finished, ..) => Condition::Finished,
            (TaskState::Running | TaskState::Finishing, _, Some(progress)) => {
                Condition::of_running(progress, runs.as_ref())
            }
            _ => Condition::Still,
        };
        let change_log_mb = task.form.settings.tuning.change_log_mb;
        let subject = Subject { id, name: &task.form.connections.name, settings, change_log_mb };
        let before = watched.watch.open.len();
        let alerts = watched.watch.look(&subject, &condition, Instant::now());
        if alerts.is_empty() && watched.watch.open.len() != before {
            self.keep_open_alerts(id, &watched.watch.open).await;
        }
        // A missing contact is pointed out as soon as the task runs, and not only when it is needed.
        if alerts.is_empty() && (watched.contacts == settings.contacts || progress.is_none()) {
            return;
        }
        watched.contacts.clone_from(&settings.contacts);
        for contact in &settings.contacts {
            match contacts::saved(&self.store, &self.vault, contact.name()).await.map_err(Problem::from) {
                Ok(contact) => outbox.post(&contact, &alerts),
                Err(problem) => {
                    self.note(id, EventLevel::Warning, format!("Alerts cannot be sent: {}", problem.message)).await;
                }
            }
        }
    }

    /// A trouble is stored as told only once someone has heard of it. After a restart before that, it is told anew.
    async fn take_report(&self, report: Report, watched: &HashMap<String, Watched>) {
        let Some(Watched { watch, .. }) = watched.get(&report.task_id) else { return };
        if report.has_arrived {
            self.keep_open_alerts(&report.task_id, &watch.open).await;
        }
        self.note(&report.task_id, report.level, report.message).await;
    }

    async fn keep_open_alerts(&self, id: &str, open: &Open) {
        let replace = query("REPLACE INTO open_alerts SELECT id, ? FROM tasks WHERE id = ?").bind(Json(open)).bind(id);
        if let Err(error) = replace.execute(&self.store.0).await {
            tracing::error!(task = id, "cannot store which alerts were sent: {error}");
        }
    }
}
