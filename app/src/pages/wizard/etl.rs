//! The ETL script's editor, which is checked as it is typed and tried on a table's first rows.

mod sample;
mod trial;

use leptos::prelude::*;
use penstock_model::DatabaseSelection;
use penstock_model::console::SettingsForm;
use penstock_model::console::preview::{Mistake, ScriptTrial};

use self::sample::SampleTable;
use super::editor::{Editor, insert_at_cursor};
use super::selection::Object;
use super::typing::answers;
use crate::api;
use crate::components::{Icon, RefusalNotice, Section};
use crate::language::t;
use crate::remote::{Request, ask};

const FIELD: &str = "etl";

fn examples() -> [(&'static str, &'static str); 4] {
    [
        (t("Set a column"), "e_set(`email`, str_lower(`email`))"),
        (t("Mask a value"), "e_set(`phone`, str_mask(`phone`, 3, 6, '*'))"),
        (t("Drop rows"), "e_drop(op_eq(`status`, 'draft'))"),
        (
            t("Steps for one table"),
            "e_if(op_eq(__TB__, 'orders'), e_compose(\n  e_set(`note`, str_upper(`note`)),\n  e_drop_fields(`card`)\n))",
        ),
    ]
}

#[derive(Clone)]
struct Tried {
    script: String,
    table: Object,
    outcome: Result<ScriptTrial, Mistake>,
}

#[component]
pub fn Etl(
    task: String,
    selection: Vec<DatabaseSelection>,
    form: RwSignal<SettingsForm>,
    request: Request,
) -> impl IntoView {
    let (script, set_script) = slice!(form.etl);
    let (task, selection) = (StoredValue::new(task), StoredValue::new(selection));
    let (table, tried, trying) = (RwSignal::new(None::<Object>), RwSignal::new(None::<Tried>), Request::default());
    let is_blank = Memo::new(move |_| script.read().trim().is_empty());
    // It stays once it is there, so that retyping the script does not read the source's tables again.
    let has_trial = Memo::new(move |had: Option<&bool>| had == Some(&true) || !is_blank.get());
    let is_current = Memo::new(move |_| {
        tried.read().as_ref().is_some_and(|it| it.script == *script.read() && Some(&it.table) == table.read().as_ref())
    });
    let syntax = watch_syntax(script);
    let mistake =
        Signal::derive(move || syntax.get().or_else(|| tried.get().filter(|_| is_current.get())?.outcome.err()));
    let run = move |_| {
        let Some(table) = table.get_untracked() else { return };
        let (task, script) = (task.get_value(), script.get_untracked());
        trying.send(async move {
            let trial = api::wizard::try_script(task, table.database.clone(), table.name().into(), script.clone());
            let outcome = ask(trial).await?;
            tried.try_set(Some(Tried { script, table, outcome }));
            Ok(())
        });
    };
    let example = move |(name, text): (&'static str, &'static str)| {
        let insert = move |_| insert_at_cursor(FIELD, text).into_iter().for_each(|typed| set_script.set(typed));
        view! { <button type="button" class="button small" title=text on:click=insert>{name}</button> }
    };
    let result = move || {
        let Tried { table, outcome, .. } = tried.get().filter(|_| !is_blank.get())?;
        Some(trial::view(&table, outcome.ok()?, is_current))
    };
    view! {
        <Section
            title=t("ETL")
            hint=t("A script in DTS's language changes or drops rows on their way. It uses the source's names.")
        >
            <Editor
                label=t("Script")
                field=FIELD
                value=(script, set_script)
                mistake
                request
                placeholder=t("Without a script, rows arrive as they are.")
            />
            <Show when=move || is_blank.get()>
                <div class="flex flex-wrap items-center gap-2">
                    <span class="text-muted">{t("Begin with an example:")}</span>
                    {examples().map(example)}
                </div>
            </Show>
            <Show when=move || has_trial.get()>
                <div class="flex flex-wrap items-end gap-2" hidden=move || is_blank.get()>
                    <SampleTable task=task.get_value() selection=selection.get_value() chosen=table />
                    <button type="button" class="button" disabled=move || table.read().is_none() on:click=run>
                        {move || if trying.pending() { Icon::Spinner } else { Icon::Play }.view()}
                        {t("Preview")}
                    </button>
                </div>
            </Show>
            <RefusalNotice refusal=move || trying.refusal() />
            {result}
        </Section>
    }
}

/// The mistake in the script as it stands, asked for whenever the typing pauses.
fn watch_syntax(script: Signal<String>) -> Memo<Option<Mistake>> {
    let checked = answers(script, api::wizard::preview_syntax);
    // If no answer comes, the step's own check still refuses the script.
    Memo::new(move |_| checked.get().filter(|(of, _)| *of == *script.read())?.1.ok()?)
}
