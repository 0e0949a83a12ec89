//! A schedule's fields, beside the runs that they give.

use std::collections::BTreeSet;

use leptos::prelude::*;
use penstock_model::console::{Refusal, ScheduleForm};
use penstock_model::{Missed, Period, Schedule, Weekday};

use super::super::typing::answers;
use crate::components::{Choice, FieldMessage, Section, Select, TextField};
use crate::language::{t, told};
use crate::remote::Request;
use crate::{api, format};

#[component]
pub fn Times(form: RwSignal<ScheduleForm>, is_optional: bool, request: Request) -> impl IntoView {
    let repeats = Memo::new(move |_| !is_optional || form.read().repeats);
    let switch = is_optional.then(|| {
        view! {
            <Choice
                kind="checkbox"
                title=t("Run on a schedule")
                explanation=t("Otherwise the job runs once, and again whenever you choose Run now.")
                checked=repeats
                on_change=move || form.update(|form| form.repeats = !form.repeats)
            />
        }
    });
    let zone = move || {
        view! {
            <TextField
                label=t("Time zone")
                field="schedule.time_zone"
                value=slice!(form.schedule.time_zone)
                request
                hint=t("Such as Asia/Shanghai. Dates in names and parameters are in it too.")
            />
        }
    };
    let missed = move || Vec::from([Missed::RunOnce, Missed::Skip].map(|it| (it, format::missed(it).to_owned())));
    view! {
        <Section title=t("When")>
            {switch}
            <Show when=move || repeats.get() fallback=move || view! { <div class="max-w-md">{zone}</div> }>
                <div class="grid items-start gap-x-12 gap-y-4 md:grid-cols-[3fr_2fr]">
                    <div class="flex min-w-0 flex-col gap-3">
                        <PeriodFields form request />
                        <div class="grid items-start gap-3 sm:grid-cols-2">
                            {zone}
                            <div class="flex flex-col gap-1">
                                <Select label=t("Missed runs") id="schedule.missed" options=missed() value=slice!(form.schedule.missed) />
                                <p class="text-xs text-muted">{t("Those that fall into a pause, an outage or another run.")}</p>
                            </div>
                        </div>
                    </div>
                    <NextRuns schedule=slice!(form.schedule).0 />
                </div>
            </Show>
        </Section>
    }
}

#[component]
fn PeriodFields(form: RwSignal<ScheduleForm>, request: Request) -> impl IntoView {
    let period = create_slice(form, |form| form.schedule.every, move |form, every| form.schedule.set_period(every));
    let periods = [
        (Some(Period::Hour), t("Hourly")),
        (Some(Period::Day), t("Daily")),
        (Some(Period::Week), t("Weekly")),
        (Some(Period::Month), t("Monthly")),
        (None, t("By a cron expression")),
    ];
    let (chosen, periods) = (period.0, Vec::from(periods.map(|(period, name)| (period, name.to_owned()))));
    let text = move |label, field, hint, place: fn(&mut Schedule) -> &mut Option<String>| {
        let value = create_slice(
            form,
            move |form| place(&mut form.schedule.clone()).take().unwrap_or_default(),
            move |form, text| *place(&mut form.schedule) = Some(text),
        );
        view! { <TextField label field value request hint /> }.into_any()
    };
    let time = move || match chosen.get() {
        None => {
            text(t("Cron expression"), "schedule.cron", t("Minute, hour, day, month and weekday."), |it| &mut it.cron)
        }
        Some(Period::Hour) => {
            let options = Vec::from_iter((0..60).map(|minute| (Some(minute), format!(":{minute:02}"))));
            view! { <Select label=t("At minute") id="schedule.minute" options value=slice!(form.schedule.minute) /> }
                .into_any()
        }
        Some(_) => text(t("At"), "schedule.at", t("On the 24-hour clock, such as 14:30."), |it| &mut it.at),
    };
    let days = move || match chosen.get()? {
        Period::Week => {
            let days = Weekday::ALL.map(|day| (day, format::weekday(day).to_owned()));
            Some(day_picks(form, request, "schedule.weekdays", days.into(), |it| &mut it.weekdays, None))
        }
        Period::Month => {
            let (days, hint) = ((1..=31).map(|day| (day, day.to_string())), t("A day that a month lacks is its last."));
            Some(day_picks(form, request, "schedule.days", days.collect(), |it| &mut it.days, Some(hint)))
        }
        Period::Hour | Period::Day => None,
    };
    view! {
        <div class="grid items-start gap-3 sm:grid-cols-2">
            <Select label=t("Repeat") id="schedule.every" options=periods value=period />
            {time}
        </div>
        {days}
    }
}

fn day_picks<Day: Copy + Ord + Send + Sync + 'static>(
    form: RwSignal<ScheduleForm>,
    request: Request,
    field: &'static str,
    days: Vec<(Day, String)>,
    place: fn(&mut Schedule) -> &mut BTreeSet<Day>,
    hint: Option<&'static str>,
) -> AnyView {
    let pick = |(day, name): (Day, String)| {
        let is_chosen = move || place(&mut form.get().schedule).contains(&day).to_string();
        let toggle = move |_| {
            form.update(|form| {
                let days = place(&mut form.schedule);
                if !days.remove(&day) {
                    days.insert(day);
                }
            });
            request.clear_field_error(field);
        };
        view! { <button type="button" class="button small toggle" aria-pressed=is_chosen on:click=toggle>{name}</button> }
    };
    view! {
        <div class="flex flex-col gap-1">
            <div class="day-picks" role="group" aria-label=t("Days")>{days.into_iter().map(pick).collect_view()}</div>
            <FieldMessage field request />
            {hint.map(|hint| view! { <p class="text-xs text-muted">{hint}</p> })}
        </div>
    }
    .into_any()
}

#[component]
fn NextRuns(schedule: Signal<Schedule>) -> impl IntoView {
    let answer = answers(schedule, api::runs::preview_schedule);
    let is_stale = move || answer.read().as_ref().is_some_and(|(of, _)| *of != *schedule.read());
    let remark = |text: String| view! { <p class="text-muted wrap-anywhere">{text}</p> }.into_any();
    let runs = move || match answer.get().map(|(_, answer)| answer) {
        Some(Ok(times)) => {
            let items = times.into_iter().map(|time| view! { <li>{time}</li> }).collect_view();
            view! { <ol class="flex flex-col gap-1 tabular-nums">{items}</ol> }.into_any()
        }
        Some(Err(Refusal::Fields(errors))) => remark(errors.iter().map(|error| told(&error.message)).collect()),
        Some(Err(Refusal::Problem(problem))) => remark(told(&problem.message)),
        None | Some(Err(Refusal::NoSuchTask)) => remark(t("Loading…").into()),
    };
    view! {
        <div class="flex flex-col gap-2 rounded-md bg-sunken p-3" role="group" aria-label=t("Next five runs")>
            <h3 class="font-medium">{t("Next five runs")}</h3>
            <div class=("opacity-60", is_stale) aria-live="polite">{runs}</div>
            <p class="text-xs text-muted">
                {t("A time of day that the clocks skip comes when they have jumped. One that they repeat comes once.")}
            </p>
        </div>
    }
}
