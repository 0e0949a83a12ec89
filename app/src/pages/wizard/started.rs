//! The objects and settings of a task that has started.

mod objects;
mod plan;
mod runs;
mod settings;
mod subscription;

use leptos::prelude::*;
pub use objects::TaskObjects;
pub use runs::{TaskJob, TaskSchedule};
pub use settings::TaskSettings;
pub use subscription::TaskSubscription;

use crate::components::{Notice, RefusalNotice, SubmitButton, Tone, on_submit};
use crate::language::t;
use crate::pages::access::may_change;
use crate::paths;
use crate::remote::Request;

/// Unlike a step of the wizard, it stores nothing until it is submitted.
#[component]
fn EditForm(
    task: String,
    action: &'static str,
    /// What submitting it would do.
    #[prop(into)]
    effect: Signal<&'static str>,
    #[prop(optional, into)] warning: Signal<Option<&'static str>>,
    #[prop(into)] is_changed: Signal<bool>,
    request: Request,
    #[prop(into)] on_proceed: Callback<()>,
    children: Children,
) -> impl IntoView {
    let is_reader = !may_change();
    view! {
        <form class="flex flex-col gap-4" novalidate on:submit=on_submit(move || on_proceed.run(()))>
            <fieldset class="flex flex-col gap-4" role="none" disabled=is_reader>{children()}</fieldset>
            <div class="form-foot">
                {move || warning.get().map(|text| view! { <Notice tone=Tone::Warn>{text}</Notice> })}
                <RefusalNotice refusal=move || request.refusal() beside_fields=true />
                <div class="flex items-center gap-3">
                    <a class="button mr-auto" href=paths::task(&task)>{t("Back to the task")}</a>
                    <span class="text-xs text-muted" role="status">
                        {move || if is_changed.get() { effect.get() } else { t("Nothing has been changed.") }}
                    </span>
                    <SubmitButton label=action request disabled=Signal::derive(move || is_reader || !is_changed.get()) />
                </div>
            </div>
        </form>
    }
}
