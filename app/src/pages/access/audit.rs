use std::time::Duration;

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_location, use_navigate};
use penstock_model::console::access::{AuditEntry, AuditOutcome, AuditPage, AuditQuery};

use crate::api::access as api;
use crate::components::{Badge, EmptyState, Icon, PageHeader, Pager, RefusalNotice, Tone, load};
use crate::language::{t, told};
use crate::remote::{Live, ask};
use crate::{format, paths};

#[component]
pub fn Audit() -> impl IntoView {
    let query = RwSignal::new(AuditQuery::from_url(use_location().search.get_untracked().trim_start_matches('?')));
    let navigate = use_navigate();
    // The URL follows, so that a reload or a link shows the same entries.
    Effect::watch(
        move || query.get(),
        move |query, _, _| {
            let in_place = NavigateOptions { replace: true, scroll: false, ..NavigateOptions::default() };
            navigate(&format!("{}?{}", paths::AUDIT, query.to_url()), in_place);
        },
        false,
    );
    let read = move |_| ask(api::read_audit(query.get_untracked()));
    load(paths::task_id(), read, move |first| view! { <Page first query /> }.into_any())
}

#[component]
fn Page(first: AuditPage, query: RwSignal<AuditQuery>) -> impl IntoView {
    let live = Live::new(first, Duration::from_secs(5), move || api::read_audit(query.get()));
    let pages = Signal::derive(move || live.value.read().matching.div_ceil(AuditQuery::PAGE_SIZE));
    let empty = move || {
        let advice = match query.read().search.is_empty() {
            true => t("Every sign-in and every change will be listed here."),
            false => t("Try another user, task or address. Actions are searched in English."),
        };
        view! { <EmptyState icon=Icon::History title=t("No entries") advice /> }
    };
    view! {
        <PageHeader title=t("Audit trail") subtitle=t("Who started, changed or ignored what.")>
            <input
                type="search"
                class="input w-72"
                aria-label=t("Search the trail")
                placeholder=t("Search the trail")
                autocomplete="off"
                value=query.get_untracked().search
                on:input=move |event| query.set(AuditQuery { search: event_target_value(&event), page: 0 })
            />
        </PageHeader>
        <RefusalNotice refusal=live.stale />
        <Show when=move || live.value.read().matching != 0 fallback=empty>
            <div class="card overflow-x-auto">
                <table class="data dense">
                    <thead>
                        <tr>
                            <th>{t("Time")}</th>
                            <th>{t("User")}</th>
                            <th>{t("What")}</th>
                            <th>{t("Task")}</th>
                            <th>{t("Outcome")}</th>
                        </tr>
                    </thead>
                    <tbody>{move || live.value.get().entries.into_iter().map(row).collect_view()}</tbody>
                </table>
                <Pager page=slice!(query.page) pages />
            </div>
        </Show>
    }
}

fn row(entry: AuditEntry) -> AnyView {
    let AuditEntry { at_ms, user, address, action, detail, task_id, task_name, outcome, reason, times } = entry;
    let (tone, text) = match outcome {
        AuditOutcome::Done => (Tone::Good, t("Succeeded")),
        AuditOutcome::Failed => (Tone::Warn, t("Did not work")),
        AuditOutcome::Denied => (Tone::Bad, t("Denied")),
    };
    let or_nothing = |text: String| if text.is_empty() { format::NOTHING.into() } else { text };
    let task = match task_id {
        Some(id) => {
            view! { <a class="font-medium text-accent" href=paths::task(&id)>{or_nothing(task_name)}</a> }.into_any()
        }
        None => or_nothing(task_name).into_any(),
    };
    // Any other detail is a name that a user chose.
    let detail = if action.ends_with(" an alert") { told(&detail) } else { detail };
    let remark = |text: String| (!text.is_empty()).then(|| view! { <div class="text-xs text-muted">{text}</div> });
    view! {
        <tr>
            <td class="whitespace-nowrap text-muted">{format::time(at_ms)}</td>
            <td><div class="font-medium wrap-anywhere">{or_nothing(user)}</div> {remark(told(&address))}</td>
            <td class="wrap-anywhere">
                <div>{told(&action)} <span class="text-muted">{(times > 1).then(|| format!(" × {times}"))}</span></div>
                {remark(detail)}
            </td>
            <td class="wrap-anywhere">{task}</td>
            <td><Badge tone icon=tone.icon() text /> {remark(reason)}</td>
        </tr>
    }
    .into_any()
}
