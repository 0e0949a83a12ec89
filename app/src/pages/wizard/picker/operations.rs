//! The kinds of change that the stream carries for an object.

use std::collections::BTreeSet;

use leptos::prelude::*;
use penstock_model::{DdlOperation, Operation};

use super::super::selection::{Object, Operations};
use super::super::words;
use super::PickerState;
use crate::components::{Dialog, Notice, Tone};
use crate::language::{t, tf};
use crate::remote::Request;

#[component]
pub fn OperationsDialog(state: PickerState, object: Object) -> impl IntoView {
    let chosen = RwSignal::new(state.selection.with_untracked(|selection| selection.operations(&object)));
    let title = tf!("Operations of {name}", name = object);
    let scope = match object.is_table() {
        true => t("The stream carries the ticked operations. The full copy is not affected."),
        false => t("The stream carries the ticked operations, for every table that has no list of its own."),
    };
    let save = move || state.save(|selection| selection.set_operations(&object, chosen.get_untracked()));
    view! {
        <Dialog title action=t("Save") request=Request::default() on_confirm=save on_close=state.on_close()>
            <p class="text-muted">{scope}</p>
            <OperationChoices chosen />
            <Show when=move || chosen.get() != Operations::default()>
                <Notice tone=Tone::Warn>{t("What is not ticked never arrives, so the two ends will differ.")}</Notice>
            </Show>
        </Dialog>
    }
}

#[component]
pub fn OperationChoices(chosen: RwSignal<Operations>) -> impl IntoView {
    let rows = Operation::ALL.map(|it| {
        let is_ticked = Signal::derive(move || chosen.read().rows.contains(&it));
        choice(words::operation(it), is_ticked, move || chosen.update(|chosen| flip(&mut chosen.rows, it)))
    });
    let ddl = DdlOperation::ALL.map(|it| {
        let is_ticked = Signal::derive(move || chosen.read().ddl.contains(&it));
        choice(words::ddl_operation(it), is_ticked, move || chosen.update(|chosen| flip(&mut chosen.ddl, it)))
    });
    let group = |label: &'static str, choices: Vec<AnyView>| {
        view! {
            <div class="flex flex-col gap-1" role="group" aria-label=label>
                <p class="font-medium">{label}</p>
                <div class="flex flex-wrap gap-x-4 gap-y-1">{choices}</div>
            </div>
        }
    };
    view! {
        <div class="flex flex-wrap gap-x-10 gap-y-3">
            {group(t("Rows (DML)"), rows.into())}
            {group(t("Tables (DDL)"), ddl.into())}
        </div>
    }
}

fn choice(word: &'static str, is_ticked: Signal<bool>, flip: impl Fn() + 'static) -> AnyView {
    view! {
        <label class="flex h-6 items-center gap-1.5">
            <input type="checkbox" prop:checked=is_ticked on:change=move |_| flip() />
            <code class="text-xs">{word}</code>
        </label>
    }
    .into_any()
}

fn flip<T: Ord>(set: &mut BTreeSet<T>, member: T) {
    if !set.remove(&member) {
        set.insert(member);
    }
}
