//! Two panes: what the source has, and what is selected.

use leptos::prelude::*;
use penstock_model::{DatabaseKind, DatabaseSelection, DatabaseSummary, TableSummary};

use super::selection::Selection;
use crate::components::{Icon, RefusalNotice, SearchBox, Waiting};
use crate::remote::{Request, ask};
use crate::{api, format};

/// Long lists are drawn this many lines at a time.
const BATCH: usize = 100;
const PANE: &str = "flex h-96 min-w-0 flex-col rounded-lg border border-line";
const PANE_HEAD: &str = "flex h-12 flex-none items-center gap-2 border-b border-line px-2";
const LINE: &str = "flex h-8 items-center gap-2 rounded-md px-2 hover:bg-sunken";
const FIGURE: &str = "flex-none text-right text-xs whitespace-nowrap text-muted tabular-nums";

#[derive(Clone, Copy)]
struct State {
    /// "database" or "schema".
    noun: &'static str,
    catalog: RwSignal<Vec<DatabaseSummary>>,
    selection: RwSignal<Selection>,
    /// In lower case.
    search: RwSignal<String>,
}

impl State {
    fn set_table(self, database: &str, table: &str, selected: bool) {
        self.selection.update(|selection| match selected {
            true => selection.add_table(database, table),
            false => selection.remove_table(database, table, &self.catalog.read_untracked()),
        });
    }

    /// The databases that match the search or hold tables that do, with those tables.
    fn matches(self) -> Vec<Match> {
        let search = self.search.get();
        let matching = |whole: &DatabaseSummary| {
            let found =
                |table: &&TableSummary| format!("{}.{}", whole.name, table.name).to_lowercase().contains(&search);
            let tables: Vec<_> = whole.tables.iter().filter(found).cloned().collect();
            let bytes = whole.tables.iter().map(|table| table.bytes).sum();
            (!tables.is_empty() || whole.name.to_lowercase().contains(&search)).then(|| Match {
                name: whole.name.clone(),
                table_count: whole.tables.len(),
                bytes,
                tables,
            })
        };
        self.catalog.read().iter().filter_map(matching).collect()
    }
}

/// A database's size is that of all its tables, since its check box selects them all.
#[derive(Clone, PartialEq)]
struct Match {
    name: String,
    table_count: usize,
    bytes: u64,
    tables: Vec<TableSummary>,
}

#[component]
pub fn Picker(task: String, source: DatabaseKind, selection: RwSignal<Selection>) -> impl IntoView {
    let noun = format::container(source);
    let label =
        if source == DatabaseKind::Oracle { "Search schemas and tables" } else { "Search databases and tables" };
    let state = State { noun, catalog: RwSignal::default(), selection, search: RwSignal::default() };
    let (task, request, loaded) = (StoredValue::new(task), Request::default(), RwSignal::new(false));
    let browse = move || {
        let browsing = api::browse_source(task.get_value());
        request.send(async move {
            state.catalog.try_set(ask(browsing).await?);
            loaded.try_set(true);
            Ok(())
        });
    };
    Effect::new(browse);
    let matches = Memo::new(move |_| state.matches());
    let listing = move || match (request.refusal(), loaded.get()) {
        (Some(refusal), _) => view! { <RefusalNotice refusal=Some(refusal) /> }.into_any(),
        (None, false) => view! { <Waiting text="Reading the source's tables…" /> }.into_any(),
        (None, true) => available(state, matches.get()),
    };
    let select_matches = move |_| {
        selection.update(|selection| {
            for database in matches.read_untracked().iter() {
                database.tables.iter().for_each(|table| selection.add_table(&database.name, &table.name));
            }
        });
    };
    let matching_tables = move || matches.read().iter().map(|database| database.tables.len()).sum::<usize>();
    let can_select = move || !state.search.read().is_empty() && matching_tables() > 0;
    let reload = move |_| browse();
    let search = move |text: String| state.search.set(text.trim().to_lowercase());
    view! {
        <div class="grid gap-3 md:grid-cols-[3fr_2fr]">
            <div class=PANE role="group" aria-label="Available">
                <div class=PANE_HEAD>
                    <SearchBox label on_search=search />
                    <Show when=can_select>
                        <button type="button" class="button" on:click=select_matches>
                            {move || format!("Select {}", format::counted(matching_tables(), "table"))}
                        </button>
                    </Show>
                    <button type="button" class="button plain" title="Reload" aria-label="Reload" on:click=reload>
                        {move || if request.pending() { Icon::Spinner } else { Icon::Retry }.view()}
                    </button>
                </div>
                <div class="overflow-y-auto p-1.5">{listing}</div>
            </div>
            <Selected state loaded />
        </div>
    }
}

