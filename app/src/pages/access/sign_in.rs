use leptos::prelude::*;
use leptos::wasm_bindgen::JsCast;
use leptos_meta::Title;
use penstock_model::console::access::{Viewer, path_after_sign_in};
use web_sys::HtmlElement;

use super::parts::{Credential, NewPassword};
use super::viewer;
use crate::api::access as api;
use crate::components::{RefusalNotice, SubmitButton, on_submit};
use crate::language::t;
use crate::remote::{Request, ask, load_anew};

#[component]
pub fn SignIn() -> impl IntoView {
    // The fields are disabled until the browser's code runs, so `autofocus` would find none.
    Effect::new(|| {
        request_animation_frame(|| {
            let first = document().query_selector("main input").ok().flatten();
            first.and_then(|field| field.unchecked_into::<HtmlElement>().focus().ok());
        });
    });
    match viewer() {
        Viewer::FirstVisitor | Viewer::BeforeSignIn => first_password(),
        _ => name_and_password(),
    }
}

fn name_and_password() -> AnyView {
    let (name, password, request) = (RwSignal::new(String::new()), RwSignal::new(String::new()), Request::default());
    let submit = move || {
        let signing_in = api::sign_in(name.get_untracked(), password.get_untracked());
        request.send(async move { ask(signing_in).await.map(|()| enter()) });
    };
    view! {
        <Panel title=t("Sign in") action=t("Sign in") request on_send=submit>
            <Credential label=t("User name") field="name" autocomplete="username" text=name request />
            <Credential label=t("Password") field="password" autocomplete="current-password" text=password request />
        </Panel>
    }
    .into_any()
}

fn first_password() -> AnyView {
    let (password, request) = (NewPassword::default(), Request::default());
    let submit = move || {
        let password = password.confirmed();
        request.send(async move { ask(api::set_first_password(password?)).await.map(|()| enter()) });
    };
    view! {
        <Panel title=t("Set the admin password") action=t("Set password") request on_send=submit>
            <p class="text-muted">
                {t("From now on you sign in as admin with this password. Use at least 8 characters.")}
            </p>
            {password.fields(request)}
        </Panel>
    }
    .into_any()
}

fn enter() {
    load_anew(&path_after_sign_in(location().search().unwrap_or_default().trim_start_matches('?')));
}

#[component]
fn Panel(
    title: &'static str,
    action: &'static str,
    request: Request,
    #[prop(into)] on_send: Callback<()>,
    children: Children,
) -> impl IntoView {
    view! {
        <Title text=title />
        <form
            class="card mx-auto mt-20 flex w-full max-w-sm flex-col gap-4 p-6"
            method="post"
            novalidate
            on:submit=on_submit(move || on_send.run(()))
        >
            <h1 class="text-xl font-semibold tracking-tight">{title}</h1>
            {children()}
            <RefusalNotice refusal=move || request.refusal() beside_fields=true />
            <SubmitButton label=action request />
        </form>
    }
}
