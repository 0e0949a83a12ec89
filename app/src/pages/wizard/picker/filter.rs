//! A table's WHERE filter, which is kept only once the source and the stream both take it.

use leptos::prelude::*;
use leptos::task::spawn_local;
use penstock_model::DatabaseKind;
use penstock_model::console::preview::{ColumnSummary, FilterTrial, Mistake};

use super::super::binding::binding;
use super::super::editor::{Editor, insert_at_cursor};
use super::super::selection::Object;
use super::PickerState;
use crate::components::{Dialog, Icon, Tone};
use crate::language::{t, tf};
use crate::remote::{Request, ask};
use crate::{api, format};

const FIELD: &str = "filter";

#[component]
pub fn FilterDialog(state: PickerState, object: Object) -> impl IntoView {
    let stored = state.selection.with_untracked(|selection| selection.settings(&object)?.filter.clone());
    let (text, request) = (RwSignal::new(stored.unwrap_or_default()), Request::default());
    let (title, object) = (tf!("Filter the rows of {name}", name = object), StoredValue::new(object));
    let names = move || object.with_value(|it| (state.task.get_value(), it.database.clone(), it.name().to_owned()));
    let columns = RwSignal::new(Vec::new());
    Effect::new(move || {
        let (task, database, table) = names();
        // They are only an aid. If the source is out of reach, the check says so.
        spawn_local(async move {
            columns.try_set(ask(api::wizard::list_columns(task, database, table)).await.unwrap_or_default());
        });
    });
    let tried = RwSignal::new(None::<(String, Result<FilterTrial, Mistake>)>);
    let outcome = Memo::new(move |_| tried.get().filter(|(of, _)| *of == *text.read()).map(|(_, outcome)| outcome));
    let keep = move |filter: Option<String>| {
        state.save(|selection| selection.edit(&object.get_value(), |settings| settings.filter = filter));
    };
    let check = move |then_keep: bool| {
        let ((task, database, table), filter) = (names(), text.get_untracked());
        request.send(async move {
            let outcome = ask(api::wizard::try_filter(task, database, table, filter.clone())).await?;
            // The dialog may have been closed or its text changed meanwhile.
            if then_keep && outcome.is_ok() && text.try_get_untracked().as_ref() == Some(&filter) {
                keep(Some(filter.trim().into()));
            }
            tried.try_set(Some((filter, outcome)));
            Ok(())
        });
    };
    let is_blank = move || text.read().trim().is_empty();
    let save = move || if untrack(is_blank) { keep(None) } else { check(true) };
    let verdict = move || {
        let FilterTrial { sampled, matching } = outcome.get()?.ok()?;
        let [matching, all] = [matching, sampled].map(|rows| format::count(rows as u64));
        let text = match sampled {
            0 => t("The filter can be used. The table has no rows to try it on.").into(),
            _ => tf!("It keeps {matching} of the first {sampled} rows.", matching = matching, sampled = all),
        };
        Some(view! { <span class=Tone::Good.text()>{Icon::Passed.view()}</span> {text} })
    };
    let column = move |ColumnSummary { name, declared, .. }| {
        let quoted = quote(&name, state.source);
        let insert = move |_| {
            if let Some(typed) = insert_at_cursor(FIELD, &quoted) {
                text.set(typed);
            }
        };
        view! { <button type="button" class="column-chip" title=declared on:click=insert>{name}</button> }
    };
    view! {
        <Dialog title action=t("Check and save") request on_confirm=save on_close=state.on_close()>
            <Editor
                label=t("WHERE condition")
                field=FIELD
                value=binding(text)
                mistake=Signal::derive(move || outcome.get()?.err())
                request
                placeholder="status <> 'draft' AND total > 0"
            />
            <div class="flex max-h-24 flex-wrap gap-1 overflow-y-auto p-0.5" role="group" aria-label=t("Insert a column")>
                {move || columns.get().into_iter().map(column).collect_view()}
            </div>
            <p class="text-xs text-muted">
                {t("In the source's dialect and names. A row that is updated into or out of the filter is inserted or deleted. Leave it empty for all rows.")}
            </p>
            <div class="flex items-center gap-3">
                <button type="button" class="button" disabled=is_blank on:click=move |_| check(false)>
                    {t("Try it")}
                </button>
                <p class="flex items-center gap-1.5" role="status">{verdict}</p>
            </div>
        </Dialog>
    }
}

fn quote(name: &str, source: DatabaseKind) -> String {
    match source {
        DatabaseKind::Mysql => format!("`{}`", name.replace('`', "``")),
        DatabaseKind::Oracle => format!("\"{name}\""),
    }
}
