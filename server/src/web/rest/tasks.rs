//! Tasks, and what they are doing.

use axum::Json;
use penstock_model::console::{ChartRange, Command, DdlHistory, History, RetryTime, TableQuery, TaskKind, TaskSummary};
use penstock_model::{Problem, RowSkip, TaskState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answer::{CSV, Download, NewTask};
use super::operation::{Api, Call, TaskFile};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TaskFilter {
    /// A part of the name, in any letter case.
    #[serde(default)]
    search: String,
    state: Option<TaskState>,
    kind: Option<TaskKind>,
    group: Option<String>,
    tag: Option<String>,
}

impl TaskFilter {
    fn admits(&self, task: &TaskSummary) -> bool {
        task.name.to_lowercase().contains(&self.search.to_lowercase())
            && self.state.is_none_or(|state| state == task.state)
            && self.kind.is_none_or(|kind| kind == task.kind)
            && (self.group.is_none() || self.group == task.group)
            && self.tag.as_ref().is_none_or(|tag| task.tags.contains(tag))
    }
}

#[derive(Serialize, JsonSchema)]
struct Task {
    #[serde(flatten)]
    summary: TaskSummary,
    connection_retry: RetryTime,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    /// What could not be removed with the task, such as its checkpoints on a server that is out of reach.
    left_behind: Option<Problem>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct TableFilter {
    search: String,
    only_conflicts: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct Span {
    range: ChartRange,
}

/// By the source's names.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TableName {
    pub database: String,
    pub table: String,
}

const COMMANDS: [(&str, &str, &str, Command); 4] = [
    ("POST /tasks/{id}/start", "start_task", "Start a draft whose precheck allows it", Command::Start),
    ("POST /tasks/{id}/pause", "pause_task", "Pause a task. It answers once the task has stopped.", Command::Pause),
    ("POST /tasks/{id}/resume", "resume_task", "Resume a task that is paused or has failed", Command::Resume),
    (
        "POST /tasks/{id}/finish",
        "finish_task",
        "Finish a task once the source's latest change has arrived",
        Command::Finish,
    ),
];

pub fn add(api: &mut Api) {
    api.tag = "Tasks";
    api.add(("GET /tasks", "list_tasks"), "List the tasks, newest first", async |it: Call<TaskFilter>| {
        let mut tasks = it.control.summaries().await?;
        tasks.retain(|task| it.input.admits(task));
        Ok(it.paging.of(tasks))
    });
    let summary =
        "Make a draft from a task file. Passwords go into the URLs, percent-encoded; no variable is filled in.";
    api.add(("POST /tasks", "create_task"), summary, async |it: Call<TaskFile>| {
        it.control.create_task(it.input.text()).await.map(NewTask::of)
    });
    api.add(("GET /tasks/{id}", "read_task"), "Read a task's state and figures", async |it: Call| {
        let detail = it.control.detail(&it.path.id, &TableQuery::default()).await?;
        Ok(Json(Task { summary: detail.summary, connection_retry: detail.connection_retry }))
    });
    let summary = "Delete a task and its checkpoints. The tables that it has written stay.";
    api.add(("DELETE /tasks/{id}", "delete_task"), summary, async |it: Call| {
        Ok(Json(Deleted { left_behind: it.control.delete(&it.path.id).await? }))
    });
    api.add(
        ("POST /tasks/{id}/clone", "clone_task"),
        "Make a draft with a task's settings and passwords",
        async |it: Call| it.control.clone_task(&it.path.id).await.map(NewTask::of),
    );
    for (route, name, summary, command) in COMMANDS {
        api.add((route, name), summary, move |it: Call| async move { it.control.command(&it.path.id, command).await });
    }
    add_progress(api);
    api.add(("POST /tasks/{id}/recopy", "recopy_table"), "Copy one table again", async |it: Call<TableName>| {
        it.control.recopy(&it.path.id, it.input.database, it.input.table).await
    });
    let summary =
        "Go on without the row that holds up the task. Without a key, every refused row of the table is skipped.";
    api.add(("POST /tasks/{id}/skipped-rows", "skip_row"), summary, async |it: Call<RowSkip>| {
        it.control.skip_row(&it.path.id, it.input).await
    });
    api.add(
        ("GET /tasks/{id}/skipped-rows", "download_skipped_rows"),
        "Download the skipped rows",
        async |it: Call| it.control.export_skipped(&it.path.id).await.map(Download::<CSV>::of_text),
    );
    api.add(("GET /topology", "read_topology"), "Read the servers, and the tasks between them", async |it: Call| {
        it.control.topology().await.map(Json)
    });
    api.add(("GET /resource-groups", "list_resource_groups"), "List the groups that tasks are in", async |it: Call| {
        Ok(it.paging.of(it.control.resource_groups().await?))
    });
}

fn add_progress(api: &mut Api) {
    api.add(
        ("GET /tasks/{id}/tables", "list_tables"),
        "List a task's tables, with their counters",
        async |it: Call<TableFilter>| {
            let read = async |page| {
                let query =
                    TableQuery { search: it.input.search.clone(), page, only_conflicts: it.input.only_conflicts };
                it.control.detail(&it.path.id, &query).await.map(|detail| (detail.tables, detail.matching_tables))
            };
            it.paging.gather(TableQuery::PAGE_SIZE, read).await
        },
    );
    api.add(("GET /tasks/{id}/events", "list_events"), "List a task's events, newest first", async |it: Call| {
        Ok(it.paging.of(it.control.detail(&it.path.id, &TableQuery::default()).await?.events))
    });
    api.add(
        ("GET /tasks/{id}/history", "read_history"),
        "Read the throughput and the lag over time",
        async |it: Call<Span>| it.control.history(&it.path.id, it.input.range).await.map(Json::<History>),
    );
    let summary = "List the source's DDL statements and what became of them, newest first";
    api.add(("GET /tasks/{id}/ddl-history", "read_ddl_history"), summary, async |it: Call| {
        let read =
            async |page| it.control.ddl_history(&it.path.id, page).await.map(|found| (found.statements, found.total));
        it.paging.gather(DdlHistory::PAGE_SIZE, read).await
    });
}
