use leptos::prelude::*;
use penstock_model::alerts::{Contact, ContactKind, MailTls};
use penstock_model::console::access::SavedContact;

use super::parts::{bound, then_close};
use crate::api::access as api;
use crate::components::{Badge, Dialog, FieldMessage, Icon, Select, TextField, Tone};
use crate::language::{t, tf};
use crate::remote::{Request, ask};

pub fn kind_name(kind: ContactKind) -> &'static str {
    match kind {
        ContactKind::Webhook => t("Plain webhook"),
        ContactKind::Slack => "Slack",
        ContactKind::Dingtalk => t("DingTalk"),
        ContactKind::Email => t("Email"),
    }
}

fn tls_name(tls: MailTls) -> &'static str {
    match tls {
        MailTls::Starttls => "STARTTLS",
        MailTls::Tls => "TLS",
        MailTls::None => t("No encryption"),
    }
}

/// A contact as it is typed.
#[derive(Clone, Copy)]
struct Form {
    contact: RwSignal<Contact>,
    port: RwSignal<String>,
    recipients: RwSignal<String>,
}

impl Form {
    fn of(contact: Contact) -> Self {
        let port = RwSignal::new(contact.port.map(|port| port.to_string()).unwrap_or_default());
        Self { port, recipients: RwSignal::new(contact.to.join(", ")), contact: RwSignal::new(contact) }
    }

    fn read(self) -> Contact {
        // What is no port becomes 0, which the server refuses by the field.
        let port = self.port.with(|port| (!port.trim().is_empty()).then(|| port.trim().parse().unwrap_or(0)));
        let to = self.recipients.with(|to| to.split([',', ';', ' ']).map(String::from).collect());
        Contact { port, to, ..self.contact.get() }.tidied()
    }
}

/// Changes `saved`, or adds a contact. `on_saved` gets its name.
#[component]
pub fn ContactDialog(
    saved: Option<SavedContact>,
    #[prop(into)] on_saved: Callback<(String,)>,
    on_close: Callback<()>,
) -> impl IntoView {
    let (is_saved, is_signed) = (saved.is_some(), saved.as_ref().is_some_and(|saved| saved.is_signed));
    let title = saved.as_ref().map_or(t("New contact").into(), |it| tf!("Change {name}", name = it.contact.name));
    let (form, request) = (Form::of(saved.map(|saved| saved.contact).unwrap_or_default()), Request::default());
    let (contact, tested) = (form.contact, RwSignal::new(None));
    let on_confirm = then_close(request, on_close, move || {
        let contact = untrack(|| form.read());
        async move {
            let name = contact.name.clone();
            if is_saved {
                ask(api::change_contact(contact)).await?
            } else {
                ask(api::add_contact(contact)).await?
            }
            on_saved.try_run((name,));
            Ok(())
        }
    });
    let test = move |_| {
        let contact = untrack(|| form.read());
        tested.set(None);
        request.send(async move {
            ask(api::test_contact(contact.clone(), is_saved)).await?;
            tested.try_set(Some(contact));
            Ok(())
        });
    };
    let kind = Memo::new(move |_| contact.read().kind);
    let kinds = ContactKind::ALL.map(|kind| (kind, kind_name(kind).to_owned())).to_vec();
    let identity = (!is_saved).then(|| {
        view! {
            <div class="grid grid-cols-2 items-start gap-3">
                <TextField label=t("Name") field="contact.name" value=slice!(contact.name) request />
                <Select label=t("Type") id="contact-type" options=kinds value=slice!(contact.kind) />
            </div>
        }
    });
    let kept = if is_saved { t("Stored. Leave empty to keep it") } else { "" };
    let fields = move || match kind.get() {
        ContactKind::Email => untrack(|| mail_fields(form, kept, request)),
        kind => untrack(|| webhook_fields(contact, kind, [kept, if is_signed { kept } else { "" }], request)),
    };
    let sent = move || (tested.get() == Some(form.read())).then(sent_badge);
    view! {
        <Dialog title action=t("Save contact") request on_confirm on_close>
            {identity}
            {fields}
            <TextField
                label=t("Private CA file")
                field="contact.ca_file"
                value=slice!(contact.ca_file)
                request
                placeholder=t("Optional: a PEM file on the Penstock server")
            />
            <div class="flex items-center gap-3">
                <button type="button" class="button" disabled=move || request.pending() on:click=test>
                    {Icon::Bell.view()}
                    {t("Send a test")}
                </button>
                <span role="status">{sent}</span>
            </div>
        </Dialog>
    }
}

pub fn sent_badge() -> AnyView {
    view! { <Badge tone=Tone::Good icon=Icon::Passed text=t("Sent") /> }.into_any()
}

fn webhook_fields(contact: RwSignal<Contact>, kind: ContactKind, kept: [&'static str; 2], request: Request) -> AnyView {
    let hint = match kind {
        ContactKind::Slack => t("The URL of an incoming webhook. It is stored encrypted, and not shown again."),
        ContactKind::Dingtalk => t("The URL of a custom robot. It is stored encrypted, and not shown again."),
        _ => t("Each alert is posted there as JSON. The URL is stored encrypted, and not shown again."),
    };
    let signing = (kind == ContactKind::Dingtalk).then(|| {
        let (label, hint) =
            (t("Signing secret"), t("It begins with SEC. A robot without one needs the keyword Penstock."));
        let value = slice!(contact.secret);
        view! { <TextField label field="contact.secret" kind="password" value request placeholder=kept[1] hint /> }
    });
    view! {
        <TextField
            label=t("Webhook URL")
            field="contact.url"
            value=slice!(contact.url)
            request
            placeholder=kept[0]
            hint
        />
        {signing}
    }
    .into_any()
}

fn mail_fields(Form { contact, port, recipients }: Form, kept: &'static str, request: Request) -> AnyView {
    let modes = MailTls::ALL.map(|tls| (tls, tls_name(tls).to_owned())).to_vec();
    let usual_port = Signal::derive(move || match contact.read().tls {
        MailTls::Starttls => "587",
        MailTls::Tls => "465",
        MailTls::None => "25",
    });
    let placeholder = if contact.read().user.is_empty() { "" } else { kept };
    let (password, sender, to) = (slice!(contact.password), slice!(contact.from), bound(recipients));
    view! {
        <TextField label=t("SMTP server") field="contact.host" value=slice!(contact.host) request />
        <div class="grid grid-cols-2 items-start gap-3">
            <div class="flex flex-col gap-1">
                <Select label=t("Encryption") id="contact-tls" options=modes value=slice!(contact.tls) />
                <FieldMessage field="contact.tls" request />
            </div>
            <TextField
                label=t("Port")
                field="contact.port"
                value=bound(port)
                request
                numeric=true
                placeholder=usual_port
            />
            <TextField label=t("User") field="contact.user" value=slice!(contact.user) request />
            <TextField
                label=t("Password")
                field="contact.password"
                kind="password"
                value=password
                request
                placeholder
            />
            <TextField label=t("Sender") field="contact.from" value=sender request placeholder="penstock@example.com" />
            <TextField label=t("Recipients") field="contact.to" value=to request placeholder="a@example.com, b@…" />
        </div>
    }
    .into_any()
}
