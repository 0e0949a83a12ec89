//! A started task's page.

mod charts;
mod ddl_history;
mod events;
mod figures;
mod objects;
mod overview;
mod plot;
mod recopy;
mod redo;
mod refusal;
mod runs;
mod tables;
mod tracking;
mod trouble;

use std::time::Duration;

use leptos::prelude::*;
use penstock_model::console::{
    ChartRange, Command, DdlHistory, DdlPage, DdlQuery, History, TableQuery, TaskDetail, TaskSetup,
};
use penstock_model::{DatabaseKind, RunPage, TaskState, TopicStatus};
use serde::{Deserialize, Serialize};

use self::charts::Charts;
use self::ddl_history::Statements;
use self::events::Events;
use self::objects::{Blocking, Objects};
use self::overview::Overview;
use self::redo::NeededRedo;
use self::refusal::Skipped;
use self::runs::RunsPage;
use self::tables::Tables;
use self::tracking::TrackingPage;
use self::trouble::Trouble;
use super::access::may_change;
use crate::components::{
    DdlQuestions, Decisions, Icon, PageHeader, RefusalNotice, Section, SettingsSummary, TaskActions, labels, load,
    redirect, route, state_badge,
};
use crate::language::t;
use crate::remote::{Live, Request, ask};
use crate::{api, paths};

/// What the page is first drawn from.
#[derive(Clone, Serialize, Deserialize)]
struct Started {
    detail: TaskDetail,
    ddl: DdlPage,
    history: History,
    statements: DdlHistory,
    runs: Option<RunPage>,
    topic: Option<TopicStatus>,
}

#[component]
pub fn Task() -> impl IntoView {
    let read = |id: String| async move {
        let setup = ask(api::read_setup(id.clone())).await?;
        if setup.state == TaskState::Draft {
            return Ok((setup, None));
        }
        let (detail, ddl, history, statements) = futures::try_join!(
            ask(api::read_task(id.clone(), TableQuery::default())),
            ask(api::read_ddl(id.clone(), DdlQuery::default())),
            ask(api::operations::read_history(id.clone(), ChartRange::default())),
            ask(api::operations::read_ddl_history(id.clone(), 0)),
        )?;
        // A history that cannot be read has failed the task, whose page says why.
        let runs = match setup.form.kind.has_runs() {
            true => Some(ask(api::runs::read_runs(id.clone(), 0)).await.unwrap_or_default()),
            false => None,
        };
        let topic = match setup.form.subscription() {
            Some(_) => Some(ask(api::tracking::read_topic(id)).await.unwrap_or_default()),
            None => None,
        };
        Ok((setup, Some(Started { detail, ddl, history, statements, runs, topic })))
    };
    load(paths::task_id(), read, |(setup, started): (TaskSetup, Option<Started>)| match started {
        None => redirect(paths::wizard(&setup.id, setup.reached)),
        Some(Started { detail, history, runs: Some(runs), .. }) => {
            view! { <RunsPage setup detail history runs /> }.into_any()
        }
        Some(Started { detail, history, topic: Some(topic), .. }) => {
            view! { <TrackingPage setup detail history topic /> }.into_any()
        }
        Some(started) => view! { <Page setup started /> }.into_any(),
    })
}

#[component]
fn Page(setup: TaskSetup, started: Started) -> impl IntoView {
    let Started { detail, ddl, history, statements, .. } = started;
    let (title, subtitle) = (detail.summary.name.clone(), route(&detail.summary));
    let (id, streams, source) = (StoredValue::new(setup.id), setup.form.objects.streams(), setup.form.source_kind());
    let (query, ddl_query) = (RwSignal::new(TableQuery::default()), RwSignal::new(DdlQuery::default()));
    let live = Live::new(detail, Duration::from_secs(1), move || api::read_task(id.get_value(), query.get()));
    let ddl = Live::new(ddl, Duration::from_secs(1), move || api::read_ddl(id.get_value(), ddl_query.get()));
    let task = Memo::new(move |_| live.value.read().summary.clone());
    let state = Memo::new(move |_| task.read().state);
    let refresh = Callback::new(move |()| {
        live.refresh();
        ddl.refresh();
    });
    let (decisions, request) = (Decisions::new(id.get_value(), state.into(), refresh), Request::default());
    let beside = move || {
        view! {
            <span role="status" aria-label=t("Status")>{move || state_badge(state.get())}</span>
            {labels(&task.read_untracked())}
            {move || task.read().pod.clone().map(|pod| view! { <span class="text-xs text-muted">{t("Pod")} " " <code>{pod}</code></span> })}
        }
    };
    let (form, ignored) = (setup.form, setup.ignored);
    view! {
        <PageHeader title subtitle beside><TaskActions task request refresh /></PageHeader>
        <Links id=id.get_value() source streams state />
        <RefusalNotice refusal=move || live.stale.get().or(request.refusal()).or(decisions.request.refusal()) />
        <Blocking page=ddl.value task decisions />
        <Trouble task refresh />
        <Skipped task />
        <div class="flex flex-col gap-4" class=("opacity-60", move || live.stale.read().is_some())>
            <Overview task connection_retry=Memo::new(move |_| live.value.read().connection_retry.clone()) />
            <Charts id=id.get_value() first=history streams />
            <Objects page=ddl.value query=ddl_query decisions />
            <NeededRedo task />
            <Tables detail=live.value query refresh />
            {streams.then(|| view! { <Statements id=id.get_value() first=statements /> })}
            <div class="grid items-start gap-4 xl:grid-cols-2">
                <Events events=Memo::new(move |_| live.value.read().events.clone()) />
                <Section title=t("Settings")><SettingsSummary form ignored /></Section>
            </div>
        </div>
        <DdlQuestions decisions />
    }
}

/// The ways to the task's other pages, as far as its state allows them.
#[component]
fn Links(id: String, source: DatabaseKind, streams: bool, state: Memo<TaskState>) -> impl IntoView {
    let (file, verification, cutover) = (paths::task_file(&id), paths::verification(&id), paths::cutover(&id));
    let edits = move || {
        let (is_stopped, is_oracle) = (Command::Resume.applies_to(state.get()), source == DatabaseKind::Oracle);
        let has_more_to_do = !matches!(state.get(), TaskState::Finishing | TaskState::Finished);
        let edits = [
            (has_more_to_do, paths::task_objects(&id), Icon::Table, t("Edit objects")),
            (true, paths::task_settings(&id), Icon::Settings, t("Edit settings")),
            (is_stopped, paths::task_connections(&id), Icon::Database, t("Edit connections")),
            (is_stopped && is_oracle, paths::task_mapping(&id), Icon::Columns, t("Edit column types")),
        ];
        edit_links(edits)
    };
    view! {
        <div class="-mt-1 flex flex-wrap gap-2">
            <a class="button small" href=verification>{Icon::Check.view()} {t("Verification")}</a>
            {streams.then(|| view! { <a class="button small" href=cutover>{Icon::Flag.view()} {t("Cutover")}</a> })}
            {edits}
            <a class="button small" href=file download="">{Icon::Download.view()} {t("Export task file")}</a>
        </div>
    }
}

/// Each with whether it applies now.
fn edit_links(edits: impl IntoIterator<Item = (bool, String, Icon, &'static str)>) -> AnyView {
    let offered = edits.into_iter().filter(|(applies, ..)| *applies && may_change());
    let link =
        |(_, href, icon, label): (_, _, Icon, _)| view! { <a class="button small" href=href>{icon.view()} {label}</a> };
    offered.map(link).collect_view().into_any()
}
