mod objects;

use leptos::prelude::*;
use penstock_model::console::{ConnectionForm, SettingsForm, TaskForm, TaskKind};
use penstock_model::{Check, DatabaseKind, MethodKind, OracleSettings, Phase, Placement, RecordFormat, StartPoint};

use crate::format;
use crate::language::{t, tf, told};
use crate::pages::wizard::words;

const NAMED: usize = 20;

type Line = (&'static str, String);

/// Everything that the wizard asked for, to read.
#[component]
pub fn SettingsSummary(
    form: TaskForm,
    ignored: Vec<Check>,
    /// For a page on which the class, the group and the tags are being chosen.
    #[prop(optional)]
    without_labels: bool,
) -> impl IntoView {
    let settings = &form.settings;
    let (mut lines, copies) = match form.kind {
        TaskKind::Job => (job_lines(&form), false),
        TaskKind::Tracking => (tracking_lines(&form), false),
        TaskKind::Sync | TaskKind::Scheduled => (copy_lines(&form), true),
    };
    if !without_labels {
        lines.extend(label_lines(settings).into_iter().skip(usize::from(!copies)));
        let is_elsewhere = form.runs_on() != Placement::Server;
        lines.extend(is_elsewhere.then(|| (t("Where it runs"), words::placement(form.runs_on()).into())));
    }
    let checkpoints = tf!("In the destination's database {database}", database = settings.meta_database);
    lines.extend(copies.then(|| (t("Checkpoints"), checkpoints)));
    lines.push((
        t("Ignored alerts"),
        or_none(ignored.iter().map(|check| told(check.title())).collect::<Vec<_>>().join(", ")),
    ));
    let line = |(term, text): Line| {
        let text = match [t("ETL"), t("Script"), t("Parameters")].contains(&term) {
            true => view! { <code class="text-xs">{text}</code> }.into_any(),
            false => text.into_any(),
        };
        view! {
            <dt class="text-muted">{term}</dt>
            <dd class="whitespace-pre-wrap wrap-anywhere">{text}</dd>
        }
    };
    view! { <dl class="grid grid-cols-[8rem_1fr] gap-x-4 gap-y-2">{lines.into_iter().map(line).collect_view()}</dl> }
}

fn copy_lines(form: &TaskForm) -> Vec<Line> {
    let TaskForm { connections, objects, .. } = form;
    let phases = Phase::ALL.into_iter().filter(|phase| objects.phases.contains(phase)).map(format::phase_title);
    let mut lines = vec![
        (t("Source"), server(&connections.source)),
        (t("Destination"), server(&connections.destination)),
        (t("Phases"), phases.collect::<Vec<_>>().join(", ")),
        (t("Objects"), objects::selected(&objects.selection, form.source_kind())),
    ];
    lines.extend(objects::changed(&objects.selection).map(|text| (t("Object settings"), text)));
    lines.extend(schedule_lines(form));
    if form.method().is_none_or(|method| method.kind == MethodKind::Timestamp) {
        lines.push((t("Existing tables"), format::existing_tables(objects.existing_tables).into()));
    }
    lines.extend(binlog_line(form));
    lines.extend(oracle_lines(form));
    lines.extend(distributions(form));
    lines.extend(advanced_lines(form));
    lines
}

fn job_lines(form: &TaskForm) -> Vec<Line> {
    let (job, settings) = (&form.job, &form.settings);
    let mut lines = vec![(t("Script"), job.text()), (t("Parameters"), or_none(job.parameters.trim().into()))];
    lines.extend(schedule_lines(form));
    lines.extend(form.schedule().is_none().then(|| (t("Time zone"), form.schedule.schedule.time_zone.clone())));
    lines.extend([contacts_line(settings), environment_line(settings)]);
    lines
}

fn tracking_lines(form: &TaskForm) -> Vec<Line> {
    let (subscription, settings) = (&form.subscription, &form.settings);
    let format = if subscription.format == RecordFormat::Avro { "Avro" } else { "JSON" };
    let records = [Some(format), subscription.dml.then(|| t("Row changes")), subscription.ddl.then_some("DDL")];
    let address = [
        Some(subscription.listen.as_str()),
        subscription.advertised.as_deref(),
        subscription.tls.as_ref().map(|_| "TLS"),
    ];
    let (hours, size) = (subscription.retention_hours, format::bytes(subscription.retention_mb << 20));
    let mut lines = vec![
        (t("Source"), server(&form.connections.source)),
        (t("Objects"), objects::selected(&form.objects.selection, form.source_kind())),
        (t("Topic"), subscription.topic.clone()),
        (t("Records"), Vec::from_iter(records.into_iter().flatten()).join(", ")),
        (t("Address"), Vec::from_iter(address.into_iter().flatten()).join(", ")),
        (t("Retention"), tf!("{hours} hours, or {size}", hours = hours, size = size)),
        (t("Gaps"), if subscription.allow_gaps { t("Allowed") } else { t("They stop the task") }.into()),
    ];
    lines.extend(binlog_line(form));
    lines.extend(oracle_lines(form));
    lines.extend([contacts_line(settings), environment_line(settings)]);
    lines
}

fn schedule_lines(form: &TaskForm) -> Vec<Line> {
    let times = form
        .schedule()
        .into_iter()
        .flat_map(|it| [(t("Schedule"), format::schedule(it)), (t("Missed runs"), format::missed(it.missed).into())]);
    times.chain(form.method().map(|method| (t("Method"), format::method(method)))).collect()
}

fn contacts_line(settings: &SettingsForm) -> Line {
    (
        t("Alert contacts"),
        or_none(Vec::from_iter(settings.alerts.contacts.iter().map(|contact| contact.name())).join(", ")),
    )
}

fn environment_line(settings: &SettingsForm) -> Line {
    (t("Environment"), settings.environment.map_or(t("None"), format::environment).into())
}

fn or_none(text: String) -> String {
    if text.is_empty() { t("None").into() } else { text }
}

/// The first few, and how many are left.
fn abridged(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut named: Vec<_> = items.by_ref().take(NAMED).collect();
    let rest = items.count() as u64;
    named.extend((rest != 0).then(|| tf!("and {count} more", count = format::count(rest))));
    named.join(separator)
}

fn server(form: &ConnectionForm) -> String {
    let mut lines = vec![format!("{}@{}", form.user.trim(), form.address())];
    match form.instance.as_ref().filter(|_| form.kind == DatabaseKind::Oracle) {
        Some(instance) => lines.extend([
            format!("Oracle, {}", format::instance(instance)),
            tf!("Driver: {driver}", driver = format::driver(form.driver)),
        ]),
        None if form.polardbx => lines.push(format::database_type(form.kind, true).into()),
        None => {}
    }
    lines.push(format!("TLS: {}", format::tls(form.tls.mode).to_lowercase()));
    lines.join("\n")
}

fn advanced_lines(TaskForm { objects, settings, .. }: &TaskForm) -> Vec<Line> {
    let retry = [
        tf!("{minutes} min for failed connections", minutes = settings.connection_minutes.trim()),
        tf!("{minutes} min for other issues", minutes = settings.other_minutes.trim()),
    ];
    let merging = match &settings.merge.label {
        Some(label) => tf!("Column {column}, label {label}", column = settings.merge.column, label = label),
        None => tf!("Column {column}, labelled with the task's id", column = settings.merge.column),
    };
    let script = settings.etl.trim();
    let lines = [
        objects.merges().then(|| (t("Merged tables"), merging)),
        objects.streams().then(|| (t("Consistency"), format::consistency(settings.consistency).into())),
        Some((t("Throttles"), or_none(words::throttles(&settings.throttle_for(&objects.phases)).join("\n")))),
        settings.charset.clone().map(|charset| (t("Character set"), charset)),
        (!script.is_empty()).then(|| (t("ETL"), abridged(script.lines().map(String::from), "\n"))),
        Some(contacts_line(settings)),
        Some((t("Retry time"), retry.join("\n"))),
        Some(environment_line(settings)),
    ];
    lines.into_iter().flatten().collect()
}

fn label_lines(settings: &SettingsForm) -> [Line; 3] {
    [
        (t("Instance class"), words::class(settings.class).into()),
        (t("Resource group"), or_none(settings.group.clone().unwrap_or_default())),
        (t("Tags"), or_none(settings.tags.join(", "))),
    ]
}

fn distributions(form: &TaskForm) -> Option<Line> {
    let chosen = form.polardbx_settings().tables.into_iter().map(|it| {
        let manner = format::distribution(it.distribution).to_lowercase();
        format!("\n{}.{}: {manner} {}", it.database, it.table, it.columns.join(", "))
    });
    let text = || format!("{}{}", t("By primary key, unless chosen"), chosen.collect::<String>());
    form.connections.destination.polardbx.then(text).map(|text| (t("Distribution"), text))
}

fn binlog_line(form: &TaskForm) -> Option<Line> {
    let time = form.binlog_time().map(|at| format::time(at.as_millisecond()));
    Some((t("Stream starts at"), form.binlog_start().map(ToString::to_string).or(time)?))
}

fn oracle_lines(form: &TaskForm) -> Vec<Line> {
    if form.source_kind() != DatabaseKind::Oracle {
        return Vec::new();
    }
    let oracle = form.oracle_settings();
    let overrides = oracle.column_types.iter();
    let overrides =
        overrides.map(|it| format!("{}.{}.{}: {}", it.database, it.table, it.column, format::overridden_type(it)));
    let mut lines = vec![
        (t("Letter case"), format::name_case(oracle.name_case).into()),
        (t("Type overrides"), or_none(abridged(overrides, "\n"))),
        (t("Value scan"), if oracle.scan_values { t("In the precheck") } else { t("Off") }.into()),
    ];
    // Subscribers get Oracle's own names and types.
    lines.retain(|_| form.kind != TaskKind::Tracking);
    if form.objects.streams() {
        let mined = if oracle.archived_logs_only { t("Archived logs only") } else { t("Online and archived logs") };
        let table = OracleSettings::HEARTBEAT_TABLE;
        let heartbeat = tf!("Writes {table} in the source account's schema every second", table = table);
        lines.push((t("Redo mined"), mined.into()));
        lines.push((t("Heartbeat"), if oracle.heartbeat { heartbeat } else { t("Off").into() }));
    }
    if form.objects.can_choose_start() {
        let start = match oracle.start {
            None => t("When the task starts").into(),
            Some(StartPoint::Scn(scn)) => tf!("After SCN {scn}", scn = scn),
            Some(StartPoint::Time(at)) => tf!("At {time}, to about 3 s", time = format::time(at.as_millisecond())),
        };
        lines.push((t("Stream begins"), start));
    }
    lines
}
