//! The right pane: each selected object, and what it becomes.

use leptos::prelude::*;

use super::super::faults::Fault;
use super::super::selection::Object;
use super::super::windowed::windowed;
use super::super::words;
use super::available::Folds;
use super::menu::{MenuButton, on_context_menu, on_shortcut};
use super::{Editing, PickerState, advice, icon};
use crate::components::{Icon, SearchBox};
use crate::format;
use crate::language::{t, tf};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    All,
    WithSettings,
    Faulty,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Line {
    Object(Object),
    Fault(Object),
}

/// The objects that are wanted, and the databases of those that are tables.
fn matching(state: PickerState, search: &str) -> Vec<Object> {
    let (list, faults, shown) = (state.list.read(), state.faults.read(), state.shown.get());
    let selection = state.selection.read();
    let is_wanted = |object: &Object| match shown {
        Shown::All => true,
        Shown::WithSettings => selection.has_settings(object),
        Shown::Faulty => faults.contains_key(object),
    };
    let is_found =
        |object: &Object| object.matches(search) || selection.new_name(object).to_lowercase().contains(search);
    let (mut matching, mut database) = (Vec::new(), None);
    for object in list.iter() {
        if !object.is_table() {
            database = Some(object);
        }
        if is_wanted(object) && is_found(object) {
            matching.extend(database.take().filter(|_| object.is_table()).cloned());
            matching.push(object.clone());
        }
    }
    matching
}

#[component]
pub fn Selected(state: PickerState) -> impl IntoView {
    let search = RwSignal::new(String::new());
    let folds = Folds { usually_open: Signal::stored(true), chosen: RwSignal::default() };
    Effect::watch(move || (state.shown.get(), search.get()), move |_, _, _| folds.chosen.write().clear(), false);
    let lines = Memo::new(move |_| {
        // No search hides a fault.
        let search = if state.shown.get() == Shown::Faulty { String::new() } else { search.get() };
        let (objects, faults, mut lines) = (folds.unfolded(&matching(state, &search)), state.faults.read(), Vec::new());
        for object in objects {
            let fault = faults.contains_key(&object).then(|| Line::Fault(object.clone()));
            lines.push(Line::Object(object));
            lines.extend(fault);
        }
        lines
    });
    let totals = move || {
        let (list, catalog) = (state.list.read(), state.catalog.read());
        let tables = || list.iter().filter(|object| object.is_table());
        let bytes = format::bytes(tables().filter_map(|table| catalog.size(table)).map(|(_, bytes)| bytes).sum());
        let text = tf!("{tables}, about {size}", tables = words::tables(tables().count()), size = bytes);
        (state.is_loaded.get() && !list.is_empty()).then_some(text)
    };
    let is_empty = move || state.selection.read().is_empty();
    let notice = move || match (is_empty(), lines.read().is_empty()) {
        (true, _) => Some(advice(
            state.by_source(t("Tick databases or tables on the left."), t("Tick schemas or tables on the left.")),
        )),
        (_, true) if search.read().is_empty() => Some(advice(t("No object has settings yet. Open the menu of one."))),
        (_, true) => Some(advice(t("Nothing matches the search."))),
        _ => None,
    };
    let toggle = move |shown| state.shown.update(|now| *now = if *now == shown { Shown::All } else { shown });
    let pressed = move |shown| (state.shown.get() == shown).to_string();
    let line = move |line| match line {
        Line::Object(object) => object_line(state, folds, object),
        Line::Fault(object) => fault_line(state, object),
    };
    view! {
        <div class="pane" role="group" aria-label=t("Selected")>
            <div class="pane-head">
                <h3 class="flex-none pl-1.5 font-medium">{t("Selected")}</h3>
                <span class="flex-1 truncate text-xs text-muted">{totals}</span>
                <button
                    type="button"
                    class="button small plain"
                    disabled=move || state.earlier.read().is_empty()
                    on:click=move |_| state.undo()
                >
                    {t("Undo")}
                </button>
                <button
                    type="button"
                    class="button small plain"
                    disabled=is_empty
                    on:click=move |_| state.change(|selection| selection.clear())
                >
                    {t("Clear")}
                </button>
                <button
                    type="button"
                    class="button small"
                    hidden=!state.has_settings
                    disabled=move || is_empty() || !state.is_loaded.get()
                    on:click=move |_| state.editing.set(Some(Editing::Batch))
                >
                    {t("Batch edit")}
                </button>
            </div>
            <div class="pane-tools">
                <SearchBox
                    label=t("Search the selection")
                    on_search=move |text: String| search.set(text.trim().to_lowercase())
                />
                <button
                    type="button"
                    class="button toggle"
                    hidden=!state.has_settings
                    aria-pressed=move || pressed(Shown::WithSettings)
                    on:click=move |_| toggle(Shown::WithSettings)
                >
                    {t("With settings")}
                </button>
                <Show when=move || !state.faults.read().is_empty()>
                    <button
                        type="button"
                        class="button toggle text-bad"
                        aria-pressed=move || pressed(Shown::Faulty)
                        on:click=move |_| toggle(Shown::Faulty)
                    >
                        {Icon::Failed.view()}
                        {move || tf!("{count} to mend", count = format::count(state.faults.read().len() as u64))}
                    </button>
                </Show>
            </div>
            {notice}
            {windowed(t("What each object becomes"), lines, search.into(), line)}
        </div>
    }
}

