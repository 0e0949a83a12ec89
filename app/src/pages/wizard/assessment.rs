//! What the task would do to the destination's schema, as part of the review.

use std::time::Duration;

use leptos::prelude::*;
use penstock_model::console::{DdlCounts, DdlPage, DdlQuery};
use penstock_model::{LeftBehind, TaskState};

use crate::components::{DdlList, DdlQuestions, DdlSearch, Decisions, Icon, Pager, RefusalNotice, Tone, Waiting};
use crate::language::{t, tf};
use crate::pages::access::may_change;
use crate::remote::{Live, Request, ask};
use crate::{api, format, paths};

/// It changes only when the user acts, perhaps in another tab.
const PERIOD: Duration = Duration::from_secs(60);

#[component]
pub fn Assessment(task: String, creates_schema: bool) -> impl IntoView {
    let (id, query, request) = (StoredValue::new(task.clone()), RwSignal::<DdlQuery>::default(), Request::default());
    let live = Live::new(DdlPage::default(), PERIOD, move || api::read_ddl(id.get_value(), query.get()));
    let (page, decisions) = (live.value, Decisions::new(task, TaskState::Draft.into(), live.refresh));
    let is_known = Memo::new(move |_| page.read().assessed_at_ms.is_some());
    let again = move |_| {
        let forgetting = api::forget_assessment(id.get_value());
        request.send(async move {
            ask(forgetting).await?;
            page.try_set(DdlPage::default());
            live.stale.try_set(None);
            live.refresh();
            Ok(())
        });
    };
    let refusal = Memo::new(move |_| request.refusal().or(live.stale.get()).or(decisions.request.refusal()));
    let is_waiting = Memo::new(move |_| !is_known.get() && refusal.read().is_none());
    let subtitle = move || match page.read().assessed_at_ms {
        Some(at_ms) => tf!("The DDL that will run, from the source as it was at {time}.", time = format::time(at_ms)),
        None => t("The DDL that will run, and what will not migrate.").into(),
    };
    view! {
        <section class="card" aria-label=t("Assessment")>
            <div class="flex flex-wrap items-center gap-2 p-4">
                <div class="min-w-0 flex-1">
                    <h2 class="font-semibold">{t("Assessment")}</h2>
                    <p class="text-muted">{subtitle}</p>
                </div>
                <Show when=may_change>
                    <button type="button" class="button" disabled=is_waiting on:click=again>
                        {Icon::Retry.view()}
                        {t("Assess again")}
                    </button>
                </Show>
                <Show when=move || is_known.get()>
                    <a class="button" href=paths::assessment_script(&id.read_value()) rel="external" download="">
                        {Icon::Download.view()}
                        {t("Export")}
                    </a>
                </Show>
            </div>
            <Show when=move || refusal.read().is_some()><div class="px-4 pb-4"><RefusalNotice refusal /></div></Show>
            <Show when=move || is_waiting.get()>
                <Waiting text=t("Reading and translating the source's schema…") />
            </Show>
            <Show when=move || is_known.get()>
                <Figures page />
                <div class="flex flex-wrap items-center justify-between gap-3 border-t border-line px-4 py-2.5">
                    <p class="min-w-64 flex-1">{move || verdict(&page.read().counts, creates_schema)}</p>
                    <DdlSearch query />
                </div>
                <DdlList page query decisions unfolded=DdlQuery::PAGE_SIZE />
            </Show>
        </section>
        <Show when=move || page.read().counts.left_behind != 0><NotMigrated page query /></Show>
        <DdlQuestions decisions />
    }
}

fn verdict(counts: &DdlCounts, creates_schema: bool) -> &'static str {
    match (counts.problems(), counts.to_create() + counts.skipped) {
        _ if !creates_schema => t("Without the schema phase, nothing is created at the start."),
        (0, 0) => t("The selection has nothing to create yet."),
        (0, _) => t("Nothing needs your decision."),
        _ => t("Edit or skip what cannot be translated, now or after the start. Views and routines hold up no rows."),
    }
}

#[component]
fn Figures(page: RwSignal<DdlPage>) -> impl IntoView {
    let figure = |label: &'static str, count: usize, tone: Option<Tone>, detail: String| {
        let colour = if count == 0 { Tone::Neutral.text() } else { tone.map_or("", Tone::text) };
        view! {
            <div role="group" aria-label=label>
                <p class="text-xs text-muted">{label}</p>
                <p class=format!("text-xl font-semibold tabular-nums {colour}")>{format::count(count as u64)}</p>
                <p class="text-xs text-muted">{detail}</p>
            </div>
        }
    };
    let figures = move || {
        let DdlPage { counts, kinds, .. } = &*page.read();
        let kinds: Vec<_> = kinds.iter().map(|(kind, count)| format::counted(*count, kind)).collect();
        vec![
            figure(t("To create"), counts.to_create(), None, kinds.join(", ")),
            figure(t("Cannot be translated"), counts.problems(), Some(Tone::Bad), String::new()),
            figure(t("Skipped"), counts.skipped, Some(Tone::Warn), String::new()),
            figure(t("Will not migrate"), counts.left_behind, Some(Tone::Warn), String::new()),
        ]
    };
    view! { <div class="grid grid-cols-2 gap-x-6 gap-y-3 px-4 pb-4 md:grid-cols-4">{figures}</div> }
}

#[component]
fn NotMigrated(page: RwSignal<DdlPage>, query: RwSignal<DdlQuery>) -> impl IntoView {
    let line = |LeftBehind { kind, name }: LeftBehind| {
        view! {
            <li class="wrap-anywhere">
                <span class="text-muted">{format!("{} ", t(&kind))}</span>
                <span class="font-medium">{name}</span>
            </li>
        }
    };
    let matching = Memo::new(move |_| page.read().matching_left_behind);
    view! {
        <section class="card" aria-label=t("Will not migrate")>
            <div class="px-4 pt-4">
                <h2 class="font-semibold">{t("Will not migrate")}</h2>
                <p class="text-muted">{t("No task carries these. Replace those that the application needs.")}</p>
            </div>
            <ul class="grid gap-x-6 gap-y-1 p-4 md:grid-cols-2 xl:grid-cols-3">
                {move || page.read().left_behind.iter().cloned().map(line).collect_view()}
                <Show when=move || matching.get() == 0>
                    <li class="text-muted">{t("None matches the search.")}</li>
                </Show>
            </ul>
            <Pager
                page=slice!(query.left_behind_page)
                pages=move || matching.get().div_ceil(DdlQuery::LEFT_BEHIND_PAGE_SIZE)
            />
        </section>
    }
}
