//! One table's findings, with its differing rows side by side.

use leptos::prelude::*;
use penstock_model::{RowDifference, TableVerdict};

use super::verdict_badge;
use crate::components::{ProblemNotice, Tone};
use crate::format;
use crate::language::{t, tf, told};

pub fn card(table: TableVerdict) -> AnyView {
    let name = match table.table == table.destination {
        true => table.table.clone(),
        false => format!("{} → {}", table.table, table.destination),
    };
    let counts = [
        (t("Missing"), table.missing),
        (t("Surplus"), table.surplus),
        (t("Changed"), table.changed),
        (t("Repaired"), table.repaired),
        (t("Changing too often to tell"), table.undecided),
    ];
    let counts = counts.into_iter().filter(|(_, rows)| *rows > 0).map(|(label, rows)| {
        view! { <span><span class="text-muted">{label}</span> " " <b class="tabular-nums">{format::count(rows)}</b></span> }
    });
    let line = |class: &'static str| move |text: &String| view! { <p class=class>{told(text)}</p> };
    let not_shown = table.differing_rows().saturating_sub(table.samples.iter().map(|it| it.count).sum());
    let more = (not_shown > 0 && !table.samples.is_empty())
        .then(|| view! { <p class="text-muted">{tf!("and {count} more", count = format::count(not_shown))}</p> });
    let rows = (!table.samples.is_empty()).then(|| {
        view! {
            <div class="trial" tabindex="0" role="group" aria-label=t("Differing rows")>
                <table class="data differences">
                    <thead>
                        <tr>
                            <th class="w-56">{t("Row")}</th>
                            <th class="w-44">{t("Column")}</th>
                            <th>{t("Source")}</th>
                            <th>{t("Destination")}</th>
                        </tr>
                    </thead>
                    {table.samples.iter().map(|row| difference(row, &table.columns)).collect_view()}
                </table>
            </div>
        }
    });
    view! {
        <section class="card flex flex-col gap-2 p-4 wrap-anywhere" aria-label=table.table.clone()>
            <div class="flex flex-wrap items-center gap-x-4 gap-y-1">
                <h2 class="font-semibold">{name}</h2>
                {verdict_badge(table.verdict)}
                {counts.collect_view()}
            </div>
            {table.schema_differences.iter().map(line("text-bad")).collect_view()}
            {table.notes.iter().map(line("text-muted")).collect_view()}
            {table.problem.clone().map(|problem| view! { <ProblemNotice problem tone=Tone::Warn /> })}
            {rows}
            {more}
        </section>
    }
    .into_any()
}

/// A changed row shows the columns that differ, and any other row all of its columns.
fn difference(row: &RowDifference, columns: &[String]) -> AnyView {
    let what = match (&row.source, &row.destination) {
        (None, _) => t("Surplus"),
        (_, None) => t("Missing"),
        _ => t("Changed"),
    };
    let places: Vec<_> = if row.differing.is_empty() { (0..columns.len()).collect() } else { row.differing.clone() };
    let (span, times) =
        (places.len(), if row.count > 1 { format!(" × {}", format::count(row.count)) } else { String::new() });
    let side = |values: &Option<Vec<Option<String>>>, place: usize, is_first: bool| match values
        .as_ref()
        .map(|all| all.get(place))
    {
        None => is_first.then(|| view! { <td rowspan=span><i>{t("No such row")}</i></td> }.into_any()),
        Some(Some(Some(text))) if text.is_empty() => Some(view! { <td><i>{t("Empty")}</i></td> }.into_any()),
        Some(Some(Some(text))) => Some(view! { <td><samp>{text.clone()}</samp></td> }.into_any()),
        Some(_) => Some(view! { <td><i>"NULL"</i></td> }.into_any()),
    };
    let line = |(number, &place): (usize, &usize)| {
        let head = view! { <td rowspan=span><b>{what} {times.clone()}</b> " " <div class="font-mono text-xs">{row.key.clone()}</div></td> };
        view! {
            <tr>
                {(number == 0).then_some(head)}
                <td>{columns.get(place).cloned()}</td>
                {side(&row.source, place, number == 0)}
                {side(&row.destination, place, number == 0)}
            </tr>
        }
    };
    view! { <tbody>{places.iter().enumerate().map(line).collect_view()}</tbody> }.into_any()
}
