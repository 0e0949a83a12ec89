//! The DDL that needs the user, or that the user has decided on.

use leptos::prelude::*;
use penstock_model::console::{DdlCounts, DdlPage, DdlQuery, TaskSummary};

use crate::components::{Badge, DdlEntries, DdlList, DdlSearch, Decisions, Icon, Tone};
use crate::format;
use crate::language::{t, tf};

/// With more problems than this, their SQL would push the tables out of sight.
const UNFOLDED: usize = 2;

#[component]
pub fn Blocking(page: RwSignal<DdlPage>, task: Memo<TaskSummary>, decisions: Decisions) -> impl IntoView {
    let entries = Memo::new(move |_| page.read().blocking.clone());
    let outlook = move || {
        let at_ms = task.read().retry.as_ref()?.gives_up_at_ms;
        Some(tf!("The task keeps trying until {time}.", time = format::time(at_ms)))
    };
    view! {
        <Show when=move || !entries.read().is_empty()>
            <section class="card overflow-hidden border-bad/50" aria-label=t("Blocking DDL")>
                <div class="flex gap-2.5 bg-bad-wash px-4 py-3" role="alert">
                    <span class="mt-0.5 text-bad">{Icon::Failed.view()}</span>
                    <div>
                        <h2 class="font-semibold">{t("A table's DDL holds up the task")}</h2>
                        <p>
                            {t("No rows arrive until it runs. Edit it, skip it, or mend the cause and retry.")}
                            " "
                            {outlook}
                        </p>
                    </div>
                </div>
                <DdlEntries entries decisions unfolded=usize::MAX />
            </section>
        </Show>
    }
}

#[component]
pub fn Objects(page: RwSignal<DdlPage>, query: RwSignal<DdlQuery>, decisions: Decisions) -> impl IntoView {
    let counts = Memo::new(move |_| page.read().counts);
    let has_list = Memo::new(move |_| page.read().matching > 0 || !query.read().search.is_empty());
    let is_shown = Memo::new(move |_| has_list.get() || !tally(&counts.get()).is_empty());
    let trying = move || {
        page.read().is_trying.then(|| {
            view! { <p role="status"><Badge tone=Tone::Accent icon=Icon::Spinner text=t("Trying…") /></p> }
        })
    };
    view! {
        <Show when=move || is_shown.get()>
            <section class="card" aria-label=t("Schema objects")>
                <div class="flex flex-wrap items-center gap-x-4 gap-y-2 px-4 py-3">
                    <div class="mr-auto">
                        <h2 class="font-semibold">{t("Schema objects")}</h2>
                        <p class="text-muted">{move || tally(&counts.get())}</p>
                    </div>
                    {trying}
                    <Show when=move || has_list.get()><DdlSearch query /></Show>
                </div>
                <DdlList page query decisions unfolded=UNFOLDED />
            </section>
        </Show>
    }
}

fn tally(counts: &DdlCounts) -> String {
    let figure = |count: usize| format::count(count as u64);
    let triggers = format::counted(counts.stored, "trigger");
    let parts = [
        (counts.failed, tf!("{count} failed", count = figure(counts.failed))),
        (counts.planned, tf!("{count} waiting", count = figure(counts.planned))),
        (counts.skipped, tf!("{count} skipped", count = figure(counts.skipped))),
        (counts.created, tf!("{count} created", count = figure(counts.created))),
        (counts.stored, tf!("{triggers} to create at the finish", triggers = triggers)),
    ];
    parts.into_iter().filter_map(|(count, text)| (count > 0).then_some(text)).collect::<Vec<_>>().join(", ")
}
