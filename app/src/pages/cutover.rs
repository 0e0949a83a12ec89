//! Leads from a running task to a finished one, and shows its report.

mod report;

use std::time::Duration;

use leptos::prelude::*;
use penstock_model::console::{CutoverStep, CutoverView};
use penstock_model::{Checked, TaskState};

use super::access::may_change;
use super::verification::{rows_meter, verdict_badge};
use crate::components::{Choice, EmptyState, Icon, PageHeader, ProblemNotice, RefusalNotice, Tone, load};
use crate::language::t;
use crate::remote::{Live, Request, ask};
use crate::{api, cutover_report, paths};

#[component]
pub fn Cutover() -> impl IntoView {
    let read = |id: String| async move { Ok((id.clone(), ask(api::proof::read_cutover(id)).await?)) };
    load(paths::task_id(), read, |(id, first)| view! { <Page id first /> }.into_any())
}

#[component]
fn Page(id: String, first: CutoverView) -> impl IntoView {
    let (subtitle, back, id) = (first.task.clone(), paths::task(&id), StoredValue::new(id));
    let live = Live::new(first, Duration::from_millis(500), move || api::proof::read_cutover(id.get_value()));
    let is_finished = Memo::new(move |_| live.value.read().state.map(|state| state == TaskState::Finished));
    let content = move || match is_finished.get() {
        None => {
            let advice = t("A task without a stream ends by itself. Verify it, then move the applications.");
            view! { <EmptyState icon=Icon::Flag title=t("Nothing to cut over") advice /> }.into_any()
        }
        Some(true) => report::page(id.get_value()),
        Some(false) => view! { <Steps id live /> }.into_any(),
    };
    view! {
        <PageHeader title=t("Cutover") subtitle><a class="button" href=back>{t("Back to the task")}</a></PageHeader>
        <RefusalNotice refusal=move || live.stale.get() />
        {content}
    }
}

#[component]
fn Steps(id: StoredValue<String>, live: Live<CutoverView>) -> impl IntoView {
    let (view, request) = (live.value, Request::default());
    let step = Memo::new(move |_| view.read().step);
    let has_differences = Memo::new(move |_| view.read().has_differences());
    let (repairs, has_stopped, accepts) = (RwSignal::new(false), RwSignal::new(false), RwSignal::new(false));
    let begin = move |_| {
        let beginning = api::proof::begin_cutover(id.get_value(), repairs.get());
        request.send(async move { ask(beginning).await.map(|()| live.refresh()) });
    };
    let complete = move |_| {
        let completing = api::proof::complete_cutover(id.get_value(), accepts.get() && has_differences.get());
        request.send(async move { ask(completing).await.map(|()| live.refresh()) });
    };
    let tick = |title, explanation, checked: RwSignal<bool>| {
        view! { <Choice kind="checkbox" title explanation checked on_change=move || checked.update(|it| *it = !*it) /> }
    };
    let outcome = move |checked: Option<Checked>| {
        let checked = checked?;
        Some(view! {
            <p class="flex flex-wrap gap-x-3">
                {verdict_badge(checked.verdict)}
                <span class="text-muted">{cutover_report::extent(&checked)}</span>
            </p>
        })
    };
    let meter = move |during| move || (step.get() == during).then(|| view.with(|it| rows_meter(it.rows.0, it.rows.1)));
    let can_begin = move || may_change() && matches!(step.get(), CutoverStep::NotBegun | CutoverStep::Verified);
    let is_blocked = move || request.pending() || !has_stopped.get() || (has_differences.get() && !accepts.get());
    view! {
        <RefusalNotice refusal=move || request.refusal() />
        <ol class="flex flex-col gap-3">
            <Step now=step own=CutoverStep::VerifyingInFull is_troubled=has_differences title=t("Verify in full")>
                <p class="text-muted">
                    {t("Applications can go on writing. From here on, Penstock notes which rows change.")}
                </p>
                {meter(CutoverStep::VerifyingInFull)}
                {move || outcome(view.read().full.clone())}
                <Show when=move || has_differences.get()>
                    <a class="link self-start" href=paths::verification(&id.get_value())>{t("See what differs")}</a>
                </Show>
                <Show when=can_begin>
                    {tick(t("Repair rows that differ"), t("They are made as the source has them."), repairs)}
                    <button
                        type="button"
                        class="button self-start"
                        class=("primary", move || step.get() == CutoverStep::NotBegun)
                        disabled=move || request.pending()
                        on:click=begin
                    >
                        {t("Verify in full")}
                    </button>
                </Show>
            </Step>
            <Step now=step own=CutoverStep::Verified title=t("Stop the writes")>
                <p class="text-muted">
                    {t("Stop the applications and jobs that write to the source, or make it read-only.")}
                </p>
                {move || view.read().problem.clone().map(|problem| view! { <ProblemNotice problem tone=Tone::Warn /> })}
                <Show when=move || may_change() && step.get() == CutoverStep::Verified>
                    {tick(t("The writes have stopped"), t("Penstock checks this too."), has_stopped)}
                    <Show when=move || has_differences.get()>
                        {tick(t("Accept the differences"), t("The report will say so."), accepts)}
                    </Show>
                    <button type="button" class="button primary self-start" disabled=is_blocked on:click=complete>
                        {t("Cut over")}
                    </button>
                </Show>
            </Step>
            <Step now=step own=CutoverStep::Draining title=t("Apply the last changes")>
                <p class="text-muted">{t("The stream drains to the source's last change.")}</p>
            </Step>
            <Step now=step own=CutoverStep::VerifyingChanges title=t("Verify the rows changed since")>
                <p class="text-muted">{t("If they differ, or the source is still written to, the task goes on.")}</p>
                {meter(CutoverStep::VerifyingChanges)}
                {move || outcome(view.read().changed.clone())}
            </Step>
            <Step now=step own=CutoverStep::Finishing title=t("Finish")>
                <p class="text-muted">
                    {t("Penstock sets the AUTO_INCREMENT counters, drops its helper columns, creates the triggers, and \
                        ends the task for good.")}
                </p>
            </Step>
        </ol>
    }
}

#[component]
fn Step(
    now: Memo<CutoverStep>,
    own: CutoverStep,
    #[prop(optional, into)] is_troubled: Signal<bool>,
    title: &'static str,
    children: Children,
) -> impl IntoView {
    let is_current = move || now.get().max(CutoverStep::VerifyingInFull) == own;
    let mark = move || {
        let (tone, icon, label) = match now.get() {
            step if step > own && is_troubled.get() => (Tone::Warn, Icon::Alert, t("Done")),
            step if step > own => (Tone::Good, Icon::Passed, t("Done")),
            step if step == own && own != CutoverStep::Verified => (Tone::Accent, Icon::Spinner, t("Running")),
            _ if is_current() => (Tone::Accent, Icon::ArrowRight, t("Up next")),
            _ => (Tone::Neutral, Icon::Waiting, t("Waiting")),
        };
        view! { <span class=format!("mt-0.5 {}", tone.text()) role="img" aria-label=label>{icon.view()}</span> }
    };
    view! {
        <li class="card flex gap-3 p-4" aria-label=title aria-current=move || is_current().then_some("step")>
            {mark}
            <div class="flex min-w-0 flex-1 flex-col gap-2">
                <h2 class="font-semibold">{title}</h2>
                {children()}
            </div>
        </li>
    }
}
