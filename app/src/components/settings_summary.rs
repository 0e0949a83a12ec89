use leptos::prelude::*;
use penstock_model::console::{ConnectionForm, TaskForm};
use penstock_model::{Check, DatabaseSelection, Phase};

use crate::format;

const TABLES_NAMED: usize = 20;

/// Everything that the wizard asked for, to read.
#[component]
pub fn SettingsSummary(form: TaskForm, ignored: Vec<Check>) -> impl IntoView {
    let TaskForm { connections, objects, settings } = form;
    let server = |form: &ConnectionForm| {
        format!("{}@{}\nTLS: {}", form.user.trim(), form.address(), format::tls(form.tls.mode).to_lowercase())
    };
    let or_none = |text: String| if text.is_empty() { "None".into() } else { text };
    let phases = Phase::ALL.into_iter().filter(|phase| objects.phases.contains(phase)).map(format::phase_title);
    let retry = format!(
        "{} min for failed connections\n{} min for other issues",
        settings.connection_minutes.trim(),
        settings.other_minutes.trim()
    );
    let lines = vec![
        ("Source", server(&connections.source)),
        ("Destination", server(&connections.destination)),
        ("Phases", phases.collect::<Vec<_>>().join(", ")),
        ("Objects", objects.selection.iter().map(selection).collect::<Vec<_>>().join("\n")),
        ("Existing tables", format::existing_tables(objects.existing_tables).into()),
        ("Retry time", retry),
        ("Environment", settings.environment.map_or("None", format::environment).into()),
        ("Checkpoints", format!("In the destination's database {}", settings.meta_database)),
        ("Ignored alerts", or_none(ignored.iter().map(|check| check.title()).collect::<Vec<_>>().join(", "))),
    ];
    let line = |(term, text): (&'static str, String)| {
        view! {
            <dt class="text-muted">{term}</dt>
            <dd class="whitespace-pre-wrap wrap-anywhere">{text}</dd>
        }
    };
    view! { <dl class="grid grid-cols-[8rem_1fr] gap-x-4 gap-y-2">{lines.into_iter().map(line).collect_view()}</dl> }
}

fn selection(DatabaseSelection { database, tables }: &DatabaseSelection) -> String {
    let Some(tables) = tables else { return format!("{database}: the whole database, with tables added later") };
    let named = tables.iter().take(TABLES_NAMED).map(|table| table.name.as_str()).collect::<Vec<_>>().join(", ");
    match tables.len().saturating_sub(TABLES_NAMED) {
        0 => format!("{database}: {named}"),
        rest => format!("{database}: {named} and {}", format::counted(rest, "more table")),
    }
}
