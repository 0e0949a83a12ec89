use leptos::html;
use leptos::prelude::*;
use leptos_meta::Title;
use penstock_model::Problem;

use super::navigation::Navigation;
use crate::language::t;

/// What deleting a task had to leave behind. It outlives the task's page, and is shown on the task list.
#[derive(Clone, Copy, Default)]
pub struct Leftovers(pub RwSignal<Option<Problem>>);

#[component]
pub fn Layout(children: Children) -> impl IntoView {
    provide_context(Leftovers::default());
    let hydrated = RwSignal::new(false);
    Effect::new(move || hydrated.set(true));
    let content = NodeRef::<html::Main>::new();
    let skip = move |_| drop(content.get_untracked().map(|content| content.focus()));
    view! {
        // Disabled until the browser's code runs, as anything typed or clicked sooner would be lost.
        <fieldset class="min-h-screen lg:flex" role="none" disabled=move || !hydrated.get()>
            <button type="button" class="button skip" on:click=skip>{t("Skip to the content")}</button>
            <Navigation />
            <main node_ref=content class="min-w-0 flex-1" tabindex="-1">
                <div class="mx-auto flex max-w-7xl flex-col gap-4 p-6">{children()}</div>
            </main>
        </fieldset>
    }
}

/// The page's heading and window title. `children` stand at the right.
#[component]
pub fn PageHeader(
    #[prop(into)] title: String,
    #[prop(into)] subtitle: String,
    #[prop(optional, into)] beside: ViewFn,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    // leptos_meta writes the title into the server's HTML as it is; in the browser it sets text.
    let window_title = if cfg!(feature = "ssr") { html_escape::encode_text(&title).into() } else { title.clone() };
    view! {
        <Title text=window_title />
        <header class="flex flex-wrap items-center justify-between gap-3">
            <div class="min-w-0 grow basis-64">
                <div class="flex flex-wrap items-center gap-x-2 gap-y-1">
                    <h1 class="text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
                    {beside.run()}
                </div>
                <p class="mt-0.5 text-muted wrap-anywhere">{subtitle}</p>
            </div>
            <div class="flex flex-wrap items-center gap-2">{children.map(|children| children())}</div>
        </header>
    }
}
