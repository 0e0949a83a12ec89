//! The consumer groups, and how far behind each is.

use leptos::prelude::*;
use penstock_model::{GroupStatus, Standing, TopicStatus};

use super::questions::{Question, QuestionDialog};
use crate::components::{Icon, Notice, Tone};
use crate::format;
use crate::language::{t, tf};
use crate::pages::access::may_change;

#[component]
pub fn Groups(id: StoredValue<String>, topic: RwSignal<TopicStatus>, refresh: Callback<()>) -> impl IntoView {
    let (question, ids) =
        (RwSignal::new(None), Memo::new(move |_| Vec::from_iter(topic.read().groups.iter().map(|it| it.id.clone()))));
    let standings =
        Memo::new(move |_| Vec::from_iter(topic.read().groups.iter().map(|it| (it.id.clone(), it.standing))));
    let warning = |(group, standing): (String, Standing)| {
        let (tone, text) = match standing {
            Standing::Safe => return None,
            Standing::AtRisk => (
                Tone::Warn,
                tf!(
                    "{group} is about to fall out of the data range. Let it catch up, or raise the retention.",
                    group = group
                ),
            ),
            Standing::OutOfRange => (
                Tone::Bad,
                tf!(
                    "{group} has fallen out of the data range, and has missed records. Reset its position.",
                    group = group
                ),
            ),
        };
        Some(view! { <Notice tone>{text}</Notice> })
    };
    let row = move |name: String| {
        let name = StoredValue::new(name);
        let group = Memo::new(move |_| {
            topic.read().groups.iter().find(|it| it.id == *name.read_value()).cloned().unwrap_or_default()
        });
        let cell = move |text: fn(&GroupStatus) -> Option<String>| {
            move || text(&group.read()).unwrap_or(format::NOTHING.into())
        };
        let action = move |label: &'static str, icon: Icon, asked: fn(String) -> Question| {
            let ask = move |_| question.set(Some(asked(name.get_value())));
            view! { <button type="button" class="button small plain" title=label aria-label=label on:click=ask>{icon.view()}</button> }
        };
        let actions = may_change().then(|| {
            view! {
                <td>
                    <div class="flex justify-end">
                        {action(t("Reset position"), Icon::History, Question::Reset)}
                        {action(t("Change password"), Icon::Key, Question::Password)}
                        {action(t("Delete group"), Icon::Trash, Question::Delete)}
                    </div>
                </td>
            }
        });
        view! {
            <tr>
                <td class="font-medium wrap-anywhere">{name.get_value()}</td>
                <td class="wrap-anywhere">{cell(|it| Some(format!("{}-{}", it.user, it.id)))}</td>
                <td class="figure">{cell(|it| Some(it.connections.to_string()))}</td>
                <td class="whitespace-nowrap">{cell(|it| it.checkpoint_ms.map(format::time))}</td>
                <td class="figure">{cell(|it| Some(format::lag(it.delay_ms)))}</td>
                <td class="figure">{cell(|it| it.backlog.map(format::count))}</td>
                {actions}
            </tr>
        }
        .into_any()
    };
    let nothing = || view! { <p class="px-4 pb-3 text-muted">{t("Nobody can read the topic yet. Add a group for each application.")}</p> };
    let add = move |_| question.set(Some(Question::Add));
    view! {
        {move || standings.get().into_iter().map(warning).collect_view()}
        <section class="card" aria-label=t("Consumer groups")>
            <div class="flex items-center justify-between px-4 pt-3 pb-1">
                <h2 class="font-semibold">{t("Consumer groups")}</h2>
                {may_change().then(|| view! { <button type="button" class="button small" on:click=add>{Icon::Plus.view()} {t("New group")}</button> })}
            </div>
            <Show when=move || !ids.read().is_empty() fallback=nothing>
                <div class="overflow-x-auto">
                    <table class="data">
                        <thead>
                            <tr>
                                <th>{t("Group id")}</th>
                                <th>{t("Signs in as")}</th>
                                <th class="figure">{t("Connections")}</th>
                                <th>{t("Checkpoint")}</th>
                                <th class="figure">{t("Delay")}</th>
                                <th class="figure">{t("Backlog")}</th>
                                {may_change().then(|| view! { <th class="figure">{t("Actions")}</th> })}
                            </tr>
                        </thead>
                        <tbody>{move || ids.get().into_iter().map(row).collect_view()}</tbody>
                    </table>
                </div>
            </Show>
        </section>
        {move || question.get().map(|asked| view! { <QuestionDialog id asked question topic refresh /> })}
    }
}
