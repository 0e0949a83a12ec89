use leptos::prelude::*;
use penstock_model::console::{ConnectionForm, TaskForm};
use penstock_model::{Check, DatabaseKind, DatabaseSelection, OracleSettings, Phase, StartPoint};

use crate::format;

const TABLES_NAMED: usize = 20;

/// Everything that the wizard asked for, to read.
#[component]
pub fn SettingsSummary(form: TaskForm, ignored: Vec<Check>) -> impl IntoView {
    let (kind, oracle) = (form.source_kind(), oracle_lines(&form));
    let spread = distributions(&form);
    let TaskForm { connections, objects, settings, .. } = form;
    let or_none = |text: String| if text.is_empty() { "None".into() } else { text };
    let phases = Phase::ALL.into_iter().filter(|phase| objects.phases.contains(phase)).map(format::phase_title);
    let retry = format!(
        "{} min for failed connections\n{} min for other issues",
        settings.connection_minutes.trim(),
        settings.other_minutes.trim()
    );
    let chosen = [
        ("Source", server(&connections.source)),
        ("Destination", server(&connections.destination)),
        ("Phases", phases.collect::<Vec<_>>().join(", ")),
        ("Objects", objects.selection.iter().map(|it| selection(it, kind)).collect::<Vec<_>>().join("\n")),
        ("Existing tables", format::existing_tables(objects.existing_tables).into()),
    ];
    let rest = [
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
    let lines = chosen.into_iter().chain(oracle).chain(spread).chain(rest);
    view! { <dl class="grid grid-cols-[8rem_1fr] gap-x-4 gap-y-2">{lines.map(line).collect_view()}</dl> }
}

fn server(form: &ConnectionForm) -> String {
    let (user, address, tls) = (form.user.trim(), form.address(), format::tls(form.tls.mode).to_lowercase());
    match form.instance.as_ref().filter(|_| form.kind == DatabaseKind::Oracle).map(format::instance) {
        Some(instance) => {
            format!("{user}@{address}\nOracle, {instance}\nDriver: {}\nTLS: {tls}", format::driver(form.driver))
        }
        None if form.polardbx => format!("{user}@{address}\n{}\nTLS: {tls}", format::database_type(form.kind, true)),
        None => format!("{user}@{address}\nTLS: {tls}"),
    }
}

fn distributions(form: &TaskForm) -> Option<(&'static str, String)> {
    let chosen = form.polardbx_settings().tables.into_iter().map(|it| {
        let manner = format::distribution(it.distribution).to_lowercase();
        format!("\n{}.{}: {manner} {}", it.database, it.table, it.columns.join(", "))
    });
    let text = || format!("By primary key, unless chosen{}", chosen.collect::<String>());
    form.connections.destination.polardbx.then(text).map(|text| ("Distribution", text))
}

fn oracle_lines(form: &TaskForm) -> Vec<(&'static str, String)> {
    if form.source_kind() != DatabaseKind::Oracle {
        return Vec::new();
    }
    let oracle = form.oracle_settings();
    let named = oracle.column_types.iter().take(TABLES_NAMED);
    let named = named.map(|it| format!("{}.{}.{}: {}", it.database, it.table, it.column, format::overridden_type(it)));
    let named = named.collect::<Vec<_>>().join("\n");
    let overrides = match oracle.column_types.len() {
        0 => "None".into(),
        count if count <= TABLES_NAMED => named,
        count => format!("{named}\nand {}", format::counted(count - TABLES_NAMED, "more column")),
    };
    let mut lines = vec![
        ("Letter case", format::name_case(oracle.name_case).into()),
        ("Type overrides", overrides),
        ("Value scan", if oracle.scan_values { "In the precheck" } else { "Off" }.into()),
    ];
    if form.objects.streams() {
        let mined = if oracle.archived_logs_only { "Archived logs only" } else { "Online and archived logs" };
        let table = OracleSettings::HEARTBEAT_TABLE;
        let heartbeat = format!("Writes {table} in the source account's schema every second");
        lines.push(("Redo mined", mined.into()));
        lines.push(("Heartbeat", if oracle.heartbeat { heartbeat } else { "Off".into() }));
    }
    if form.objects.can_choose_start() {
        let start = match oracle.start {
            None => "When the task starts".into(),
            Some(StartPoint::Scn(scn)) => format!("After SCN {scn}"),
            Some(StartPoint::Time(at)) => format!("At {}, to about 3 s", format::time(at.as_millisecond())),
        };
        lines.push(("Stream begins", start));
    }
    lines
}

fn selection(DatabaseSelection { database, tables, .. }: &DatabaseSelection, kind: DatabaseKind) -> String {
    let Some(tables) = tables else {
        return format!("{database}: the whole {}, with tables added later", format::container(kind));
    };
    let named = tables.iter().take(TABLES_NAMED).map(|table| table.name.as_str()).collect::<Vec<_>>().join(", ");
    match tables.len().saturating_sub(TABLES_NAMED) {
        0 => format!("{database}: {named}"),
        rest => format!("{database}: {named} and {}", format::counted(rest, "more table")),
    }
}
