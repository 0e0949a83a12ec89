//! What the task list and a task's page show.

use penstock_model::console::{
    ChartRange, DdlCounts, DdlHistory, History, TableQuery, TaskDetail, TaskKind, TaskSummary,
};
use penstock_model::{Phase, Progress, RunsSummary, Stage, TableProgress, TableStage, TaskState};

use crate::run::Run;
use crate::store::TaskHead;
use crate::{Control, Error, now_ms};

impl Control {
    /// Newest first.
    pub async fn summaries(&self) -> Result<Vec<TaskSummary>, Error> {
        let mut summaries = Vec::new();
        for task in self.heads(None).await? {
            summaries.push(self.summary(task).await?);
        }
        Ok(summaries)
    }

    pub(crate) async fn summary(&self, task: TaskHead) -> Result<TaskSummary, Error> {
        let (progress, run) = (self.progress(&task.id).await?, self.run(&task.id));
        Ok(self.summary_at(task, &progress, run.as_ref()).await)
    }

    async fn summary_at(&self, task: TaskHead, progress: &Progress, run: Option<&Run>) -> TaskSummary {
        summarize(self.runs_summary(&task), self.groups_behind(&task).await, task, progress, run)
    }

    pub async fn history(&self, id: &str, range: ChartRange) -> Result<History, Error> {
        Ok(self.store.history(&self.head(id).await?.id, now_ms() / 1000, range).await?)
    }

    pub async fn ddl_history(&self, id: &str, page: usize) -> Result<DdlHistory, Error> {
        Ok(self.store.ddl_history(&self.head(id).await?.id, page).await?)
    }

    pub async fn detail(&self, id: &str, query: &TableQuery) -> Result<TaskDetail, Error> {
        let (task, progress, run) = (self.head(id).await?, self.progress(id).await?, self.run(id));
        let connection_retry = self.connection_retry(&task);
        let summary = self.summary_at(task, &progress, run.as_ref()).await;
        let search = query.search.trim().to_lowercase();
        let mut tables = progress.tables;
        tables.retain(|table| search.is_empty() || mentions(table, &search));
        tables.retain(|table| !query.only_conflicts || table.conflicts > 0);
        let skipped = query.page.saturating_mul(TableQuery::PAGE_SIZE);
        Ok(TaskDetail {
            summary,
            matching_tables: tables.len(),
            tables: tables.into_iter().skip(skipped).take(TableQuery::PAGE_SIZE).collect(),
            events: self.store.events(id).await?,
            connection_retry,
        })
    }

    /// The live run's progress, or else the last one stored, without the figures that have gone stale.
    pub(crate) async fn progress(&self, id: &str) -> Result<Progress, Error> {
        let run = self.run(id);
        if let Some(progress) = run.as_ref().and_then(Run::progress) {
            return Ok(progress);
        }
        let live = run.map(|run| run.live()).unwrap_or_default();
        let Progress {
            stage, tables, backlog_bytes, needed_logs, values_rounded, ddl, refused_row, rows_skipped, ..
        } = self.store.progress(id).await?;
        let needed_logs = live.needed_logs.clone().or(needed_logs);
        let stage = stage.max(live.stage);
        Ok(Progress {
            stage,
            tables,
            backlog_bytes,
            needed_logs,
            values_rounded,
            ddl,
            refused_row,
            rows_skipped,
            ..live
        })
    }
}

fn mentions(TableProgress { database, table, renamed, .. }: &TableProgress, search: &str) -> bool {
    format!("{database}.{table}\n{}", renamed.as_deref().unwrap_or_default()).to_lowercase().contains(search)
}

pub(crate) fn summarize(
    runs: Option<RunsSummary>,
    groups_behind: Vec<String>,
    task: TaskHead,
    progress: &Progress,
    run: Option<&Run>,
) -> TaskSummary {
    let waits = runs.as_ref().is_some_and(|runs| runs.open.is_none() && runs.next_at_ms.is_some());
    let (kind, running) = (task.form.kind, !waits && matches!(task.state, TaskState::Running | TaskState::Finishing));
    // A finished task stays so while it tries its objects again.
    let retry = progress.retry.clone().filter(|_| running || task.state == TaskState::Finished);
    let address = |side: usize| match (kind, task.connections()[side]) {
        (TaskKind::Job, _) => Some(task.form.job.datasources[side].join(", ")).filter(|names| !names.is_empty()),
        (TaskKind::Tracking, _) if side == 1 => {
            Some(task.form.subscription.topic.clone()).filter(|topic| !topic.is_empty())
        }
        (_, form) => (!form.host.trim().is_empty()).then(|| form.address()),
    };
    let (source, destination) = (address(0), address(1));
    let (connections, settings, phases) = (&task.form.connections, &task.form.settings, &task.form.objects.phases);
    let copying = run.filter(|_| running && kind != TaskKind::Job && retry.is_none() && phases.contains(&Phase::Full));
    TaskSummary {
        id: task.id,
        state: match task.state {
            _ if waits => TaskState::Scheduled,
            _ if running && retry.is_some() => TaskState::Retrying,
            state => state,
        },
        kind,
        runs,
        groups_behind,
        runs_on: task.form.runs_on(),
        pod: run.and_then(|run| run.notes().pod.clone()),
        created_at_ms: task.created_at_ms,
        environment: settings.environment,
        group: settings.group.clone(),
        tags: settings.tags.clone(),
        source,
        destination,
        name: connections.name.clone(),
        phases: phases.clone(),
        stage: if kind == TaskKind::Tracking && task.state == TaskState::Finished {
            Stage::Done
        } else {
            progress.stage
        },
        tables_ready: progress.tables.iter().all(|table| table.stage == TableStage::Ready),
        schema_done: progress.schema_done(),
        copy_done: progress.copy_done(),
        copy_seconds_left: copying.and_then(|run| run.notes().copy_pace.seconds_left(progress)),
        waits_for_copy_hours: running && progress.waits_for_copy_hours,
        rows_copied: progress.rows_copied(),
        changes_applied: progress.changes_applied(),
        changes_left_out: progress.tables.iter().map(|table| table.changes_left_out).sum(),
        conflicts: progress.conflicts(),
        rows_per_second: running.then_some(progress.rows_per_second),
        lag_ms: progress.lag_ms.filter(|_| running),
        backlog_bytes: progress.backlog_bytes,
        backlog_cap_bytes: settings.tuning.change_log_mb.saturating_mul(1 << 20),
        needed_logs: progress.needed_logs.clone().filter(|_| task.state != TaskState::Finished),
        values_rounded: progress.values_rounded,
        // A scheduled migration tells of them in its events, and tries them again at each run.
        ddl: if kind.has_runs() { DdlCounts::default() } else { DdlCounts::of_progress(&progress.ddl) },
        refused_row: progress
            .refused_row
            .clone()
            .filter(|_| !kind.has_runs() && (task.problem.is_some() || retry.is_some())),
        rows_skipped: progress.rows_skipped,
        retry,
        problem: task.problem,
    }
}
