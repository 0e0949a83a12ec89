//! The dialogs that change a consumer group.

use leptos::prelude::*;
use penstock_model::TopicStatus;

use crate::components::{Dialog, TextField};
use crate::language::{t, tf};
use crate::remote::{Request, ask};
use crate::{api, format};

#[derive(Clone, PartialEq, Eq)]
pub enum Question {
    Add,
    Reset(String),
    Password(String),
    Delete(String),
}

#[component]
pub fn QuestionDialog(
    id: StoredValue<String>,
    asked: Question,
    question: RwSignal<Option<Question>>,
    topic: RwSignal<TopicStatus>,
    refresh: Callback<()>,
) -> impl IntoView {
    let oldest = topic.read_untracked().range.as_ref().map(|range| format::time(range.first_at_ms));
    let ([name, user, password], time) =
        ([(); 3].map(|()| RwSignal::new(String::new())), RwSignal::new(oldest.unwrap_or_default()));
    let request = Request::default();
    let line = move |label, field: &'static str, text: RwSignal<String>, kind, hint| {
        view! { <TextField label field value=(text.into(), text.into()) request kind hint /> }.into_any()
    };
    let secret = move |hint| line(t("Password"), "group.password", password, "password", hint);
    let (title, action, fields) = match &asked {
        Question::Add => (
            t("New group").into(),
            t("Add group"),
            vec![
                line(t("Group id"), "group.id", name, "text", t("The consumers' group.id.")),
                line(t("User"), "group.user", user, "text", t("Consumers sign in as USER-GROUP.")),
                secret(t("It is never shown again.")),
            ],
        ),
        Question::Reset(group) => (
            tf!("Move {group} to a time", group = group),
            t("Reset position"),
            vec![line(
                t("Time (UTC)"),
                "group.time",
                time,
                "text",
                t("Stop its consumers first. They go on with the first transaction of that time or later."),
            )],
        ),
        Question::Password(group) => (
            tf!("New password for {group}", group = group),
            t("Change password"),
            vec![secret(t("Its consumers are cut off until they have it. Its position stays."))],
        ),
        Question::Delete(group) => (
            tf!("Delete {name}?", name = group),
            t("Delete group"),
            vec![view! { <p>{t("Its consumers are cut off, and its position is lost.")}</p> }.into_any()],
        ),
    };
    let danger = matches!(asked, Question::Delete(_));
    let on_confirm = move || {
        let (id, asked, [name, user, password, time]) =
            (id.get_value(), asked.clone(), [name, user, password, time].map(|it| it.get_untracked()));
        request.send(async move {
            match asked {
                Question::Add => ask(api::tracking::add_group(id, name, user, password)).await,
                Question::Reset(group) => ask(api::tracking::reset_group(id, group, time)).await,
                Question::Password(group) => ask(api::tracking::set_group_password(id, group, password)).await,
                Question::Delete(group) => ask(api::tracking::delete_group(id, group)).await,
            }?;
            refresh.try_run(());
            question.try_set(None);
            Ok(())
        });
    };
    view! { <Dialog title action danger request on_confirm on_close=move || question.set(None)>{fields}</Dialog> }
}
