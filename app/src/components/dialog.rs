use leptos::html;
use leptos::prelude::*;

use super::{RefusalNotice, SubmitButton, on_submit};
use crate::language::t;
use crate::remote::Request;

/// A modal question. It is open for as long as it is rendered; Escape and Cancel call `on_close`.
#[component]
pub fn Dialog(
    #[prop(into)] title: String,
    /// The confirming button's label. Without one, the dialog only shows something.
    #[prop(optional)]
    action: &'static str,
    #[prop(optional)] danger: bool,
    #[prop(optional)] wide: bool,
    request: Request,
    #[prop(into)] on_confirm: Callback<()>,
    #[prop(into)] on_close: Callback<()>,
    children: Children,
) -> impl IntoView {
    let dialog = NodeRef::<html::Dialog>::new();
    Effect::new(move |_| dialog.get().map(|dialog| dialog.show_modal().is_ok()));
    // Closing the element itself gives the focus back to the button that opened it.
    let cancel = move |_| dialog.get_untracked().iter().for_each(|dialog| dialog.close());
    let leaving = if action.is_empty() { t("Close") } else { t("Cancel") };
    let width = if wide { "w-11/12 max-w-6xl" } else { "w-full max-w-lg" };
    view! {
        <dialog
            node_ref=dialog
            class=format!("card text-left whitespace-normal {width}")
            aria-label=title.clone()
            on:close=move |_| on_close.try_run(()).unwrap_or_default()
        >
            <form class="flex flex-col gap-3 p-5" novalidate on:submit=on_submit(move || on_confirm.run(()))>
                <h2 class="text-base font-semibold wrap-anywhere">{title.clone()}</h2>
                {children()}
                <RefusalNotice refusal=move || request.refusal() beside_fields=true />
                <div class="mt-2 flex justify-end gap-2">
                    <button type="button" class="button" on:click=cancel>{leaving}</button>
                    {(!action.is_empty()).then(|| view! { <SubmitButton label=action request danger /> })}
                </div>
            </form>
        </dialog>
    }
}
