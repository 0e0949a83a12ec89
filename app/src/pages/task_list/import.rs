use leptos::ev::Event;
use leptos::prelude::*;
use penstock_model::FieldError;
use penstock_model::console::{Refusal, WizardStep};
use wasm_bindgen_futures::JsFuture;
use web_sys::HtmlInputElement;

use crate::components::{Dialog, FieldMessage};
use crate::language::t;
use crate::remote::{Request, ask, navigator};
use crate::{api, paths};

const FIELD: &str = "file";
/// Half of what a request may be, since the text grows on its way.
const MAX_BYTES: usize = 4 << 20;

#[component]
pub(super) fn ImportDialog(#[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (text, request, go) = (RwSignal::new(String::new()), Request::default(), navigator());
    let read = move |event: Event| {
        let Some(file) = event_target::<HtmlInputElement>(&event).files().and_then(|files| files.get(0)) else {
            return;
        };
        text.set(String::new());
        request.send(async move {
            require_small(file.size() as usize)?;
            let read = JsFuture::from(file.text()).await.ok().and_then(|text| text.as_string());
            text.try_set(read.ok_or_else(|| refusal(t("The browser could not read the file. Choose it again.")))?);
            Ok(())
        });
    };
    let import = move || {
        let text = text.get_untracked();
        request.send(async move {
            require_small(text.len())?;
            go(paths::wizard(&ask(api::operations::import_task(text)).await?, WizardStep::Connections));
            Ok(())
        });
    };
    let edit = move |event| {
        text.set(event_target_value(&event));
        request.clear_field_error(FIELD);
    };
    view! {
        <Dialog title=t("Import a task") action=t("Import as a draft") request on_confirm=import on_close>
            <p class="text-muted">
                {t("The file becomes a draft with checkpoints of its own. A password that is a variable is left for \
                    you to type.")}
            </p>
            <input type="file" class="file" accept=".json,application/json" aria-label=t("Task file") on:change=read />
            <div class="flex flex-col gap-1">
                <label class="font-medium" for=FIELD>{t("Or paste its text")}</label>
                <textarea
                    id=FIELD
                    class="input h-56"
                    spellcheck="false"
                    prop:value=text
                    aria-invalid=move || request.field_error(FIELD).is_some().to_string()
                    aria-describedby="file-error"
                    on:input=edit
                ></textarea>
                <FieldMessage field=FIELD request />
            </div>
        </Dialog>
    }
}

fn require_small(bytes: usize) -> Result<(), Refusal> {
    if bytes > MAX_BYTES { Err(refusal(t("The file is larger than 4 MiB. Is it a task file?"))) } else { Ok(()) }
}

fn refusal(message: &str) -> Refusal {
    Refusal::Fields(vec![FieldError { field: FIELD.into(), message: message.into() }])
}
