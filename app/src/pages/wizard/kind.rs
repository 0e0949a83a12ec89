//! The choice of a draft's kind, which decides the wizard's steps.

use leptos::prelude::*;
use penstock_model::console::{FormPart, TaskKind};

use super::autosave::Autosave;
use crate::language::t;
use crate::remote::{Request, ask, navigator};
use crate::{api, format, paths};

#[component]
pub fn KindChoice(
    task: String,
    kind: RwSignal<TaskKind>,
    /// The server renames a draft whose name nobody has chosen.
    name: RwSignal<String>,
    autosave: Autosave,
    request: Request,
) -> impl IntoView {
    let (task, autosave, go) = (StoredValue::new(task), StoredValue::new(autosave), navigator());
    let card = move |offered: TaskKind| {
        let explanation = match offered {
            TaskKind::Sync => t("Copy once, or stay in step with every change."),
            TaskKind::Scheduled => t("Copy again at set times, in full or by a timestamp."),
            TaskKind::Job => t("Run a DataWorks or DataX script, once or at set times."),
            TaskKind::Tracking => t("Serve every change to Kafka clients."),
        };
        let choose = move |_| {
            let (task, autosave, before) = (task.get_value(), autosave.get_value(), kind.get_untracked());
            request.send(async move {
                autosave.flush().await?;
                ask(api::save_draft(task.clone(), FormPart::Kind(offered))).await?;
                if offered.first_step() == before.first_step() {
                    name.try_set(ask(api::read_setup(task)).await?.form.connections.name);
                    kind.try_set(offered);
                } else {
                    go(paths::wizard(&task, offered.first_step()));
                }
                Ok(())
            });
        };
        view! {
            <button type="button" class="kind-card" aria-pressed=move || (kind.get() == offered).to_string() on:click=choose>
                <b>{format::kind(offered)}</b>
                " "
                <span>{explanation}</span>
            </button>
        }
    };
    view! { <div class="kind-cards" role="group" aria-label=t("Kind of task")>{TaskKind::ALL.map(card)}</div> }
}
