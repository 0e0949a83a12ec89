use leptos::prelude::*;
use penstock_model::console::{TableQuery, TaskDetail, TaskSummary};
use penstock_model::{Phase, TableProgress, TableStage, TaskState};

use super::recopy::{RecopyDialog, TableName};
use crate::components::{Badge, Icon, Pager, SearchBox, Tone};
use crate::format;
use crate::language::{t, tf};
use crate::pages::access::may_change;

#[derive(Clone, Copy, PartialEq)]
struct Columns {
    copy: bool,
    stream: bool,
    left_out: bool,
    recopy: bool,
}

impl Columns {
    fn of(task: &TaskSummary) -> Self {
        let copy = task.phases.contains(&Phase::Full);
        // A task drops only the tables that it has created.
        let can_recopy =
            copy && task.phases.contains(&Phase::Schema) && task.state != TaskState::Finished && !task.kind.has_runs();
        Self {
            copy,
            stream: task.phases.contains(&Phase::Incremental),
            left_out: task.changes_left_out > 0,
            recopy: can_recopy && may_change(),
        }
    }

    fn headings(self) -> impl IntoView {
        let all = [
            (true, "", t("Table")),
            (true, "", t("Status")),
            (self.copy, "w-20 xl:w-32", t("Progress")),
            (self.copy, "figure", t("Rows copied")),
            (self.stream, "figure", t("Inserts")),
            (self.stream, "figure", t("Updates")),
            (self.stream, "figure", t("Deletes")),
            (self.left_out, "figure", t("Left out")),
            (self.stream, "figure", t("Conflicts")),
            (self.recopy, "figure w-12", t("Actions")),
        ];
        let shown = all.into_iter().filter(|(is_shown, ..)| *is_shown);
        shown.map(|(_, class, name)| view! { <th class=class>{name}</th> }).collect_view()
    }
}

#[component]
pub fn Tables(detail: RwSignal<TaskDetail>, query: RwSignal<TableQuery>, refresh: Callback<()>) -> impl IntoView {
    let columns = Memo::new(move |_| Columns::of(&detail.read().summary));
    let has_conflicts = Memo::new(move |_| detail.read().summary.conflicts > 0 || query.read().only_conflicts);
    let recopying = RwSignal::new(None);
    let total = Memo::new(move |_| detail.read().matching_tables);
    let rows = move || {
        let (columns, detail) = (columns.get(), detail.read());
        detail.tables.iter().map(|table| row(table, detail.summary.state, columns, recopying)).collect_view()
    };
    let nothing = move || {
        let text = match query.read().search.trim() {
            "" if !query.read().only_conflicts => t("Tables appear here once the task has read them from the source."),
            _ => t("No table matches the search."),
        };
        (total.get() == 0).then(|| view! { <p class="border-t border-line p-6 text-center text-muted">{text}</p> })
    };
    let on_search = move |search| query.set(TableQuery { search, page: 0, ..query.get_untracked() });
    let filter = move |event| {
        query.set(TableQuery { only_conflicts: event_target_checked(&event), page: 0, ..query.get_untracked() });
    };
    let dialog = move |table| {
        let (id, state) = detail.with_untracked(|detail| (detail.summary.id.clone(), detail.summary.state));
        view! { <RecopyDialog id state table refresh on_close=move || recopying.set(None) /> }
    };
    view! {
        <section class="card" aria-label=t("Tables")>
            <div class="flex items-center gap-4 px-4 pt-3 pb-1">
                <h2 class="mr-auto font-semibold">
                    {t("Tables")}
                    " "
                    <span class="font-normal text-muted">{move || format::count(total.get() as u64)}</span>
                </h2>
                <Show when=move || has_conflicts.get()>
                    <label class="flex items-center gap-2">
                        <input type="checkbox" autocomplete="off" on:change=filter />
                        {t("Only with conflicts")}
                    </label>
                </Show>
                <div class="flex w-64">
                    <SearchBox label=t("Search tables") on_search />
                </div>
            </div>
            <div class="overflow-x-auto">
                <table class="data">
                    <thead>
                        <tr>{move || columns.get().headings()}</tr>
                    </thead>
                    <tbody>{rows}</tbody>
                </table>
            </div>
            {nothing}
            <Pager page=slice!(query.page) pages=move || total.get().div_ceil(TableQuery::PAGE_SIZE) />
        </section>
        {move || recopying.get().map(dialog)}
    }
}

