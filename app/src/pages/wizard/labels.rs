//! A task's instance class, place, resource group and tags.

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;
use penstock_model::console::SettingsForm;
use penstock_model::{FieldError, InstanceClass, Placement};

use super::words;
use crate::api;
use crate::components::{Choice, Icon, Section, keep_from_submitting};
use crate::language::{t, tf, told};
use crate::remote::ask;

/// The second is that of Chinese keyboards.
const COMMAS: [char; 2] = [',', '，'];

#[component]
pub fn Classes(form: RwSignal<SettingsForm>) -> impl IntoView {
    let chosen = Memo::new(move |_| form.read().class);
    let card = move |class: InstanceClass| {
        let limits = words::class_limits(class).map(|limit| view! { <span>{limit}</span> });
        view! {
            <label class="class-card">
                <input
                    type="radio"
                    name="class"
                    autocomplete="off"
                    checked=chosen.get_untracked() == class
                    prop:checked=move || chosen.get() == class
                    on:change=move |_| form.write().class = class
                    on:keydown=keep_from_submitting
                />
                <b>{words::class(class)}</b>
                {limits}
            </label>
        }
    };
    view! {
        <Section title=t("Instance class") hint=t("A preset that caps the task's workers, rate and memory.")>
            <div class="class-cards">{InstanceClass::ALL.map(card)}</div>
        </Section>
    }
}

/// Shown where there is a choice, or one to take back.
#[component]
pub fn RunsOn(form: RwSignal<SettingsForm>, namespace: Option<String>) -> impl IntoView {
    let choice = move |placement: Placement, explanation| {
        let (checked, title) = (Signal::derive(move || form.read().runs_on == placement), words::placement(placement));
        view! { <Choice kind="radio" title explanation checked on_change=move || form.write().runs_on = placement /> }
    };
    (namespace.is_some() || form.read_untracked().runs_on == Placement::Kubernetes).then(|| {
        let remark = match namespace {
            Some(name) => tf!("Pods are created in the namespace {name}.", name = name),
            None => t("This server has no Kubernetes cluster. Let the task run in the server.").into(),
        };
        view! {
            <Section title=t("Where it runs") hint=t("It can be moved later, and goes on from its checkpoint.")>
                {choice(Placement::Server, t("It shares this machine with the other tasks."))}
                {choice(Placement::Kubernetes, t("In a pod of its own, sized by its instance class. It goes on while this server is down."))}
                <p class="text-xs text-muted">{remark}</p>
            </Section>
        }
    })
}

#[component]
pub fn GroupAndTags(form: RwSignal<SettingsForm>) -> impl IntoView {
    let errors = Memo::new(move |_| form.read().labels().field_errors());
    view! {
        <div class="grid items-start gap-x-12 gap-y-4 md:grid-cols-2">
            <Group form errors />
            <Tags form errors />
        </div>
    }
}

fn is_faulty(errors: Memo<Vec<FieldError>>, field: &'static str) -> impl Fn() -> String {
    move || errors.read().iter().any(|error| error.field.starts_with(field)).to_string()
}

/// The field's error, or else its hint.
fn remark(errors: Memo<Vec<FieldError>>, field: &'static str, hint: &'static str) -> AnyView {
    let error = Memo::new(move |_| errors.get().into_iter().find(|error| error.field.starts_with(field)));
    let class = move || if error.read().is_some() { "text-xs font-medium text-bad" } else { "text-xs text-muted" };
    let text = move || error.get().map_or_else(|| hint.into(), |error| told(&error.message));
    view! { <p id=format!("{field}-remark") class=class>{text}</p> }.into_any()
}

#[component]
fn Group(form: RwSignal<SettingsForm>, errors: Memo<Vec<FieldError>>) -> impl IntoView {
    let (text, known) = (Memo::new(move |_| form.read().group.clone().unwrap_or_default()), RwSignal::new(Vec::new()));
    // They are only an aid, so a refusal leaves the list empty.
    Effect::new(move || {
        spawn_local(async move {
            known.try_set(ask(api::wizard::list_resource_groups()).await.unwrap_or_default());
        });
    });
    view! {
        <div class="flex min-w-0 flex-col gap-1">
            <label class="font-medium" for="group">{t("Resource group")}</label>
            <input
                id="group"
                class="input"
                list="known-groups"
                autocomplete="off"
                placeholder=t("None")
                value=text.get_untracked()
                prop:value=text
                aria-invalid=is_faulty(errors, "group")
                aria-describedby="group-remark"
                on:input=move |event| form.write().group = Some(event_target_value(&event))
                on:keydown=keep_from_submitting
            />
            <datalist id="known-groups">
                {move || known.get().into_iter().map(|name: String| view! { <option value=name /> }).collect_view()}
            </datalist>
            {remark(errors, "group", t("Choose one that other tasks are in, or type a new name."))}
        </div>
    }
}

#[component]
fn Tags(form: RwSignal<SettingsForm>, errors: Memo<Vec<FieldError>>) -> impl IntoView {
    let (tags, typed) = (Memo::new(move |_| form.read().tags.clone()), RwSignal::new(String::new()));
    // A field also loses the focus as its page closes.
    let add = move || {
        if let Some(text) = typed.try_update(std::mem::take).filter(|text| !text.is_empty()) {
            form.update(|form| add_tags(&mut form.tags, &text));
        }
    };
    let on_key = move |event: KeyboardEvent| match event.key().as_str() {
        _ if event.is_composing() => {}
        "Enter" | "," => {
            event.prevent_default();
            add();
        }
        "Backspace" if typed.read_untracked().is_empty() && !event.repeat() => drop(form.write().tags.pop()),
        _ => {}
    };
    let chip = move |tag: String| {
        let (label, text) = (tf!("Remove the tag {tag}", tag = tag), tag.clone());
        let remove = move |_| form.write().tags.retain(|other| *other != tag);
        view! {
            <span class="tag-chip">
                <span class="truncate">{text}</span>
                <button type="button" class="line-button" aria-label=label on:click=remove>{Icon::Close.view()}</button>
            </span>
        }
    };
    view! {
        <div class="flex min-w-0 flex-col gap-1">
            <label class="font-medium" for="tags">{t("Tags")}</label>
            <div class="tag-field">
                <For each=move || tags.get() key=String::clone children=chip />
                <input
                    id="tags"
                    autocomplete="off"
                    prop:value=typed
                    aria-invalid=is_faulty(errors, "tags")
                    aria-describedby="tags-remark"
                    on:input=move |event| typed.set(event_target_value(&event))
                    on:keydown=on_key
                    on:blur=move |_| add()
                />
            </div>
            {remark(errors, "tags", t("Enter or a comma ends a tag."))}
        </div>
    }
}

fn add_tags(tags: &mut Vec<String>, text: &str) {
    for tag in text.split(COMMAS).map(str::trim).filter(|tag| !tag.is_empty()) {
        if tags.iter().all(|other| other != tag) {
            tags.push(tag.into());
        }
    }
}
