//! A list of any length, of which only the lines near the viewport are drawn.

use std::hash::Hash;

use leptos::ev::KeyboardEvent;
use leptos::html;
use leptos::prelude::*;
use leptos::wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

/// The height of `.object-line`.
const LINE_PIXELS: usize = 32;
const LINES_DRAWN: usize = 36;
const LINES_ABOVE: usize = 8;

/// The content security policy allows this, where it forbids a `style` attribute.
pub fn set_pixels(element: &HtmlElement, property: &str, pixels: f64) {
    HtmlElement::style(element).set_property(property, &format!("{pixels}px")).ok();
}

/// Each line is an `.object-line` with the role `listitem`. The list returns to its top when `search` changes.
pub fn windowed<T>(
    label: &'static str,
    lines: Memo<Vec<T>>,
    search: Signal<String>,
    line: impl Fn(T) -> AnyView + Clone + Send + Sync + 'static,
) -> AnyView
where
    T: Clone + Eq + Hash + Send + Sync + 'static,
{
    let (viewport, content, top) = (NodeRef::<html::Div>::new(), NodeRef::<html::Div>::new(), RwSignal::new(0_usize));
    let count = Memo::new(move |_| lines.read().len());
    let first = Memo::new(move |_| top.get().saturating_sub(LINES_ABOVE).min(count.get().saturating_sub(LINES_DRAWN)));
    Effect::new(move || {
        let (first, count) = (first.get(), count.get());
        if let Some(content) = content.get() {
            set_pixels(&content, "padding-top", (first * LINE_PIXELS) as f64);
            set_pixels(&content, "height", (count * LINE_PIXELS) as f64);
        }
    });
    let rewind = move || viewport.get_untracked().iter().for_each(|viewport| viewport.set_scroll_top(0));
    Effect::watch(move || search.get(), move |_, _, _| rewind(), false);
    let follow = move |event| {
        top.try_set(event_target::<Element>(&event).scroll_top().max(0) as usize / LINE_PIXELS);
    };
    let drawn = move || {
        let first = first.get();
        lines.read().iter().skip(first).take(LINES_DRAWN).cloned().collect::<Vec<_>>()
    };
    view! {
        <div
            node_ref=viewport
            class="windowed"
            role="list"
            aria-label=label
            tabindex="0"
            hidden=move || count.get() == 0
            on:scroll=follow
            on:keydown=move |event| step(&event).unwrap_or_default()
        >
            <div node_ref=content><For each=drawn key=T::clone children=line /></div>
        </div>
    }
    .into_any()
}

/// The arrow keys move to the `data-stop` control of the line above or below.
fn step(event: &KeyboardEvent) -> Option<()> {
    let neighbour = match event.key().as_str() {
        "ArrowDown" => Element::next_element_sibling,
        "ArrowUp" => Element::previous_element_sibling,
        _ => return None,
    };
    let line = event_target::<Element>(event).closest("[role=listitem]").ok()??;
    let mut lines = std::iter::successors(neighbour(&line), neighbour);
    let stop = lines.find_map(|line| line.query_selector("[data-stop]").ok()?)?;
    event.prevent_default();
    stop.unchecked_into::<HtmlElement>().focus().ok()
}
