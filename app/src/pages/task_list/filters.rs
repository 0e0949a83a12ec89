use std::collections::BTreeMap;

use leptos::prelude::*;
use penstock_model::Environment;
use penstock_model::console::{Listing, StatusFilter, TaskSummary};

use super::List;
use crate::components::{SearchBox, state_look};
use crate::format;
use crate::language::t;

#[component]
pub(super) fn Filters(list: List) -> impl IntoView {
    let listing = list.listing;
    let statuses = Memo::new(|_| {
        let named = |(status, word): (StatusFilter, &str)| match status {
            StatusFilter::NeedsAttention => (word.to_owned(), t("Needs attention").to_owned()),
            StatusFilter::Is(state) => (word.to_owned(), state_look(state).2.to_owned()),
        };
        StatusFilter::ALL.into_iter().map(named).collect()
    });
    let status = Filter {
        label: t("Filter by status"),
        any: t("All statuses"),
        get: |listing| StatusFilter::ALL.iter().find(|it| Some(it.0) == listing.status).map(|it| it.1.into()),
        set: |listing, word| {
            listing.status = StatusFilter::ALL.iter().find(|it| Some(it.1) == word.as_deref()).map(|it| it.0);
        },
    };
    let tag = Filter {
        label: t("Filter by tag"),
        any: t("All tags"),
        get: |listing| listing.tag.clone(),
        set: |listing, tag| listing.tag = tag,
    };
    let group = Filter {
        label: t("Filter by resource group"),
        any: t("All groups"),
        get: |listing| listing.group.clone(),
        set: |listing, group| listing.group = group,
    };
    // What the URL asks for is offered even if no task has it, so that the box never hides a filter.
    let in_use = move |filter: Filter, of: fn(&TaskSummary) -> Vec<(String, String)>| {
        Memo::new(move |_| {
            // HTML drops a NUL, and the browser's page would then differ from the server's.
            let asked = (filter.get)(&listing.read()).map(|value| (value.clone(), value.replace('\0', "\u{fffd}")));
            let used: Vec<_> = list.tasks.value.read().iter().flat_map(of).collect();
            asked.into_iter().chain(used).collect::<BTreeMap<_, _>>().into_iter().collect()
        })
    };
    let groups = in_use(group, |task| task.group.iter().map(|group| (group.clone(), group.clone())).collect());
    let search = move |search: String| list.change(|listing| listing.search = search);
    let clear = move |_| {
        list.change(|old| *old = Listing { sort: old.sort, descending: old.descending, ..Listing::default() });
    };
    view! {
        <div class="flex flex-wrap items-center gap-2 px-4 pt-3 pb-1" role="search">
            <SearchBox label=t("Search tasks") on_search=search text=Signal::derive(move || listing.get().search) />
            {status.view(list, statuses)}
            {tag.view(list, in_use(tag, tags))}
            {group.view(list, groups)}
            <button type="button" class="button plain" disabled=move || !listing.read().is_filtered() on:click=clear>
                {t("Clear filters")}
            </button>
        </div>
    }
}

fn tags(task: &TaskSummary) -> Vec<(String, String)> {
    let named = |it: Environment| (Listing::environment_tag(it).to_owned(), format::environment(it).to_owned());
    task.tags.iter().map(|tag| (tag.clone(), tag.clone())).chain(task.environment.map(named)).collect()
}

#[derive(Clone, Copy)]
struct Filter {
    label: &'static str,
    /// The choice that filters nothing.
    any: &'static str,
    get: fn(&Listing) -> Option<String>,
    set: fn(&mut Listing, Option<String>),
}

impl Filter {
    /// Each option is a value and its text.
    fn view(self, list: List, options: Memo<Vec<(String, String)>>) -> AnyView {
        let Self { label, any, get, set } = self;
        let chosen = move || get(&list.listing.read()).unwrap_or_default();
        let choose = move |event| {
            let value = Some(event_target_value(&event)).filter(|value| !value.is_empty());
            list.change(|listing| set(listing, value));
        };
        let option = move |(value, text): (String, String)| {
            let (own, initially) = (value.clone(), untrack(chosen) == value);
            view! { <option value=value selected=initially prop:selected=move || chosen() == own>{text}</option> }
        };
        view! {
            <select class="input w-32 xl:w-40" aria-label=label autocomplete="off" on:change=choose>
                {option((String::new(), any.into()))}
                {move || options.get().into_iter().map(option).collect_view()}
            </select>
        }
        .into_any()
    }
}
