//! Tokens for the REST API, and access keys for DTS's OpenAPI.

use std::time::Duration;

use leptos::prelude::*;
use penstock_model::console::access::{Credential, CredentialKind, NewCredential, Role};

use super::may_change;
use super::parts::{bound, confirmation, icon_button, role_name, then_close};
use crate::api::access as api;
use crate::components::{
    CodeBlock, Dialog, EmptyState, Icon, PageHeader, RefusalNotice, Section, Select, TextField, load,
};
use crate::language::{t, tf};
use crate::remote::{Live, Request, ask};
use crate::{format, paths};

#[derive(Clone)]
enum Question {
    Make(CredentialKind),
    Revoke(Credential),
}

type Made = RwSignal<Option<(CredentialKind, NewCredential)>>;

#[component]
pub fn Credentials() -> impl IntoView {
    load(paths::task_id(), |_| ask(api::list_credentials()), |first| view! { <Page first /> }.into_any())
}

#[component]
fn Page(first: Vec<Credential>) -> impl IntoView {
    let (live, question) = (Live::new(first, Duration::from_secs(10), api::list_credentials), RwSignal::new(None));
    let made: Made = RwSignal::new(None);
    let close = Callback::new(move |()| {
        question.set(None);
        live.refresh();
    });
    let make = move |kind, class, label| {
        view! {
            <button type="button" class=class on:click=move |_| question.set(Some(Question::Make(kind)))>
                {Icon::Plus.view()}
                {label}
            </button>
        }
    };
    let actions = may_change().then(|| {
        (
            make(CredentialKind::AccessKey, "button", t("New access key")),
            make(CredentialKind::Token, "button primary", t("New token")),
        )
    });
    let empty = || {
        let advice = t("A token opens the REST API. An access key is for scripts written for Alibaba Cloud's DTS SDK.");
        view! { <EmptyState icon=Icon::Key title=t("No tokens or keys yet") advice /> }
    };
    view! {
        <PageHeader title=t("API") subtitle=t("Scripts can do all that the console does.")>
            <a class="button" rel="external" href=paths::API_REFERENCE>{t("API reference")}</a>
            {actions}
        </PageHeader>
        <RefusalNotice refusal=live.stale />
        {move || made.get().map(secret)}
        <Show when=move || !live.value.read().is_empty() fallback=empty>
            <div class="card overflow-x-auto">
                <table class="data">
                    <thead>
                        <tr>
                            <th>{t("Name")}</th>
                            <th>{t("For")}</th>
                            <th>{t("Role")}</th>
                            <th>{t("Made by")}</th>
                            <th>{t("Added on")}</th>
                            <th>{t("Last used")}</th>
                            {may_change().then(|| view! { <th class="figure">{t("Actions")}</th> })}
                        </tr>
                    </thead>
                    <tbody>
                        <For
                            each=move || live.value.get()
                            key=|it| (it.id.clone(), it.role as u8, it.used_at_ms)
                            children=move |credential| row(credential, question)
                        />
                    </tbody>
                </table>
            </div>
        </Show>
        {move || question.get().map(|question| dialog(question, made, close))}
    }
}

fn secret((kind, NewCredential { id, secret }): (CredentialKind, NewCredential)) -> AnyView {
    let (title, id) = match kind {
        CredentialKind::Token => (t("The new token"), None),
        CredentialKind::AccessKey => (t("The new access key"), Some(id)),
    };
    let id = id.map(|text| view! { <p class="font-medium">"AccessKeyId"</p> <CodeBlock text /> <p class="font-medium">"AccessKeySecret"</p> });
    view! { <Section title hint=t("Copy it now. It is not shown again.")>{id} <CodeBlock text=secret /></Section> }
        .into_any()
}

fn row(credential: Credential, asked: RwSignal<Option<Question>>) -> AnyView {
    let Credential { id, kind, name, role, maker, created_at_ms, used_at_ms } = credential.clone();
    let revoke = icon_button(Icon::Trash, t("Revoke"), move || asked.set(Some(Question::Revoke(credential.clone()))));
    view! {
        <tr>
            <td>
                <p class="font-medium wrap-anywhere">{name}</p>
                <code class="text-xs text-muted">{id}</code>
            </td>
            <td>{if kind == CredentialKind::Token { t("REST API") } else { t("DTS OpenAPI") }}</td>
            <td>{role_name(role)}</td>
            <td class="wrap-anywhere">{maker.unwrap_or(format::NOTHING.into())}</td>
            <td>{format::time(created_at_ms)}</td>
            <td>{used_at_ms.map_or(format::NOTHING.into(), format::time)}</td>
            {may_change().then(|| view! { <td class="figure">{revoke}</td> })}
        </tr>
    }
    .into_any()
}

fn dialog(question: Question, made: Made, on_close: Callback<()>) -> AnyView {
    let kind = match question {
        Question::Make(kind) => kind,
        Question::Revoke(Credential { id, name, .. }) => {
            let words =
                (tf!("Revoke {name}?", name = name), t("Scripts that use it are refused from now on."), t("Revoke"));
            return confirmation(words, true, on_close, move || {
                made.update(|made| drop(made.take_if(|(_, new)| new.id == id)));
                ask(api::revoke_credential(id.clone()))
            });
        }
    };
    let (request, name, role) = (Request::default(), RwSignal::new(String::new()), RwSignal::new(Role::ReadOnly));
    let on_confirm = then_close(request, on_close, move || {
        let making = ask(api::make_credential(kind, name.get_untracked(), role.get_untracked()));
        async move { making.await.map(|new| drop(made.try_set(Some((kind, new))))) }
    });
    let roles = [Role::ReadOnly, Role::Admin].map(|role| (role, role_name(role).to_owned())).to_vec();
    let title = if kind == CredentialKind::Token { t("New token") } else { t("New access key") };
    view! {
        <Dialog title action=t("Make it") request on_confirm on_close>
            <TextField label=t("Name") field="name" hint=t("What it is for. The audit trail shows it.") value=bound(name) request />
            <Select label=t("Role") id="role" options=roles value=bound(role) />
            <p class="text-muted">{t("It can do no more than you can, and is deleted with your user.")}</p>
        </Dialog>
    }
    .into_any()
}
