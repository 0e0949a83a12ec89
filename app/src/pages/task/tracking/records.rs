//! The latest records, as they come.

use std::time::Duration;

use leptos::prelude::*;
use penstock_model::RecordLine;

use crate::language::t;
use crate::remote::Live;
use crate::{api, format};

#[component]
pub fn LatestRecords(id: StoredValue<String>) -> impl IntoView {
    let live = Live::new(Vec::new(), Duration::from_secs(2), move || api::tracking::read_records(id.get_value()));
    let held = RwSignal::new(None);
    let lines = Memo::new(move |_| held.get().unwrap_or_else(|| live.value.get()));
    let hold = move |_| held.update(|held| *held = held.is_none().then(|| live.value.get_untracked()));
    let row = |line: RecordLine| {
        view! {
            <tr>
                <td class="figure text-muted">{format::count(line.offset)}</td>
                <td class="whitespace-nowrap">{format::time(line.at_ms)}</td>
                <td>{line.operation}</td>
                <td>{line.object}</td>
                <td class="wrap-anywhere"><code class="text-xs">{line.detail}</code></td>
            </tr>
        }
    };
    let nothing = || view! { <p class="px-4 pb-3 text-muted">{t("No recent change. Change a row at the source, and it appears here.")}</p> };
    view! {
        <section class="card" aria-label=t("Latest records")>
            <div class="flex items-center justify-between px-4 pt-3 pb-1">
                <h2 class="font-semibold">{t("Latest records")}</h2>
                <button type="button" class="button small" aria-pressed=move || held.read().is_some().to_string() on:click=hold>
                    {t("Hold the view")}
                </button>
            </div>
            <Show when=move || !lines.read().is_empty() fallback=nothing>
                <div class="max-h-64 overflow-auto" tabindex="0">
                    <table class="data">
                        <thead>
                            <tr>
                                <th class="figure w-24">{t("Offset")}</th>
                                <th class="w-48">{t("Committed")}</th>
                                <th class="w-24">{t("Operation")}</th>
                                <th>{t("Object")}</th>
                                <th>{t("Details")}</th>
                            </tr>
                        </thead>
                        <tbody>{move || lines.get().into_iter().map(row).collect_view()}</tbody>
                    </table>
                </div>
            </Show>
        </section>
    }
}
