//! What a tracking task serves, where, and for how long.

use std::str::FromStr;

use leptos::prelude::*;
use leptos::reactive::wrappers::write::SignalSetter;
use penstock_model::console::{FormPart, TaskKind, TaskSetup, WizardStep};
use penstock_model::{RecordFormat, ServerTls, Subscription};

use super::autosave::Autosave;
use super::frame::{Frame, complete, load_step, next_label};
use crate::components::{Choice, FieldMessage, Section, TextField};
use crate::language::t;
use crate::remote::Request;

type Binding = (Signal<String>, SignalSetter<String>);

fn field(name: &str) -> String {
    format!("{}.{name}", Subscription::FIELD)
}

/// Text that is no number becomes 0, which is out of range, and stays as it was typed.
fn number<N: FromStr + Default + ToString + 'static>(
    form: RwSignal<Subscription>,
    place: fn(&mut Subscription) -> &mut N,
) -> Binding {
    let text = RwSignal::new(place(&mut form.get_untracked()).to_string());
    let set = move |typed: String| {
        form.update(|form| *place(form) = typed.trim().parse().unwrap_or_default());
        text.set(typed);
    };
    (text.into(), SignalSetter::map(set))
}

#[component]
pub fn SubscriptionStep() -> impl IntoView {
    load_step(WizardStep::Subscription, |setup| view! { <Page setup /> }.into_any())
}

#[component]
fn Page(setup: TaskSetup) -> impl IntoView {
    let (source, form, request) =
        (setup.form.source_kind(), RwSignal::new(setup.form.subscription), Request::default());
    let autosave = Autosave::watch(&setup.id, move || FormPart::Subscription(Box::new(form.get())));
    let on_proceed = complete(&setup.id, WizardStep::Subscription, WizardStep::Settings, &autosave, request);
    view! {
        <Frame
            id=setup.id
            step=WizardStep::Subscription
            kind=TaskKind::Tracking
            source
            reached=setup.reached
            subtitle=t("Consumer groups are added on the task's page, once it has started.")
            action=next_label(WizardStep::Settings)
            request
            autosave
            on_proceed
        >
            <Records form request />
            <Serving form request />
        </Frame>
    }
}

#[component]
fn Records(form: RwSignal<Subscription>, request: Request) -> impl IntoView {
    let format = move |format, title, explanation| {
        let checked = Signal::derive(move || form.read().format == format);
        view! { <Choice kind="radio" title explanation checked on_change=move || form.write().format = format /> }
    };
    view! {
        <Section title=t("Records") hint=t("These are fixed once the task has started.")>
            <div class="grid items-start gap-x-12 gap-y-4 md:grid-cols-2">
                <TextField label=t("Topic") field=field("topic") value=slice!(form.topic) request placeholder="shop" />
                <div class="flex flex-col gap-2">
                    {switch(form, request, t("Row changes"), t("Inserts, updates and deletes."), |it| &mut it.dml)}
                    {switch(form, request, "DDL", t("Each statement as the source logged it."), |it| &mut it.ddl)}
                    <FieldMessage field=field("dml") request />
                </div>
                {format(RecordFormat::Avro, "Avro", t("DTS's record, for its SDK and its examples."))}
                {format(RecordFormat::Json, "JSON", t("In the manner of Debezium."))}
            </div>
        </Section>
    }
}

fn switch(
    form: RwSignal<Subscription>,
    request: Request,
    title: &'static str,
    explanation: &'static str,
    place: fn(&mut Subscription) -> &mut bool,
) -> AnyView {
    let checked = Signal::derive(move || *place(&mut form.get()));
    let toggle = move || {
        form.update(|form| *place(form) ^= true);
        request.clear_field_error(&field("dml"));
    };
    view! { <Choice kind="checkbox" title explanation checked on_change=toggle /> }.into_any()
}

/// What can change after the start.
#[component]
pub fn Serving(form: RwSignal<Subscription>, request: Request) -> impl IntoView {
    let line = move |label, name, value: Binding, placeholder: &'static str, hint| {
        view! { <TextField label field=field(name) value request placeholder hint /> }.into_any()
    };
    let advertised = create_slice(
        form,
        |form| form.advertised.clone().unwrap_or_default(),
        |form, text: String| form.advertised = Some(text).filter(|text| !text.is_empty()),
    );
    let file = move |place: fn(&mut ServerTls) -> &mut String| {
        let set = move |form: &mut Subscription, path| {
            *place(form.tls.get_or_insert_default()) = path;
            form.tls.take_if(|tls| *tls == ServerTls::default());
        };
        create_slice(form, move |form| place(&mut form.tls.clone().unwrap_or_default()).clone(), set)
    };
    view! {
        <Section title=t("Address") hint=t("Tasks can share one, if they agree on all four fields.")>
            <div class="grid items-start gap-x-12 gap-y-4 md:grid-cols-2">
                {line(t("Listen on"), "listen", slice!(form.listen), "", t("0.0.0.0:18001 lets other machines in."))}
                {line(t("Advertised address"), "advertised", advertised, t("The one that a client reached"), t("The host and port that clients are sent to, as behind NAT."))}
                {line(t("TLS certificate"), "tls.cert", file(|it| &mut it.cert), t("None"), t("A PEM file on this server. Without it, passwords and rows travel in clear."))}
                {line(t("TLS key"), "tls.key", file(|it| &mut it.key), t("None"), t("The certificate's private key."))}
            </div>
        </Section>
        <Section title=t("Retention") hint=t("The oldest records go at either limit, whether or not they have been read.")>
            <div class="grid items-start gap-x-12 gap-y-4 md:grid-cols-2">
                {line(t("Time (hours)"), "retention_hours", number(form, |it| &mut it.retention_hours), "", t("168 is seven days."))}
                {line(t("Size (MB)"), "retention_mb", number(form, |it| &mut it.retention_mb), "", t("In the data directory."))}
            </div>
        </Section>
        <Section title=t("Gaps") hint=t("Rarely, the source's log has changes that cannot be read. The task then stops.")>
            {switch(form, request, t("Go on instead"), t("Consumers miss those changes, and the task's events say so."), |it| &mut it.allow_gaps)}
        </Section>
    }
}
