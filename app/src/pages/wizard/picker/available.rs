//! The left pane: the source's databases and tables.

use std::collections::HashMap;

use leptos::prelude::*;

use super::super::selection::Object;
use super::super::windowed::windowed;
use super::super::words;
use super::menu::{on_context_menu, on_shortcut};
use super::{PickerState, advice, icon};
use crate::components::{Icon, RefusalNotice, SearchBox, Waiting};
use crate::language::{t, tf};
use crate::remote::{Request, ask};
use crate::{api, format};

/// A search that finds more databases than this leaves them folded.
const UNFOLDED_BY_SEARCH: usize = 10;

/// Which databases show their tables.
#[derive(Clone, Copy)]
pub struct Folds {
    pub usually_open: Signal<bool>,
    pub chosen: RwSignal<HashMap<String, bool>>,
}

impl Folds {
    pub fn is_open(self, database: &str) -> bool {
        self.chosen.read().get(database).copied().unwrap_or_else(|| self.usually_open.get())
    }

    /// `objects` has each database before its tables.
    pub fn unfolded(self, objects: &[Object]) -> Vec<Object> {
        let mut is_open = true;
        let is_shown = |object: &&Object| {
            if !object.is_table() {
                is_open = self.is_open(&object.database);
            }
            is_open || !object.is_table()
        };
        objects.iter().filter(is_shown).cloned().collect()
    }

    /// A table gets the room that its database's button takes.
    pub fn button(self, object: &Object, label: String) -> AnyView {
        if object.is_table() {
            return view! { <span class="w-7 flex-none" /> }.into_any();
        }
        let database = StoredValue::new(object.database.clone());
        let is_open = move || self.is_open(&database.read_value());
        let toggle = move |_| {
            let opens = !untrack(is_open);
            self.chosen.write().insert(database.get_value(), opens);
        };
        view! {
            <button
                type="button"
                class="twisty line-button -mx-1"
                aria-label=label
                aria-expanded=move || is_open().to_string()
                on:click=toggle
            >
                {Icon::Chevron.view()}
            </button>
        }
        .into_any()
    }
}

#[component]
pub fn Available(state: PickerState) -> impl IntoView {
    let (request, search) = (Request::default(), RwSignal::new(String::new()));
    let browse = move || {
        let browsing = api::browse_source(state.task.get_value());
        request.send(async move {
            state.catalog.try_set(ask(browsing).await?.into());
            state.is_loaded.try_set(true);
            Ok(())
        });
    };
    Effect::new(browse);
    let matches = Memo::new(move |_| {
        let (search, mut matches) = (search.get(), Vec::new());
        for (name, tables) in &state.catalog.read().0 {
            let found = tables.keys().map(|table| Object::table(name, table)).filter(|table| table.matches(&search));
            let (database, found) = (Object::database(name), found.collect::<Vec<_>>());
            if !found.is_empty() || database.matches(&search) {
                matches.push(database);
                matches.extend(found);
            }
        }
        matches
    });
    let tables = Memo::new(move |_| matches.read().iter().filter(|object| object.is_table()).count());
    let is_searching = move || !search.read().is_empty();
    let usually_open = Memo::new(move |_| {
        let databases = matches.read().len() - tables.get();
        databases == 1 || (is_searching() && databases <= UNFOLDED_BY_SEARCH)
    });
    let folds = Folds { usually_open: usually_open.into(), chosen: RwSignal::default() };
    let lines = Memo::new(move |_| folds.unfolded(&matches.read()));
    let notice = move || match (request.refusal(), state.is_loaded.get()) {
        (Some(refusal), _) => view! { <div class="p-2"><RefusalNotice refusal=Some(refusal) /></div> }.into_any(),
        (None, false) => view! { <Waiting text=t("Reading the source's tables…") /> }.into_any(),
        _ if !lines.read().is_empty() => ().into_any(),
        _ if is_searching() => advice(t("Nothing matches the search.")),
        _ => advice(state.by_source(
            t("This account sees no databases. Grant it SELECT on those to copy, then reload."),
            t("This account sees no schemas. Grant it SELECT on those to copy, then reload."),
        )),
    };
    let select_matches = move |_| {
        state.change(|selection| {
            matches.read_untracked().iter().filter(|object| object.is_table()).for_each(|table| selection.add(table));
        });
    };
    let on_search = move |text: String| {
        folds.chosen.write().clear();
        search.set(text.trim().to_lowercase());
    };
    let label = state.by_source(t("Search databases and tables"), t("Search schemas and tables"));
    view! {
        <div class="pane" role="group" aria-label=t("Available")>
            <div class="pane-head">
                <h3 class="flex-1 pl-1.5 font-medium">{t("Available")}</h3>
                <Show when=move || is_searching() && tables.get() != 0>
                    <button type="button" class="button small" on:click=select_matches>
                        {move || tf!("Select {tables}", tables = words::tables(tables.get()))}
                    </button>
                </Show>
                <button
                    type="button"
                    class="button small plain"
                    title=t("Reload")
                    aria-label=t("Reload")
                    on:click=move |_| browse()
                >
                    {move || if request.pending() { Icon::Spinner } else { Icon::Retry }.view()}
                </button>
            </div>
            <div class="pane-tools"><SearchBox label on_search /></div>
            {notice}
            {windowed(t("What the source has"), lines, search.into(), move |object| line(state, folds, object))}
        </div>
    }
}

fn line(state: PickerState, folds: Folds, object: Object) -> AnyView {
    let (name, is_table, icon) = (object.name().to_owned(), object.is_table(), icon(&object));
    let fold = folds.button(&object, tf!("Tables of {name}", name = name));
    let object = StoredValue::new(object);
    let size = Memo::new(move |_| state.catalog.read().size(&object.read_value()).unwrap_or_default());
    let count = move || match size.get().0 {
        1 if is_table => t("~1 row").to_owned(),
        rows if is_table => tf!("~{count} rows", count = format::count(rows)),
        tables => words::tables(tables as usize),
    };
    view! {
        <div
            class="object-line"
            role="listitem"
            on:contextmenu=on_context_menu(state, object)
            on:keydown=on_shortcut(state, object)
        >
            {fold}
            <label class="flex h-full min-w-0 flex-1 items-center gap-2">
                <input
                    type="checkbox"
                    class="flex-none"
                    data-stop
                    prop:checked=move || state.selection.read().has(&object.read_value())
                    prop:indeterminate=move || state.selection.read().has_part_of(&object.read_value())
                    on:change=move |event| state.set_selected(&object.get_value(), event_target_checked(&event))
                />
                {icon}
                <span class="truncate" class=("font-medium", !is_table) title=name.clone()>{name.clone()}</span>
            </label>
            <span class="line-figure if-roomy">{count}</span>
            <span class="line-figure w-16">{move || format::bytes(size.get().1)}</span>
        </div>
    }
    .into_any()
}
