use std::time::Duration;

use leptos::prelude::*;
use penstock_model::console::{PrecheckReport, TaskSetup, WizardStep};
use penstock_model::{Check, Finding, Outcome};

use super::frame::{Frame, load_step};
use crate::components::{Badge, CodeBlock, Dialog, Icon, Notice, RefusalNotice, Tone};
use crate::language::{t, tf, told};
use crate::pages::access::may_change;
use crate::remote::{Live, Request, ask, navigator};
use crate::{api, format, paths};

#[derive(Clone, Copy)]
struct State {
    id: StoredValue<String>,
    live: Live<TaskSetup>,
    report: Memo<PrecheckReport>,
    ignored: Memo<Vec<Check>>,
}

impl State {
    fn set_ignored(self, request: Request, check: Check, ignored: bool, then: impl FnOnce() + 'static) {
        let sending = api::ignore_alert(self.id.get_value(), check, ignored);
        request.send(async move {
            ask(sending).await?;
            self.live.refresh();
            then();
            Ok(())
        });
    }
}

#[component]
pub fn PrecheckStep() -> impl IntoView {
    load_step(WizardStep::Precheck, |setup| view! { <Page setup /> }.into_any())
}

#[component]
fn Page(setup: TaskSetup) -> impl IntoView {
    let (id, request, go) = (StoredValue::new(setup.id.clone()), Request::default(), navigator());
    let (unchecked, kind, source) =
        (setup.precheck.is_none() && may_change(), setup.form.kind, setup.form.source_kind());
    let live = Live::new(setup, Duration::from_millis(400), move || api::read_setup(id.get_value()));
    let report = Memo::new(move |_| live.value.read().precheck.clone().unwrap_or_default());
    let state = State { id, live, report, ignored: Memo::new(move |_| live.value.read().ignored.clone()) };
    let check = move || {
        let id = id.get_value();
        request.send(async move {
            ask(api::start_precheck(id.clone())).await?;
            // Read before the button is free again, so that the last result is never taken for the new one.
            live.refresh();
            live.value.try_set(ask(api::read_setup(id)).await?);
            Ok(())
        });
    };
    Effect::new(move |_| unchecked.then(check));
    let running = Memo::new(move |_| {
        request.pending() || live.value.read().precheck.as_ref().is_some_and(|report| report.ended_at_ms.is_none())
    });
    // What needs attention comes first, once the list has stopped filling in.
    let checks = Memo::new(move |_| {
        let report = report.get();
        let mut checks = report.planned.clone();
        if report.ended_at_ms.is_some() {
            checks.sort_by_key(|check| std::cmp::Reverse(report.finding(*check).map(|finding| finding.outcome)));
        }
        checks
    });
    view! {
        <Frame
            id=id.get_value()
            step=WizardStep::Precheck
            kind
            source
            reached=Signal::derive(move || live.value.read().reached)
            subtitle=t("Penstock looks at both servers for anything that would stop the task. It changes nothing.")
            action=t("Next: Review")
            blocked=Signal::derive(move || !report.read().allows_start(&state.ignored.read()))
            request
            on_proceed=move || go(paths::wizard(&id.read_value(), WizardStep::Review))
        >
            <RefusalNotice refusal=live.stale />
            <section class="card" aria-label=t("Precheck")>
                <div class="flex flex-wrap items-center gap-x-6 gap-y-3 p-4">
                    <Verdict state running />
                    <Show when=may_change>
                        <button type="button" class="button" disabled=running on:click=move |_| check()>
                            {move || if running.get() { Icon::Spinner } else { Icon::Retry }.view()}
                            {t("Precheck again")}
                        </button>
                    </Show>
                </div>
                <ul>
                    <For each=move || checks.get() key=|check| *check let:check><Item state check request /></For>
                </ul>
            </section>
        </Frame>
    }
}

#[component]
fn Verdict(state: State, running: Memo<bool>) -> impl IntoView {
    let State { report, ignored, .. } = state;
    let percent = move || report.read().success_percent(&ignored.read());
    let verdict = Memo::new(move |_| {
        let report = report.get();
        let (failed, obstacles) = (report.count(Outcome::Failed), report.obstacles(&ignored.read()).len());
        match (running.get(), report.ended_at_ms) {
            (true, _) => (
                Tone::Accent,
                tf!("Checking… {done} of {all}", done = report.findings.len(), all = report.planned.len()),
            ),
            (_, None) => (Tone::Neutral, t("The present settings have not been checked.").into()),
            _ if failed > 0 => {
                (Tone::Bad, tf!("Mend {items}, then precheck again.", items = format::counted(failed, "failed item")))
            }
            _ if obstacles > 0 => {
                (Tone::Warn, tf!("Mend or ignore {alerts}.", alerts = format::counted(obstacles, "alert")))
            }
            _ => (Tone::Good, t("The task is ready to start.").into()),
        }
    });
    view! {
        <div class="w-24" role="group" aria-label=t("Success rate")>
            <p class="text-xs text-muted">{t("Success rate")}</p>
            <p class="text-2xl font-semibold tabular-nums">{move || format!("{}%", percent())}</p>
        </div>
        <div class="flex min-w-64 flex-1 flex-col gap-2">
            <div class="flex flex-wrap items-baseline justify-between gap-x-4">
                <p class="font-medium" role="status">{move || verdict.get().1}</p>
                <p class="text-xs text-muted">{move || report.read().ended_at_ms.map(format::time)}</p>
            </div>
            <progress aria-label=t("Items cleared") class=move || verdict.get().0.text() max="100" value=percent />
        </div>
    }
}

