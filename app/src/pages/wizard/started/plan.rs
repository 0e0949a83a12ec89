//! What another selection does to a started task, shown before it is saved.

use leptos::prelude::*;
use penstock_model::console::editing::{Consequence, ObjectChange, ObjectsPlan};
use penstock_model::{Check, DatabaseSelection, Finding, Outcome};

use crate::components::{CodeBlock, Dialog, Notice, Tone};
use crate::language::{t, tf, told};
use crate::remote::{Request, ask, navigator};
use crate::{api, format, paths};

const LINES_SHOWN: usize = 50;

#[component]
pub fn PlanDialog(
    task: String,
    selection: Vec<DatabaseSelection>,
    plan: ObjectsPlan,
    is_stopped: bool,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let (accepted, request, go) = (RwSignal::new(Vec::new()), Request::default(), navigator());
    let has_failed = plan.findings.iter().any(|finding| finding.outcome == Outcome::Failed);
    let save = move || {
        if has_failed {
            return on_close.run(());
        }
        let (task, selection) = (task.clone(), selection.clone());
        let accepted = accepted.get_untracked();
        request.send(async move {
            ask(api::wizard::set_objects(task.clone(), selection, accepted)).await?;
            go(paths::task(&task));
            Ok(())
        });
    };
    let groups = plan.changes.chunk_by(|one, other| one.consequence == other.consequence);
    let groups = groups.filter_map(group).collect_view();
    let (passed, open): (Vec<_>, Vec<_>) = plan.findings.into_iter().partition(|it| it.outcome == Outcome::Passed);
    let verdict = match (passed.len(), open.len()) {
        (0, 0) => t("No table is affected.").into(),
        (passed, open) => tf!("Precheck: {passed} of {count} items passed.", passed = passed, count = passed + open),
    };
    let findings = open.into_iter().map(|it| finding(it, accepted)).collect_view();
    let (action, effect) = match (has_failed, is_stopped) {
        (true, _) => (t("Back to the objects"), t("Mend what has failed, then review the change again.")),
        (false, true) => (t("Save"), t("It takes effect when the task is resumed.")),
        (false, false) => (t("Save and apply"), t("The task restarts from its checkpoint, and loses no change.")),
    };
    view! {
        <Dialog title=t("Change the objects?") action request on_confirm=save on_close>
            {groups}
            {findings}
            <p class="text-muted">{verdict} " " {effect}</p>
        </Dialog>
    }
}

fn words(consequence: Consequence) -> (Tone, &'static str, &'static str) {
    match consequence {
        Consequence::Added => (Tone::Good, t("Added"), t("Created and copied. The other tables are not copied again.")),
        Consequence::Restored => (
            Tone::Good,
            t("Restored"),
            t("The task had not yet let it go. It is copied again only if its filter or columns differ."),
        ),
        Consequence::Renamed => (
            Tone::Warn,
            t("Renamed"),
            t(
                "Copied under the new name. The table with the old name stays at the destination, and no longer follows.",
            ),
        ),
        Consequence::CopiedAgain | Consequence::MergedInPlace => {
            (Tone::Bad, t("Copied again"), t("The rows at the destination are removed, and copied anew."))
        }
        Consequence::OtherOperations => {
            (Tone::Accent, t("Other operations"), t("They apply to the changes that have yet to arrive."))
        }
        Consequence::Removed => (Tone::Warn, t("Removed"), t("It stays at the destination, and no longer follows.")),
        Consequence::Whole => (Tone::Accent, t("Selected whole"), t("Tables that it gains later will arrive too.")),
        Consequence::NoLongerWhole => {
            (Tone::Accent, t("No longer whole"), t("Tables that it gains later will not arrive."))
        }
    }
}

fn group(alike: &[ObjectChange]) -> Option<AnyView> {
    let (tone, heading, explanation) = words(alike.first()?.consequence);
    let line = |change: &ObjectChange| match change.source() {
        source if source == change.destination => source,
        source => format!("{source} → {}", change.destination),
    };
    let (count, list) = (format::count(alike.len() as u64), list(alike.iter().map(line)));
    let group = view! {
        <div class="flex flex-col gap-1" role="group" aria-label=heading>
            <h3 class=format!("font-medium {}", tone.text())>{heading} " · " {count}</h3>
            <p class="text-muted">{explanation}</p>
            {list}
        </div>
    };
    Some(group.into_any())
}

fn list(lines: impl ExactSizeIterator<Item = String>) -> Option<AnyView> {
    let count = Some(lines.len()).filter(|count| *count != 0)?;
    let more = |rest: usize| tf!("and {count} more", count = format::count(rest as u64));
    let lines = lines.take(LINES_SHOWN).chain((count > LINES_SHOWN).then(|| more(count - LINES_SHOWN)));
    let lines = lines.map(|line| view! { <li>{line}</li> }).collect_view();
    Some(view! { <ul class="name-list" tabindex="0">{lines}</ul> }.into_any())
}

fn finding(finding: Finding, accepted: RwSignal<Vec<Check>>) -> AnyView {
    let Finding { check, outcome, found, details, remedy, sql, risk } = finding;
    let accept = move |event| match event_target_checked(&event) {
        true => accepted.write().push(check),
        false => accepted.write().retain(|other| *other != check),
    };
    let acceptance = (outcome == Outcome::Alert).then(|| {
        view! {
            <label class="mt-1 flex items-start gap-2">
                <input type="checkbox" class="mt-1 flex-none" on:change=accept />
                <span><span class="font-medium">{t("Accept the risk.")}</span> " " {risk.as_deref().map(told)}</span>
            </label>
        }
    });
    let tone = if outcome == Outcome::Alert { Tone::Warn } else { Tone::Bad };
    view! {
        <Notice tone>
            <p class="font-medium">{told(check.title())}</p>
            <p>{told(&found)}</p>
            {list(details.iter().map(|line| told(line)))}
            {remedy.map(|remedy| view! { <p class="whitespace-pre-wrap">{told(&remedy)}</p> })}
            {sql.map(|text| view! { <CodeBlock text /> })}
            {acceptance}
        </Notice>
    }
    .into_any()
}
