//! A job as a form or as JSON, checked while it is typed.

use leptos::prelude::*;
use penstock_model::Problem;
use penstock_model::console::{JobForm, JobPreview, Refusal, SavedConnection};

use super::super::editor::Editor;
use super::super::typing::answers;
use super::fields::Fields;
use crate::api;
use crate::components::{Notice, RefusalNotice, Section, Tone};
use crate::language::{t, told};
use crate::remote::{Request, ask};

#[component]
pub fn JobEditor(
    task: String,
    form: RwSignal<JobForm>,
    saved: Vec<SavedConnection>,
    request: Request,
) -> impl IntoView {
    let (task, saved, switching) = (StoredValue::new(task), StoredValue::new(saved), Request::default());
    let answer = answers(form.into(), move |job| api::runs::preview_job(task.get_value(), job));
    let preview = Memo::new(move |_| answer.get().filter(|(of, _)| *of == *form.read())?.1.ok());
    let is_script = Memo::new(move |_| form.read().script.is_some());
    let as_script = move |_| {
        form.update(|form| form.script = Some(form.text()));
        request.clear_field_error("job");
    };
    let as_fields = move |_| {
        let (task, job) = (task.get_value(), form.get_untracked());
        switching.send(async move {
            let fields = match job.text() == job.fields.script() {
                true => job.fields,
                false => ask(api::runs::preview_job(task, job)).await?.fields.ok_or_else(beyond_the_form)?,
            };
            form.try_update(|form| (form.fields, form.script) = (fields, None));
            request.clear_field_error("job");
            Ok(())
        });
    };
    view! {
        <div class="flex gap-1" role="group" aria-label=t("Edit as")>
            <button type="button" class="button toggle" aria-pressed=move || (!is_script.get()).to_string() on:click=as_fields>
                {t("Form")}
            </button>
            <button type="button" class="button toggle" aria-pressed=move || is_script.get().to_string() on:click=as_script>
                "JSON"
            </button>
        </div>
        <RefusalNotice refusal=move || switching.refusal().filter(|_| is_script.get()) />
        <Show when=move || is_script.get() fallback=move || view! { <Fields form saved=saved.get_value() request /> }>
            <Script form preview request />
        </Show>
        <Parameters form preview request />
    }
}

fn beyond_the_form() -> Refusal {
    Refusal::Problem(Problem {
        code: "beyond-the-form".into(),
        message: t("The form cannot hold all that this script says.").into(),
        remedy: t("Go on in JSON. The form takes a sound script for one table, without comments.").into(),
    })
}

#[component]
fn Script(form: RwSignal<JobForm>, preview: Memo<Option<JobPreview>>, request: Request) -> impl IntoView {
    let value = create_slice(form, JobForm::text, |form, text| form.script = Some(text));
    let mistake = Signal::derive(move || Some(preview.get()?.mistake?.mistake));
    let notices = move || {
        let notices = Some(preview.get()?.notices).filter(|notices| !notices.is_empty())?;
        let lines = notices.iter().map(|notice| view! { <p>{told(notice)}</p> }).collect_view();
        Some(view! { <Notice tone=Tone::Warn>{lines}</Notice> })
    };
    view! {
        <Section
            title=t("DataWorks or DataX script")
            hint=t("A datasource is a saved connection. Passwords in the script are not kept: a jdbcUrl takes that of the saved connection with its account.")
        >
            <div class="whole-script">
                <Editor label=t("Script") field=JobForm::SCRIPT_FIELD value mistake request placeholder="" />
            </div>
            {notices}
        </Section>
    }
}

#[component]
fn Parameters(form: RwSignal<JobForm>, preview: Memo<Option<JobPreview>>, request: Request) -> impl IntoView {
    let outcome = move || {
        Some(match preview.get()?.parameters? {
            Ok(values) => {
                let lines =
                    values.into_iter().map(|(name, value)| view! { <li><code>{name} " = " {value}</code></li> });
                view! { <ul class="text-xs wrap-anywhere" aria-label=t("Values now")>{lines.collect_view()}</ul> }
                    .into_any()
            }
            Err(_) if request.field_error(JobForm::PARAMETERS_FIELD).is_some() => return None,
            Err(message) => {
                view! { <p class="text-xs font-medium text-bad" role="alert">{told(&message)}</p> }.into_any()
            }
        })
    };
    view! {
        <Section
            title=t("Scheduling parameters")
            hint=t("The job uses one as ${name}. $bizdate is the day before the run's scheduled time, and needs no entry.")
        >
            <div class="short-texts">
                <Editor
                    label=t("Parameters, one to a line")
                    field=JobForm::PARAMETERS_FIELD
                    value=slice!(form.parameters)
                    mistake=None
                    request
                    placeholder="month=${yyyymm-1}"
                />
            </div>
            {outcome}
        </Section>
    }
}