fn advice(text: String) -> AnyView {
    view! { <p class="px-6 py-10 text-center text-muted">{text}</p> }.into_any()
}

fn available(state: State, matches: Vec<Match>) -> AnyView {
    let searching = !state.search.read_untracked().is_empty();
    match (matches.len(), searching) {
        (0, true) => advice("Nothing matches the search.".into()),
        (0, false) => {
            advice(format!("This account sees no {}s. Grant it SELECT on those to copy, then reload.", state.noun))
        }
        (count, _) => {
            let open = count == 1 || (searching && count <= 10);
            batched(matches, move |database| view! { <Database state database open /> }.into_any())
        }
    }
}

fn batched<T: Clone + Send + Sync + 'static>(
    items: Vec<T>,
    line: impl Fn(T) -> AnyView + Clone + Send + Sync + 'static,
) -> AnyView {
    let (total, shown, items) = (items.len(), RwSignal::new(BATCH), StoredValue::new(items));
    let item = move |index: usize| line(items.with_value(|items| items[index].clone()));
    view! {
        <For each=move || 0..total.min(shown.get()) key=|index| *index children=item />
        {move || show_more(total, shown)}
    }
    .into_any()
}

fn show_more(total: usize, shown: RwSignal<usize>) -> Option<impl IntoView> {
    let rest = total.checked_sub(shown.get()).filter(|rest| *rest > 0)?;
    let label = format!("Show more ({} left)", format::count(rest as u64));
    Some(view! { <button type="button" class="link px-8 py-1" on:click=move |_| *shown.write() *= 2>{label}</button> })
}

#[component]
fn Database(state: State, database: Match, open: bool) -> impl IntoView {
    let (name, tables, open) = (StoredValue::new(database.name), database.tables, RwSignal::new(open));
    let selection = state.selection;
    let choose = move |event| selection.write().set_database(&name.read_value(), event_target_checked(&event));
    let table = move |table| view! { <Table state database=name table /> }.into_any();
    view! {
        <div class=LINE>
            <button
                type="button"
                class="twisty -m-1 p-1 text-muted"
                aria-label=format!("Tables of {}", name.get_value())
                aria-expanded=move || open.get().to_string()
                on:click=move |_| open.set(!open.get_untracked())
            >
                {Icon::Chevron.view()}
            </button>
            <label class="flex h-full min-w-0 flex-1 items-center gap-2">
                <input
                    type="checkbox"
                    prop:checked=move || selection.read().is_whole(&name.read_value())
                    prop:indeterminate=move || selection.read().is_partial(&name.read_value())
                    on:change=choose
                />
                <span class="text-muted">{Icon::Database.view()}</span>
                <span class="truncate font-medium" title=name.get_value()>{name.get_value()}</span>
            </label>
            <span class=FIGURE>{format::counted(database.table_count, "table")}</span>
            <span class=format!("w-16 {FIGURE}")>{format::bytes(database.bytes)}</span>
        </div>
        {move || open.get().then(|| batched(tables.clone(), table))}
    }
}

