//! What an Oracle source's tables become: the wizard's third step, and the page that mends a stopped task.

mod columns;
mod state;

use leptos::prelude::*;
use penstock_model::ColumnOverride;
use penstock_model::console::{MappingForm, SourceTable};

use self::columns::Columns;
use self::state::{State, full_name};
use super::{FieldMessage, Icon, Pager, RefusalNotice, SearchBox, Section, Waiting};
use crate::format;
use crate::language::{t, tf};
use crate::pages::access::may_change;
use crate::remote::Request;

/// `request` is the one that submits the form. The table that `mention` names is opened first.
#[component]
pub fn TypeMapping(
    task: String,
    form: RwSignal<MappingForm>,
    request: Request,
    #[prop(optional)] mention: String,
) -> impl IntoView {
    let state = State::new(task, form, mention.clone());
    let field = MappingForm::OVERRIDES_FIELD;
    Effect::watch(move || form.track(), move |(), _, _| request.clear_field_error(field), false);
    let trouble = move || {
        let (refusal, mention) = (state.request.refusal()?, mention.clone());
        let again = move |_| untrack(|| state.read(mention.clone()));
        Some(view! {
            <RefusalNotice refusal=Some(refusal) />
            <button type="button" class="button self-start" on:click=again>
                {Icon::Retry.view()}
                {t("Try again")}
            </button>
        })
    };
    let count = Memo::new(move |_| state.tables.read().as_ref().map(Vec::len));
    let panes = move || match count.get() {
        None if state.request.refusal().is_some() => ().into_any(),
        None => view! { <Waiting text=t("Reading the source's tables…") /> }.into_any(),
        Some(0) => advice(t("The selected schemas have no tables yet. Those added later get the usual types.")),
        Some(_) => view! {
            <div class="grid items-start gap-3 lg:grid-cols-[12rem_1fr] xl:grid-cols-[16rem_1fr]">
                <TableList state />
                <div class="min-w-0">{move || state.open.get().map(|table| view! { <Columns state table /> })}</div>
            </div>
        }
        .into_any(),
    };
    view! {
        <Section
            title=t("Column types")
            hint=t("A value that does not fit its type stops the task. Nothing is rounded unless you tick Round.")
        >
            {trouble}
            {panes}
        </Section>
        <Show when=move || form.read().overrides().next().is_some() || request.field_error(field).is_some()>
            <Section title=t("Overrides")>
                <FieldMessage field request />
                <Overrides state />
            </Section>
        </Show>
    }
}

fn advice(text: &'static str) -> AnyView {
    view! { <p class="px-6 py-10 text-center text-muted">{text}</p> }.into_any()
}

#[component]
fn TableList(state: State) -> impl IntoView {
    let pages = move || state.matches.read().len().div_ceil(MappingForm::PAGE_SIZE);
    let search_box = move || {
        state.search_cleared.track();
        view! { <SearchBox label=t("Search tables") on_search=move |text: String| state.search(&text) /> }
    };
    view! {
        <div class="min-w-0 rounded-lg border border-line" role="group" aria-label=t("Tables")>
            <div class="flex h-12 items-center border-b border-line px-2">
                {search_box}
            </div>
            <div class="flex flex-col p-1.5">
                <For each=move || state.visible.get() key=Clone::clone let:table><TableLine state table /></For>
                {move || state.visible.read().is_empty().then(|| advice(t("No table matches the search.")))}
            </div>
            <Pager page=(state.page.into(), state.page.into()) pages />
        </div>
    }
}

#[component]
fn TableLine(state: State, table: SourceTable) -> impl IntoView {
    let (name, (schema, short_name), table) = (full_name(&table), table.clone(), StoredValue::new(table));
    let mark = Memo::new(move |_| {
        let table = table.get_value();
        match state.with_mapping(&table, |it| it.fault.is_some() || it.columns.iter().any(|it| it.fault.is_some())) {
            Some(true) => Some((Icon::Failed, "text-bad", t("Has a fault"))),
            _ if state.form.read().only(&[table]).column_types.is_empty() => None,
            _ => Some((Icon::Pencil, "text-accent", t("Has overrides"))),
        }
    });
    let mark = move || {
        let (icon, class, meaning) = mark.get()?;
        Some(view! { <span class=class role="img" title=meaning aria-label=meaning>{icon.view()}</span> })
    };
    view! {
        <button
            type="button"
            class="list-line"
            title=name
            aria-current=move || (state.open.get() == Some(table.get_value())).then_some("true")
            on:click=move |_| state.open(table.get_value())
        >
            <span class="flex min-w-0 flex-1">
                <span class="max-w-24 flex-none truncate font-normal text-muted">{format!("{schema}.")}</span>
                <span class="truncate">{short_name}</span>
            </span>
            {mark}
        </button>
    }
}

/// All in one place, and the only way to remove one whose column is gone.
#[component]
fn Overrides(state: State) -> impl IntoView {
    let line = move |column: ColumnOverride| {
        let (becomes, table) = (format::overridden_type(&column), (column.database, column.table));
        let (name, opened) = (format!("{}.{}", full_name(&table), column.column), table.clone());
        let label = tf!("Remove the override of {column}", column = name);
        let remove = move |_| {
            let reset = |it: &mut ColumnOverride| (it.destination_type, it.round) = (None, false);
            state.form.write().edit_column(&table, &column.column, reset);
        };
        view! {
            <li class="flex items-center gap-3 py-0.5">
                <button
                    type="button"
                    class="link min-w-0 truncate"
                    on:click=move |_| state.open(opened.clone())
                >
                    {name}
                </button>
                <code class="min-w-0 truncate text-xs">{becomes}</code>
                <button
                    type="button"
                    class="p-1 text-muted hover:text-ink"
                    hidden=!may_change()
                    aria-label=label
                    on:click=remove
                >
                    {Icon::Close.view()}
                </button>
            </li>
        }
    };
    let lines = move || state.form.read().overrides().map(line).collect::<Vec<_>>();
    view! { <ul class="max-h-64 overflow-y-auto">{lines}</ul> }
}
