//! A task's alert settings.

use std::time::Duration;

use leptos::prelude::*;
use leptos::reactive::wrappers::write::SignalSetter;
use penstock_model::AlertSettings;
use penstock_model::alerts::AlertContact;
use penstock_model::console::access::SavedContact;

use super::contact_dialog::{ContactDialog, kind_name};
use super::contacts::Tester;
use super::may_change;
use crate::api::access as api;
use crate::components::{Choice, FieldMessage, Icon, RefusalNotice, TextField};
use crate::language::t;
use crate::remote::{Live, Request};

#[derive(Clone, Copy)]
struct Settings(Signal<AlertSettings>, SignalSetter<AlertSettings>);

impl Settings {
    fn edit(self, change: impl FnOnce(&mut AlertSettings)) {
        let mut settings = self.0.get_untracked();
        change(&mut settings);
        self.1.set(settings);
    }

    fn has(self, name: &str) -> bool {
        self.0.with(|settings| settings.contacts.iter().any(|contact| contact.name() == name))
    }

    fn choose(self, name: String, is_chosen: bool) {
        self.edit(|settings| {
            settings.contacts.retain(|contact| contact.name() != name);
            settings.contacts.extend(is_chosen.then_some(AlertContact::Saved(name)));
        });
    }

    /// Keeps the text as it is typed. What is no number becomes one that the server refuses by the field.
    fn number(
        self,
        read: fn(&AlertSettings) -> Option<u32>,
        write: fn(&mut AlertSettings, Option<u32>),
    ) -> (Signal<String>, SignalSetter<String>) {
        let text = RwSignal::new(self.0.with_untracked(read).map(|number| number.to_string()).unwrap_or_default());
        let set = move |typed: String| {
            let number = (!typed.trim().is_empty()).then(|| typed.trim().parse().unwrap_or(u32::MAX));
            self.edit(|settings| write(settings, number));
            text.set(typed);
        };
        (text.into(), SignalSetter::map(set))
    }
}

#[component]
pub fn AlertFields(
    value: (Signal<AlertSettings>, SignalSetter<AlertSettings>),
    streams: bool,
    /// Whether the stream waits in a change log with a cap.
    has_backlog: bool,
    request: Request,
) -> impl IntoView {
    let (settings, tester, is_adding) = (Settings(value.0, value.1), Tester::default(), RwSignal::new(false));
    let saved = Live::new(None, Duration::from_secs(10), || async { Ok(api::list_contacts().await?.map(Some)) });
    let chosen =
        Memo::new(move |_| settings.0.with(|it| it.contacts.iter().map(|it| it.name().to_owned()).collect::<Vec<_>>()));
    // An imported task may name contacts that this console lacks.
    let lines = Memo::new(move |_| {
        let saved: Vec<SavedContact> = saved.value.get()?;
        let missing: Vec<_> =
            chosen.get().into_iter().filter(|name| saved.iter().all(|it| it.contact.name != *name)).collect();
        let saved = saved.into_iter().map(|saved| (saved.contact.name.clone(), Some(saved)));
        Some(saved.chain(missing.into_iter().map(|name| (name, None))).collect::<Vec<_>>())
    });
    let list = move || match lines.get() {
        None => view! { <p class="text-muted">{t("Loading…")}</p> }.into_any(),
        Some(lines) if lines.is_empty() => {
            view! { <p class="text-muted">{t("There are no contacts yet, so nobody is alerted.")}</p> }.into_any()
        }
        Some(lines) => {
            lines.into_iter().map(|(name, saved)| line(name, saved, settings, tester)).collect_view().into_any()
        }
    };
    let add = move || {
        view! {
            <button type="button" class="button small" on:click=move |_| is_adding.set(true)>
                {Icon::Plus.view()}
                {t("New contact")}
            </button>
        }
    };
    let dialog = move || {
        let on_saved = move |name: String| {
            settings.choose(name, true);
            saved.refresh();
        };
        view! { <ContactDialog saved=None on_saved on_close=Callback::new(move |()| is_adding.set(false)) /> }
    };
    // Also shown without a contact while one of them needs mending.
    let has_rules = Memo::new(move |_| settings.0.with(|it| !it.contacts.is_empty() || !it.field_errors().is_empty()));
    view! {
        <div class="flex flex-col gap-1" role="group" aria-label=t("Alert contacts")>{list}</div>
        <FieldMessage field="alerts.contacts" request />
        <RefusalNotice refusal=move || saved.stale.get().or(tester.request.refusal()) />
        <div>{may_change().then(add)}</div>
        {move || has_rules.get().then(|| untrack(|| rules(settings, streams, has_backlog, request)))}
        {move || is_adding.get().then(dialog)}
    }
}

fn line(name: String, saved: Option<SavedContact>, settings: Settings, tester: Tester) -> AnyView {
    let name = StoredValue::new(name);
    let (class, remark) = match &saved {
        Some(saved) => ("text-muted", format!("{} · {}", kind_name(saved.contact.kind), saved.server)),
        None => ("text-warn", t("No contact has this name. Add it, or untick it.").into()),
    };
    view! {
        <div class="flex items-center gap-1">
            <label class="flex min-w-0 flex-1 items-center gap-2.5 py-1">
                <input
                    type="checkbox"
                    class="flex-none"
                    aria-label=name.get_value()
                    prop:checked=move || name.with_value(|name| settings.has(name))
                    on:change=move |event| settings.choose(name.get_value(), event_target_checked(&event))
                />
                <span class="wrap-anywhere">
                    <span class="mr-2 font-medium">{name.get_value()}</span>
                    <span class=class>{remark}</span>
                </span>
            </label>
            {saved.filter(|_| may_change()).map(|saved| tester.button(saved.contact))}
        </div>
    }
    .into_any()
}

fn rules(settings: Settings, streams: bool, has_backlog: bool, request: Request) -> AnyView {
    let thresholds = streams.then(|| {
        let lag = settings.number(|it| it.lag_seconds, |it, seconds| it.lag_seconds = seconds);
        let change_log = settings.number(|it| it.change_log_percent, |it, percent| it.change_log_percent = percent);
        let placeholder = t("No alert");
        view! {
            <TextField
                label=t("Lag above (seconds)")
                field="alerts.lag_seconds"
                value=lag
                request
                numeric=true
                placeholder
            />
            {has_backlog.then(|| view! {
                <TextField
                    label=t("Change log above (% of its cap)")
                    field="alerts.change_log_percent"
                    value=change_log
                    request
                    numeric=true
                    placeholder
                />
            })}
        }
    });
    let hold = settings.number(|it| Some(it.hold_seconds), |it, seconds| it.hold_seconds = seconds.unwrap_or(0));
    view! {
        <Choice
            kind="checkbox"
            title=t("On failure")
            explanation=t("The task has failed, or keeps retrying.")
            checked=Signal::derive(move || settings.0.with(|it| it.on_failure))
            on_change=move || settings.edit(|it| it.on_failure = !it.on_failure)
        />
        <Choice
            kind="checkbox"
            title=t("On recovery")
            explanation=t("A trouble that was told is over.")
            checked=Signal::derive(move || settings.0.with(|it| it.on_recovery))
            on_change=move || settings.edit(|it| it.on_recovery = !it.on_recovery)
        />
        <div class="grid items-start gap-3 sm:grid-cols-3">
            {thresholds}
            <TextField
                label=t("Lasting at least (seconds)")
                field="alerts.hold_seconds"
                value=hold
                request
                numeric=true
            />
        </div>
    }
    .into_any()
}
