//! The dialog that changes many objects at once, and shows the result first.

use std::collections::HashSet;

use leptos::prelude::*;

use super::super::batch::{Action, Batch};
use super::super::binding::binding;
use super::super::faults::{Fault, Faults, faults};
use super::super::selection::{Object, Operations, Selection};
use super::super::windowed::windowed;
use super::super::words;
use super::operations::OperationChoices;
use super::{PickerState, advice, refuse};
use crate::components::{Dialog, FieldMessage, Icon, SearchBox, Select, TextField};
use crate::format;
use crate::language::{t, tf};
use crate::remote::Request;

const FIELD: &str = "batch-preview";

/// Each action's name, and the labels of the old and the new text if it takes them.
fn actions() -> [(Action, &'static str, Option<&'static str>, Option<&'static str>); 12] {
    [
        (Action::AddPrefix, t("Add a prefix"), None, Some(t("Prefix"))),
        (Action::ReplacePrefix, t("Replace a prefix"), Some(t("Old prefix")), Some(t("New prefix"))),
        (Action::RemovePrefix, t("Remove a prefix"), Some(t("Prefix")), None),
        (Action::AddSuffix, t("Add a suffix"), None, Some(t("Suffix"))),
        (Action::ReplaceSuffix, t("Replace a suffix"), Some(t("Old suffix")), Some(t("New suffix"))),
        (Action::RemoveSuffix, t("Remove a suffix"), Some(t("Suffix")), None),
        (Action::LowerCase, t("Lower case"), None, None),
        (Action::UpperCase, t("Upper case"), None, None),
        (Action::RestoreNames, t("Restore the source's names"), None, None),
        (Action::Merge, t("Merge into one name"), None, Some(t("Merged name"))),
        (Action::StopMerging, t("Stop merging"), None, None),
        (Action::SetOperations, t("Set the operations"), None, None),
    ]
}

struct Preview {
    after: Selection,
    changed: usize,
    /// Those that the batch would cause.
    faults: Faults,
}

fn preview(state: PickerState, batch: &Batch, targets: &[Object], spared: &HashSet<Object>) -> Preview {
    let (known, before, mut changed) = (state.faults.read(), state.selection.read(), 0);
    let mut after = Selection::clone(&before);
    for object in targets.iter().filter(|object| !spared.contains(object)) {
        batch.apply(&mut after, object);
        changed += usize::from(after.settings(object) != before.settings(object));
    }
    let mut faults = if changed == 0 { Faults::new() } else { faults(&after, &state.catalog.read()) };
    faults.retain(|object, _| !known.contains_key(object));
    if targets.first().is_some_and(|object| !object.is_table()) {
        faults = faults.into_iter().map(|(object, fault)| (Object::database(&object.database), fault)).collect();
    }
    Preview { after, changed, faults }
}

#[component]
pub fn BatchDialog(state: PickerState) -> impl IntoView {
    let (batch, operations) = (RwSignal::new(Batch::default()), RwSignal::new(Operations::default()));
    let (of_tables, search, request) = (RwSignal::new(true), RwSignal::new(String::new()), Request::default());
    let spared = RwSignal::new(HashSet::<Object>::new());
    let targets = Memo::new(move |_| {
        let (of_tables, search) = (of_tables.get(), search.get());
        let is_target = |object: &&Object| object.is_table() == of_tables && object.matches(&search);
        state.list.read().iter().filter(is_target).cloned().collect::<Vec<_>>()
    });
    let preview = Memo::new_with_compare(
        move |_| {
            preview(state, &Batch { operations: operations.get(), ..batch.get() }, &targets.read(), &spared.read())
        },
        |_, _| true,
    );
    Effect::watch(move || preview.with(|_| ()), move |(), _, _| request.clear_field_error(FIELD), false);
    // What needs attention comes first.
    let lines = Memo::new(move |_| {
        let (mut lines, preview) = (targets.get(), preview.read());
        if !preview.faults.is_empty() {
            lines.sort_by_cached_key(|object| !preview.faults.contains_key(object));
        }
        lines
    });
    let apply = move || match preview.with_untracked(|it| (it.changed, it.faults.len())) {
        (0, _) => refuse(request, FIELD, t("This changes nothing yet.")),
        (_, 0) => {
            let after = preview.with_untracked(|preview| preview.after.clone());
            state.save(|selection| *selection = after);
        }
        _ => refuse(request, FIELD, t("Change the batch, or untick the marked objects.")),
    };
    let action = Memo::new(move |_| batch.read().action);
    let (old, new) = (slice!(batch.old), slice!(batch.new));
    let texts = move || {
        let (_, _, old_label, new_label) = actions().into_iter().find(|it| it.0 == action.get())?;
        Some(view! {
            {old_label.map(|label| view! { <TextField label field="batch-old" value=old request /> })}
            {new_label.map(|label| view! { <TextField label field="batch-new" value=new request /> })}
        })
    };
    let scopes =
        vec![(true, t("Tables").to_owned()), (false, state.by_source(t("Databases"), t("Schemas")).to_owned())];
    let options = actions().map(|(action, name, ..)| (action, name.to_owned())).to_vec();
    let figure = |count: usize| format::count(count as u64);
    let summary = move || {
        let (changed, count) = (preview.read().changed, targets.read().len());
        tf!("{changed} of {count} will change.", changed = figure(changed), count = figure(count))
    };
    let faulty = move || {
        let count = Some(preview.read().faults.len()).filter(|count| *count != 0)?;
        Some(view! { <span class="font-medium text-bad">{tf!("{count} to mend", count = figure(count))}</span> })
    };
    let line = move |object| line(state, preview, action, spared, object);
    view! {
        <Dialog
            title=t("Batch edit")
            action=t("Apply")
            wide=true
            request
            on_confirm=apply
            on_close=state.on_close()
        >
            <div class="grid items-start gap-3 md:grid-cols-4">
                <Select
                    label=t("Apply to")
                    id="batch-scope"
                    options=scopes
                    value=binding(of_tables)
                />
                <Select label=t("Change") id="batch-action" options value=slice!(batch.action) />
                {texts}
            </div>
            <Show when=move || action.get() == Action::SetOperations><OperationChoices chosen=operations /></Show>
            <div class="pane short">
                <div class="pane-tools">
                    <SearchBox
                        label=t("Only names that contain")
                        on_search=move |text: String| search.set(text.trim().to_lowercase())
                    />
                    <p class="flex flex-1 justify-end gap-2 pr-1.5" role="status"><span>{summary}</span>{faulty}</p>
                </div>
                <div class="batch-line batch-head" aria-hidden="true">
                    <span class="pl-5">{t("Source")}</span>
                    <span>{t("Now")}</span>
                    <span>{t("After")}</span>
                </div>
                {move || lines.read().is_empty().then(|| advice(t("Nothing matches the search.")))}
                {windowed(t("Preview"), lines, search.into(), line)}
            </div>
            <FieldMessage field=FIELD request />
        </Dialog>
    }
}

/// As much of the object as the action bears on.
fn describe(selection: &Selection, object: &Object, action: Action) -> String {
    if action == Action::SetOperations {
        let Operations { rows, ddl } = selection.operations(object);
        words::operations(Some(&rows), Some(&ddl))
    } else if selection.is_merged(object) {
        tf!("{name} (merged)", name = selection.new_name(object))
    } else {
        selection.new_name(object)
    }
}

fn line(
    state: PickerState,
    preview: Memo<Preview>,
    action: Memo<Action>,
    spared: RwSignal<HashSet<Object>>,
    object: Object,
) -> AnyView {
    let (name, object) = (object.to_string(), StoredValue::new(object));
    let now = Memo::new(move |_| describe(&state.selection.read(), &object.read_value(), action.get()));
    let after = Memo::new(move |_| describe(&preview.read().after, &object.read_value(), action.get()));
    let fault = move || {
        let message = preview.read().faults.get(&*object.read_value()).map(Fault::message)?;
        Some(view! { {Icon::Failed.view()} <span class="two-lines" title=message.clone()>{message.clone()}</span> })
    };
    let choose = move |event| match event_target_checked(&event) {
        true => spared.write().retain(|other| *other != *object.read_value()),
        false => spared.write().extend([object.get_value()]),
    };
    let colour =
        move || if now.get() == after.get() { "truncate text-muted" } else { "truncate font-medium text-accent" };
    view! {
        <div class="object-line batch-line" role="listitem" aria-label=name.clone()>
            <label class="flex h-full min-w-0 items-center gap-2">
                <input
                    type="checkbox"
                    class="flex-none"
                    data-stop
                    prop:checked=move || !spared.read().contains(&*object.read_value())
                    on:change=choose
                />
                <span class="truncate" title=name.clone()>{name.clone()}</span>
            </label>
            <span class="truncate text-muted" title=now>{now}</span>
            <span class=colour title=after>{after}</span>
            <span class="flex min-w-0 items-center gap-1.5 text-bad">{fault}</span>
        </div>
    }
    .into_any()
}
