use std::fmt;

use leptos::prelude::*;
use penstock_model::TaskState;

use crate::api;
use crate::components::Dialog;
use crate::language::{t, tf};
use crate::remote::{Request, ask};

/// As the source has it.
#[derive(Clone)]
pub struct TableName {
    pub database: String,
    pub table: String,
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.database, self.table)
    }
}

#[component]
pub fn RecopyDialog(
    id: String,
    state: TaskState,
    table: TableName,
    refresh: Callback<()>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let (title, request) = (tf!("Copy {table} again?", table = table), Request::default());
    let recopy = move || {
        let asking = api::operations::recopy_table(id.clone(), table.database.clone(), table.table.clone());
        request.send(async move {
            ask(asking).await?;
            refresh.try_run(());
            on_close.try_run(());
            Ok(())
        });
    };
    let when = match state {
        TaskState::Paused => t("This happens when the task is resumed."),
        _ => t("The task restarts from its checkpoint to do it."),
    };
    view! {
        <Dialog title action=t("Copy again") danger=true request on_confirm=recopy on_close>
            <p>
                {t("The table is dropped at the destination and copied anew, with any table that cascades link it to. \
                    Rows that the source lacks are lost, and readers miss rows until the copy has ended.")}
            </p>
            <p>{t("A merged table loses only this source's rows. One that the task did not create is left alone.")}</p>
            <p class="text-muted">{when}</p>
        </Dialog>
    }
}
