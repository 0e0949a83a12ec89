use leptos::prelude::*;
use penstock_model::console::{TableQuery, TaskDetail};
use penstock_model::{Phase, TableProgress, TableStage, TaskState};

use crate::components::{Badge, Icon, Pager, SearchBox, Tone};
use crate::format;

#[derive(Clone, Copy)]
struct Columns {
    copy: bool,
    stream: bool,
}

#[component]
pub fn Tables(detail: RwSignal<TaskDetail>, query: RwSignal<TableQuery>, phases: Vec<Phase>) -> impl IntoView {
    let columns = Columns { copy: phases.contains(&Phase::Full), stream: phases.contains(&Phase::Incremental) };
    let total = Memo::new(move |_| detail.read().matching_tables);
    let rows = move || {
        let detail = detail.read();
        detail.tables.iter().map(|table| row(table, detail.summary.state, columns)).collect_view()
    };
    let nothing = move || {
        let text = match query.read().search.trim() {
            "" => "Tables appear here once the task has read them from the source.",
            _ => "No table matches the search.",
        };
        (total.get() == 0).then(|| view! { <p class="border-t border-line p-6 text-center text-muted">{text}</p> })
    };
    let on_search = move |search| query.set(TableQuery { search, page: 0, ..query.get_untracked() });
    let copy_headings = || view! { <th class="w-32">"Copy"</th><th class="figure">"Rows copied"</th> };
    let figures = ["Inserts", "Updates", "Deletes", "Conflicts"].map(|name| view! { <th class="figure">{name}</th> });
    view! {
        <section class="card" aria-label="Tables">
            <div class="flex items-center justify-between gap-4 px-4 pt-3 pb-1">
                <h2 class="font-semibold">
                    "Tables " <span class="font-normal text-muted">{move || format::count(total.get() as u64)}</span>
                </h2>
                <div class="flex w-64">
                    <SearchBox label="Search tables" on_search />
                </div>
            </div>
            <div class="overflow-x-auto">
                <table class="data">
                    <thead>
                        <tr>
                            <th>"Table"</th>
                            <th>"Status"</th>
                            {columns.copy.then(copy_headings)}
                            {columns.stream.then(|| figures.into_iter().collect_view())}
                        </tr>
                    </thead>
                    <tbody>{rows}</tbody>
                </table>
            </div>
            {nothing}
            <Pager page=slice!(query.page) pages=move || total.get().div_ceil(TableQuery::PAGE_SIZE) />
        </section>
    }
}

fn row(table: &TableProgress, state: TaskState, columns: Columns) -> AnyView {
    let working = matches!(state, TaskState::Running | TaskState::Finishing);
    let (busy_tone, busy) = if working { (Tone::Accent, Icon::Spinner) } else { (Tone::Neutral, Icon::Pause) };
    let (tone, icon, text) = match table.stage {
        TableStage::Waiting => (Tone::Neutral, Icon::Waiting, "Waiting"),
        TableStage::Created => (Tone::Neutral, Icon::Waiting, "Created"),
        TableStage::Copying => (busy_tone, busy, "Copying"),
        TableStage::Indexing => (busy_tone, busy, "Indexing"),
        TableStage::CatchingUp => (busy_tone, busy, "Catching up"),
        TableStage::Ready if !columns.stream || state == TaskState::Finished => (Tone::Good, Icon::Passed, "Complete"),
        TableStage::Ready if working => (Tone::Good, Icon::Pulse, "Streaming"),
        TableStage::Ready => (Tone::Neutral, Icon::Pause, "Stopped"),
    };
    let copy = columns.copy.then(|| {
        let copied = table.stage > TableStage::Copying;
        let done =
            if copied { 1.0 } else { (table.rows_copied as f64 / table.rows_expected().max(1) as f64).min(0.99) };
        let note = match (copied, table.rows_kept) {
            (false, _) => format!(" of about {}", format::count(table.rows_expected())),
            (true, 0) => String::new(),
            (true, kept) => format!(" ({} already there)", format::count(kept)),
        };
        let colour = if copied { Tone::Good } else { busy_tone }.text();
        view! {
            <td><progress class=colour aria-label="Copied" value=done /></td>
            <td class="figure">{format::count(table.rows_copied)} <span class="text-muted">{note}</span></td>
        }
    });
    let changes = columns.stream.then(|| {
        let cell = |number, class| view! { <td class=class>{format::count(number)}</td> };
        let count = |number| cell(number, if number == 0 { "figure text-muted" } else { "figure" });
        let conflicts =
            if table.conflicts == 0 { count(0) } else { cell(table.conflicts, "figure font-medium text-warn") };
        vec![count(table.inserts), count(table.updates), count(table.deletes), conflicts]
    });
    view! {
        <tr>
            <td class="wrap-anywhere">
                <span class="text-muted">{format!("{}.", table.database)}</span>
                <span class="font-medium">{table.table.clone()}</span>
            </td>
            <td><Badge tone icon text /></td>
            {copy}
            {changes}
        </tr>
    }
    .into_any()
}
