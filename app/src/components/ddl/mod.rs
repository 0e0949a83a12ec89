//! DDL items with Edit, Retry and Skip: a draft's assessment, and what a started task reports.

mod comparison;
mod entry;
mod questions;

use leptos::prelude::*;
use penstock_model::TaskState;
use penstock_model::console::{DdlChoice, DdlEntry, DdlPage, DdlQuery};

use self::entry::Entry;
pub use self::questions::DdlQuestions;
use self::questions::Question;
use super::{Pager, SearchBox};
use crate::api;
use crate::language::{t, tf};
use crate::remote::{Request, ask};

/// What the items of one page share. It outlives them, so a dialog stays open while the list changes.
#[derive(Clone, Copy)]
pub struct Decisions {
    task: StoredValue<String>,
    state: Signal<TaskState>,
    question: RwSignal<Option<(Question, DdlEntry)>>,
    refresh: Callback<()>,
    /// For the choices that ask no question.
    pub request: Request,
}

impl Decisions {
    pub fn new(task: String, state: Signal<TaskState>, refresh: Callback<()>) -> Self {
        Self {
            task: StoredValue::new(task),
            state,
            question: RwSignal::new(None),
            refresh,
            request: Request::default(),
        }
    }

    fn send(self, request: Request, entry: &DdlEntry, choice: DdlChoice) {
        let sending =
            api::decide_ddl(self.task.get_value(), entry.item.id.clone(), entry.item.checksum.clone(), choice);
        request.send(async move {
            let outcome = ask(sending).await;
            self.refresh.try_run(());
            outcome?;
            self.question.try_set(None);
            Ok(())
        });
    }
}

/// In the page's language: `view` and `shop.totals`, or `statement` and `at binlog.000002:4`.
fn kind_and_name(entry: &DdlEntry) -> (&str, String) {
    let (kind, name) = entry.kind_and_name();
    let place = name.strip_prefix("at ").filter(|_| kind == "statement");
    (t(kind), place.map_or_else(|| name.into(), |place| tf!("at {place}", place = place)))
}

fn title(entry: &DdlEntry) -> String {
    let (kind, name) = kind_and_name(entry);
    format!("{kind} {name}")
}

#[component]
pub fn DdlSearch(query: RwSignal<DdlQuery>) -> impl IntoView {
    let on_search = move |search| query.set(DdlQuery { search, ..DdlQuery::default() });
    view! { <div class="flex w-64"><SearchBox label=t("Search objects") on_search /></div> }
}

/// `unfolded` is how many problems the list may have for their SQL to be shown unasked.
#[component]
pub fn DdlEntries(
    #[prop(into)] entries: Signal<Vec<DdlEntry>>,
    decisions: Decisions,
    unfolded: usize,
) -> impl IntoView {
    let entry = move |first: DdlEntry| {
        let problems = entries.read_untracked().iter().filter(|it| it.is_problem()).count();
        let is_open = first.is_problem() && problems <= unfolded;
        let entry = Memo::new(move |last: Option<&DdlEntry>| {
            entries.read().iter().find(|it| it.item.id == first.item.id).or(last).unwrap_or(&first).clone()
        });
        view! { <Entry entry decisions is_open /> }
    };
    view! { <ul><For each=move || entries.get() key=|it| it.item.id.clone() children=entry /></ul> }
}

#[component]
pub fn DdlList(
    #[prop(into)] page: Signal<DdlPage>,
    query: RwSignal<DdlQuery>,
    decisions: Decisions,
    unfolded: usize,
) -> impl IntoView {
    let (entries, matching) =
        (Memo::new(move |_| page.read().entries.clone()), Memo::new(move |_| page.read().matching));
    let nothing = move || {
        (matching.get() == 0 && !query.read().search.trim().is_empty()).then(|| {
            let text = t("No object matches the search.");
            view! { <p class="border-t border-line p-6 text-center text-muted">{text}</p> }
        })
    };
    view! {
        <DdlEntries entries decisions unfolded />
        {nothing}
        <Pager page=slice!(query.page) pages=move || matching.get().div_ceil(DdlQuery::PAGE_SIZE) />
    }
}
