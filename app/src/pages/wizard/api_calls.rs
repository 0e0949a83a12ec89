//! The draft as the calls that would make it.

use leptos::prelude::*;
use penstock_model::console::ApiPreview;

use super::autosave::Autosave;
use crate::api;
use crate::components::{CodeBlock, Dialog, Icon, Notice, RefusalNotice, Tone};
use crate::language::{t, tf};
use crate::remote::{Request, ask};

/// The calls are read as their dialog opens, so that they have every choice made on the page.
#[component]
pub fn ApiCalls(task: String, autosave: Autosave) -> impl IntoView {
    let (task, preview, request) = (StoredValue::new(task), RwSignal::new(None::<ApiPreview>), Request::default());
    let open = move |_| {
        let (task, autosave) = (task.get_value(), autosave.clone());
        request.send(async move {
            autosave.flush().await?;
            preview.try_set(Some(ask(api::wizard::preview_api_calls(task)).await?));
            Ok(())
        });
    };
    let close = move || preview.set(None);
    let dialog = move |calls: ApiPreview| {
        let text = curl(&location().origin().unwrap_or_default(), &calls);
        view! {
            <Dialog title=t("OpenAPI parameters") wide=true request on_confirm=close on_close=close>
                <p class="text-muted">{t("They hold no password. Put each in place of its variable, percent-encoded in a URL.")}</p>
                <h3 class="mt-1 border-t border-line pt-3 font-semibold">{t("REST API")}</h3>
                <CodeBlock text />
                {in_dts(calls)}
            </Dialog>
        }
    };
    view! {
        <button type="button" class="button" on:click=open>
            {move || if request.pending() { Icon::Spinner } else { Icon::List }.view()}
            {t("Preview OpenAPI parameters")}
        </button>
        {move || request.refusal().map(|it| view! { <div class="w-full"><RefusalNotice refusal=Some(it) /></div> })}
        {move || preview.get().map(dialog)}
    }
}

/// The shell leaves the body as it is, and no line of JSON can be the word that ends it.
fn curl(origin: &str, ApiPreview { rest_path, rest_body, .. }: &ApiPreview) -> String {
    format!(
        "curl '{origin}{rest_path}' -H \"Authorization: Bearer $PENSTOCK_TOKEN\" --json @- <<'END'\n{rest_body}END\n"
    )
}

fn in_dts(ApiPreview { dts_action, dts_parameters, not_in_dts, .. }: ApiPreview) -> AnyView {
    let Some(action) = dts_action else {
        return view! { <p class="text-muted">{t("DTS's OpenAPI has no action for this kind of task.")}</p> }
            .into_any();
    };
    let left_out = (!not_in_dts.is_empty()).then(|| {
        let text = tf!("These parameters leave out some settings: {fields}.", fields = not_in_dts.join(", "));
        view! { <Notice tone=Tone::Warn>{text}</Notice> }
    });
    view! {
        <h3 class="mt-1 border-t border-line pt-3 font-semibold">{t("DTS OpenAPI")} ": " <code>{action}</code></h3>
        <CodeBlock text=serde_json::to_string_pretty(&dts_parameters).unwrap_or_default() />
        {left_out}
    }
    .into_any()
}
