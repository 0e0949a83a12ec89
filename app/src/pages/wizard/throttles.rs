//! How hard the copy and the stream may work their servers.

use jiff::civil::time;
use leptos::prelude::*;
use penstock_model::console::SettingsForm;
use penstock_model::console::editing::ThrottleField;
use penstock_model::{Hours, Phase};
use web_sys::js_sys::{Array, Intl, Object, Reflect};

use crate::components::{Choice, Section, TextField};
use crate::format;
use crate::language::t;
use crate::remote::Request;

const HOURS_FIELD: &str = "throttle.copy_hours";

/// Shows only the limits of the task's phases.
#[component]
pub fn Throttles(form: RwSignal<SettingsForm>, phases: Vec<Phase>, request: Request) -> impl IntoView {
    let limit = move |label, field| input(form, request, label, field, t("No limit"));
    let copy = phases.contains(&Phase::Full).then(|| {
        let limits = vec![
            limit(t("Rows per second"), ThrottleField::CopyRows),
            limit(t("MB per second"), ThrottleField::CopyMb),
            limit(t("Queries per second"), ThrottleField::CopyQueries),
            limit(t("Source sessions"), ThrottleField::SourceSessions),
        ];
        group(Phase::Full, limits, view! { <CopyHours form request /> }.into_any())
    });
    let stream = phases.contains(&Phase::Incremental).then(|| {
        let limits = vec![
            limit(t("Rows per second"), ThrottleField::StreamRows),
            limit(t("MB per second"), ThrottleField::StreamMb),
        ];
        group(Phase::Incremental, limits, ().into_any())
    });
    (copy.is_some() || stream.is_some()).then(move || {
        view! {
            <Section title=t("Throttles") hint=t("They spare busy servers, and can be changed while the task runs.")>
                {copy}
                {stream}
            </Section>
        }
    })
}

fn group(phase: Phase, limits: Vec<AnyView>, below: AnyView) -> AnyView {
    let title = format::phase_title(phase);
    view! {
        <div class="setting-group" role="group" aria-label=title>
            <h3>{title}</h3>
            <div class="flex min-w-0 flex-col gap-3">
                <div class="setting-fields">{limits}</div>
                {below}
            </div>
        </div>
    }
    .into_any()
}

fn input(
    form: RwSignal<SettingsForm>,
    request: Request,
    label: &'static str,
    field: ThrottleField,
    placeholder: &'static str,
) -> AnyView {
    let value = create_slice(
        form,
        move |form: &SettingsForm| form.throttle_text(field),
        move |form: &mut SettingsForm, text: String| form.type_throttle(field, text),
    );
    view! { <TextField label field=field.path() value request placeholder=Signal::stored(placeholder) /> }.into_any()
}

#[component]
fn CopyHours(form: RwSignal<SettingsForm>, request: Request) -> impl IntoView {
    let has_hours = Memo::new(move |_| form.read().throttle.copy_hours.is_some());
    let toggle = move || {
        let night = || Hours { from: time(22, 0, 0, 0), until: time(6, 0, 0, 0), time_zone: browser_time_zone() };
        let hours = (!has_hours.get_untracked()).then(night);
        form.write().set_copy_hours(hours);
        request.clear_field_error(HOURS_FIELD);
    };
    let zone = create_slice(
        form,
        |form: &SettingsForm| form.throttle.copy_hours.as_ref().map(|it| it.time_zone.clone()).unwrap_or_default(),
        |form: &mut SettingsForm, zone: String| {
            if let Some(hours) = &mut form.throttle.copy_hours {
                hours.time_zone = zone;
            }
        },
    );
    view! {
        <Choice
            kind="checkbox"
            title=t("Copy only at certain hours")
            explanation=t("At other times the copy waits, and changes are still captured.")
            checked=has_hours
            on_change=toggle
        />
        <Show when=move || has_hours.get()>
            <div class="setting-fields">
                {input(form, request, t("Every day from"), ThrottleField::CopyFrom, "22:00")}
                {input(form, request, t("Until"), ThrottleField::CopyUntil, "06:00")}
                <TextField label=t("Time zone") field=format!("{HOURS_FIELD}.time_zone") value=zone request />
            </div>
        </Show>
    }
}

pub fn browser_time_zone() -> String {
    let options = Intl::DateTimeFormat::new(&Array::new(), &Object::new()).resolved_options();
    Reflect::get(&options, &"timeZone".into()).ok().and_then(|zone| zone.as_string()).unwrap_or_else(|| "UTC".into())
}
