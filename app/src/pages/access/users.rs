use std::time::Duration;

use leptos::prelude::*;
use penstock_model::console::access::{Role, UserSummary, UsersPage, Viewer};

use super::metrics_token::MetricsToken;
use super::parts::{NewPassword, bound, confirmation, icon_button, role_name, then_close};
use super::{may_change, viewer};
use crate::api::access as api;
use crate::components::{Dialog, EmptyState, Icon, Notice, PageHeader, RefusalNotice, Select, TextField, Tone, load};
use crate::language::{t, tf};
use crate::remote::{Live, Request, ask};
use crate::{format, paths};

#[derive(Clone)]
enum Question {
    Add,
    SetRole(String, Role),
    ResetPassword(String),
    Delete(String),
}

#[component]
pub fn Users() -> impl IntoView {
    load(paths::task_id(), |_| ask(api::list_users()), |first| view! { <Page first /> }.into_any())
}

#[component]
fn Page(first: UsersPage) -> impl IntoView {
    let (live, question) = (Live::new(first, Duration::from_secs(10), api::list_users), RwSignal::new(None));
    let close = Callback::new(move |()| {
        question.set(None);
        live.refresh();
    });
    let action = match viewer() {
        Viewer::BeforeSignIn => {
            view! { <a class="button primary" href=paths::SIGN_IN>{t("Set the admin password")}</a> }.into_any()
        }
        viewer if viewer.may_change() => view! {
            <button type="button" class="button primary" on:click=move |_| question.set(Some(Question::Add))>
                {Icon::Plus.view()}
                {t("New user")}
            </button>
        }
        .into_any(),
        _ => ().into_any(),
    };
    let is_off = (viewer() == Viewer::WithoutSignIn).then(|| {
        let text = t("This server runs with --no-sign-in. Users count only once it is started without that.");
        view! { <Notice tone=Tone::Warn>{text}</Notice> }
    });
    let empty = || {
        let advice = t("Everyone on this machine is an admin. The first user must be an admin too.");
        view! { <EmptyState icon=Icon::Users title=t("No users yet") advice /> }
    };
    view! {
        <PageHeader title=t("Users") subtitle=t("Admins can change everything. Read-only users can only look.")>
            {action}
        </PageHeader>
        {is_off}
        <RefusalNotice refusal=live.stale />
        <Show when=move || !live.value.read().users.is_empty() fallback=empty>
            <div class="card overflow-x-auto">
                <table class="data">
                    <thead>
                        <tr>
                            <th>{t("Name")}</th>
                            <th>{t("Role")}</th>
                            <th>{t("Added on")}</th>
                            <th>{t("Last sign-in")}</th>
                            {may_change().then(|| view! { <th class="figure">{t("Actions")}</th> })}
                        </tr>
                    </thead>
                    <tbody>
                        <For
                            each=move || live.value.get().users
                            key=|user| (user.name.clone(), user.role as u8, user.signed_in_at_ms)
                            children=move |user| row(user, question)
                        />
                    </tbody>
                </table>
            </div>
        </Show>
        <MetricsToken live />
        {move || question.get().map(|question| dialog(question, close))}
    }
}

fn row(
    UserSummary { name, role, created_at_ms, signed_in_at_ms }: UserSummary,
    asked: RwSignal<Option<Question>>,
) -> AnyView {
    let button = |icon, label, question: Question| icon_button(icon, label, move || asked.set(Some(question.clone())));
    let (other_role, change_role) = match role {
        Role::Admin => (Role::ReadOnly, t("Make read-only")),
        Role::ReadOnly => (Role::Admin, t("Make admin")),
    };
    // Each of these would sign them out in the middle of it.
    let actions = match viewer().name() == Some(name.as_str()) {
        true => view! { <a class="link" href=paths::ACCOUNT>{t("Your account")}</a> }.into_any(),
        false => (
            button(Icon::User, change_role, Question::SetRole(name.clone(), other_role)),
            button(Icon::Key, t("Reset password"), Question::ResetPassword(name.clone())),
            button(Icon::Trash, t("Delete"), Question::Delete(name.clone())),
        )
            .into_any(),
    };
    view! {
        <tr>
            <td class="font-medium wrap-anywhere">{name}</td>
            <td>{role_name(role)}</td>
            <td>{format::time(created_at_ms)}</td>
            <td>{signed_in_at_ms.map_or(format::NOTHING.into(), format::time)}</td>
            {may_change().then(|| view! { <td class="figure">{actions}</td> })}
        </tr>
    }
    .into_any()
}

fn dialog(question: Question, on_close: Callback<()>) -> AnyView {
    let (request, password) = (Request::default(), NewPassword::default());
    let signs_out = t("They are signed out at once.");
    match question {
        Question::Add => {
            let (name, role) = (RwSignal::new(String::new()), RwSignal::new(Role::ReadOnly));
            let on_confirm = then_close(request, on_close, move || {
                let (name, role, password) = (name.get_untracked(), role.get_untracked(), password.confirmed());
                async move { ask(api::add_user(name, role, password?)).await }
            });
            let roles = [Role::ReadOnly, Role::Admin].map(|role| (role, role_name(role).to_owned())).to_vec();
            view! {
                <Dialog title=t("New user") action=t("Add user") request on_confirm on_close>
                    <TextField label=t("User name") field="name" value=bound(name) request />
                    <Select label=t("Role") id="role" options=roles value=bound(role) />
                    {password.fields(request)}
                </Dialog>
            }
            .into_any()
        }
        Question::ResetPassword(name) => {
            let title = tf!("Reset the password of {name}", name = name);
            let on_confirm = then_close(request, on_close, move || {
                let (name, password) = (name.clone(), password.confirmed());
                async move { ask(api::reset_user_password(name, password?)).await }
            });
            view! {
                <Dialog title action=t("Reset password") request on_confirm on_close>
                    <p>{signs_out}</p>
                    {password.fields(request)}
                </Dialog>
            }
            .into_any()
        }
        Question::SetRole(name, role) => {
            let words = match role {
                Role::Admin => (tf!("Make {name} an admin?", name = name), signs_out, t("Make admin")),
                Role::ReadOnly => (tf!("Make {name} read-only?", name = name), signs_out, t("Make read-only")),
            };
            confirmation(words, false, on_close, move || ask(api::set_user_role(name.clone(), role)))
        }
        Question::Delete(name) => {
            let explanation = t("They are signed out at once. The audit trail keeps what they did.");
            let words = (tf!("Delete {name}?", name = name), explanation, t("Delete user"));
            confirmation(words, true, on_close, move || ask(api::delete_user(name.clone())))
        }
    }
}
