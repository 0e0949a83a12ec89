//! What needs a person, and how many tasks are in each state.

use std::collections::BTreeMap;

use leptos::prelude::*;
use penstock_model::console::{Concern, Listing, StatusFilter, TaskSummary};

use super::List;
use crate::components::{Icon, Tone, state_look};
use crate::language::{t, tf};

#[component]
pub(super) fn Attention(list: List) -> impl IntoView {
    let concerns = Memo::new(move |_| {
        let mut concerns = BTreeMap::new();
        for concern in list.tasks.value.read().iter().filter_map(TaskSummary::concern) {
            *concerns.entry(concern).or_insert(0_usize) += 1;
        }
        concerns
    });
    let only = move |status| {
        list.change(|old| *old = Listing { status, sort: old.sort, descending: old.descending, ..Listing::default() });
    };
    let verdict = move || {
        let concerns = concerns.get();
        let (tone, heading) = match concerns.values().sum::<usize>() {
            0 => (Tone::Good, t("Nothing needs attention").into()),
            count => {
                let is_stopped = concerns.keys().any(|concern| *concern <= Concern::BlockedByDdl);
                let tone = if is_stopped { Tone::Bad } else { Tone::Warn };
                let many = tf!("{count} tasks need attention", count = count);
                (tone, if count == 1 { t("1 task needs attention").into() } else { many })
            }
        };
        let causes = concerns.iter().map(|(concern, count)| cause(*concern, *count)).collect::<Vec<_>>().join(", ");
        let show = (!concerns.is_empty()).then(|| {
            let show = move |_| only(Some(StatusFilter::NeedsAttention));
            view! { <button type="button" class="link" on:click=show>{t("Show")}</button> }
        });
        view! {
            <span class=format!("flex items-center gap-2 font-semibold {}", tone.text())>
                {tone.icon().view()}
                {heading}
            </span>
            <span>{causes}</span>
            {show}
        }
    };
    let tally = move |(status, _): (StatusFilter, &str)| {
        let StatusFilter::Is(state) = status else { return None };
        let count = Memo::new(move |_| list.tasks.value.read().iter().filter(|task| status.admits(task)).count());
        let (is_chosen, (tone, icon, word)) = (move || list.listing.read().status == Some(status), state_look(state));
        // A spinner beside a count would read as one that is still loading.
        let icon = if icon == Icon::Spinner { Icon::Flag } else { icon };
        Some(view! {
            <button
                type="button"
                class="button small plain"
                hidden=move || count.get() == 0
                aria-pressed=move || is_chosen().to_string()
                on:click=move |_| only((!untrack(is_chosen)).then_some(status))
            >
                <span class=tone.text()>{icon.view()}</span>
                {word}
                " "
                <span class="font-semibold text-ink tabular-nums">{count}</span>
            </button>
        })
    };
    view! {
        <section class="card flex flex-wrap justify-between gap-x-6 gap-y-1 px-4 py-2.5" aria-label=t("Summary")>
            <p class="flex flex-wrap items-center gap-x-3" aria-live="polite">{verdict}</p>
            <div class="-mx-1.5 flex flex-wrap gap-1">
                {StatusFilter::ALL.into_iter().filter_map(tally).collect_view()}
            </div>
        </section>
    }
}

fn cause(concern: Concern, count: usize) -> String {
    match concern {
        Concern::Failed => tf!("{count} failed", count = count),
        Concern::RunFailed => tf!("{count} with a failed run", count = count),
        Concern::BlockedByDdl => tf!("{count} held up by DDL", count = count),
        Concern::Retrying => tf!("{count} retrying", count = count),
        Concern::GroupBehind => tf!("{count} with consumers far behind", count = count),
        Concern::BacklogNearCap => tf!("{count} near the change log's cap", count = count),
        Concern::Lagging => tf!("{count} over a minute behind", count = count),
        Concern::FailedObjects => tf!("{count} with failed objects", count = count),
    }
}
