use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::components::Redirect;
use penstock_model::console::Refusal;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Icon, RefusalNotice};
use crate::language::t;
use crate::pages::NotFound;

/// A page that is drawn from what `read` gives. It is read again when `key` changes.
pub fn load<T, Reading>(
    key: Memo<String>,
    read: impl Fn(String) -> Reading + Send + Sync + 'static,
    page: impl Fn(T) -> AnyView + Copy + Send + Sync + 'static,
) -> AnyView
where
    T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
    Reading: Future<Output = Result<T, Refusal>> + Send + 'static,
{
    let resource = Resource::new(move || key.get(), read);
    let content = move || {
        Suspend::new(async move {
            match resource.await {
                Ok(data) => untrack(|| page(data)),
                Err(Refusal::NoSuchTask) => NotFound().into_any(),
                Err(refusal) => view! { <RefusalNotice refusal=Some(refusal) /> }.into_any(),
            }
        })
    };
    view! { <Suspense fallback=|| view! { <Waiting text=t("Loading…") /> }>{content}</Suspense> }.into_any()
}

/// Stands for a page that does not apply, and opens `path` in its place.
pub fn redirect(path: String) -> AnyView {
    let options = NavigateOptions { replace: true, ..NavigateOptions::default() };
    view! { <Redirect path options /> }.into_any()
}

#[component]
pub fn Waiting(text: &'static str) -> impl IntoView {
    view! {
        <p class="flex items-center justify-center gap-2 p-10 text-muted" role="status">
            {Icon::Spinner.view()}
            {text}
        </p>
    }
}
