//! Which of a table's columns arrive, and under what names.

use std::collections::HashMap;

use leptos::prelude::*;
use penstock_model::ColumnSelection;
use penstock_model::console::preview::ColumnSummary;

use super::super::faults::name_fault;
use super::super::selection::{Object, Settings};
use super::{PickerState, refuse};
use crate::api;
use crate::components::{Choice, Dialog, FieldMessage, Icon, RefusalNotice, Waiting};
use crate::language::{t, tf};
use crate::remote::{Request, ask};

const FIELD: &str = "columns";

#[derive(Clone, PartialEq)]
struct Column {
    source: ColumnSummary,
    usual_name: String,
    is_kept: bool,
    typed: String,
}

impl Column {
    fn new(source: ColumnSummary, usual_name: String, table: &Settings) -> Self {
        let listed = || table.columns.iter().flatten();
        let exact = listed().find(|it| it.name == source.name);
        let listed = exact.or_else(|| listed().find(|it| it.name.eq_ignore_ascii_case(&source.name)));
        let is_kept = source.is_identity || listed.is_some() || table.only_columns().is_none();
        Self { typed: listed.and_then(|it| it.rename.clone()).unwrap_or_default(), source, usual_name, is_kept }
    }

    fn new_name(&self) -> &str {
        Some(self.typed.trim()).filter(|name| !name.is_empty()).unwrap_or(&self.usual_name)
    }

    fn selection(&self) -> ColumnSelection {
        let rename = (self.new_name() != self.usual_name).then(|| self.new_name().into());
        ColumnSelection { name: self.source.name.clone(), rename }
    }
}

/// By the columns' places. The destination ignores the letter case of their names.
fn faults(columns: &[Column]) -> Vec<Option<&'static str>> {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for column in columns.iter().filter(|column| column.is_kept) {
        *uses.entry(column.new_name().to_lowercase()).or_default() += 1;
    }
    let fault = |column: &Column| {
        let name = column.is_kept.then(|| column.new_name())?;
        let is_shared = uses.get(&name.to_lowercase()) != Some(&1);
        name_fault(name).or_else(|| is_shared.then(|| t("Another column has this name.")))
    };
    columns.iter().map(fault).collect()
}

