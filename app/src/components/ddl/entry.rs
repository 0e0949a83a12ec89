//! One item of the list, with its buttons.

use leptos::prelude::*;
use penstock_model::console::{DdlChoice, DdlEntry};
use penstock_model::{DdlState, TaskState};

use super::comparison::{comparison, reasons};
use super::questions::Question;
use super::{Decisions, kind_and_name, title};
use crate::components::{Badge, Icon, Tone};
use crate::language::t;
use crate::pages::access::may_change;

#[component]
pub fn Entry(entry: Memo<DdlEntry>, decisions: Decisions, is_open: bool) -> impl IntoView {
    let (first, is_open) = (entry.get_untracked(), RwSignal::new(is_open));
    let (kind, name) = kind_and_name(&first);
    let kind = format!("{kind} ");
    let tags = move || {
        let entry = entry.read();
        let notes = entry.item.notes.len();
        let tags =
            [entry.edit().map(|_| t("Edited").into()), (notes > 0).then(|| crate::format::counted(notes, "note"))];
        let tag = |text: String| {
            let class = "flex-none rounded-sm border border-line bg-sunken px-1.5 text-xs text-muted";
            view! { <span class=class>{text}</span> }
        };
        tags.into_iter().flatten().map(tag).collect_view()
    };
    let body = move || {
        let entry = entry.read();
        let (reasons, sql) = (reasons(&entry), is_open.get().then(|| comparison(&entry)));
        (reasons.is_some() || sql.is_some())
            .then(|| view! { <div class="flex flex-col gap-2 pr-4 pb-3 pl-10">{reasons} {sql}</div> })
    };
    view! {
        <li class="border-t border-line" aria-label=title(&first)>
            <div class="flex min-h-10 flex-wrap items-center gap-x-3 px-4 py-1.5">
                <button
                    type="button"
                    class="twisty flex min-w-40 flex-1 items-center gap-2 text-left"
                    aria-expanded=move || is_open.get().to_string()
                    on:click=move |_| is_open.update(|is_open| *is_open ^= true)
                >
                    {Icon::Chevron.view()}
                    <span class="min-w-0 wrap-anywhere">
                        <span class="text-muted">{kind}</span>
                        <span class="font-medium">{name}</span>
                    </span>
                    {tags}
                </button>
                <div class="w-44 flex-none">{move || badge(&entry.read(), decisions.state.get())}</div>
                <div class="flex min-w-64 justify-end gap-1.5">{move || buttons(entry.get(), decisions)}</div>
            </div>
            {body}
        </li>
    }
}

fn badge(entry: &DdlEntry, task: TaskState) -> AnyView {
    let (tone, icon, text) = match (entry.item.state, task) {
        (DdlState::Planned, TaskState::Draft) => (Tone::Good, Icon::Check, t("Will be created")),
        (DdlState::Planned, TaskState::Paused | TaskState::Failed) if entry.is_skipped() => {
            (Tone::Neutral, Icon::Waiting, t("Skipped on Resume"))
        }
        (DdlState::Planned, TaskState::Paused | TaskState::Failed) => {
            (Tone::Neutral, Icon::Waiting, t("Tried on Resume"))
        }
        (DdlState::Planned, _) => (Tone::Accent, Icon::Waiting, t("Waiting")),
        (DdlState::Created, _) if entry.kind_and_name().0 == "statement" => (Tone::Good, Icon::Passed, t("Applied")),
        (DdlState::Created, _) => (Tone::Good, Icon::Passed, t("Created")),
        (DdlState::Stored, _) => (Tone::Neutral, Icon::Flag, t("Waits for the finish")),
        (DdlState::Failed, TaskState::Draft) => (Tone::Bad, Icon::Failed, t("Cannot be translated")),
        (DdlState::Failed, _) => (Tone::Bad, Icon::Failed, t("Failed")),
        (DdlState::Blocking, _) => (Tone::Bad, Icon::Failed, t("Blocking")),
        (DdlState::Skipped, _) => (Tone::Warn, Icon::Alert, t("Skipped")),
    };
    view! { <Badge tone icon text /> }.into_any()
}

fn buttons(entry: DdlEntry, decisions: Decisions) -> AnyView {
    let task = decisions.state.get();
    let retry = if task == TaskState::Paused { t("Resume and retry") } else { t("Retry") };
    let undo = if entry.is_skipped() { t("Undo skip") } else { t("Undo edit") };
    let choices = [
        (undo, DdlChoice::Undo),
        (t("Edit"), DdlChoice::Edit(String::new())),
        (retry, DdlChoice::Retry),
        (t("Skip"), DdlChoice::Skip),
    ];
    let button = |(label, choice): (&'static str, DdlChoice)| {
        let entry = entry.clone();
        let choose = move |_| match &choice {
            DdlChoice::Edit(_) => decisions.question.set(Some((Question::Edit, entry.clone()))),
            DdlChoice::Skip => decisions.question.set(Some((Question::Skip, entry.clone()))),
            // The edit would be lost with one click.
            DdlChoice::Undo if entry.edit().is_some() => decisions.question.set(Some((Question::Undo, entry.clone()))),
            _ => decisions.send(decisions.request, &entry, choice.clone()),
        };
        view! {
            <button type="button" class="button small" disabled=move || decisions.request.pending() on:click=choose>
                {label}
            </button>
        }
    };
    choices
        .into_iter()
        .filter(|(_, choice)| may_change() && entry.allows(choice, task))
        .map(button)
        .collect_view()
        .into_any()
}
