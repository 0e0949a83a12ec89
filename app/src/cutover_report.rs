//! A cutover's report in words, for its page, its download and the command line.

use penstock_model::{Checked, CutoverReport, Verdict};

use crate::format;
use crate::language::{t, tf, told};

pub fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Equal => t("Equal"),
        Verdict::Different => t("Different"),
        Verdict::Unknown => t("Could not tell"),
    }
}

/// Without its verdict.
pub fn extent(it: &Checked) -> String {
    let (tables, rows) = (format::counted(it.tables, "table"), format::counted(it.rows as usize, "row"));
    let time = format::time(it.ended_at_ms);
    match it.differing_rows {
        0 => tf!("{rows} in {tables}, at {time}", rows = rows, tables = tables, time = time),
        count => tf!(
            "{count} of {rows} in {tables}, at {time}",
            count = format::count(count),
            rows = rows,
            tables = tables,
            time = time
        ),
    }
}

pub fn lines(CutoverReport { checks, handover, no_way_back, .. }: &CutoverReport) -> Vec<(&'static str, String)> {
    let list = |items: &[String]| if items.is_empty() { t("None").into() } else { items.join("\n") };
    let checked = |it: &Checked| format!("{}: {}", verdict(it.verdict), extent(it));
    let mut lines = match checks {
        None => vec![(t("Verification"), t("None: the task was finished without the guided cutover.").into())],
        Some(checks) => vec![
            (t("Full verification"), checked(&checks.full)),
            (t("Writes stopped"), format::time(checks.confirmed_at_ms)),
            (t("Rows changed since"), checked(&checks.changed)),
        ],
    };
    let late = checks.iter().filter(|checks| !checks.written_late.is_empty());
    lines.extend(late.map(|checks| (t("Written to after the last check"), list(&checks.written_late))));
    let counters: Vec<_> = handover.counters.iter().map(|(table, next)| format!("{table}: {next}")).collect();
    let way_back = || t("A reverse task can start at the destination's position.").into();
    lines.extend([
        (t("Finished"), format::time(handover.ended_at_ms.unwrap_or_default())),
        (t("Source's position"), handover.source_position.clone()),
        (
            t("Destination's position"),
            list(&Vec::from_iter(handover.destination_position.iter().map(ToString::to_string))),
        ),
        (t("Triggers created"), list(&handover.triggers)),
        (t("Next ids, at least"), list(&counters)),
        (t("Helper columns dropped"), list(&handover.without_helpers)),
        (t("Missing objects"), list(&handover.missing_objects)),
        (t("Rows skipped"), format::count(handover.rows_skipped)),
        (t("The way back"), no_way_back.as_deref().map_or_else(way_back, told)),
    ]);
    lines
}

pub fn cutover_text(report: &CutoverReport) -> String {
    let line = |(term, text): (&str, String)| format!("{term:<24} {}\n", text.replace('\n', &format!("\n{:25}", "")));
    format!("Cutover of {}\n\n{}", report.task, lines(report).into_iter().map(line).collect::<String>())
}
