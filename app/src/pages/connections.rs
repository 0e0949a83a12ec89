//! The saved connections: who uses each, and whether it works.

use std::time::Duration;

use leptos::prelude::*;
use penstock_model::console::{ConnectionForm, ConnectionUse, SavedConnection, TaskLink};

use super::access::may_change;
use crate::api::operations::{list_connection_uses, test_connection};
use crate::components::{
    ANY_KIND, Dialog, EmptyState, Icon, Notice, PageHeader, RefusalNotice, SaveConnectionDialog, Tone, load,
};
use crate::language::{t, tf};
use crate::remote::{Live, Request, ask};
use crate::{api, format, paths};

const TASKS_NAMED: usize = 3;

#[derive(Clone)]
enum Question {
    Add,
    Edit(SavedConnection),
    Delete(SavedConnection),
}

#[component]
pub fn Connections() -> impl IntoView {
    load(paths::task_id(), |_| ask(list_connection_uses()), |saved| view! { <Page saved /> }.into_any())
}

#[component]
fn Page(saved: Vec<ConnectionUse>) -> impl IntoView {
    let (live, question) = (Live::new(saved, Duration::from_secs(10), list_connection_uses), RwSignal::new(None));
    let (on_saved, on_close) = (live.refresh, Callback::new(move |()| question.set(None)));
    let dialog = move |question| match question {
        Question::Add => {
            let form = ConnectionForm::default();
            view! { <SaveConnectionDialog form kinds=ANY_KIND task=None on_saved on_close /> }.into_any()
        }
        Question::Edit(SavedConnection { id, name, form }) => {
            let replaces = (id, name);
            view! { <SaveConnectionDialog form kinds=ANY_KIND task=None replaces on_saved on_close /> }.into_any()
        }
        Question::Delete(connection) => view! { <DeleteDialog connection on_saved on_close /> }.into_any(),
    };
    let subtitle = t("Servers to pick in the wizard. Their passwords are stored encrypted.");
    view! {
        <PageHeader title=t("Connections") subtitle>
            <Show when=may_change>
                <button type="button" class="button primary" on:click=move |_| question.set(Some(Question::Add))>
                    {Icon::Plus.view()}
                    {t("New connection")}
                </button>
            </Show>
        </PageHeader>
        <RefusalNotice refusal=live.stale />
        <Show when=move || !live.value.read().is_empty() fallback=Empty>
            <div class="card overflow-x-auto">
                <table class="data">
                    <thead>
                        <tr>
                            <th class="w-1/5">{t("Name")}</th>
                            <th>{t("Server")}</th>
                            <th class="w-1/5">{t("Used by")}</th>
                            {may_change().then(|| view! { <th class="figure w-0">{t("Actions")}</th> })}
                        </tr>
                    </thead>
                    <tbody>
                        <For each=move || live.value.get() key=|saved| saved.connection.id let:first>
                            <Row first live question />
                        </For>
                    </tbody>
                </table>
            </div>
        </Show>
        {move || question.get().map(dialog)}
    }
}

#[component]
fn Row(first: ConnectionUse, live: Live<Vec<ConnectionUse>>, question: RwSignal<Option<Question>>) -> impl IntoView {
    let id = first.connection.id;
    let saved = Memo::new(move |last: Option<&ConnectionUse>| {
        live.value.read().iter().find(|it| it.connection.id == id).or(last).unwrap_or(&first).clone()
    });
    let (request, reached) = (Request::default(), RwSignal::new(None));
    // A verdict holds only for the details that were tested.
    let tested = RwSignal::new(None);
    let is_tested = move || tested.get() == Some(saved.get().connection.form) && !request.pending();
    let test = move |_| {
        tested.set(Some(saved.get_untracked().connection.form));
        reached.set(None);
        request.send(async move {
            reached.try_set(Some(ask(test_connection(id)).await?));
            Ok(())
        });
    };
    let success = move || {
        let text = match reached.get()? {
            server if server.encrypted => tf!("Connected to {product}, with TLS.", product = server.product),
            server => tf!("Connected to {product}, without TLS.", product = server.product),
        };
        Some(view! { <Notice tone=Tone::Good>{text}</Notice> })
    };
    let asks = move |label: &'static str, icon: Icon, about: fn(SavedConnection) -> Question| {
        let click = move |_| question.set(Some(about(saved.get_untracked().connection)));
        view! {
            <button type="button" class="button small plain" title=label aria-label=label on:click=click>
                {icon.view()}
            </button>
        }
    };
    let actions = may_change().then(|| {
        view! {
            <td>
                <div class="flex justify-end">
                    <button type="button" class="button small mr-1.5" on:click=test>
                        {move || if request.pending() { Icon::Spinner } else { Icon::Pulse }.view()}
                        {t("Test connection")}
                    </button>
                    {asks(t("Edit"), Icon::Pencil, Question::Edit)}
                    {asks(t("Delete"), Icon::Trash, Question::Delete)}
                </div>
            </td>
        }
    });
    view! {
        <tr>{move || cells(saved.get())} {actions}</tr>
        <Show when=is_tested>
            <tr class="verdict">
                <td colspan="4">{success} <RefusalNotice refusal=move || request.refusal() /></td>
            </tr>
        </Show>
    }
}

fn cells(ConnectionUse { connection, tasks }: ConnectionUse) -> AnyView {
    let SavedConnection { name, form, .. } = connection;
    let instance = form.instance.as_ref().map(|instance| format!(", {}", format::instance(instance)));
    let kind = format!("{}{}", format::database_type(form.kind, form.polardbx), instance.unwrap_or_default());
    let link = |task: &TaskLink| {
        view! { <li><a class="link wrapping" href=paths::task(&task.id)>{format::task_name(&task.name)}</a></li> }
    };
    let named = tasks.iter().take(TASKS_NAMED).map(link).collect_view();
    let rest = match tasks.len() {
        0 => Some(t("No task").into()),
        count => (count > TASKS_NAMED).then(|| tf!("and {count} more", count = count - TASKS_NAMED)),
    };
    let rest = rest.map(|text| view! { <li class="text-muted">{text}</li> });
    let account = format!("{}@{}", form.user, form.address());
    let details = format!("{kind} · TLS: {}", format::tls(form.tls.mode));
    view! {
        <td class="font-medium wrap-anywhere">{name}</td>
        <td class="wrap-anywhere">{account} <p class="text-xs text-muted">{details}</p></td>
        <td><ul class="text-xs leading-5">{named} {rest}</ul></td>
    }
    .into_any()
}

#[component]
fn DeleteDialog(connection: SavedConnection, on_saved: Callback<()>, on_close: Callback<()>) -> impl IntoView {
    let (id, title, request) = (connection.id, tf!("Delete {name}?", name = connection.name), Request::default());
    let delete = move || {
        request.send(async move {
            ask(api::delete_connection(id)).await?;
            on_saved.try_run(());
            on_close.try_run(());
            Ok(())
        });
    };
    view! {
        <Dialog title action=t("Delete connection") danger=true request on_confirm=delete on_close>
            <p>{t("Batch jobs use it by its name. Other tasks keep their own copy, and are not affected.")}</p>
        </Dialog>
    }
}

#[component]
fn Empty() -> impl IntoView {
    let advice = t("Choose New connection, or Save as… in the wizard, to type a server's details only once.");
    view! { <EmptyState icon=Icon::Database title=t("No saved connections") advice /> }
}
