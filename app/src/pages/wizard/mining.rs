//! The advanced settings of a stream from Oracle.

use leptos::prelude::*;
use penstock_model::StartPoint;
use penstock_model::console::{MiningForm, SettingsForm, StartChoice};

use crate::components::{Choice, FieldMessage, Section, TextField};
use crate::format;
use crate::language::{t, tf};
use crate::remote::Request;

#[component]
pub fn Mining(form: RwSignal<SettingsForm>, request: Request) -> impl IntoView {
    let flip = move |flag: fn(&mut MiningForm) -> &mut bool| {
        *flag(&mut form.write().mining) ^= true;
        request.clear_field_error("oracle");
    };
    view! {
        <Section title=t("Mining the redo")>
            <div class="flex max-w-3xl flex-col gap-2">
                <Choice
                    kind="checkbox"
                    title=t("Mine archived logs only")
                    explanation=t("Leaves the online logs alone. A change arrives only once its log has been archived, \
                                   so the lag is as long as the time between log switches.")
                    checked=move || form.read().mining.archived_logs_only
                    on_change=move || flip(|mining| &mut mining.archived_logs_only)
                />
                <FieldMessage field="oracle.archived_logs_only" request />
                <Choice
                    kind="checkbox"
                    title=t("Write a heartbeat table")
                    explanation=t("Keeps an idle database's redo moving. Penstock creates PENSTOCK_HEARTBEAT in the \
                                   account's own schema and updates it every second. It is the only write to the \
                                   source.")
                    checked=move || form.read().mining.heartbeat
                    on_change=move || flip(|mining| &mut mining.heartbeat)
                />
                <FieldMessage field="oracle.heartbeat" request />
            </div>
        </Section>
    }
}

#[component]
pub fn Start(form: RwSignal<SettingsForm>, request: Request) -> impl IntoView {
    let (chosen, field) = (Memo::new(move |_| form.read().mining.start), MiningForm::START_FIELD);
    let choice = move |start, title, explanation| {
        let on_change = move || {
            form.write().mining.start = start;
            request.clear_field_error(field);
        };
        view! { <Choice kind="radio" title explanation checked=move || chosen.get() == start on_change /> }
    };
    let reading = move || match form.read().mining.start_point() {
        Ok(Some(StartPoint::Time(at))) => tf!("That is {time}.", time = format::time(at.as_millisecond())),
        _ => t("End it with an offset, or with UTC.").into(),
    };
    let (time, scn) = (slice!(form.mining.start_time), slice!(form.mining.start_scn));
    let input = move || match chosen.get() {
        StartChoice::Now => ().into_any(),
        StartChoice::Time => view! {
            <div class="flex max-w-xs flex-col gap-1">
                <TextField label=t("Start time") field value=time request placeholder="2031-05-09 14:00:00 +08:00" />
                <p class="text-xs text-muted">{reading}</p>
            </div>
        }
        .into_any(),
        StartChoice::Scn => view! {
            <div class="max-w-xs"><TextField label=t("Start SCN") field value=scn request numeric=true /></div>
        }
        .into_any(),
    };
    view! {
        <Section
            title=t("Where the stream begins")
            hint=t("Transactions that commit after this point arrive. Oracle must still have the redo from there on.")
        >
            <div class="flex flex-col gap-2">
                {choice(StartChoice::Now, t("Now"), t("When the task starts."))}
                {choice(StartChoice::Time, t("At a time"), t("Oracle finds its SCN to within about 3 seconds."))}
                {choice(
                    StartChoice::Scn,
                    t("At an SCN"),
                    t("Exact. For example, the one that an export was taken at."),
                )}
            </div>
            {input}
        </Section>
    }
}
