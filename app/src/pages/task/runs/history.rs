use leptos::prelude::*;
use penstock_model::console::{TaskKind, TaskSummary};
use penstock_model::{RunOutcome, RunPage, RunRecord, Trigger};

use crate::components::{Badge, Icon, Pager, run_look};
use crate::language::{t, tf, told};
use crate::pages::access::may_change;
use crate::remote::{Request, ask};
use crate::{api, format, paths};

#[component]
pub fn RunHistory(
    task: Memo<TaskSummary>,
    runs: RwSignal<RunPage>,
    page: RwSignal<usize>,
    request: Request,
    refresh: Callback<()>,
) -> impl IntoView {
    let (id, is_job) = task.with_untracked(|task| (StoredValue::new(task.id.clone()), task.kind == TaskKind::Job));
    let (total, can_run) = (Memo::new(move |_| runs.read().total), Memo::new(move |_| task.read().can_run_now()));
    let is_working = Memo::new(move |_| task.read().rows_per_second.is_some());
    let again = move |number: u64| {
        let run = move |_| {
            let asking = api::runs::run_now(id.get_value(), Some(number));
            request.send(async move {
                ask(asking).await?;
                page.try_set(0);
                refresh.try_run(());
                Ok(())
            });
        };
        view! {
            <td class="figure action">
                <button
                    type="button"
                    class="button small plain"
                    title=t("Run again for the same scheduled time")
                    aria-label=tf!("Run {number} again", number = number)
                    disabled=move || !can_run.get() || request.pending()
                    on:click=run
                >
                    {Icon::Retry.view()}
                </button>
            </td>
        }
    };
    let row = move |(run, scheduled_at): (RunRecord, String)| {
        let ((tone, icon, text), has_run) = (run_look(&run, is_working.get()), run.outcome != RunOutcome::Missed);
        let figure = |text: String| if has_run { text } else { format::NOTHING.into() };
        let trigger = match run.trigger {
            Trigger::Schedule => "",
            Trigger::MadeUp => t("made up"),
            Trigger::Manual => t("by hand"),
        };
        let dirty = is_job.then(|| {
            let (count, href) = (format::count(run.tally.dirty_rows), paths::dirty_rows(&id.read_value(), &run.number.to_string()));
            let cell = match run.tally.dirty_rows > 0 && may_change() {
                true => view! {
                    <a class="link inline-flex items-center gap-1" href=href download="" title=t("Download the dirty rows")>
                        {Icon::Download.view()}
                        {count}
                    </a>
                }
                .into_any(),
                false => figure(count).into_any(),
            };
            view! { <td class="figure">{cell}</td> }
        });
        let details = run.problem().map_or_else(|| run.tally.databases.join(", "), |problem| told(&problem.message));
        view! {
            <tr>
                <td class="text-muted">{run.number}</td>
                <td class="whitespace-nowrap">{scheduled_at} " " <span class="text-xs text-muted">{trigger}</span></td>
                <td><Badge tone icon text /></td>
                <td class="figure">{figure(format::count(run.tally.rows))}</td>
                {dirty}
                <td class="figure">{figure(format::lag(Some(run.duration_ms)))}</td>
                <td class="min-w-48 text-xs wrap-anywhere">{details}</td>
                {(is_job && may_change()).then(|| again(run.number))}
            </tr>
        }
        .into_any()
    };
    let nothing =
        || view! { <p class="px-4 pb-3 text-muted">{t("No run yet. Wait for its time, or choose Run now.")}</p> };
    let has_any = move || total.get() > 0;
    view! {
        <section class="card" aria-label=t("History")>
            <h2 class="px-4 pt-3 pb-1 font-semibold">
                {t("History")}
                " "
                <span class="font-normal text-muted">{move || format::count(total.get() as u64)}</span>
            </h2>
            <Show when=has_any fallback=nothing>
                <div class="overflow-x-auto">
                    <table class="data">
                        <thead>
                            <tr>
                                <th class="w-12">{t("Run")}</th>
                                <th class="w-64">{t("Scheduled for")}</th>
                                <th class="w-28">{t("Outcome")}</th>
                                <th class="figure w-24">{t("Rows")}</th>
                                {is_job.then(|| view! { <th class="figure w-24">{t("Dirty rows")}</th> })}
                                <th class="figure w-24">{t("Duration")}</th>
                                <th>{t("Details")}</th>
                                {(is_job && may_change()).then(|| view! { <th class="figure w-12">{t("Actions")}</th> })}
                            </tr>
                        </thead>
                        <tbody>{move || runs.get().runs.into_iter().map(row).collect_view()}</tbody>
                    </table>
                </div>
            </Show>
            <Pager page=(page.into(), page.into()) pages=move || total.get().div_ceil(RunPage::SIZE) />
        </section>
    }
}
