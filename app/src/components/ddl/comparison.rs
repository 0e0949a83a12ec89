//! An item's SQL: the original beside what it becomes.

use leptos::html;
use leptos::prelude::*;
use leptos::wasm_bindgen::JsCast;
use penstock_model::console::DdlEntry;
use penstock_model::{DdlItem, DdlState};
use web_sys::HtmlElement;

use crate::language::{t, tf, told};

/// How much stays in view above a marked line.
const LEAD_IN_PX: i32 = 60;

/// Why the item is a problem.
pub fn reasons(entry: &DdlEntry) -> Option<AnyView> {
    let line = |lead: Option<String>, text: &String| {
        view! {
            <p class="whitespace-pre-wrap wrap-anywhere">
                {lead.map(|lead| view! { <span class="font-medium text-bad">{lead}</span> })}
                {told(text)}
            </p>
        }
    };
    // An edit takes the place of the translation, and of its obstacles.
    let obstacles = entry.item.obstacles.iter().filter(|_| entry.edit().is_none());
    let obstacles =
        obstacles.map(|it| line(it.line.map(|number| tf!("Line {number}: ", number = number)), &it.construct));
    let error = entry.item.error.iter().filter(|_| entry.is_problem()).map(|error| line(None, error));
    let lines: Vec<_> = obstacles.chain(error).collect();
    (!lines.is_empty()).then(|| view! { <div class="flex flex-col gap-0.5">{lines}</div> }.into_any())
}

pub fn original(item: &DdlItem) -> Option<AnyView> {
    let marked = item.obstacles.iter().filter_map(|it| it.line).collect();
    (!item.original.is_empty())
        .then(|| view! { <Listing title=t("Original") sql=item.original.clone() marked /> }.into_any())
}

pub fn comparison(entry: &DdlEntry) -> AnyView {
    let title = match entry.edit() {
        Some(_) => t("Your edit"),
        None if !entry.item.obstacles.is_empty() => t("Draft of the translation"),
        None if entry.item.original.is_empty() && entry.item.state != DdlState::Skipped => t("At the destination"),
        None => t("Translation"),
    };
    let notes = entry.item.notes.iter().map(|note| view! { <p class="text-muted wrap-anywhere">{told(note)}</p> });
    view! {
        {notes.collect_view()}
        <div class="side-by-side">
            {original(&entry.item)}
            <Listing title sql=entry.sql().to_owned() marked=Vec::new() />
        </div>
    }
    .into_any()
}

#[component]
fn Listing(title: &'static str, sql: String, marked: Vec<u32>) -> impl IntoView {
    let pane = NodeRef::<html::Pre>::new();
    Effect::new(move |_| {
        let Some(pane) = pane.get() else { return };
        // By then a dialog around it has opened, and it has a size.
        request_animation_frame(move || {
            if let Ok(Some(mark)) = pane.query_selector("mark") {
                pane.set_scroll_top(mark.unchecked_into::<HtmlElement>().offset_top() - LEAD_IN_PX);
            }
        });
    });
    let line = |(number, text): (u32, &str)| match marked.contains(&number) {
        true => view! { <mark>{format!("{text}\n")}</mark> }.into_any(),
        false => view! { <span>{format!("{text}\n")}</span> }.into_any(),
    };
    let lines = match sql.trim().is_empty() {
        true => view! { <i class="px-3 text-muted">{t("None")}</i> }.into_any(),
        false => (1..).zip(sql.lines()).map(line).collect_view().into_any(),
    };
    view! {
        <div class="flex min-w-0 flex-col gap-1" role="group" aria-label=title>
            <p class="text-xs font-medium text-muted">{title}</p>
            <pre node_ref=pane class="listing" tabindex="0">{lines}</pre>
        </div>
    }
}
