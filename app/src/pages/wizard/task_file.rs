//! The draft as a task file, to copy or download.

use leptos::html;
use leptos::prelude::*;

use super::autosave::Autosave;
use crate::components::{CodeBlock, Dialog, Icon, RefusalNotice};
use crate::language::t;
use crate::remote::{Request, ask};
use crate::{api, paths};

/// The file is read as its dialog opens, so that it has every choice made on the page.
#[component]
pub fn TaskFile(task: String, is_job: bool, autosave: Autosave) -> impl IntoView {
    let advice = match is_job {
        true => t("Give the file to penstock job, with its datasources and parameters."),
        false => {
            t("It holds no password. Set SOURCE_PASSWORD and DESTINATION_PASSWORD, and give the file to penstock run.")
        }
    };
    let (task, file, request) = (StoredValue::new(task), RwSignal::new(None::<String>), Request::default());
    let open = move |_| {
        let (task, autosave) = (task.get_value(), autosave.clone());
        request.send(async move {
            autosave.flush().await?;
            file.try_set(Some(ask(api::wizard::preview_task_file(task)).await?));
            Ok(())
        });
    };
    let dialog = move |text: String| {
        let link = NodeRef::<html::A>::new();
        let download = move || link.get_untracked().iter().for_each(|link| link.click());
        view! {
            <Dialog
                title=t("Task file")
                action=t("Download")
                wide=true
                request
                on_confirm=download
                on_close=move || file.set(None)
            >
                <p class="text-muted">{advice}</p>
                <div class="task-file"><CodeBlock text /></div>
                <a node_ref=link href=paths::task_file(&task.read_value()) download hidden />
            </Dialog>
        }
    };
    view! {
        <button type="button" class="button" on:click=open>
            {move || if request.pending() { Icon::Spinner } else { Icon::Download }.view()}
            {t("Preview the task file")}
        </button>
        {move || request.refusal().map(|it| view! { <div class="w-full"><RefusalNotice refusal=Some(it) /></div> })}
        {move || file.get().map(dialog)}
    }
}
