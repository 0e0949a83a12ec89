use leptos::prelude::*;
use penstock_model::console::{Command, FormPart, TaskKind, TaskSetup, WizardStep};
use penstock_model::{DatabaseKind, Phase};

use super::api_calls::ApiCalls;
use super::assessment::Assessment;
use super::autosave::Autosave;
use super::frame::{Frame, load_step};
use super::labels::{Classes, GroupAndTags, RunsOn};
use super::task_file::TaskFile;
use crate::components::{Notice, Section, SettingsSummary, Tone};
use crate::language::t;
use crate::pages::access::may_change;
use crate::remote::{Request, ask, navigator};
use crate::{api, paths};

#[component]
pub fn ReviewStep() -> impl IntoView {
    load_step(WizardStep::Review, |setup| view! { <Page setup /> }.into_any())
}

#[component]
fn Page(setup: TaskSetup) -> impl IntoView {
    let (form, request, go) = (RwSignal::new(setup.form.settings.clone()), Request::default(), navigator());
    let autosave = Autosave::watch(&setup.id, move || FormPart::Labels(form.read().labels()));
    let (id, saving) = (setup.id.clone(), autosave.clone());
    let start = move || {
        let (id, saving) = (id.clone(), saving.clone());
        request.send(async move {
            saving.flush().await?;
            ask(api::command_task(id.clone(), Command::Start)).await?;
            go(paths::task(&id));
            Ok(())
        });
    };
    let (name, kind, source) = (setup.form.connections.name.clone(), setup.form.kind, setup.form.source_kind());
    let (task, creates_schema) = (setup.id.clone(), setup.form.objects.phases.contains(&Phase::Schema));
    let imports = (source == DatabaseKind::Oracle && setup.form.objects.streams()).then(|| {
        view! {
            <Notice tone=Tone::Warn>
                <p class="font-medium">
                    {t("Hold back Data Pump imports into the selected tables while the task runs.")}
                </p>
                <p>{t("The rows that they load may be missed.")}</p>
            </Notice>
        }
    });
    let (saving, is_job) = (autosave.clone(), kind == TaskKind::Job);
    let (action, start_notice) = match (kind, setup.form.schedule()) {
        (TaskKind::Sync, _) => (t("Start task"), None),
        (TaskKind::Tracking, _) => {
            (t("Start task"), Some(t("Capture begins at once. Then add a consumer group on the task's page.")))
        }
        (_, Some(_)) => (
            t("Start the schedule"),
            Some(t("The first run comes at its time. Run now, on the task's page, starts one sooner.")),
        ),
        (_, None) => (t("Run the job"), Some(t("The job runs at once, beginning with its preSql."))),
    };
    let assessed = task.clone();
    let opening = match start_notice {
        Some(text) => view! { <Notice tone=Tone::Accent>{text}</Notice> }.into_any(),
        None => view! {
            <Notice tone=Tone::Warn>
                <p class="font-medium">
                    {t("Nothing else should write to the destination's tables while the task runs.")}
                </p>
                <p>{t("Other writes make the two ends differ, and the stream may overwrite them.")}</p>
            </Notice>
            {imports}
            <Assessment task=assessed creates_schema />
        }
        .into_any(),
    };
    view! {
        <Frame
            id=setup.id
            step=WizardStep::Review
            kind
            source
            reached=setup.reached
            subtitle=t("Nothing has been written to either server so far.")
            action
            request
            autosave
            on_proceed=start
        >
            {opening}
            <fieldset class="flex flex-col gap-4" role="none" disabled=!may_change()>
                {(!is_job && kind != TaskKind::Tracking).then(|| view! { <Classes form /> })}
                {(kind == TaskKind::Sync).then(|| view! { <RunsOn form namespace=setup.namespace /> })}
                <Section title=t("Group and tags") hint=t("They organize the task list, and change nothing else.")>
                    <GroupAndTags form />
                </Section>
            </fieldset>
            <section class="card flex flex-col gap-3 p-4" aria-label=t("Settings")>
                <div class="flex flex-wrap items-center justify-between gap-3">
                    <h2 class="mr-auto font-semibold wrap-anywhere">{name}</h2>
                    <ApiCalls task=task.clone() autosave=saving.clone() />
                    <TaskFile task is_job autosave=saving />
                </div>
                <SettingsSummary form=setup.form ignored=setup.ignored without_labels=true />
            </section>
        </Frame>
    }
}