fn row(table: &TableProgress, state: TaskState, columns: Columns, recopying: RwSignal<Option<TableName>>) -> AnyView {
    let working = matches!(state, TaskState::Running | TaskState::Finishing);
    let (busy_tone, busy) = if working { (Tone::Accent, Icon::Spinner) } else { (Tone::Neutral, Icon::Pause) };
    let (tone, icon, text) = match table.stage {
        TableStage::Waiting => (Tone::Neutral, Icon::Waiting, t("Waiting")),
        TableStage::Created => (Tone::Neutral, Icon::Waiting, t("Created")),
        TableStage::Copying => (busy_tone, busy, t("Copying")),
        TableStage::Indexing => (busy_tone, busy, t("Indexing")),
        TableStage::CatchingUp => (busy_tone, busy, t("Catching up")),
        TableStage::Ready if !columns.stream || state == TaskState::Finished => {
            (Tone::Good, Icon::Passed, t("Complete"))
        }
        TableStage::Ready if working => (Tone::Good, Icon::Pulse, t("Streaming")),
        TableStage::Ready => (Tone::Neutral, Icon::Pause, t("Stopped")),
    };
    let copy = columns.copy.then(|| {
        let copied = table.stage > TableStage::Copying;
        let done =
            if copied { 1.0 } else { (table.rows_copied as f64 / table.rows_expected().max(1) as f64).min(0.99) };
        let note = match (copied, table.rows_kept) {
            (false, _) => tf!("of about {rows}", rows = format::count(table.rows_expected())),
            (true, 0) => String::new(),
            (true, kept) => tf!("({rows} already there)", rows = format::count(kept)),
        };
        let colour = if copied { Tone::Good } else { busy_tone }.text();
        view! {
            <td><progress class=colour aria-label=t("Progress") value=done /></td>
            <td class="figure">{format::count(table.rows_copied)} " " <span class="text-muted">{note}</span></td>
        }
    });
    let counts = [
        (columns.stream, table.inserts, "figure"),
        (columns.stream, table.updates, "figure"),
        (columns.stream, table.deletes, "figure"),
        (columns.left_out, table.changes_left_out, "figure"),
        (columns.stream, table.conflicts, "figure font-medium text-warn"),
    ];
    let changes = counts.into_iter().filter(|(is_shown, ..)| *is_shown).map(|(_, number, class)| {
        view! { <td class=if number == 0 { "figure text-muted" } else { class }>{format::count(number)}</td> }
    });
    let recopy = columns.recopy.then(|| {
        let name = TableName { database: table.database.clone(), table: table.table.clone() };
        let (label, ask) = (tf!("Copy {table} again", table = name), move |_| recopying.set(Some(name.clone())));
        view! {
            <td class="figure action">
                <button type="button" class="button small plain" title=t("Copy again") aria-label=label on:click=ask>
                    {Icon::Retry.view()}
                </button>
            </td>
        }
    });
    let renamed = table.renamed.clone().map(|name| view! { <p class="text-xs text-muted">"→ " {name}</p> });
    view! {
        <tr>
            <td class="min-w-36 wrap-anywhere">
                <span class="text-muted">{format!("{}.", table.database)}</span>
                <span class="font-medium">{table.table.clone()}</span>
                {renamed}
            </td>
            <td><Badge tone icon text /></td>
            {copy}
            {changes.collect_view()}
            {recopy}
        </tr>
    }
    .into_any()
}
