//! A field for a filter or a script, with line numbers and its mistake marked in place.

use leptos::prelude::*;
use leptos::reactive::wrappers::write::SignalSetter;
use leptos::wasm_bindgen::JsCast;
use penstock_model::console::preview::Mistake;
use web_sys::HtmlTextAreaElement;

use crate::components::FieldMessage;
use crate::language::{tf, told};
use crate::remote::Request;

pub fn describe(Mistake { message, line, column, .. }: &Mistake) -> String {
    tf!("Line {line}, column {column}: {message}", line = line, column = column, message = told(message))
}

/// The text area lies over a copy of its text that holds the numbers and the mark.
#[component]
pub fn Editor(
    label: &'static str,
    field: &'static str,
    value: (Signal<String>, SignalSetter<String>),
    #[prop(into)] mistake: Signal<Option<Mistake>>,
    request: Request,
    placeholder: &'static str,
) -> impl IntoView {
    let (text, set_text) = value;
    let edit = move |event| {
        set_text.set(event_target_value(&event));
        request.clear_field_error(field);
    };
    let lines = move || {
        let mistake = mistake.get();
        let line = |(index, line): (usize, &str)| match mistake.as_ref().filter(|it| it.line == index + 1) {
            Some(mistake) => {
                let [before, marked, after] = split(line, mistake);
                view! { <div class="faulty">{before}<mark>{marked}</mark>{after}</div> }.into_any()
            }
            None => view! { <div>{line.to_owned()}</div> }.into_any(),
        };
        text.get().split('\n').enumerate().map(line).collect::<Vec<_>>()
    };
    let message = move || match mistake.get() {
        Some(mistake) => view! {
            <p id=format!("{field}-error") class="text-xs font-medium wrap-anywhere text-bad" role="alert">
                {describe(&mistake)}
            </p>
        }
        .into_any(),
        None => view! { <FieldMessage field request /> }.into_any(),
    };
    view! {
        <div class="flex min-w-0 flex-col gap-1">
            <label class="font-medium" for=field>{label}</label>
            <div class="editor">
                <div class="editor-sheet">
                    <div class="editor-lines" aria-hidden="true">{lines}</div>
                    <textarea
                        id=field
                        autocomplete="off"
                        spellcheck="false"
                        placeholder=placeholder
                        prop:value=text
                        aria-invalid=move || (mistake.read().is_some() || request.field_error(field).is_some()).to_string()
                        aria-describedby=format!("{field}-error")
                        on:input=edit
                    />
                </div>
            </div>
            {message}
        </div>
    }
}

/// Returns the editor's new text.
pub fn insert_at_cursor(field: &str, text: &str) -> Option<String> {
    let field: HtmlTextAreaElement = document().get_element_by_id(field)?.unchecked_into();
    let start = field.selection_start().ok()??;
    field.set_range_text(text).ok()?;
    let end = start + text.encode_utf16().count() as u32;
    field.set_selection_range(end, end).ok()?;
    field.focus().ok()?;
    Some(field.value())
}

/// What comes before the mistake, the mistake, and the rest. One at the end of the line gets a blank to mark.
fn split(line: &str, mistake: &Mistake) -> [String; 3] {
    let mut characters = line.chars();
    let before = characters.by_ref().take(mistake.column.saturating_sub(1)).collect();
    let marked: String = characters.by_ref().take(mistake.length.max(1)).collect();
    [before, if marked.is_empty() { " ".into() } else { marked }, characters.collect()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_counts_characters_and_stays_on_its_line() {
        let at = |column, length| split("名 = x", &Mistake { message: String::new(), line: 1, column, length });
        assert_eq!(at(3, 1), ["名 ", "=", " x"]);
        assert_eq!(at(5, 9), ["名 = ", "x", ""]);
        assert_eq!(at(6, 0), ["名 = x", " ", ""]);
    }
}
