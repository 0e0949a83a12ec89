//! One table's columns, each with its override.

use leptos::prelude::*;
use penstock_model::console::SourceTable;
use penstock_model::{ColumnMapping, ColumnOverride, TableMapping};

use super::state::{State, full_name};
use crate::components::{CodeBlock, Icon, Notice, Tone, Waiting, keep_from_submitting};
use crate::format;
use crate::language::{t, tf, told};
use crate::pages::access::may_change;

#[component]
pub fn Columns(state: State, table: SourceTable) -> impl IntoView {
    let (name, table) = (full_name(&table), StoredValue::new(table));
    let known = Memo::new(move |_| state.is_known(&table.read_value()));
    let current = Memo::new(move |_| state.is_current(&table.read_value()));
    let mapping = Memo::new(move |_| state.with_mapping(&table.read_value(), TableMapping::clone).unwrap_or_default());
    // Rows are kept by name, so that an answer does not take the cursor from the field being typed in.
    let names = move || mapping.read().columns.iter().map(|it| it.name.clone()).enumerate().collect::<Vec<_>>();
    let row = move |(index, name): (usize, String)| {
        let column = Memo::new(move |_| mapping.read().columns.get(index).cloned().unwrap_or_default());
        view! { <Row state table index name column /> }
    };
    let is_waiting = move || !current.get() && state.request.refusal().is_none();
    let fault = Memo::new(move |_| mapping.read().fault.clone());
    let notes = move || {
        let notes = mapping.read().notes.iter().map(|note| view! { <p>{told(note)}</p> }).collect::<Vec<_>>();
        (!notes.is_empty()).then(|| view! { <Notice tone=Tone::Neutral>{notes}</Notice> })
    };
    let (create, is_shown) = (Memo::new(move |_| mapping.read().create.clone()), RwSignal::new(false));
    let destination = move || Some(mapping.read().destination.clone()).filter(|it| !it.is_empty());
    let (destination, label) = (move || destination().map(|name| format!("→ {name}")), name.clone());
    let has_footer = move || fault.read().is_some() || create.read().is_some() || !mapping.read().notes.is_empty();
    view! {
        <div class="rounded-lg border border-line" role="group" aria-label=label>
            <div class="flex min-h-12 items-center gap-2 px-4 py-1">
                <h3 class="font-semibold wrap-anywhere">{name}</h3>
                <p class="flex-1 text-muted wrap-anywhere">{destination}</p>
                <span class="text-muted">{move || (known.get() && is_waiting()).then(|| Icon::Spinner.view())}</span>
            </div>
            {move || (!known.get() && is_waiting()).then(|| view! { <Waiting text=t("Reading its columns…") /> })}
            <Show when=move || !mapping.read().columns.is_empty()>
                <div class="overflow-x-auto border-t border-line">
                    <table class="data dense">
                        <thead>
                            <tr>
                                <th>{t("Column")}</th>
                                <th>{t("Oracle type")}</th>
                                <th>{t("Destination type")}</th>
                                <th class="w-44">{t("Override")}</th>
                                <th class="w-12">{t("Round")}</th>
                            </tr>
                        </thead>
                        <For each=names key=Clone::clone children=row />
                    </table>
                </div>
            </Show>
            <div class="flex flex-col gap-3 border-t border-line px-4 py-3" hidden=move || !has_footer()>
                {move || fault.get().map(|fault| view! { <Notice tone=Tone::Bad>{told(&fault)}</Notice> })}
                {notes}
                <Show when=move || create.read().is_some()>
                    <button
                        type="button"
                        class="twisty link flex items-center gap-1 self-start"
                        aria-expanded=move || is_shown.get().to_string()
                        on:click=move |_| is_shown.set(!is_shown.get_untracked())
                    >
                        {Icon::Chevron.view()}
                        "CREATE TABLE"
                    </button>
                </Show>
                {move || create.get().filter(|_| is_shown.get()).map(|text| view! { <CodeBlock text /> })}
            </div>
        </div>
    }
}

#[component]
fn Row(
    state: State,
    table: StoredValue<SourceTable>,
    index: usize,
    name: String,
    column: Memo<ColumnMapping>,
) -> impl IntoView {
    let (name, message_id) = (StoredValue::new(name), move || format!("column-{index}-message"));
    let chosen = Memo::new(move |_| {
        state.form.read().column(&table.read_value(), &name.read_value()).cloned().unwrap_or_default()
    });
    let edit = move |edit: &dyn Fn(&mut ColumnOverride)| {
        state.form.write().edit_column(&table.read_value(), &name.read_value(), edit);
    };
    let set_type = move |event| {
        edit(&|it| it.destination_type = Some(event_target_value(&event)).filter(|text| !text.is_empty()));
    };
    // While it is ticked it stays, whatever the type, so that it can be unticked.
    let round = move || {
        view! {
            <Show when=move || column.read().can_round || chosen.read().round>
                <input
                    type="checkbox"
                    class="align-middle"
                    disabled=!may_change()
                    aria-label=tf!("Round {column}", column = name.get_value())
                    prop:checked=move || chosen.read().round
                    on:change=move |event| edit(&|it| it.round = event_target_checked(&event))
                />
            </Show>
        }
    };
    let new_name = move || {
        let ColumnMapping { name, destination_name, destination_type, .. } = column.get();
        (destination_type.is_some() && destination_name != name).then(|| format!("→ {destination_name}"))
    };
    let becomes = move || {
        let ColumnMapping { destination_type, fault, .. } = column.get();
        let class = if chosen.read().destination_type.is_some() { "text-xs text-accent" } else { "text-xs" };
        match destination_type {
            Some(becomes) => view! { <code class=class>{becomes}</code> }.into_any(),
            None if fault.is_some() => format::NOTHING.into_any(),
            None => view! { <span class="text-xs text-muted">{t("Left out")}</span> }.into_any(),
        }
    };
    let message = move || {
        let ColumnMapping { fault, note, .. } = column.get();
        let class = if fault.is_some() { "text-xs font-medium text-bad" } else { "text-xs text-muted" };
        let text = told(&fault.or(note)?);
        Some(view! { <tr class="remark"><td /><td colspan="4" id=message_id() class=class>{text}</td></tr> })
    };
    // No type brings back a column that is left out.
    let has_field = move || {
        let column = column.read();
        column.usual_type.is_some() || column.destination_type.is_some() || chosen.read().destination_type.is_some()
    };
    view! {
        <tbody aria-label=name.get_value()>
            <tr>
                <td>
                    <p class="font-medium">{name.get_value()}</p>
                    <p class="text-xs whitespace-nowrap text-muted">{new_name}</p>
                </td>
                <td><code class="text-xs text-muted">{move || column.get().source_type}</code></td>
                <td>{becomes}</td>
                <td>
                    <Show when=has_field>
                        <input
                            class="input small font-mono"
                            autocomplete="off"
                            spellcheck="false"
                            maxlength="100"
                            disabled=!may_change()
                            aria-label=tf!("Type of {column}", column = name.get_value())
                            aria-invalid=move || column.read().fault.is_some().to_string()
                            aria-describedby=message_id()
                            placeholder=move || chosen.read().destination_type.is_none().then_some(t("Usual type"))
                            title=move || column.get().usual_type.map(|usual| tf!("Usually {usual}", usual = usual))
                            prop:value=move || chosen.get().destination_type.unwrap_or_default()
                            on:input=set_type
                            on:keydown=keep_from_submitting
                        />
                    </Show>
                </td>
                <td>{round()}</td>
            </tr>
            {message}
        </tbody>
    }
}
