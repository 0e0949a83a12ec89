use leptos::prelude::*;
use penstock_model::CutoverReport;
use penstock_model::console::WizardStep;

use crate::components::{EmptyState, Icon, Notice, RefusalNotice, Section, Tone, load};
use crate::language::t;
use crate::pages::access::may_change;
use crate::remote::{Request, ask, navigator};
use crate::{api, cutover_report, paths};

pub fn page(id: String) -> AnyView {
    let read = |id: String| async move { Ok((id.clone(), ask(api::proof::read_cutover_report(id)).await?)) };
    load(Memo::new(move |_| id.clone()), read, |(id, report)| match report {
        Some(report) => view! { <Report id report /> }.into_any(),
        None => {
            let advice = t("The task has finished, but its checkpoint at the destination holds no report.");
            view! { <EmptyState icon=Icon::Flag title=t("No report") advice /> }.into_any()
        }
    })
}

#[component]
fn Report(id: String, report: CutoverReport) -> impl IntoView {
    let (download, request, go) = (paths::cutover_report(&id), Request::default(), navigator());
    let reverse = move |_| {
        let creating = api::proof::create_reverse_task(id.clone());
        request.send(async move {
            go(paths::wizard(&ask(creating).await?, WizardStep::Connections));
            Ok(())
        });
    };
    let way_back = (report.no_way_back.is_none() && may_change()).then(|| {
        view! {
            <button type="button" class="button" disabled=move || request.pending() on:click=reverse>
                {Icon::History.view()}
                {t("Create the reverse task")}
            </button>
        }
    });
    let (tone, outcome) = match report.checks.as_ref().is_some_and(|checks| !checks.written_late.is_empty()) {
        true => (
            Tone::Warn,
            t("The task has finished, but the source was written to until the end. Later writes are lost."),
        ),
        false => (Tone::Good, t("The task has finished. The applications can now use the destination.")),
    };
    let line = |(term, text): (&'static str, String)| {
        view! { <dt class="text-muted">{term}</dt><dd class="whitespace-pre-wrap wrap-anywhere">{text}</dd> }
    };
    let lines = cutover_report::lines(&report).into_iter().map(line).collect_view();
    view! {
        <Notice tone>{outcome}</Notice>
        <RefusalNotice refusal=move || request.refusal() />
        <Section title=t("Report")>
            <dl class="grid grid-cols-[12rem_1fr] gap-x-4 gap-y-2">{lines}</dl>
            <div class="flex flex-wrap gap-2">
                <a class="button" href=download download="">{Icon::Download.view()} {t("Download the report")}</a>
                {way_back}
            </div>
        </Section>
    }
}
