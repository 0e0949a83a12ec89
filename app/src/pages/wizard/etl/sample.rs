//! The choice of the table on which a script is tried.

use leptos::prelude::*;
use penstock_model::{DatabaseSelection, NameCase};

use super::super::binding::binding;
use super::super::selection::{Catalog, Object, Selection};
use crate::api;
use crate::components::{RefusalNotice, SearchBox, Select};
use crate::language::t;
use crate::remote::{Request, ask};

/// The others are reached by a search.
const TABLES_OFFERED: usize = 100;

#[component]
pub fn SampleTable(task: String, selection: Vec<DatabaseSelection>, chosen: RwSignal<Option<Object>>) -> impl IntoView {
    let (catalog, search, request) = (RwSignal::<Catalog>::default(), RwSignal::new(String::new()), Request::default());
    if selection.iter().any(DatabaseSelection::is_whole) {
        Effect::new(move || {
            let browsing = api::browse_source(task.clone());
            request.send(async move {
                catalog.try_set(ask(browsing).await?.into());
                Ok(())
            });
        });
    }
    let selection = Selection::new(selection, NameCase::default());
    let tables =
        Memo::new(move |_| selection.list(&catalog.read()).into_iter().filter(Object::is_table).collect::<Vec<_>>());
    let options = Memo::new(move |_| {
        let (tables, search) = (tables.read(), search.get());
        let offered = tables.iter().filter(|table| table.matches(&search)).take(TABLES_OFFERED);
        offered.map(|table| (Some(table.clone()), table.to_string())).collect::<Vec<_>>()
    });
    Effect::new(move || {
        let (options, now) = (options.get(), chosen.get_untracked());
        if options.iter().all(|(table, _)| *table != now) {
            chosen.set(options.into_iter().find_map(|(table, _)| table));
        }
    });
    let has_many = move || tables.read().len() > TABLES_OFFERED;
    view! {
        {move || request.refusal().map(|it| view! { <div class="w-full"><RefusalNotice refusal=Some(it) /></div> })}
        <div class="flex w-80">
            <Select
                label=t("Try it on the first rows of")
                id="sample-table"
                options
                value=binding(chosen)
            />
        </div>
        <Show when=has_many>
            <div class="flex w-56">
                <SearchBox
                    label=t("Find another table")
                    on_search=move |text: String| search.set(text.trim().to_lowercase())
                />
            </div>
        </Show>
    }
}
