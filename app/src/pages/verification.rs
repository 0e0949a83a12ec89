//! Compares a task's two ends, and shows what differs.

mod table;

use std::time::Duration;

use leptos::prelude::*;
use penstock_model::console::VerificationView;
use penstock_model::{Verdict, Verification};

use super::access::may_change;
use crate::components::{
    Badge, Dialog, EmptyState, Icon, Notice, PageHeader, ProblemNotice, RefusalNotice, Tone, load,
};
use crate::language::{t, tf, told};
use crate::remote::{Live, Request, ask};
use crate::{api, cutover_report, format, paths};

pub fn verdict_badge(verdict: Verdict) -> AnyView {
    let (tone, icon) = match verdict {
        Verdict::Equal => (Tone::Good, Icon::Passed),
        Verdict::Different => (Tone::Bad, Icon::Failed),
        Verdict::Unknown => (Tone::Warn, Icon::Alert),
    };
    view! { <Badge tone icon text=cutover_report::verdict(verdict) /> }.into_any()
}

/// The estimate may be low, so the bar never fills.
pub fn rows_meter(compared: u64, estimated: u64) -> AnyView {
    let share = (compared as f64 / estimated.max(1) as f64).min(0.99);
    view! { <progress aria-label=t("Rows compared") class="text-accent" value=share /> }.into_any()
}

#[component]
pub fn VerificationPage() -> impl IntoView {
    let read = |id: String| async move { Ok((id.clone(), ask(api::proof::read_verification(id)).await?)) };
    load(paths::task_id(), read, |(id, first)| view! { <Page id first /> }.into_any())
}

#[component]
fn Page(id: String, first: VerificationView) -> impl IntoView {
    let (subtitle, back, script) = (first.task.clone(), paths::task(&id), paths::repair_script(&id));
    let id = StoredValue::new(id);
    let live = Live::new(first, Duration::from_secs(1), move || api::proof::read_verification(id.get_value()));
    let (view, request, asks_repair) = (live.value, Request::default(), RwSignal::new(false));
    let is_running = Memo::new(move |_| view.read().is_running());
    let start = move |request: Request, repair| {
        let starting = api::proof::start_verification(id.get_value(), repair);
        request.send(async move {
            ask(starting).await?;
            asks_repair.try_set(false);
            live.refresh();
            Ok(())
        });
    };
    let stop = move |_| {
        let stopping = api::proof::stop_verification(id.get_value());
        request.send(async move { ask(stopping).await.map(|()| live.refresh()) });
    };
    let offers = Memo::new(move |_| {
        let view = view.read();
        (view.has_script, view.can_repair && view.differing_rows > view.repaired_rows)
    });
    let actions = move || {
        let pending = move || request.pending();
        if is_running.get() {
            return view! { <button type="button" class="button" disabled=pending on:click=stop>{t("Stop")}</button> }
                .into_any();
        }
        let (has_script, can_repair) = offers.get();
        let export = view! { <a class="button" href=script.clone() download="">{Icon::Download.view()} {t("Export the SQL")}</a> };
        let repair = view! { <button type="button" class="button" on:click=move |_| asks_repair.set(true)>{t("Repair…")}</button> };
        view! {
            {has_script.then_some(export)}
            {can_repair.then_some(repair)}
            <button type="button" class="button primary" disabled=pending on:click=move |_| start(request, false)>
                {t("Verify")}
            </button>
        }
        .into_any()
    };
    let question = move || {
        let request = Request::default();
        view! {
            <Dialog
                title=t("Repair the destination?")
                action=t("Verify and repair")
                danger=true
                request
                on_confirm=move || start(request, true)
                on_close=move || asks_repair.set(false)
            >
                <p>
                    {t("Penstock compares both ends again, and inserts, overwrites or deletes every row of the \
                        destination that differs from the source's. It does not change the schema.")}
                </p>
            </Dialog>
        }
    };
    let tables = Memo::new(move |_| view.read().found.as_ref().map(|found| found.tables.clone()).unwrap_or_default());
    let more = move || {
        let count = Some(view.read().tables_not_shown as u64).filter(|&count| count > 0)?;
        Some(view! { <p class="text-muted">{tf!("and {count} more", count = format::count(count))}</p> })
    };
    view! {
        <PageHeader title=t("Verification") subtitle>
            <a class="button" href=back>{t("Back to the task")}</a>
            {may_change().then_some(actions)}
        </PageHeader>
        <RefusalNotice refusal=move || live.stale.get().or(request.refusal()) />
        {move || summary(&view.read())}
        {move || tables.get().into_iter().map(table::card).collect_view()}
        {more}
        {move || asks_repair.get().then(question)}
    }
}

fn summary(view: &VerificationView) -> AnyView {
    let Some(found) = &view.found else {
        let advice =
            t("Verify compares the schema and every row of both ends. The source can be written to meanwhile.");
        return view! { <EmptyState icon=Icon::Check title=t("Not verified yet") advice /> }.into_any();
    };
    let Verification { tables_done, tables_total, rows_compared, rows_estimated, .. } = *found;
    let (status, time) = match (found.ended_at_ms, found.waits_for_stream) {
        (Some(ended), _) => (verdict_badge(found.verdict), ended),
        (None, waits) => {
            let text = if waits { t("Waiting for the stream") } else { t("Comparing") };
            (view! { <Badge tone=Tone::Accent icon=Icon::Spinner text /> }.into_any(), found.started_at_ms)
        }
    };
    let figure = |label: &'static str, value: String| {
        view! { <div><dt class="text-muted">{label}</dt><dd class="text-lg font-semibold tabular-nums">{value}</dd></div> }
    };
    let notes = found.notes.iter().map(|note| view! { <p>{told(note)}</p> }).collect::<Vec<_>>();
    view! {
        <section class="card flex flex-col gap-3 p-4" aria-label=t("Outcome")>
            <div class="flex flex-wrap justify-between gap-2">
                <span role="status" aria-label=t("Verdict")>{status}</span>
                <span class="text-muted">{format::time(time)}</span>
            </div>
            {view.is_running().then(|| rows_meter(rows_compared, rows_estimated))}
            <dl class="grid grid-cols-4 gap-4">
                {figure(t("Tables"), format!("{} / {}", format::count(tables_done as u64), format::count(tables_total as u64)))}
                {figure(t("Rows compared"), format::count(rows_compared))}
                {figure(t("Rows that differed"), format::count(view.differing_rows))}
                {figure(t("Rows repaired"), format::count(view.repaired_rows))}
            </dl>
        </section>
        {found.problem.clone().map(|problem| view! { <ProblemNotice problem /> })}
        {(!notes.is_empty()).then(|| view! { <Notice tone=Tone::Warn>{notes}</Notice> })}
    }
    .into_any()
}
