//! What these pages share.

use leptos::prelude::*;
use leptos::reactive::wrappers::write::SignalSetter;
use penstock_model::FieldError;
use penstock_model::console::Refusal;
use penstock_model::console::access::Role;

use crate::components::{Dialog, FieldMessage, Icon};
use crate::language::t;
use crate::remote::Request;

pub fn bound<T: Clone + Send + Sync + 'static>(signal: RwSignal<T>) -> (Signal<T>, SignalSetter<T>) {
    (signal.into(), signal.into())
}

pub fn role_name(role: Role) -> &'static str {
    match role {
        Role::Admin => t("Admin"),
        Role::ReadOnly => t("Read-only"),
    }
}

/// A field that a password manager should recognize.
#[component]
pub fn Credential(
    label: &'static str,
    field: &'static str,
    autocomplete: &'static str,
    text: RwSignal<String>,
    request: Request,
) -> impl IntoView {
    let edit = move |event| {
        text.set(event_target_value(&event));
        request.clear_field_error(field);
    };
    view! {
        <div class="flex flex-col gap-1">
            <label class="font-medium" for=field>{label}</label>
            <input
                id=field
                name=field
                class="input"
                type=if autocomplete == "username" { "text" } else { "password" }
                autocomplete=autocomplete
                spellcheck="false"
                prop:value=text
                aria-invalid=move || request.field_error(field).is_some().to_string()
                aria-describedby=format!("{field}-error")
                on:input=edit
            />
            <FieldMessage field request />
        </div>
    }
}

/// A password that is typed twice.
#[derive(Clone, Copy, Default)]
pub struct NewPassword {
    first: RwSignal<String>,
    again: RwSignal<String>,
}

impl NewPassword {
    pub fn confirmed(self) -> Result<String, Refusal> {
        let password = self.first.get_untracked();
        if password == self.again.get_untracked() {
            return Ok(password);
        }
        let message = t("The two passwords differ.").into();
        Err(Refusal::Fields(vec![FieldError { field: "again".into(), message }]))
    }

    pub fn clear(self) {
        self.first.try_set(String::new());
        self.again.try_set(String::new());
    }

    pub fn fields(self, request: Request) -> AnyView {
        let (field, autocomplete) = ("password", "new-password");
        view! {
            <Credential label=t("New password") field autocomplete text=self.first request />
            <Credential label=t("Repeat the password") field="again" autocomplete text=self.again request />
        }
        .into_any()
    }
}

/// A dialog's request. Once `work` has succeeded, `on_done` closes the dialog.
pub fn then_close<Work>(
    request: Request,
    on_done: Callback<()>,
    work: impl Fn() -> Work + Send + Sync + 'static,
) -> Callback<()>
where
    Work: Future<Output = Result<(), Refusal>> + 'static,
{
    Callback::new(move |()| {
        let work = work();
        request.send(async move { work.await.map(|()| on_done.try_run(()).unwrap_or_default()) });
    })
}

/// Asks before `work` is done.
pub fn confirmation<Work>(
    (title, explanation, action): (String, &'static str, &'static str),
    danger: bool,
    on_close: Callback<()>,
    work: impl Fn() -> Work + Send + Sync + 'static,
) -> AnyView
where
    Work: Future<Output = Result<(), Refusal>> + 'static,
{
    let request = Request::default();
    let on_confirm = then_close(request, on_close, work);
    view! { <Dialog title action danger request on_confirm on_close><p>{explanation}</p></Dialog> }.into_any()
}

pub fn icon_button(icon: Icon, label: &'static str, act: impl Fn() + Send + 'static) -> AnyView {
    view! {
        <button type="button" class="button small plain" title=label aria-label=label on:click=move |_| act()>
            {icon.view()}
        </button>
    }
    .into_any()
}
