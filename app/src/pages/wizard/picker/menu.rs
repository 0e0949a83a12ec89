//! An object's menu, which a right click, its button and the keyboard all open.

use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::html;
use leptos::prelude::*;
use leptos::wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::super::selection::{Object, Settings};
use super::super::windowed::set_pixels;
use super::{Editing, PickerState};
use crate::components::Icon;
use crate::language::{t, tf};
use crate::pages::access::may_change;

const MARGIN_PIXELS: f64 = 8.0;

#[derive(Clone)]
pub struct MenuAt {
    object: Object,
    x: f64,
    y: f64,
}

/// The menu key and Shift+F10 arrive as this event too.
pub fn on_context_menu(state: PickerState, object: StoredValue<Object>) -> impl Fn(MouseEvent) {
    let is_offered = may_change() && state.has_settings;
    move |event| {
        if is_offered {
            event.prevent_default();
            let (x, y) = (event.client_x().into(), event.client_y().into());
            state.menu.set(Some(MenuAt { object: object.get_value(), x, y }));
        }
    }
}

pub fn on_shortcut(state: PickerState, object: StoredValue<Object>) -> impl Fn(KeyboardEvent) {
    move |event| match event.key().as_str() {
        _ if !state.has_settings => {}
        "F2" => state.editing.set(Some(Editing::Name(object.get_value(), false))),
        // On a check box it would submit the step.
        "Enter" if event_target::<Element>(&event).tag_name() == "INPUT" => {
            event.prevent_default();
            open_below(state, object, &event_target::<Element>(&event));
        }
        _ => {}
    }
}

fn open_below(state: PickerState, object: StoredValue<Object>, element: &Element) {
    let bounds = element.get_bounding_client_rect();
    state.menu.set(Some(MenuAt { object: object.get_value(), x: bounds.left(), y: bounds.bottom() }));
}

#[component]
pub fn MenuButton(state: PickerState, object: StoredValue<Object>) -> impl IntoView {
    view! {
        <button
            type="button"
            class="line-button"
            data-stop
            aria-haspopup="menu"
            aria-label=tf!("Edit {name}", name = object.read_value().name())
            on:click=move |event| open_below(state, object, &event_target::<Element>(&event))
        >
            {Icon::More.view()}
        </button>
    }
}

/// A modal element, which brings Escape, the top layer and the return of the focus.
#[component]
pub fn Menu(state: PickerState, at: MenuAt) -> impl IntoView {
    let MenuAt { object, x, y } = at;
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move |_| {
        let (menu, page) = (element.get()?, document().document_element()?);
        menu.show_modal().ok()?;
        let fit = |at: f64, size: i32, room: i32| at.min(f64::from(room - size) - MARGIN_PIXELS).max(MARGIN_PIXELS);
        set_pixels(&menu, "left", fit(x, menu.offset_width(), page.client_width()));
        set_pixels(&menu, "top", fit(y, menu.offset_height(), page.client_height()));
        Some(())
    });
    let (is_table, name) = (object.is_table(), object.to_string());
    let (has_settings, can_remove) = untrack(|| {
        let is_selected = state.selection.with(|it| it.has(&object) || it.has_part_of(&object));
        (state.selection.with(|it| it.has_settings(&object)), is_selected && state.can_remove(&object))
    });
    let object = StoredValue::new(object);
    let item = move |icon: Icon, label: &'static str, act: fn(PickerState, Object)| {
        let choose = move |event: MouseEvent| {
            event.stop_propagation();
            let object = object.get_value();
            state.close();
            act(state, object);
        };
        view! { <button type="button" role="menuitem" on:click=choose>{icon.view()} {label}</button> }.into_any()
    };
    let items = [
        Some(item(Icon::Pencil, t("Rename…"), |state, it| state.editing.set(Some(Editing::Name(it, false))))),
        is_table.then(|| {
            item(Icon::Columns, t("Choose columns…"), |state, it| state.editing.set(Some(Editing::Columns(it))))
        }),
        is_table
            .then(|| item(Icon::Filter, t("Filter rows…"), |state, it| state.editing.set(Some(Editing::Filter(it))))),
        Some(item(Icon::List, t("Choose operations…"), |state, it| state.editing.set(Some(Editing::Operations(it))))),
        Some(item(Icon::Merge, t("Merge…"), |state, it| state.editing.set(Some(Editing::Name(it, true))))),
        has_settings.then(|| item(Icon::Retry, t("Reset its settings"), reset)),
        can_remove.then(|| item(Icon::Close, t("Deselect"), |state, it| state.set_selected(&it, false))),
    ];
    let dismiss = move |event: MouseEvent| {
        event.prevent_default();
        state.close();
    };
    // The event comes late, when this menu may have given way to another.
    let closed = Callback::new(move |()| state.menu.set(None));
    view! {
        <dialog
            node_ref=element
            class="card object-menu"
            aria-label=name.clone()
            on:click=dismiss
            on:contextmenu=dismiss
            on:close=move |_| closed.try_run(()).unwrap_or_default()
            on:keydown=move |event| step(state, &event).unwrap_or_default()
        >
            <p class="truncate px-2.5 py-1 text-xs text-muted">{name.clone()}</p>
            <div role="menu" aria-label=name.clone()>{items.into_iter().flatten().collect_view()}</div>
        </dialog>
    }
}

fn reset(state: PickerState, object: Object) {
    state.change(|selection| selection.edit(&object, |settings| *settings = Settings::named(object.name())));
}

fn step(state: PickerState, event: &KeyboardEvent) -> Option<()> {
    let item = event_target::<Element>(event);
    let menu = item.closest("[role=menu]").ok()??;
    let next = match event.key().as_str() {
        "ArrowDown" => item.next_element_sibling().or(menu.first_element_child()),
        "ArrowUp" => item.previous_element_sibling().or(menu.last_element_child()),
        "Home" => menu.first_element_child(),
        "End" => menu.last_element_child(),
        "Tab" => {
            state.close();
            None
        }
        _ => return None,
    };
    event.prevent_default();
    next?.unchecked_into::<HtmlElement>().focus().ok()
}
