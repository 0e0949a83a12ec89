//! Changes the column types of a paused or failed Oracle task.

use leptos::prelude::*;
use penstock_model::console::{Command, TableQuery, TaskDetail, TaskSetup};
use penstock_model::{DatabaseKind, Phase, Problem};

use crate::components::{
    Notice, PageHeader, ProblemNotice, RefusalNotice, SubmitButton, Tone, TypeMapping, load, on_submit, redirect,
};
use crate::language::t;
use crate::pages::access::may_change;
use crate::remote::{Request, ask, navigator};
use crate::{api, paths};

/// Whether another type, or rounding, is the remedy.
pub fn mends(problem: &Problem) -> bool {
    problem.code == "value-does-not-fit"
}

#[component]
pub fn TaskMapping() -> impl IntoView {
    let read = |id: String| async {
        Ok((ask(api::read_setup(id.clone())).await?, ask(api::read_task(id, TableQuery::default())).await?))
    };
    load(paths::task_id(), read, |(setup, detail): (TaskSetup, TaskDetail)| {
        if may_change() && Command::Resume.applies_to(setup.state) && setup.form.source_kind() == DatabaseKind::Oracle {
            return view! { <Page setup problem=detail.summary.problem.filter(mends) /> }.into_any();
        }
        redirect(paths::task(&setup.id))
    })
}

#[component]
fn Page(setup: TaskSetup, problem: Option<Problem>) -> impl IntoView {
    let (form, request, go) = (RwSignal::new(setup.form.mapping), Request::default(), navigator());
    let id = setup.id.clone();
    let save = move || {
        let (id, overrides) = (id.clone(), form.get_untracked().column_types);
        request.send(async move {
            ask(api::set_overrides(id.clone(), overrides)).await?;
            go(paths::task(&id));
            Ok(())
        });
    };
    let has = |phase| setup.form.objects.phases.contains(&phase);
    let effect = match (has(Phase::Schema), has(Phase::Full)) {
        (true, true) => t(
            "On Resume, a table whose types have changed is dropped at the destination and copied again. One that this \
             task did not create is left alone: alter it yourself first.",
        ),
        (true, false) => t("This task has no full copy to refill a table with, so only the rounding can be changed."),
        (false, _) => {
            t("This task does not create tables. Give the destination's column its new type before you resume.")
        }
    };
    let mention = problem.as_ref().map(|problem| problem.message.clone()).unwrap_or_default();
    view! {
        <PageHeader title=t("Edit column types") subtitle=setup.form.connections.name />
        {problem.map(|problem| view! { <ProblemNotice problem /> })}
        <form class="flex flex-col gap-4" novalidate on:submit=on_submit(save)>
            <TypeMapping task=setup.id.clone() form request mention />
            <Notice tone=Tone::Warn>{effect}</Notice>
            <div class="sticky bottom-0 -mb-6 flex flex-col gap-3 border-t border-line bg-page py-3">
                <RefusalNotice refusal=move || request.refusal() beside_fields=true />
                <div class="flex justify-end gap-2">
                    <a class="button" href=paths::task(&setup.id)>{t("Cancel")}</a>
                    <SubmitButton label=t("Save overrides") request />
                </div>
            </div>
        </form>
    }
}