fn object_line(state: PickerState, folds: Folds, object: Object) -> AnyView {
    let (name, is_table, icon) = (object.name().to_owned(), object.is_table(), icon(&object));
    let fold = folds.button(&object, tf!("Fold or unfold {name}", name = name));
    let object = StoredValue::new(object);
    let new_name = Memo::new(move |_| state.selection.read().new_name(&object.read_value()));
    let is_renamed = move || *new_name.read() != object.read_value().name();
    let marks = Memo::new(move |_| marks(state, &object.read_value()));
    let is_whole = move || !is_table && state.selection.read().has(&object.read_value());
    view! {
        <div
            class="object-line"
            class=("font-medium", !is_table)
            role="listitem"
            aria-label=object.read_value().to_string()
            on:contextmenu=on_context_menu(state, object)
            on:keydown=on_shortcut(state, object)
        >
            <span class="flex w-2/5 flex-none items-center gap-2">
                {fold}
                {icon}
                <span class="truncate" title=name.clone()>{name.clone()}</span>
            </span>
            <span class=move || {
                let colour = if is_renamed() { "font-medium text-accent" } else { "font-normal text-muted" };
                format!("flex min-w-0 flex-1 items-center gap-2 {colour}")
            }>
                {Icon::ArrowRight.view()}
                <span class="truncate" title=new_name>{new_name}</span>
            </span>
            <span class="flex flex-none gap-0.5">
                {move || marks.get().into_iter().map(|it| mark(state, it)).collect_view()}
            </span>
            <Show when=is_whole>
                <span class="line-figure">{state.by_source(t("Whole database"), t("Whole schema"))}</span>
            </Show>
            <span class="-mr-1 flex flex-none">
                {state.has_settings.then(|| view! { <MenuButton state object /> })}
                <button
                    type="button"
                    class="line-button"
                    aria-label=tf!("Remove {name}", name = name)
                    disabled=move || !state.can_remove(&object.read_value())
                    on:click=move |_| state.set_selected(&object.get_value(), false)
                >
                    {Icon::Close.view()}
                </button>
            </span>
        </div>
    }
    .into_any()
}

/// One of an object's settings.
#[derive(Clone, PartialEq)]
struct Mark {
    icon: Icon,
    word: &'static str,
    detail: String,
    opens: Option<Editing>,
}

fn marks(state: PickerState, object: &Object) -> Vec<Mark> {
    let selection = state.selection.read();
    let Some(settings) = selection.settings(object) else { return Vec::new() };
    let mark = |icon, word, detail: Option<String>, opens| Some(Mark { icon, word, detail: detail?, opens });
    let is_gone = state.is_loaded.get() && state.catalog.read().size(object).is_none();
    let gone = is_gone.then(|| t("The source does not show this object.").into());
    let filter = settings.filter.as_ref().map(|filter| format!("WHERE {filter}"));
    let (has_operations, kept) =
        (settings.operations.is_some() || settings.ddl_operations.is_some(), selection.operations(object));
    let operations = has_operations.then(|| words::operations(Some(&kept.rows), Some(&kept.ddl)));
    let merged = settings.merge.then(|| t("Merged with other tables").into());
    let marks = [
        mark(Icon::Alert, t("Missing"), gone, None),
        mark(Icon::Filter, t("Filter"), filter, Some(Editing::Filter(object.clone()))),
        mark(Icon::Columns, t("Columns"), words::columns(settings), Some(Editing::Columns(object.clone()))),
        mark(Icon::List, t("Operations"), operations, Some(Editing::Operations(object.clone()))),
        mark(Icon::Merge, t("Merged"), merged, Some(Editing::Name(object.clone(), true))),
    ];
    marks.into_iter().flatten().collect()
}

fn mark(state: PickerState, Mark { icon, word, detail, opens }: Mark) -> AnyView {
    let content = view! {
        {icon.view()}
        <span class="if-wide" aria-hidden="true">{word}</span>
        <span class="sr-only">{detail.clone()}</span>
    };
    if opens.is_none() {
        return view! { <span class="line-mark missing" title=detail>{content}</span> }.into_any();
    }
    let open = move |_| state.editing.set(opens.clone());
    view! { <button type="button" class="line-mark" title=detail on:click=open>{content}</button> }.into_any()
}

fn fault_line(state: PickerState, object: Object) -> AnyView {
    let message = Memo::new(move |_| state.faults.read().get(&object).map(Fault::message).unwrap_or_default());
    view! {
        <div class="object-line fault" role="listitem" data-error>
            {Icon::Failed.view()}
            <span class="two-lines" title=message>{message}</span>
        </div>
    }
    .into_any()
}
