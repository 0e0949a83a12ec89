use std::time::Duration;

use leptos::prelude::*;
use penstock_model::alerts::Contact;
use penstock_model::console::access::SavedContact;

use super::contact_dialog::{ContactDialog, kind_name, sent_badge};
use super::may_change;
use super::parts::{confirmation, icon_button};
use crate::api::access as api;
use crate::components::{EmptyState, Icon, PageHeader, RefusalNotice, load};
use crate::language::{t, tf};
use crate::remote::{Live, Request, ask};
use crate::{format, paths};

#[derive(Clone)]
enum Question {
    Edit(Option<Box<SavedContact>>),
    Delete(String),
}

/// The test buttons of a list of contacts.
#[derive(Clone, Copy, Default)]
pub struct Tester {
    pub request: Request,
    /// The latest contact's name, and whether it got the alert.
    latest: RwSignal<(String, bool)>,
}

impl Tester {
    pub fn button(self, contact: Contact) -> AnyView {
        let name = contact.name.clone();
        let test = move |_| {
            let contact = contact.clone();
            self.latest.set((contact.name.clone(), false));
            self.request.send(async move {
                ask(api::test_contact(contact, true)).await?;
                self.latest.try_update(|(_, has_arrived)| *has_arrived = true);
                Ok(())
            });
        };
        let state = move || match self.latest.get() {
            (latest, true) if latest == name => Some(sent_badge()),
            (latest, false) if latest == name && self.request.pending() => Some(Icon::Spinner.view().into_any()),
            _ => None,
        };
        view! {
            <span class="mr-1 flex items-center" role="status">{state}</span>
            <button type="button" class="button small" disabled=move || self.request.pending() on:click=test>
                {t("Send a test")}
            </button>
        }
        .into_any()
    }
}

#[component]
pub fn Contacts() -> impl IntoView {
    load(paths::task_id(), |_| ask(api::list_contacts()), |first| view! { <Page first /> }.into_any())
}

#[component]
fn Page(first: Vec<SavedContact>) -> impl IntoView {
    let live = Live::new(first, Duration::from_secs(10), api::list_contacts);
    let (question, tester) = (RwSignal::new(None), Tester::default());
    let on_close = Callback::new(move |()| question.set(None));
    let dialog = move |question| match question {
        Question::Edit(saved) => {
            let (saved, on_saved) = (saved.map(|saved| *saved), move |_: String| live.refresh());
            view! { <ContactDialog saved on_saved on_close /> }.into_any()
        }
        Question::Delete(name) => {
            let explanation = t("A contact that a task still alerts cannot be deleted.");
            confirmation(
                (tf!("Delete {name}?", name = name), explanation, t("Delete contact")),
                true,
                on_close,
                move || {
                    let name = name.clone();
                    async move { ask(api::delete_contact(name)).await.map(|()| live.refresh()) }
                },
            )
        }
    };
    let add = move || {
        view! {
            <button type="button" class="button primary" on:click=move |_| question.set(Some(Question::Edit(None)))>
                {Icon::Plus.view()}
                {t("New contact")}
            </button>
        }
    };
    let empty = || {
        let advice = t("Add a webhook or a mail server, then tick it under Alerts in a task's settings.");
        view! { <EmptyState icon=Icon::Bell title=t("No contacts yet") advice /> }
    };
    let rows = move || live.value.get().into_iter().map(|saved| row(saved, question, tester)).collect_view();
    view! {
        <PageHeader title=t("Alert contacts") subtitle=t("Who hears when a task fails, lags or recovers.")>
            {may_change().then(add)}
        </PageHeader>
        <RefusalNotice refusal=move || live.stale.get().or(tester.request.refusal()) />
        <Show when=move || !live.value.read().is_empty() fallback=empty>
            <div class="card overflow-x-auto">
                <table class="data">
                    <thead>
                        <tr>
                            <th>{t("Name")}</th>
                            <th>{t("Type")}</th>
                            <th>{t("Server")}</th>
                            <th>{t("Tasks")}</th>
                            {may_change().then(|| view! { <th class="figure">{t("Actions")}</th> })}
                        </tr>
                    </thead>
                    <tbody>{rows}</tbody>
                </table>
            </div>
        </Show>
        {move || question.get().map(dialog)}
    }
}

fn row(saved: SavedContact, asked: RwSignal<Option<Question>>, tester: Tester) -> AnyView {
    let button = |icon, label, question: Question| icon_button(icon, label, move || asked.set(Some(question.clone())));
    let SavedContact { contact, server, is_signed, tasks } = saved.clone();
    let actions = may_change().then(|| {
        view! {
            <td>
                <div class="flex items-center justify-end gap-1">
                    {tester.button(contact.clone())}
                    {button(Icon::Pencil, t("Change contact"), Question::Edit(Some(Box::new(saved))))}
                    {button(Icon::Trash, t("Delete"), Question::Delete(contact.name.clone()))}
                </div>
            </td>
        }
    });
    let remark = if is_signed { t("Signed").into() } else { contact.to.join(", ") };
    let tasks = if tasks.is_empty() { format::NOTHING.into() } else { tasks.join(", ") };
    view! {
        <tr>
            <td class="font-medium wrap-anywhere">{contact.name}</td>
            <td class="whitespace-nowrap">{kind_name(contact.kind)}</td>
            <td class="wrap-anywhere"><div>{server}</div> <div class="text-xs text-muted">{remark}</div></td>
            <td class="wrap-anywhere">{tasks}</td>
            {actions}
        </tr>
    }
    .into_any()
}
