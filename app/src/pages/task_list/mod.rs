//! The task list. Its search, filters and order are in the URL.

mod attention;
mod batch;
mod filters;
mod import;
mod row;

use std::time::Duration;

use leptos::prelude::*;
use leptos_router::hooks::use_location;
use penstock_model::console::{Listing, SortKey, TaskSummary, WizardStep};

use self::attention::Attention;
use self::batch::{Batch, BatchBar, BatchReport};
use self::filters::Filters;
use self::import::ImportDialog;
use self::row::Row;
use super::access::may_change;
use crate::components::{EmptyState, Icon, Leftovers, PageHeader, ProblemNotice, RefusalNotice, Tone, load};
use crate::language::t;
use crate::remote::{Live, Request, ask, navigator};
use crate::{api, paths};

#[derive(Clone, Copy)]
struct List {
    tasks: Live<Vec<TaskSummary>>,
    listing: Memo<Listing>,
    /// The tasks that the listing admits, in its order.
    shown: Memo<Vec<TaskSummary>>,
    set_query: Callback<String>,
}

impl List {
    fn new(first: Vec<TaskSummary>) -> Self {
        let (tasks, query) = (Live::new(first, Duration::from_secs(1), api::list_tasks), use_location().search);
        let listing = Memo::new(move |_| Listing::from_query(&query.read()));
        let shown = Memo::new(move |_| tasks.value.with(|all| listing.get().apply(all).into_iter().cloned().collect()));
        Self { tasks, listing, shown, set_query: paths::query_setter() }
    }

    fn change(self, change: impl FnOnce(&mut Listing)) {
        let mut listing = self.listing.get_untracked();
        change(&mut listing);
        self.set_query.run(listing.to_query());
    }
}

#[component]
pub fn TaskList() -> impl IntoView {
    load(paths::task_id(), |_| ask(api::list_tasks()), |tasks| view! { <Page tasks /> }.into_any())
}

#[component]
fn Page(tasks: Vec<TaskSummary>) -> impl IntoView {
    let (list, request, go) = (List::new(tasks), Request::default(), navigator());
    let (batch, importing) = (Batch::new(list), RwSignal::new(false));
    let create = move |_| {
        request.send(async move {
            go(paths::wizard(&ask(api::create_draft()).await?, WizardStep::Connections));
            Ok(())
        });
    };
    let Leftovers(leftovers) = expect_context();
    let left_behind = move |problem| {
        view! {
            <ProblemNotice problem tone=Tone::Warn heading=t("The task was deleted, but not all of its traces")>
                <button type="button" class="link self-start" on:click=move |_| leftovers.set(None)>
                    {t("Dismiss")}
                </button>
            </ProblemNotice>
        }
    };
    let any = Memo::new(move |_| !list.tasks.value.read().is_empty());
    view! {
        <PageHeader title=t("Tasks") subtitle=t("Synchronizations, migrations, batch jobs and change tracking.")>
            <Show when=may_change>
                <button type="button" class="button" on:click=move |_| importing.set(true)>
                    {Icon::Upload.view()}
                    {t("Import")}
                </button>
                <button type="button" class="button primary" on:click=create>
                    {Icon::Plus.view()}
                    {t("New task")}
                </button>
            </Show>
        </PageHeader>
        <RefusalNotice refusal=move || list.tasks.stale.get().or(request.refusal()) />
        {move || leftovers.get().map(left_behind)}
        <BatchReport batch />
        <Show when=move || any.get() fallback=Empty>
            <div class="flex flex-col gap-4" class=("opacity-60", move || list.tasks.stale.read().is_some())>
                <Attention list />
                <div class="card">
                    <Filters list />
                    <Table list batch request />
                    <BatchBar batch />
                </div>
            </div>
        </Show>
        {move || importing.get().then(|| view! { <ImportDialog on_close=move || importing.set(false) /> })}
    }
}

#[component]
fn Table(list: List, batch: Batch, request: Request) -> impl IntoView {
    let nothing = move || {
        let text = t("No task matches the search and the filters.");
        list.shown
            .read()
            .is_empty()
            .then(|| view! { <p class="border-t border-line p-8 text-center text-muted">{text}</p> })
    };
    view! {
        <div class="overflow-x-auto">
            <table class="data">
                <thead>
                    <tr>
                        <Show when=may_change><th class="tick">{batch.box_for_all()}</th></Show>
                        {heading(list, SortKey::Name, t("Task"), "")}
                        {heading(list, SortKey::Status, t("Status"), "w-24")}
                        {heading(list, SortKey::Progress, t("Progress"), "w-36 xl:w-80")}
                        {heading(list, SortKey::Throughput, t("Rows/s"), "figure w-16 xl:w-20")}
                        {heading(list, SortKey::Lag, t("Lag"), "figure w-16 xl:w-20")}
                        <Show when=may_change><th class="figure w-24">{t("Actions")}</th></Show>
                    </tr>
                </thead>
                <tbody>
                    <For each=move || list.shown.get() key=|task| (task.id.clone(), task.kind, task.phases.clone()) let:first>
                        <Row first list batch request />
                    </For>
                </tbody>
            </table>
        </div>
        {nothing}
    }
}

/// Each click goes on from ascending to descending, and to newest first.
fn heading(list: List, key: SortKey, label: &'static str, class: &'static str) -> AnyView {
    let descends = move || list.listing.with(|listing| (listing.sort == Some(key)).then_some(listing.descending));
    let sort = move |_| {
        let next = match untrack(descends) {
            None => (Some(key), false),
            Some(false) => (Some(key), true),
            Some(true) => (None, false),
        };
        list.change(|listing| (listing.sort, listing.descending) = next);
    };
    let order = move || descends().map(|descends| if descends { "descending" } else { "ascending" });
    let arrow = move || descends().map(|descends| if descends { Icon::ArrowDown } else { Icon::ArrowUp }.view());
    view! {
        <th class=class aria-sort=order>
            <button type="button" class="sort" on:click=sort>{label} {arrow}</button>
        </th>
    }
    .into_any()
}

#[component]
fn Empty() -> impl IntoView {
    let advice = match may_change() {
        true => t("Choose New task. The wizard connects to both servers, lets you pick the tables, and checks \
                   everything before a single row is written."),
        false => t("Tasks appear here once an admin has created them."),
    };
    view! { <EmptyState icon=Icon::Tasks title=t("No tasks yet") advice /> }
}
