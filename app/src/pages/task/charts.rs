//! Throughput and lag over time. Both charts share one cursor, which the pointer or the arrow keys move.

use std::time::Duration;

use jiff::Timestamp;
use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::html;
use leptos::prelude::*;
use leptos_router::hooks::use_query_map;
use penstock_model::console::{ChartRange, History, Reading};

use super::plot::{HEIGHT, Plot, lag_ceiling, rate_ceiling};
use crate::language::{t, tf};
use crate::remote::Live;
use crate::{api, format, paths};

#[derive(Clone, Copy)]
struct Series {
    title: &'static str,
    value: fn(Reading) -> Option<f64>,
    ceiling: fn(f64) -> f64,
    write: fn(f64) -> String,
}

/// Its word in the URL, and its label.
fn names(range: ChartRange) -> (&'static str, &'static str) {
    match range {
        ChartRange::QuarterHour => ("15m", t("15 min")),
        ChartRange::Hour => ("1h", t("1 hour")),
        ChartRange::SixHours => ("6h", t("6 hours")),
        ChartRange::Day => ("24h", t("24 hours")),
        ChartRange::Week => ("7d", t("7 days")),
    }
}

#[component]
pub fn Charts(id: String, first: History, streams: bool) -> impl IntoView {
    let (query, set_query) = (use_query_map(), paths::query_setter());
    let range = Memo::new(move |_| {
        let word = query.read().get("range");
        ChartRange::ALL.into_iter().find(|range| word.as_deref() == Some(names(*range).0)).unwrap_or_default()
    });
    let read = move || api::operations::read_history(id.clone(), range.get());
    let (history, cursor) = (Live::new(first, Duration::from_secs(3), read).value, RwSignal::new(None));
    let choice = move |choice: ChartRange| {
        let ((word, label), is_chosen) = (names(choice), move || (range.get() == choice).to_string());
        let choose = move |_| set_query.run(format!("range={word}"));
        view! {
            <button type="button" class="button small plain" aria-pressed=is_chosen on:click=choose>{label}</button>
        }
    };
    let throughput = Series {
        title: t("Rows per second"),
        value: |reading| Some(reading.rows_per_second),
        ceiling: rate_ceiling,
        write: |rate| format::rate(Some(rate)),
    };
    let lag = Series {
        title: t("Lag"),
        value: |reading| reading.lag_ms.map(|lag| lag as f64),
        ceiling: lag_ceiling,
        write: |lag| format::lag(Some(lag as u64)),
    };
    view! {
        <section class="card px-4 pt-2.5 pb-3" aria-label=t("Charts")>
            <div class="mb-2 flex items-center justify-between gap-4">
                <h2 class="font-semibold">{if streams { t("Throughput and lag") } else { t("Throughput") }}</h2>
                <div class="flex gap-0.5" role="group" aria-label=t("Time range")>
                    {ChartRange::ALL.into_iter().map(choice).collect_view()}
                </div>
            </div>
            <div class="grid gap-6" class=("md:grid-cols-2", streams)>
                <Chart series=throughput history cursor />
                {streams.then(|| view! { <Chart series=lag history cursor /> })}
            </div>
        </section>
    }
}

#[component]
fn Chart(series: Series, history: RwSignal<History>, cursor: RwSignal<Option<usize>>) -> impl IntoView {
    let Series { title, value, ceiling, write } = series;
    let values = Memo::new(move |_| history.read().readings.iter().map(|it| it.and_then(value)).collect::<Vec<_>>());
    let plot = Memo::new(move |_| Plot::new(&values.read(), ceiling));
    let last = move || values.read().len().saturating_sub(1);
    let step = move || cursor.get().map(|step| step.min(last()));
    let caption = Memo::new(move |_| match step() {
        Some(step) => {
            let figure = values.read().get(step).copied().flatten().map_or(format::NOTHING.into(), write);
            format!("{figure} · {}", format::time(begins_at(&history.read(), step) * 1000))
        }
        None => match values.read().iter().flatten().copied().reduce(f64::max) {
            Some(peak) => tf!("Peak {value}", value = write(peak)),
            None => t("No readings in this range").into(),
        },
    });
    let frame = NodeRef::<html::Div>::new();
    let point = move |event: PointerEvent| {
        if let Some(bounds) = frame.get_untracked().map(|frame| frame.get_bounding_client_rect()) {
            let share = (f64::from(event.client_x()) - bounds.left()) / bounds.width();
            cursor.set(Some((share * values.read_untracked().len() as f64) as usize));
        }
    };
    let press = move |event: KeyboardEvent| {
        let (now, last) = untrack(|| (step().unwrap_or(last()), last()));
        cursor.set(Some(match event.key().as_str() {
            "ArrowLeft" => now.saturating_sub(1),
            "ArrowRight" => now + 1,
            "Home" => 0,
            "End" => last,
            _ => return,
        }));
        event.prevent_default();
    };
    // Closing the page takes the focus away too.
    let leave = move || {
        cursor.try_set(None);
    };
    let extent = move || format!("0 0 {} {HEIGHT}", last() + 1);
    let rules = move || [0.0, HEIGHT / 2.0, HEIGHT].map(|y| format!("M0 {y}H{}", last() + 1)).concat();
    let level = move |share: f64| view! { <span>{move || write(plot.read().top * share)}</span> };
    let tick = move |third: usize| view! { <span>{move || clock(&history.read(), third)}</span> };
    view! {
        <figure class="chart">
            <figcaption>
                <span class="font-medium text-ink">{title}</span>
                <span>{caption}</span>
            </figcaption>
            <div class="levels" aria-hidden="true">{level(1.0)} {level(0.5)} <span>"0"</span></div>
            <div
                node_ref=frame
                role="slider"
                tabindex="0"
                aria-label=title
                aria-valuemin="0"
                aria-valuemax=last
                aria-valuenow=move || step().unwrap_or(last())
                aria-valuetext=caption
                on:pointermove=point
                on:pointerleave=move |_| leave()
                on:keydown=press
                on:blur=move |_| leave()
            >
                <svg viewBox=extent preserveAspectRatio="none" aria-hidden="true">
                    <path class="rules" d=rules />
                    <path class="area" d=move || plot.read().area.clone() />
                    <path class="line" d=move || plot.read().line.clone() />
                    <path class="cursor" d=move || step().map(|step| format!("M{step}.5 0V{HEIGHT}")) />
                </svg>
            </div>
            <div class="ticks" aria-hidden="true">{(0..=3).map(tick).collect_view()}</div>
        </figure>
    }
}

fn begins_at(history: &History, step: usize) -> i64 {
    history.from + step as i64 * history.range.step_seconds()
}

/// The time at so many thirds of the axis, in UTC.
fn clock(history: &History, thirds: usize) -> String {
    let pattern = if history.range == ChartRange::Week { "%m-%d" } else { "%H:%M" };
    let at = Timestamp::from_second(begins_at(history, history.readings.len() * thirds / 3));
    at.map(|at| at.strftime(pattern).to_string()).unwrap_or_default() + if thirds == 3 { " UTC" } else { "" }
}
