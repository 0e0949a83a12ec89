//! Why the task has failed, or is trying again.

use leptos::prelude::*;
use penstock_model::console::TaskSummary;
use penstock_model::{Problem, Retry, TaskState};

use super::refusal::{RefusedRowLine, SkipDialog};
use crate::components::{ProblemNotice, Tone};
use crate::language::{t, tf};
use crate::pages::access::may_change;
use crate::pages::task_mapping;
use crate::{format, paths};

#[component]
pub fn Trouble(task: Memo<TaskSummary>, refresh: Callback<()>) -> impl IntoView {
    let asked = RwSignal::new(None);
    let (problem, retry) = (Memo::new(move |_| task.get().problem), Memo::new(move |_| task.get().retry));
    // The blocking item says the same, with its remedies.
    let is_told = move |problem: &Problem| task.read().ddl.blocking > 0 && problem.code == "destination-refused";
    let problem = Memo::new(move |_| problem.get().filter(|problem| !is_told(problem)));
    let retry = Memo::new(move |_| retry.get().filter(|retry| !is_told(&retry.problem)));
    let is_finished = move || task.read_untracked().state == TaskState::Finished;
    let failed = move |problem: Problem| {
        if is_finished() {
            return view! { <ProblemNotice problem heading=t("The objects could not be tried again") /> }.into_any();
        }
        let mend = (task_mapping::mends(&problem) && may_change()).then(|| {
            let href = paths::task_mapping(&task.read_untracked().id);
            view! { <a class="link self-start" href=href>{t("Change the column's type, or allow rounding")}</a> }
        });
        view! {
            <ProblemNotice problem heading=t("The task has failed")>
                <RefusedRowLine task asked />
                <p class="text-muted">{t("Once the cause is mended, Resume goes on from the last checkpoint.")}</p>
                {mend}
            </ProblemNotice>
        }
        .into_any()
    };
    let retrying = move |retry| retrying(retry, is_finished(), view! { <RefusedRowLine task asked /> }.into_any());
    let dialog = move |row| {
        view! { <SkipDialog id=task.read_untracked().id.clone() row refresh on_close=move || asked.set(None) /> }
    };
    (move || problem.get().map(failed), move || retry.get().map(retrying), move || asked.get().map(dialog))
}

/// Unless `task_lives_on`, giving up fails the task.
pub(super) fn retrying(
    Retry { problem, attempt, gives_up_at_ms }: Retry,
    task_lives_on: bool,
    more: AnyView,
) -> AnyView {
    let time = format::time(gives_up_at_ms);
    let outlook = match task_lives_on {
        true => tf!("Attempt {attempt}. Unless this clears, it gives up at {time}.", attempt = attempt, time = time),
        false => {
            tf!("Attempt {attempt}. Unless this clears, the task fails at {time}.", attempt = attempt, time = time)
        }
    };
    view! {
        <ProblemNotice problem tone=Tone::Warn heading=t("The task is trying again")>
            {more}
            <p class="text-muted">{outlook}</p>
        </ProblemNotice>
    }
    .into_any()
}
