use leptos::prelude::*;
use penstock_model::console::access::Viewer;

use super::parts::{Credential, NewPassword, icon_button, role_name};
use super::viewer;
use crate::api::access as api;
use crate::components::{Icon, Notice, PageHeader, RefusalNotice, Section, SubmitButton, Tone, on_submit, redirect};
use crate::language::t;
use crate::paths;
use crate::remote::{Request, ask, load_anew};

#[component]
pub fn AccountMenu() -> impl IntoView {
    let request = Request::default();
    let sign_out = move || request.send(async { ask(api::sign_out()).await.map(|()| load_anew(paths::SIGN_IN)) });
    match viewer() {
        Viewer::User { name, .. } => view! {
            <div class="flex min-w-0 items-center gap-0.5">
                <a class="nav-link min-w-0 flex-1" href=paths::ACCOUNT title=t("Your account")>
                    {Icon::User.view()}
                    <span class="truncate">{name}</span>
                </a>
                {icon_button(Icon::SignOut, t("Sign out"), sign_out)}
            </div>
            {move || {
                let text = t("You are still signed in. Try again.");
                request.refusal().map(|_| view! { <p class="px-2.5 text-xs text-bad" role="alert">{text}</p> })
            }}
        }
        .into_any(),
        Viewer::BeforeSignIn => view! {
            <a class="nav-link" href=paths::SIGN_IN>
                <span class="text-warn">{Icon::Alert.view()}</span>
                {t("Set a password")}
            </a>
        }
        .into_any(),
        Viewer::WithoutSignIn => view! { <p class="px-2.5 text-xs text-muted">{t("Sign-in is off")}</p> }.into_any(),
        Viewer::Stranger | Viewer::FirstVisitor => ().into_any(),
    }
}

#[component]
pub fn Account() -> impl IntoView {
    let Viewer::User { name, role } = viewer() else { return redirect(paths::USERS.into()) };
    let (current, password, request) = (RwSignal::new(String::new()), NewPassword::default(), Request::default());
    let is_changed = RwSignal::new(false);
    let submit = move || {
        is_changed.set(false);
        let (old, new) = (current.get_untracked(), password.confirmed());
        request.send(async move {
            ask(api::change_own_password(old, new?)).await?;
            password.clear();
            current.try_set(String::new());
            is_changed.try_set(true);
            Ok(())
        });
    };
    let done = || view! { <Notice tone=Tone::Good>{t("Your password has been changed.")}</Notice> };
    view! {
        <PageHeader title=t("Your account") subtitle=format!("{name} · {}", role_name(role)) />
        <form class="max-w-md" method="post" novalidate on:submit=on_submit(submit)>
            <Section title=t("Change your password") hint=t("This signs you out in every other browser.")>
                <Credential
                    label=t("Present password")
                    field="current"
                    autocomplete="current-password"
                    text=current
                    request
                />
                {password.fields(request)}
                <RefusalNotice refusal=move || request.refusal() beside_fields=true />
                {move || is_changed.get().then(done)}
                <div><SubmitButton label=t("Change password") request /></div>
            </Section>
        </form>
    }
    .into_any()
}
