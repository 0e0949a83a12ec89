//! The source's DDL statements that the stream has met, and what became of each.

use std::time::Duration;

use leptos::prelude::*;
use penstock_model::console::DdlHistory;
use penstock_model::{DdlOutcome, TaskEvent};

use crate::components::{Badge, Icon, Pager, Tone};
use crate::language::t;
use crate::remote::Live;
use crate::{api, format};

#[component]
pub fn Statements(id: String, first: DdlHistory) -> impl IntoView {
    let page = RwSignal::new(0);
    let read = move || api::operations::read_ddl_history(id.clone(), page.get());
    let history = Live::new(first, Duration::from_secs(2), read).value;
    let total = Memo::new(move |_| history.read().total);
    let nothing = || {
        let text = t("No DDL yet. Statements appear here as the source runs them.");
        view! { <p class="px-4 pb-3 text-muted">{text}</p> }
    };
    let has_any = move || total.get() > 0;
    view! {
        <section class="card" aria-label=t("DDL history")>
            <h2 class="px-4 pt-3 pb-1 font-semibold">
                {t("DDL history")}
                " "
                <span class="font-normal text-muted">{move || format::count(total.get() as u64)}</span>
            </h2>
            <Show when=has_any fallback=nothing>
                <table class="data">
                    <thead>
                        <tr>
                            <th class="w-48">{t("Time")}</th>
                            <th class="w-44">{t("Outcome")}</th>
                            <th>{t("Statement")}</th>
                        </tr>
                    </thead>
                    <tbody>{move || history.read().statements.iter().filter_map(row).collect_view()}</tbody>
                </table>
            </Show>
            <Pager page=(page.into(), page.into()) pages=move || total.get().div_ceil(DdlHistory::PAGE_SIZE) />
        </section>
    }
}

fn row(event: &TaskEvent) -> Option<AnyView> {
    let (tone, icon, text) = match event.ddl? {
        DdlOutcome::Applied => (Tone::Good, Icon::Passed, t("Applied")),
        DdlOutcome::Edited => (Tone::Accent, Icon::Pencil, t("Applied as edited")),
        DdlOutcome::Skipped => (Tone::Warn, Icon::Alert, t("Skipped")),
        DdlOutcome::Copied => (Tone::Accent, Icon::Retry, t("Followed by a copy")),
    };
    // For the server's log, the message begins with the outcome in words.
    let statement = event.message.split_once(": ").map_or(event.message.as_str(), |(_, rest)| rest).to_owned();
    let row = view! {
        <tr>
            <td class="text-xs whitespace-nowrap text-muted">{format::time(event.at_ms)}</td>
            <td><Badge tone icon text /></td>
            <td><code class="text-xs wrap-anywhere">{statement}</code></td>
        </tr>
    };
    Some(row.into_any())
}
