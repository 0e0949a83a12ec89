//! What each run of a scheduled migration does.

use leptos::prelude::*;
use leptos::reactive::wrappers::write::SignalSetter;
use penstock_model::console::ScheduleForm;
use penstock_model::{DatabaseSelection, Method, MethodKind, TimestampColumn};

use crate::components::{Choice, FieldMessage, Icon, Notice, Section, Select, TextField, Tone};
use crate::format;
use crate::language::t;
use crate::remote::Request;

#[component]
pub fn MethodChoice(
    form: RwSignal<ScheduleForm>,
    selection: Vec<DatabaseSelection>,
    request: Request,
) -> impl IntoView {
    let (kind, databases) =
        (Memo::new(move |_| form.read().method.kind), Vec::from_iter(selection.into_iter().map(|it| it.database)));
    let choice = move |offered, explanation| {
        let choose = move || {
            form.write().method = Method::of(offered);
            request.clear_field_error("method");
        };
        let checked = Signal::derive(move || kind.get() == offered);
        view! { <Choice kind="radio" title=format::method_kind(offered) explanation checked on_change=choose /> }
    };
    let details = move || {
        match kind.get() {
        MethodKind::NewDatabase => view! { <KeepField form request /> }.into_any(),
        MethodKind::SameDatabase => view! {
            <Choice
                kind="checkbox"
                title=t("Load beside the tables, and swap")
                explanation=t("Readers never see an empty table, and nothing has to be cleared. It takes twice the space.")
                checked=slice!(form.method.swap).0
                on_change=move || form.update(|form| form.method.swap = !form.method.swap)
            />
            <FieldMessage field="method.swap" request />
        }
        .into_any(),
        MethodKind::Timestamp => view! { <Timestamps form databases=databases.clone() request /> }.into_any(),
    }
    };
    view! {
        <Section title=t("Method")>
            {choice(MethodKind::NewDatabase, t("Its name gains _yyyymmdd_HH_mm_ss."))}
            {choice(MethodKind::SameDatabase, t("A run fails unless its tables have been dropped or emptied."))}
            {choice(MethodKind::Timestamp, t("Each run brings the rows whose timestamp has moved since the last good run."))}
            <FieldMessage field="method.type" request />
            <div class="flex flex-col gap-3 border-t border-line pt-3">{details}</div>
        </Section>
    }
}

/// Keeps the text as it is typed. What is no number becomes one that the server refuses by the field.
fn number(
    form: RwSignal<ScheduleForm>,
    place: fn(&mut Method) -> &mut Option<u32>,
) -> (Signal<String>, SignalSetter<String>) {
    let text = RwSignal::new(place(&mut form.get_untracked().method).map(|it| it.to_string()).unwrap_or_default());
    let set = move |typed: String| {
        *place(&mut form.write().method) = (!typed.trim().is_empty()).then(|| typed.trim().parse().unwrap_or(0));
        text.set(typed);
    };
    (text.into(), SignalSetter::map(set))
}

#[component]
pub fn KeepField(form: RwSignal<ScheduleForm>, request: Request) -> impl IntoView {
    view! {
        <div class="max-w-md">
            <TextField
                label=t("Keep only the last")
                field="method.keep"
                value=number(form, |it| &mut it.keep)
                request
                numeric=true
                placeholder=t("All")
                hint=t("Older databases are dropped after a good run, and only those that this task made.")
            />
        </div>
    }
}

#[component]
fn Timestamps(form: RwSignal<ScheduleForm>, databases: Vec<String>, request: Request) -> impl IntoView {
    let column = create_slice(
        form,
        |form| form.method.column.clone().unwrap_or_default(),
        |form, text: String| form.method.column = Some(text).filter(|text| !text.is_empty()),
    );
    let (count, databases) = (Memo::new(move |_| form.read().method.tables.len()), StoredValue::new(databases));
    let add = move |_| {
        let database = databases.read_value().first().cloned().unwrap_or_default();
        form.write().method.tables.push(TimestampColumn { database, table: String::new(), column: String::new() });
    };
    let exception = move |index: usize| {
        let part = move |place: fn(&mut TimestampColumn) -> &mut String| {
            create_slice(
                form,
                move |form| {
                    form.method.tables.get(index).cloned().map(|mut it| place(&mut it).clone()).unwrap_or_default()
                },
                move |form, text: String| {
                    form.method.tables.get_mut(index).into_iter().for_each(|it| place(it).clone_from(&text))
                },
            )
        };
        let field = |name: &str| format!("method.tables[{index}].{name}");
        let options = Vec::from_iter(databases.get_value().into_iter().map(|name| (name.clone(), name)));
        let remove = move |_| {
            form.write().method.tables.remove(index);
            request.clear_field_error("method.tables");
        };
        view! {
            <div class="grid grid-cols-[1fr_1fr_1fr_auto] items-start gap-3">
                <Select label=t("Database") id=field("database") options value=part(|it| &mut it.database) />
                <TextField label=t("Table") field=field("table") value=part(|it| &mut it.table) request />
                <TextField label=t("Column") field=field("column") value=part(|it| &mut it.column) request />
                <button type="button" class="button plain mt-6" aria-label=t("Remove") on:click=remove>{Icon::Trash.view()}</button>
            </div>
        }
    };
    view! {
        <Notice tone=Tone::Warn>
            <p class="font-medium">{t("Deletes are not carried.")}</p>
            <p>{t("A row that is deleted at the source stays at the destination. Each table needs a key, and no foreign key.")}</p>
        </Notice>
        <div class="grid items-start gap-x-12 gap-y-4 md:grid-cols-2">
            <TextField
                label=t("Timestamp column")
                field="method.column"
                value=column
                request
                placeholder="updated_at"
                hint=t("Every insert and update has to set it.")
            />
            <TextField
                label=t("Overlap (seconds)")
                field="method.overlap_seconds"
                value=number(form, |it| &mut it.overlap_seconds)
                request
                numeric=true
                placeholder="60"
                hint=t("How far a timestamp can lie before the start of its transaction, as when clocks differ.")
            />
        </div>
        {move || (0..count.get()).map(exception).collect_view()}
        <div><button type="button" class="button small" on:click=add>{Icon::Plus.view()} {t("A table with another column")}</button></div>
    }
}
