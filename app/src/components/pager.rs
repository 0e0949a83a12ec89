use leptos::prelude::*;
use leptos::reactive::wrappers::write::SignalSetter;

use crate::language::{t, tf};

/// Shown only when there is more than one page. `page` counts from 0.
#[component]
pub fn Pager(page: (Signal<usize>, SignalSetter<usize>), #[prop(into)] pages: Signal<usize>) -> impl IntoView {
    let (page, set_page) = page;
    let (is_needed, is_last) = (move || pages.get() > 1 || page.get() > 0, move || page.get() + 1 >= pages.get());
    let turn = move |by: isize| set_page.set(page.get_untracked().saturating_add_signed(by));
    view! {
        <Show when=is_needed>
            <div class="flex items-center justify-end gap-2 border-t border-line px-3 py-2">
                <span class="text-xs whitespace-nowrap text-muted">
                    {move || tf!("Page {page} of {pages}", page = page.get() + 1, pages = pages.get())}
                </span>
                <button type="button" class="button small" disabled=move || page.get() == 0 on:click=move |_| turn(-1)>
                    {t("Previous")}
                </button>
                <button type="button" class="button small" disabled=is_last on:click=move |_| turn(1)>
                    {t("Next")}
                </button>
            </div>
        </Show>
    }
}
