//! Labelled controls, each with its error beside it.

use leptos::ev::{KeyboardEvent, SubmitEvent};
use leptos::prelude::*;
use leptos::reactive::wrappers::write::SignalSetter;
use leptos::wasm_bindgen::JsCast;
use web_sys::{HtmlElement, ScrollIntoViewOptions, ScrollLogicalPosition};

use super::Icon;
use crate::language::told;
use crate::remote::Request;

/// A part of a form's state, as `slice!` gives it.
type Binding<T> = (Signal<T>, SignalSetter<T>);

/// Handles the form here, and keeps a dialog's form from submitting the one behind it.
pub fn on_submit(submit: impl Fn() + 'static) -> impl Fn(SubmitEvent) {
    move |event| {
        event.prevent_default();
        event.stop_propagation();
        submit();
    }
}

/// For a field in which Enter does not mean that the whole form is done.
pub fn keep_from_submitting(event: KeyboardEvent) {
    if event.key() == "Enter" {
        event.prevent_default();
    }
}

/// Once the page is drawn, brings its first error into view, and the cursor to the field concerned.
pub fn reveal_first_error() {
    request_animation_frame(|| {
        let first = |scope: &str| {
            let errors = format!("{scope} :is([aria-invalid=true], [data-error], [role=alert])");
            document().query_selector(&errors).ok().flatten()
        };
        if let Some(error) = first("dialog").or_else(|| first("form")) {
            let nearest = ScrollIntoViewOptions::new();
            nearest.set_block(ScrollLogicalPosition::Nearest);
            error.scroll_into_view_with_scroll_into_view_options(&nearest);
            error.unchecked_into::<HtmlElement>().focus().ok();
        }
    });
}

#[component]
pub fn Section(title: &'static str, #[prop(optional)] hint: Option<&'static str>, children: Children) -> impl IntoView {
    view! {
        <section class="card flex min-w-0 flex-col gap-3 p-4" aria-label=title>
            <div>
                <h2 class="font-semibold">{title}</h2>
                {hint.map(|hint| view! { <p class="text-muted">{hint}</p> })}
            </div>
            {children()}
        </section>
    }
}

#[component]
pub fn TextField(
    label: &'static str,
    /// The path by which the server names the field's errors.
    #[prop(into)]
    field: String,
    value: Binding<String>,
    request: Request,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional)] numeric: bool,
    #[prop(optional, into)] placeholder: Signal<&'static str>,
    #[prop(optional)] hint: Option<&'static str>,
) -> impl IntoView {
    let (text, set_text) = value;
    let path = StoredValue::new(field.clone());
    let edit = move |event| {
        set_text.set(event_target_value(&event));
        request.clear_field_error(&path.read_value());
    };
    view! {
        <div class="flex min-w-0 flex-col gap-1">
            <label class="font-medium" for=field.clone()>{label}</label>
            <input
                id=field.clone()
                class="input"
                type=kind
                inputmode=numeric.then_some("numeric")
                autocomplete=if kind == "password" { "new-password" } else { "off" }
                spellcheck="false"
                placeholder=placeholder
                value=(kind != "password").then(|| text.get_untracked())
                prop:value=text
                aria-invalid=move || request.field_error(&path.read_value()).is_some().to_string()
                aria-describedby=format!("{field}-error")
                on:input=edit
            />
            <FieldMessage field=field.clone() request />
            {hint.map(|hint| view! { <p class="text-xs text-muted">{hint}</p> })}
        </div>
    }
}

#[component]
pub fn FieldMessage(#[prop(into)] field: String, request: Request) -> impl IntoView {
    move || {
        let message = told(&request.field_error(&field)?);
        Some(view! { <p id=format!("{field}-error") class="text-xs font-medium text-bad" data-error>{message}</p> })
    }
}

#[component]
pub fn Select<T: Clone + PartialEq + Send + Sync + 'static>(
    label: &'static str,
    #[prop(into)] id: String,
    #[prop(into)] options: Signal<Vec<(T, String)>>,
    value: Binding<T>,
) -> impl IntoView {
    let (chosen, choose) = value;
    let change = move |event| {
        let index = event_target_value(&event).parse::<usize>().ok();
        if let Some((value, _)) = index.and_then(|index| options.get_untracked().into_iter().nth(index)) {
            choose.set(value);
        }
    };
    let option = move |(index, (value, text)): (usize, (T, String))| {
        let initially = chosen.get_untracked() == value;
        view! { <option value=index selected=initially prop:selected=move || chosen.get() == value>{text}</option> }
    };
    view! {
        <div class="flex min-w-0 flex-1 flex-col gap-1">
            <label class="font-medium" for=id.clone()>{label}</label>
            <select id=id.clone() class="input" autocomplete="off" on:change=change>
                {move || options.get().into_iter().enumerate().map(option).collect_view()}
            </select>
        </div>
    }
}

/// A check box, or one of the page's radio buttons.
#[component]
pub fn Choice(
    kind: &'static str,
    title: &'static str,
    explanation: &'static str,
    #[prop(into)] checked: Signal<bool>,
    #[prop(into)] on_change: Callback<()>,
) -> impl IntoView {
    view! {
        <label class="flex items-start gap-2.5">
            <input
                class="mt-1 flex-none"
                type=kind
                name=kind
                aria-label=title
                autocomplete="off"
                checked=checked.get_untracked()
                prop:checked=checked
                on:change=move |_| on_change.run(())
            />
            <span>
                <span class="mr-1 font-medium">{title}</span>
                " "
                <span class="text-muted">{explanation}</span>
            </span>
        </label>
    }
}

#[component]
pub fn SearchBox(
    label: &'static str,
    #[prop(into)] on_search: Callback<(String,)>,
    /// For a search that is also set from elsewhere.
    #[prop(optional, into)]
    text: Signal<String>,
) -> impl IntoView {
    view! {
        <div class="relative min-w-0 flex-1">
            <span class="pointer-events-none absolute top-2 left-2.5 mt-px text-muted">{Icon::Search.view()}</span>
            <input
                type="search"
                class="input pl-8"
                aria-label=label
                placeholder=label
                value=text.get_untracked()
                prop:value=text
                autocomplete="off"
                on:input=move |event| on_search.run((event_target_value(&event),))
                on:keydown=keep_from_submitting
            />
        </div>
    }
}

#[component]
pub fn SubmitButton(
    label: &'static str,
    request: Request,
    #[prop(optional)] danger: bool,
    #[prop(optional, into)] disabled: Signal<bool>,
) -> impl IntoView {
    view! {
        <button
            type="submit"
            class=if danger { "button danger" } else { "button primary" }
            disabled=move || request.pending() || disabled.get()
        >
            {move || request.pending().then(|| Icon::Spinner.view())}
            {label}
        </button>
    }
}
