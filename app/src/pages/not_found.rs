use leptos::prelude::*;

use crate::components::PageHeader;
use crate::language::t;
use crate::paths;

#[component]
pub fn NotFound() -> impl IntoView {
    #[cfg(feature = "ssr")]
    if let Some(response) = use_context::<leptos_axum::ResponseOptions>() {
        response.set_status(http::StatusCode::NOT_FOUND);
    }
    view! {
        <PageHeader title=t("Not found") subtitle=t("There is no such page, or its task has been deleted.") />
        <a class="button self-start" href=paths::TASKS>{t("Open the task list")}</a>
    }
}
