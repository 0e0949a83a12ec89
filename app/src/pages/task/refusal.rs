//! The row that the destination refuses, and the rows that have been skipped.

use leptos::prelude::*;
use penstock_model::RefusedRow;
use penstock_model::console::TaskSummary;

use crate::components::{Choice, Dialog, Notice, Tone};
use crate::language::{t, tf};
use crate::pages::access::may_change;
use crate::remote::{Request, ask};
use crate::{api, format, paths};

/// Stands inside the notice that gives the cause.
#[component]
pub fn RefusedRowLine(task: Memo<TaskSummary>, asked: RwSignal<Option<RefusedRow>>) -> impl IntoView {
    let row = Memo::new(move |_| task.read().refused_row.clone());
    move || {
        let row = row.get()?;
        let name = tf!("The row of {table} with", table = format!("{}.{}", row.database, row.table));
        let key = row.key.clone();
        let skip = may_change().then(|| {
            view! {
                <button type="button" class="button small" on:click=move |_| asked.set(Some(row.clone()))>
                    {t("Skip this row…")}
                </button>
            }
        });
        Some(
            view! { <p class="flex flex-wrap items-center gap-2">{name} <code class="text-xs">{key}</code> {skip}</p> },
        )
    }
}

#[component]
pub fn SkipDialog(
    id: String,
    row: RefusedRow,
    refresh: Callback<()>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let (request, whole_table, key) = (Request::default(), RwSignal::new(false), row.key.clone());
    let title = tf!("Skip a row of {table}?", table = format!("{}.{}", row.database, row.table));
    let skip = move || {
        let skip = row.skip(whole_table.get_untracked());
        let asking = api::operations::skip_row(id.clone(), skip.database, skip.table, skip.key);
        request.send(async move {
            ask(asking).await?;
            refresh.try_run(());
            on_close.try_run(());
            Ok(())
        });
    };
    view! {
        <Dialog title action=t("Skip and resume") danger=true request on_confirm=skip on_close>
            <code class="text-xs wrap-anywhere">{key}</code>
            <p>
                {t("The destination then lacks this row, or keeps an older version of it. It goes into a list that \
                    can be downloaded, and a verification shows it.")}
            </p>
            <Choice
                kind="checkbox"
                title=t("Skip every refused row of this table")
                explanation=t("The task no longer stops for them.")
                checked=whole_table
                on_change=move || whole_table.update(|it| *it = !*it)
            />
        </Dialog>
    }
}

#[component]
pub fn Skipped(task: Memo<TaskSummary>) -> impl IntoView {
    let count = Memo::new(move |_| task.read().rows_skipped);
    move || {
        let count = Some(count.get()).filter(|&count| count > 0)?;
        let href = paths::skipped_rows(&task.read_untracked().id);
        let download =
            may_change().then(|| view! { <a class="link" href=href download="">{t("Download the list")}</a> });
        let text = tf!("Rows skipped because the destination refused them: {count}.", count = format::count(count));
        Some(view! { <Notice tone=Tone::Warn><p>{text} " " {download}</p></Notice> })
    }
}