#[component]
pub fn ColumnsDialog(state: PickerState, object: Object) -> impl IntoView {
    let stored = state.selection.with_untracked(|selection| selection.settings(&object).cloned()).unwrap_or_default();
    let (columns, follows) = (RwSignal::new(Vec::<Column>::new()), RwSignal::new(stored.only_columns().is_none()));
    let (title, object) = (tf!("Columns of {name}", name = object), StoredValue::new(object));
    let (loading, request) = (Request::default(), Request::default());
    Effect::new(move || {
        let (object, stored) = (object.get_value(), stored.clone());
        let listing = api::wizard::list_columns(state.task.get_value(), object.database.clone(), object.name().into());
        loading.send(async move {
            let listed = ask(listing).await?;
            let column = |source: ColumnSummary| {
                let usual_name = state.selection.try_with_untracked(|it| it.usual_name(&source.name))?;
                Some(Column::new(source, usual_name, &stored))
            };
            columns.try_set(listed.into_iter().filter_map(column).collect());
            Ok(())
        });
    });
    Effect::watch(move || columns.track(), move |(), _, _| request.clear_field_error(FIELD), false);
    let faults = Memo::new(move |_| faults(&columns.read()));
    let count = Memo::new(move |_| columns.read().len());
    let kept = Memo::new(move |_| columns.read().iter().filter(|column| column.is_kept).count());
    let has_all = move || kept.get() == count.get();
    let save = move || {
        if kept.get_untracked() == 0 {
            return refuse(request, FIELD, t("Keep at least one column."));
        } else if faults.read_untracked().iter().any(Option::is_some) {
            return refuse(request, FIELD, t("Mend the marked names."));
        }
        let is_open = untrack(has_all) && follows.get_untracked();
        let chosen = columns.get_untracked().into_iter().filter(|column| column.is_kept).map(|it| it.selection());
        let listed: Vec<_> = chosen.filter(|column| !is_open || column.rename.is_some()).collect();
        state.save(|selection| {
            selection.edit(&object.get_value(), |table| {
                table.all_columns = is_open && !listed.is_empty();
                table.columns = (!listed.is_empty()).then_some(listed);
            });
        });
    };
    let for_all = move |label: &'static str, change: fn(&mut Column)| {
        let apply = move |_| columns.write().iter_mut().for_each(change);
        view! { <button type="button" class="button small" on:click=apply>{label}</button> }
    };
    let list = move || {
        view! {
            <div class="flex flex-wrap items-center gap-2">
                <span class="mr-auto text-muted" role="status">
                    {move || tf!("{kept} of {count} columns", kept = kept.get(), count = count.get())}
                </span>
                {for_all(t("Tick all"), |it| it.is_kept = true)}
                {for_all(t("Only the key"), |it| it.is_kept = it.source.is_identity)}
                {for_all(t("Lower case"), |it| it.typed = it.new_name().to_lowercase())}
                {for_all(t("Upper case"), |it| it.typed = it.new_name().to_uppercase())}
            </div>
            <div class="column-list">
                <table class="data dense">
                    <thead>
                        <tr><th>{t("Column")}</th><th>{t("Type")}</th><th>{t("Name at the destination")}</th></tr>
                    </thead>
                    <tbody>{(0..count.get()).map(|index| row(columns, faults, index)).collect_view()}</tbody>
                </table>
            </div>
            <Show
                when=has_all
                fallback=|| view! { <p class="text-muted">{t("Columns that the table gains later are left out too.")}</p> }
            >
                <Choice
                    kind="checkbox"
                    title=t("Also the columns that the table gains later")
                    explanation=""
                    checked=follows
                    on_change=move || *follows.write() ^= true
                />
            </Show>
            <FieldMessage field=FIELD request />
        }
        .into_any()
    };
    let body = move || match loading.refusal() {
        Some(refusal) => view! { <RefusalNotice refusal=Some(refusal) /> }.into_any(),
        None if count.get() == 0 => view! { <Waiting text=t("Reading the table's columns…") /> }.into_any(),
        None => list(),
    };
    view! {
        <Dialog title action=t("Save") wide=true request on_confirm=save on_close=state.on_close()>
            {body}
        </Dialog>
    }
}

fn row(columns: RwSignal<Vec<Column>>, faults: Memo<Vec<Option<&'static str>>>, index: usize) -> Option<AnyView> {
    let Column { source, usual_name, .. } = columns.read_untracked().get(index)?.clone();
    let ColumnSummary { name, declared, is_identity } = source;
    let is_kept = Memo::new(move |_| columns.read().get(index).is_some_and(|column| column.is_kept));
    let typed = Memo::new(move |_| columns.read().get(index).map(|column| column.typed.clone()).unwrap_or_default());
    let fault = Memo::new(move |_| faults.read().get(index).copied().flatten());
    let edit = move |change: &dyn Fn(&mut Column)| columns.write().get_mut(index).into_iter().for_each(change);
    let key = is_identity.then(|| {
        view! { <span class="line-mark">{Icon::Key.view()} {t("Key, always kept")}</span> }
    });
    let row = view! {
        <tr>
            <td>
                <div class="flex items-center gap-2">
                    <label class="flex min-w-0 items-center gap-2 py-1 wrap-anywhere">
                        <input
                            type="checkbox"
                            disabled=is_identity
                            prop:checked=is_kept
                            on:change=move |event| edit(&|it| it.is_kept = event_target_checked(&event))
                        />
                        {name.clone()}
                    </label>
                    {key}
                </div>
            </td>
            <td class="text-muted wrap-anywhere"><code class="text-xs">{declared}</code></td>
            <td class="w-2/5">
                <input
                    class="input small"
                    autocomplete="off"
                    spellcheck="false"
                    aria-label=tf!("New name of {column}", column = name)
                    aria-invalid=move || fault.get().is_some().to_string()
                    aria-describedby=format!("column-{index}-error")
                    placeholder=usual_name
                    disabled=move || !is_kept.get()
                    prop:value=typed
                    on:input=move |event| edit(&|it| it.typed = event_target_value(&event))
                />
                <p id=format!("column-{index}-error") class="text-xs font-medium text-bad">{move || fault.get()}</p>
            </td>
        </tr>
    };
    Some(row.into_any())
}
