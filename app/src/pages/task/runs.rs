//! The page of a scheduled migration or a batch job.

mod history;

use std::time::Duration;

use leptos::prelude::*;
use penstock_model::console::{Command, History, TableQuery, TaskDetail, TaskKind, TaskSetup, TaskSummary};
use penstock_model::{RunPage, TaskState};

use self::history::RunHistory;
use super::charts::Charts;
use super::events::Events;
use super::figures::FigureRow;
use super::tables::Tables;
use super::trouble::retrying;
use crate::components::{
    Icon, PageHeader, ProblemNotice, RefusalNotice, Section, SettingsSummary, TaskActions, labels, route, run_look,
    state_badge,
};
use crate::language::{t, tf};
use crate::remote::{Live, Request};
use crate::{api, format, paths};

#[component]
pub fn RunsPage(setup: TaskSetup, detail: TaskDetail, history: History, runs: RunPage) -> impl IntoView {
    let (title, subtitle, kind) = (detail.summary.name.clone(), route(&detail.summary), setup.form.kind);
    let (id, query, page) = (StoredValue::new(setup.id), RwSignal::new(TableQuery::default()), RwSignal::new(0));
    let live = Live::new(detail, Duration::from_secs(1), move || api::read_task(id.get_value(), query.get()));
    let runs = Live::new(runs, Duration::from_secs(1), move || api::runs::read_runs(id.get_value(), page.get()));
    let task = Memo::new(move |_| live.value.read().summary.clone());
    let (state, request) = (Memo::new(move |_| task.read().state), Request::default());
    let refresh = Callback::new(move |()| {
        live.refresh();
        runs.refresh();
    });
    let beside = move || {
        view! {
            <span role="status" aria-label=t("Status")>{move || state_badge(state.get())}</span>
            {labels(&task.read_untracked())}
        }
    };
    let has_tables = Memo::new(move |_| {
        kind == TaskKind::Scheduled && (live.value.read().matching_tables > 0 || !query.read().search.is_empty())
    });
    let (form, ignored) = (setup.form, setup.ignored);
    view! {
        <PageHeader title subtitle beside><TaskActions task request refresh /></PageHeader>
        <Links id=id.get_value() kind state />
        <RefusalNotice refusal=move || live.stale.get().or(request.refusal()) />
        <Trouble task />
        <div class="flex flex-col gap-4" class=("opacity-60", move || live.stale.read().is_some())>
            <Figures task />
            <RunHistory task runs=runs.value page request refresh />
            <Show when=move || has_tables.get()><Tables detail=live.value query refresh /></Show>
            <Charts id=id.get_value() first=history streams=false />
            <div class="grid items-start gap-4 xl:grid-cols-2">
                <Events events=Memo::new(move |_| live.value.read().events.clone()) />
                <Section title=t("Settings")><SettingsSummary form ignored /></Section>
            </div>
        </div>
    }
}

#[component]
fn Links(id: String, kind: TaskKind, state: Memo<TaskState>) -> impl IntoView {
    let (file, is_job) = (paths::task_file(&id), kind == TaskKind::Job);
    let edits = move || {
        let is_stopped = Command::Resume.applies_to(state.get());
        let edits = [
            (is_job, paths::task_job(&id), Icon::Pencil, t("Edit job")),
            (true, paths::task_schedule(&id), Icon::Waiting, t("Edit schedule")),
            (true, paths::task_settings(&id), Icon::Settings, t("Edit settings")),
            (is_stopped && !is_job, paths::task_connections(&id), Icon::Database, t("Edit connections")),
        ];
        super::edit_links(edits)
    };
    view! {
        <div class="-mt-1 flex flex-wrap gap-2">
            {edits}
            <a class="button small" href=file download="">{Icon::Download.view()} {t("Export task file")}</a>
        </div>
    }
}

#[component]
fn Trouble(task: Memo<TaskSummary>) -> impl IntoView {
    let failure = Memo::new(move |_| {
        let task = task.read();
        let of_run = task.runs.as_ref().and_then(|runs| runs.last_problem()).cloned();
        match task.problem.clone().filter(|problem| Some(problem) != of_run.as_ref()) {
            Some(problem) => Some((t("The task has failed"), problem)),
            None => Some((t("The last run has failed"), of_run?)),
        }
    });
    let retry = Memo::new(move |_| task.get().retry);
    (
        move || failure.get().map(|(heading, problem)| view! { <ProblemNotice problem heading /> }),
        move || retry.get().map(|retry| retrying(retry, true, ().into_any())),
    )
}

#[component]
fn Figures(task: Memo<TaskSummary>) -> impl IntoView {
    let figures = Memo::new(move |_| {
        let (task, nothing) = (task.get(), || format::NOTHING.to_owned());
        let runs = task.runs.unwrap_or_default();
        let last = runs.last.as_ref();
        let present = runs.open.as_ref().filter(|_| task.rows_per_second.is_some());
        let rate = task.rows_per_second.map(|_| tf!("{rate} rows/s", rate = format::rate(task.rows_per_second)));
        [
            (t("Next run"), runs.next_at.clone().unwrap_or_else(nothing), None),
            (
                t("Last run"),
                last.map_or_else(nothing, |run| run_look(run, false).2.into()),
                last.map(|run| format::time(run.started_at_ms)),
            ),
            match present {
                Some(_) => (t("Rows so far"), format::count(task.rows_copied), rate),
                None => (t("Rows written"), last.map_or_else(nothing, |run| format::count(run.tally.rows)), None),
            },
        ]
    });
    view! { <FigureRow figures /> }
}
