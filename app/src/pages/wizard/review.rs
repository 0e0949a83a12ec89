use leptos::prelude::*;
use penstock_model::console::{Command, FormPart, TaskSetup, WizardStep};
use penstock_model::{DatabaseKind, Phase};

use super::assessment::Assessment;
use super::autosave::Autosave;
use super::frame::{Frame, load_step};
use super::labels::{Classes, GroupAndTags};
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
    let (name, source) = (setup.form.connections.name.clone(), setup.form.source_kind());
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
    let saving = autosave.clone();
    view! {
        <Frame
            id=setup.id
            step=WizardStep::Review
            source
            reached=setup.reached
            subtitle=t("Nothing has been written to either server so far.")
            action=t("Start task")
            request
            autosave
            on_proceed=start
        >
            <Notice tone=Tone::Warn>
                <p class="font-medium">
                    {t("Nothing else should write to the destination's tables while the task runs.")}
                </p>
                <p>{t("Other writes make the two ends differ, and the stream may overwrite them.")}</p>
            </Notice>
            {imports}
            <Assessment task=task.clone() creates_schema />
            <fieldset class="flex flex-col gap-4" role="none" disabled=!may_change()>
                <Classes form />
                <Section title=t("Group and tags") hint=t("They organize the task list, and change nothing else.")>
                    <GroupAndTags form />
                </Section>
            </fieldset>
            <section class="card flex flex-col gap-3 p-4" aria-label=t("Settings")>
                <div class="flex flex-wrap items-center justify-between gap-3">
                    <h2 class="font-semibold wrap-anywhere">{name}</h2>
                    <TaskFile task autosave=saving />
                </div>
                <SettingsSummary form=setup.form ignored=setup.ignored without_labels=true />
            </section>
        </Frame>
    }
}