#[component]
fn Item(state: State, check: Check, request: Request) -> impl IntoView {
    let finding = Memo::new(move |_| state.report.read().finding(check).cloned());
    let outcome = Memo::new(move |_| finding.read().as_ref().map(|finding| finding.outcome));
    let ignored = Memo::new(move |_| state.ignored.read().contains(&check));
    let (open, confirming) = (RwSignal::new(false), RwSignal::new(false));
    let badge = move || {
        let (tone, icon, text) = match outcome.get() {
            None => (Tone::Neutral, Icon::Spinner, t("Checking")),
            Some(Outcome::Passed) => (Tone::Good, Icon::Passed, t("Passed")),
            Some(Outcome::Alert) if ignored.get() => (Tone::Neutral, Icon::Alert, t("Ignored")),
            Some(Outcome::Alert) => (Tone::Warn, Icon::Alert, t("Alert")),
            Some(Outcome::Failed) => (Tone::Bad, Icon::Failed, t("Failed")),
        };
        view! { <Badge tone icon text /> }
    };
    let has_details =
        move || finding.get().is_some_and(|finding| finding.remedy.is_some() || !finding.details.is_empty());
    let toggle_ignored = move |_| match ignored.get_untracked() {
        true => state.set_ignored(request, check, false, || ()),
        false => confirming.set(true),
    };
    let confirmation = move || {
        let (finding, request) = (finding.get_untracked()?, Request::default());
        let close = move || confirming.try_set(false).map_or((), drop);
        let ignore = move || state.set_ignored(request, check, true, close);
        let title = tf!("Ignore the alert \"{title}\"?", title = t(check.title()));
        Some(view! {
            <Dialog title action=t("Accept the risk and ignore") request on_confirm=ignore on_close=close>
                <p class="wrap-anywhere">{told(&finding.found)}</p>
                <Notice tone=Tone::Warn>
                    <p class="font-medium">{t("The risk")}</p>
                    <p>{finding.risk.as_deref().map(told)}</p>
                </Notice>
                <p class="text-muted">
                    {t("The choice is stored with the task. You can undo it until the task starts.")}
                </p>
            </Dialog>
        })
    };
    view! {
        <li class="border-t border-line px-4 py-2" aria-label=t(check.title())>
            <div class="grid items-start gap-x-3 md:grid-cols-[6rem_13rem_1fr_auto]">
                <div class="flex">{badge}</div>
                <p class="font-medium">{t(check.title())}</p>
                <p class="wrap-anywhere" class=("text-muted", move || outcome.get() == Some(Outcome::Passed))>
                    {move || finding.get().map(|finding| told(&finding.found))}
                </p>
                <div class="flex gap-4">
                    <Show when=move || may_change() && outcome.get() == Some(Outcome::Alert)>
                        <button type="button" class="link" on:click=toggle_ignored>
                            {move || if ignored.get() { t("Undo") } else { t("Ignore") }}
                        </button>
                    </Show>
                    <Show when=has_details>
                        <button
                            type="button"
                            class="link"
                            aria-expanded=move || open.get().to_string()
                            on:click=move |_| open.set(!open.get_untracked())
                        >
                            {move || if open.get() { t("Hide details") } else { t("View details") }}
                        </button>
                    </Show>
                </div>
            </div>
            {move || finding.get().filter(|_| open.get() && has_details()).map(details)}
            {move || confirming.get().then(confirmation)}
        </li>
    }
}

fn details(finding: Finding) -> AnyView {
    let part = |heading: &'static str, body: AnyView| {
        view! {
            <div class="flex min-w-0 flex-col gap-1">
                <h3 class="text-xs font-medium text-muted">{heading}</h3>
                {body}
            </div>
        }
    };
    let text = |text: String| view! { <p class="whitespace-pre-wrap wrap-anywhere">{told(&text)}</p> }.into_any();
    let found = (!finding.details.is_empty()).then(|| {
        let lines = finding.details.into_iter().map(|line| view! { <li>{told(&line)}</li> }).collect_view();
        let class = "max-h-48 list-disc overflow-y-auto pl-5 wrap-anywhere";
        part(t("Found"), view! { <ul class=class tabindex="0">{lines}</ul> }.into_any())
    });
    view! {
        <div class="flex flex-col gap-3 pt-3 pb-2 md:ml-27">
            {found}
            {finding.risk.map(|risk| part(t("Risk"), text(risk)))}
            {finding.remedy.map(|remedy| part(t("How to mend it"), text(remedy)))}
            {finding.sql.map(|text| view! { <CodeBlock text /> })}
        </div>
    }
    .into_any()
}
