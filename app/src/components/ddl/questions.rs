//! The dialogs of Edit, Skip and Undo, each of which says what follows from it.

use leptos::prelude::*;
use penstock_model::TaskState;
use penstock_model::console::{DdlChoice, DdlEntry};

use super::Decisions;
use super::comparison::{original, reasons};
use crate::components::{Dialog, FieldMessage};
use crate::language::{t, tf};
use crate::remote::Request;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Edit,
    Skip,
    Undo,
}

#[component]
pub fn DdlQuestions(decisions: Decisions) -> impl IntoView {
    move || {
        let (question, entry) = decisions.question.get()?;
        Some(untrack(|| match question {
            Question::Edit => editor(entry, decisions),
            Question::Skip => {
                let texts = (tf!("Skip the {item}?", item = super::title(&entry)), t("Skip it"), skipping(&entry));
                confirmation(entry, DdlChoice::Skip, texts, decisions)
            }
            Question::Undo => {
                let effect = t("Your SQL is discarded, and the translation applies again.");
                let texts =
                    (tf!("Undo the edit of the {item}?", item = super::title(&entry)), t("Discard the edit"), effect);
                confirmation(entry, DdlChoice::Undo, texts, decisions)
            }
        }))
    }
}

fn skipping(entry: &DdlEntry) -> &'static str {
    match entry.kind_and_name().0 {
        "table" => {
            t("The table is left out: it is not created, and none of its rows or changes arrive. Once the task has \
               gone past it, this cannot be undone.")
        }
        "statement" => t(
            "The statement does not run at the destination, and this cannot be undone. Make its change there yourself \
             first, or later rows may not fit. Its tables count as your own from then on, and are no longer copied \
             again by themselves.",
        ),
        _ => t("It is not created at the destination, so whatever needs it will fail there. You can undo this."),
    }
}

fn editing(entry: &DdlEntry) -> &'static str {
    match entry.kind_and_name().0 {
        "table" | "statement" => t(
            "The table must end up with the columns that the rows need. It counts as your own from then on, and is no \
             longer copied again by itself.",
        ),
        _ => t("Keep the object's name. The edit lapses if the source's definition changes."),
    }
}

fn sequel(decisions: Decisions) -> impl IntoView {
    move || {
        let text = match decisions.state.get() {
            TaskState::Draft => return None,
            TaskState::Paused => t("The task stays paused, and takes this up on Resume."),
            TaskState::Failed => t("The task resumes from its checkpoint."),
            TaskState::Finished => t("The task tries its objects again, and touches no rows."),
            _ => t("The task reconnects, and goes on from its checkpoint."),
        };
        Some(view! { <p class="text-muted">{text}</p> })
    }
}

fn confirmation(
    entry: DdlEntry,
    choice: DdlChoice,
    (title, action, effect): (String, &'static str, &'static str),
    decisions: Decisions,
) -> AnyView {
    let (request, danger) = (Request::default(), entry.shapes_a_table());
    view! {
        <Dialog
            title
            action
            danger
            request
            on_confirm=move || decisions.send(request, &entry, choice.clone())
            on_close=move || decisions.question.set(None)
        >
            <p>{effect}</p>
            {sequel(decisions)}
        </Dialog>
    }
    .into_any()
}

fn editor(entry: DdlEntry, decisions: Decisions) -> AnyView {
    let (request, sql, field) = (Request::default(), RwSignal::new(entry.draft().to_owned()), DdlEntry::SQL_FIELD);
    let title = tf!("Edit the {item}", item = super::title(&entry));
    let (reasons, original) = (reasons(&entry), original(&entry.item));
    let advice = tf!("Separate statements by semicolons, without DELIMITER. {advice}", advice = editing(&entry));
    let waits = matches!(decisions.state.get(), TaskState::Draft | TaskState::Paused);
    let edit = move |event| {
        sql.set(event_target_value(&event));
        request.clear_field_error(field);
    };
    view! {
        <Dialog
            title
            action=if waits { t("Save edit") } else { t("Save and run") }
            wide=true
            request
            on_confirm=move || decisions.send(request, &entry, DdlChoice::Edit(sql.get_untracked()))
            on_close=move || decisions.question.set(None)
        >
            {reasons}
            <div class="side-by-side tall">
                {original}
                <div class="flex min-w-0 flex-col gap-1">
                    <label class="text-xs font-medium text-muted" for=field>{t("SQL to run at the destination")}</label>
                    <textarea
                        id=field
                        class="input"
                        autofocus
                        spellcheck="false"
                        aria-invalid=move || request.field_error(field).is_some().to_string()
                        aria-describedby=format!("{field}-error")
                        prop:value=sql
                        on:input=edit
                    />
                </div>
            </div>
            <FieldMessage field request />
            <div>
                <p class="text-muted">{advice}</p>
                {sequel(decisions)}
            </div>
        </Dialog>
    }
    .into_any()
}
