//! The choice of how each table is spread over a PolarDB-X destination.

use std::collections::BTreeSet;

use leptos::prelude::*;
use leptos::reactive::wrappers::write::SignalSetter;
use penstock_model::console::SettingsForm;
use penstock_model::{DatabaseSelection, Distribution, PolardbxSettings, TableDistribution};

use crate::components::{FieldMessage, Section, Select, TextField};
use crate::format;
use crate::language::t;
use crate::remote::Request;

const DISTRIBUTIONS: [Distribution; 3] = [Distribution::Single, Distribution::Broadcast, Distribution::Key];

#[component]
pub fn Distributions(
    form: RwSignal<SettingsForm>,
    selection: Vec<DatabaseSelection>,
    request: Request,
) -> impl IntoView {
    let at_destination: BTreeSet<_> = selection.into_iter().map(|it| it.rename.unwrap_or(it.database)).collect();
    let databases = StoredValue::new(Vec::from_iter(at_destination));
    let count = Memo::new(move |_| form.read().polardbx.tables.len());
    let add = move |_| {
        let database = databases.read_value().first().cloned().unwrap_or_default();
        form.write().polardbx.tables.push(TableDistribution { database, ..TableDistribution::default() });
    };
    let row = move |index| view! { <Row form index databases=databases.get_value() request /> };
    view! {
        <Section
            title=t("PolarDB-X tables")
            hint=t("A table is partitioned by its primary key unless you choose otherwise here. Single keeps it on one \
                  data node, and broadcast on every one, which suits small tables that are joined often. Use the names \
                  at the destination.")
        >
            {move || (0..count.get()).map(row).collect_view()}
            <button type="button" class="button self-start" on:click=add>{t("Choose for a table")}</button>
        </Section>
    }
}

#[component]
fn Row(form: RwSignal<SettingsForm>, index: usize, mut databases: Vec<String>, request: Request) -> impl IntoView {
    let field = move |name: &str| format!("{}[{index}].{name}", PolardbxSettings::TABLES_FIELD);
    let choice = Memo::new(move |_| form.read().polardbx.tables.get(index).cloned().unwrap_or_default());
    let edit = move |change: &dyn Fn(&mut TableDistribution)| form.write().polardbx.tables.get_mut(index).map(change);
    // Kept as typed, or each comma would vanish under the cursor.
    let columns = RwSignal::new(choice.read_untracked().columns.join(", "));
    let store_columns = move || {
        let text = columns.get_untracked();
        let names = || text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect();
        edit(&|it| it.columns = if it.distribution == Distribution::Key { names() } else { Vec::new() });
    };
    let database = binding(
        move || choice.get().database,
        move |name: String| {
            edit(&|it| it.database.clone_from(&name));
            request.clear_field_error(&field("database"));
        },
    );
    let table = binding(
        move || choice.get().table,
        move |name: String| {
            edit(&|it| it.table.clone_from(&name));
        },
    );
    let distribution = binding(
        move || choice.get().distribution,
        move |chosen| {
            edit(&|it| it.distribution = chosen);
            store_columns();
        },
    );
    let typed_columns = binding(
        move || columns.get(),
        move |text| {
            columns.set(text);
            store_columns();
        },
    );
    let remove = move |_| {
        let mut place = 0..;
        form.write().polardbx.tables.retain(|_| place.next() != Some(index));
        request.clear_field_error(PolardbxSettings::TABLES_FIELD);
    };
    // One that is no longer selected stays in view, with its error.
    databases.extend(Some(choice.get_untracked().database).filter(|name| !databases.contains(name)));
    let databases: Vec<_> = databases.into_iter().map(|name| (name.clone(), name)).collect();
    let distributions = DISTRIBUTIONS.map(|it| (it, format::distribution(it).to_owned())).to_vec();
    view! {
        <div class="grid items-start gap-3 md:grid-cols-[1fr_1fr_11.5rem_1fr_auto]">
            <div class="flex min-w-0 flex-col gap-1">
                <Select label=t("Database") id=field("database") options=databases value=database />
                <FieldMessage field=field("database") request />
            </div>
            <TextField label=t("Table") field=field("table") value=table request />
            <Select label=t("Distribution") id=field("distribution") options=distributions value=distribution />
            <div>
                <Show when=move || choice.read().distribution == Distribution::Key>
                    <TextField
                        label=t("Key columns")
                        field=field("columns")
                        value=typed_columns
                        request
                        placeholder="a, b"
                    />
                </Show>
            </div>
            <button type="button" class="button md:mt-6" on:click=remove>{t("Remove")}</button>
        </div>
    }
}

fn binding<T: Send + Sync + 'static>(
    get: impl Fn() -> T + Send + Sync + 'static,
    set: impl Fn(T) + Send + Sync + 'static,
) -> (Signal<T>, SignalSetter<T>) {
    (Signal::derive(get), SignalSetter::map(set))
}
