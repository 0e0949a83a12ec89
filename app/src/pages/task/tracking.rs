//! The page of a change-tracking task.

mod groups;
mod questions;
mod records;
mod snippets;

use std::time::Duration;

use leptos::prelude::*;
use penstock_model::TopicStatus;
use penstock_model::console::{Command, History, TableQuery, TaskDetail, TaskSetup};

use self::groups::Groups;
use self::records::LatestRecords;
use self::snippets::Snippets;
use super::charts::Charts;
use super::events::Events;
use super::figures::FigureRow;
use super::redo::NeededRedo;
use super::trouble::Trouble;
use crate::components::{
    Icon, PageHeader, RefusalNotice, Section, SettingsSummary, TaskActions, labels, route, state_badge,
};
use crate::language::{t, tf};
use crate::pages::access::may_change;
use crate::remote::{Live, Request};
use crate::{api, format, paths};

#[component]
pub fn TrackingPage(setup: TaskSetup, detail: TaskDetail, history: History, topic: TopicStatus) -> impl IntoView {
    let (title, subtitle, id) = (detail.summary.name.clone(), route(&detail.summary), StoredValue::new(setup.id));
    let live = Live::new(detail, Duration::from_secs(1), move || api::read_task(id.get_value(), TableQuery::default()));
    let topic = Live::new(topic, Duration::from_secs(1), move || api::tracking::read_topic(id.get_value()));
    let (task, request) = (Memo::new(move |_| live.value.read().summary.clone()), Request::default());
    let state = Memo::new(move |_| task.read().state);
    let refresh = Callback::new(move |()| {
        live.refresh();
        topic.refresh();
    });
    let beside = move || {
        view! {
            <span role="status" aria-label=t("Status")>{move || state_badge(state.get())}</span>
            {labels(&task.read_untracked())}
        }
    };
    let edits = move || {
        let (id, is_stopped) = (id.get_value(), Command::Resume.applies_to(state.get()));
        let edits = [
            (true, paths::task_subscription(&id), Icon::Pencil, t("Edit subscription")),
            (true, paths::task_settings(&id), Icon::Settings, t("Edit settings")),
            (is_stopped, paths::task_connections(&id), Icon::Database, t("Edit connections")),
        ];
        super::edit_links(edits)
    };
    let figures = Memo::new(move |_| {
        let (task, topic, nothing) = (task.get(), topic.value.get(), || format::NOTHING.to_owned());
        let offset = |offset| tf!("Offset {offset}", offset = format::count(offset));
        let (first, last) =
            topic.range.map(|it| ((it.first_at_ms, it.first_offset), (it.last_at_ms, it.last_offset))).unzip();
        let kept = |at| tf!("{offset}; {size} kept", offset = offset(at), size = format::bytes(topic.bytes));
        let rate = task.rows_per_second.map(|_| tf!("{rate} rows/s", rate = format::rate(task.rows_per_second)));
        [
            (t("Oldest record"), first.map_or_else(nothing, |it| format::time(it.0)), first.map(|it| kept(it.1))),
            (t("Latest record"), last.map_or_else(nothing, |it| format::time(it.0)), last.map(|it| offset(it.1))),
            (t("Lag"), format::lag(task.lag_ms), rate),
        ]
    });
    // A task that has failed says the same itself.
    let refusal =
        move || live.stale.get().or(request.refusal()).or(topic.stale.get().filter(|_| task.read().problem.is_none()));
    let (form, ignored) = (setup.form, setup.ignored);
    let subscription = form.subscription.clone();
    view! {
        <PageHeader title subtitle beside><TaskActions task request refresh /></PageHeader>
        <div class="-mt-1 flex flex-wrap gap-2">
            {edits}
            <a class="button small" href=paths::task_file(&id.read_value()) download="">{Icon::Download.view()} {t("Export task file")}</a>
        </div>
        <RefusalNotice refusal />
        <Trouble task refresh />
        <div class="flex flex-col gap-4" class=("opacity-60", move || live.stale.read().is_some())>
            <FigureRow figures />
            <Groups id topic=topic.value refresh />
            {may_change().then(|| view! { <LatestRecords id /> })}
            <Snippets subscription topic=topic.value />
            <Charts id=id.get_value() first=history streams=true />
            <NeededRedo task />
            <div class="grid items-start gap-4 xl:grid-cols-2">
                <Events events=Memo::new(move |_| live.value.read().events.clone()) />
                <Section title=t("Settings")><SettingsSummary form ignored /></Section>
            </div>
        </div>
    }
}