#[component]
fn Table(state: State, database: StoredValue<String>, table: TableSummary) -> impl IntoView {
    let name = StoredValue::new(table.name);
    let choose = move |event| state.set_table(&database.read_value(), &name.read_value(), event_target_checked(&event));
    view! {
        <div class=LINE>
            <label class="flex h-full min-w-0 flex-1 items-center gap-2 pl-11">
                <input
                    type="checkbox"
                    prop:checked=move || state.selection.read().has_table(&database.read_value(), &name.read_value())
                    on:change=choose
                />
                <span class="text-muted">{Icon::Table.view()}</span>
                <span class="truncate" title=name.get_value()>{name.get_value()}</span>
            </label>
            <span class=FIGURE>{format!("~{}", format::counted(table.rows as usize, "row"))}</span>
            <span class=format!("w-16 {FIGURE}")>{format::bytes(table.bytes)}</span>
        </div>
    }
}

#[component]
fn Selected(state: State, loaded: RwSignal<bool>) -> impl IntoView {
    let selection = state.selection;
    let totals = move || {
        let (tables, bytes) = selection.read().totals(&state.catalog.read());
        loaded.get().then(|| format!("{}, about {}", format::counted(tables, "table"), format::bytes(bytes)))
    };
    let lines = Memo::new(move |_| selection.read().objects().into_iter().flat_map(Line::of).collect::<Vec<_>>());
    let shown = RwSignal::new(BATCH);
    let first_lines = move || lines.read().iter().take(shown.get()).cloned().collect::<Vec<_>>();
    let clear = move |_| selection.set(Selection::default());
    let is_empty = move || lines.read().is_empty();
    view! {
        <div class=PANE role="group" aria-label="Selected">
            <div class=PANE_HEAD>
                <h3 class="pl-1.5 font-medium">"Selected"</h3>
                <span class="flex-1 truncate text-muted">{totals}</span>
                <Show when=move || !is_empty()>
                    <button type="button" class="button small plain" on:click=clear>"Clear"</button>
                </Show>
            </div>
            <div class="overflow-y-auto p-1.5">
                {move || is_empty().then(|| advice(format!("Tick {}s or tables on the left.", state.noun)))}
                <For each=first_lines key=Line::clone children=move |line| line.view(state) />
                {move || show_more(lines.read().len(), shown)}
            </div>
        </div>
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Line {
    Database { name: String, whole: bool },
    Table { database: String, name: String },
}

impl Line {
    fn of(DatabaseSelection { database, tables, .. }: DatabaseSelection) -> impl Iterator<Item = Self> {
        let head = Self::Database { name: database.clone(), whole: tables.is_none() };
        let table = move |name| Self::Table { database: database.clone(), name };
        std::iter::once(head).chain(tables.into_iter().flatten().map(|table| table.name).map(table))
    }

    fn view(self, state: State) -> AnyView {
        let (name, icon, style, note) = match &self {
            Self::Database { name, whole } => {
                (name.clone(), Icon::Database, "font-medium", whole.then(|| format!("Whole {}", state.noun)))
            }
            Self::Table { name, .. } => (name.clone(), Icon::Table, "pl-6", None),
        };
        let remove = move |_| match &self {
            Self::Database { name, .. } => state.selection.write().set_database(name, false),
            Self::Table { database, name } => state.set_table(database, name, false),
        };
        let label = format!("Remove {name}");
        view! {
            <div class=LINE>
                <span class=format!("flex min-w-0 flex-1 items-center gap-2 {style}")>
                    <span class="text-muted">{icon.view()}</span>
                    <span class="truncate" title=name.clone()>{name.clone()}</span>
                </span>
                <span class=FIGURE>{note}</span>
                <button type="button" class="-mr-1 p-1 text-muted hover:text-ink" aria-label=label on:click=remove>
                    {Icon::Close.view()}
                </button>
            </div>
        }
        .into_any()
    }
}
