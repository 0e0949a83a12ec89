use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen_futures::JsFuture;

use super::Icon;
use crate::language::t;

/// Statements to paste into a client.
#[component]
pub fn CodeBlock(text: String) -> impl IntoView {
    let (label, copied) = (RwSignal::new(t("Copy")), StoredValue::new(text.clone()));
    let copy = move |_| {
        let writing = JsFuture::from(window().navigator().clipboard().write_text(&copied.get_value()));
        spawn_local(async move {
            label.try_set(if writing.await.is_ok() { t("Copied") } else { t("Not allowed; select the text") });
        });
    };
    view! {
        <div class="flex items-start gap-2 rounded-md border border-line bg-sunken p-1.5">
            <pre class="max-h-64 min-w-0 flex-1 overflow-auto px-1.5 py-1 text-xs leading-5" tabindex="0">{text}</pre>
            <button type="button" class="button small" on:click=copy>{Icon::Copy.view()} {label}</button>
        </div>
    }
}
