//! A task's name, source and destination: the wizard's first step, and the page that mends a stopped task.

use leptos::prelude::*;
use leptos::reactive::wrappers::write::SignalSetter;
use leptos::task::spawn_local;
use penstock_model::console::{
    ConnectionForm, ConnectionsForm, Connectivity, PasswordInput, SavedConnection, TaskKind,
};
use penstock_model::{DatabaseKind, Problem, ServerSummary};

use super::{
    ANY_KIND, ConnectionFields, Notice, ProblemNotice, SaveConnectionDialog, Section, Select, TextField, Tone,
    reveal_first_error,
};
use crate::language::{t, tf};
use crate::pages::access::may_change;
use crate::remote::{Request, ask};
use crate::{api, format};

#[derive(Clone, Copy)]
struct Side {
    form: RwSignal<ConnectionForm>,
    tested: RwSignal<Option<Result<ServerSummary, Problem>>>,
}

#[derive(Clone, Copy)]
pub struct EndpointsState {
    pub name: RwSignal<String>,
    source: Side,
    destination: Side,
}

impl EndpointsState {
    pub fn new(form: ConnectionsForm) -> Self {
        let side = |form| Side { form: RwSignal::new(form), tested: RwSignal::new(None) };
        Self { name: RwSignal::new(form.name), source: side(form.source), destination: side(form.destination) }
    }

    pub fn form(self) -> ConnectionsForm {
        let (source, destination) = (self.source.form.get(), self.destination.form.get());
        ConnectionsForm { name: self.name.get(), source, destination }
    }

    pub fn source_kind(self) -> Memo<DatabaseKind> {
        Memo::new(move |_| self.source.form.read().kind)
    }

    /// Shows each end's result, and says whether both answered as the type of server that was chosen.
    pub fn show(self, connectivity: Connectivity) -> bool {
        let is_as_chosen = |side: Side, tested: &Result<ServerSummary, Problem>| {
            side.form.try_with_untracked(|form| tested.as_ref().is_ok_and(|it| it.is_polardbx() == form.polardbx))
        };
        let has_destination = connectivity.destination != Ok(ServerSummary::default());
        let holds = connectivity.holds()
            && is_as_chosen(self.source, &connectivity.source) != Some(false)
            && (!has_destination || is_as_chosen(self.destination, &connectivity.destination) != Some(false));
        self.source.tested.try_set(Some(connectivity.source));
        self.destination.tested.try_set(has_destination.then_some(connectivity.destination));
        if !holds {
            reveal_first_error();
        }
        holds
    }
}

/// A task that has `started` keeps its type of source.
#[component]
pub fn Endpoints(
    task: String,
    state: EndpointsState,
    #[prop(into)] kind: Signal<TaskKind>,
    saved: Vec<SavedConnection>,
    request: Request,
    #[prop(optional)] started: bool,
) -> impl IntoView {
    let kinds: &[DatabaseKind] = match state.source.form.read_untracked().kind {
        _ if !started => ANY_KIND,
        DatabaseKind::Mysql => &[DatabaseKind::Mysql],
        DatabaseKind::Oracle => &[DatabaseKind::Oracle],
    };
    let (task, saved, name) = (StoredValue::new(task), RwSignal::new(saved), state.name);
    let consumers = || {
        let text = t("Your applications, through any Kafka client. The subscription says where they connect.");
        view! { <Section title=t("Destination")><p class="text-muted">{text}</p></Section> }
    };
    view! {
        <div class="card p-4">
            <div class="max-w-md">
                <TextField label=t("Task name") field="name" value=(name.into(), name.into()) request />
            </div>
        </div>
        <div class="grid gap-4 md:grid-cols-2">
            <Section title=t("Source") hint=t("The server to read from.")>
                <SideFields name="source" kinds side=state.source task saved request />
            </Section>
            <Show when=move || kind.get() != TaskKind::Tracking fallback=consumers>
                <Section title=t("Destination") hint=t("The server to write to.")>
                    <SideFields name="destination" kinds=&[DatabaseKind::Mysql] side=state.destination task saved request />
                </Section>
            </Show>
        </div>
    }
}

#[component]
fn SideFields(
    name: &'static str,
    kinds: &'static [DatabaseKind],
    side: Side,
    task: StoredValue<String>,
    saved: RwSignal<Vec<SavedConnection>>,
    request: Request,
) -> impl IntoView {
    let Side { form, tested } = side;
    Effect::watch(move || form.track(), move |(), _, _| tested.set(None), false);
    let usable = Memo::new(move |_| Vec::from_iter(saved.get().into_iter().filter(|it| kinds.contains(&it.form.kind))));
    let options = Signal::derive(move || {
        let manual = if usable.read().is_empty() { t("None saved yet") } else { t("Enter the details below") };
        let named = usable.get().into_iter().map(|connection| (Some(connection.id), connection.name));
        std::iter::once((None, manual.to_owned())).chain(named).collect::<Vec<_>>()
    });
    let chosen = Signal::derive(move || matching(&usable.read(), &form.read()));
    let choose = SignalSetter::map(move |id: Option<i64>| {
        let connection = saved.get_untracked().into_iter().find(|connection| Some(connection.id) == id);
        let blank = ConnectionForm::new(form.read_untracked().kind);
        form.set(connection.map_or(blank, |connection| connection.form));
        request.clear_field_error(name);
    });
    let saving = RwSignal::new(false);
    let reload = move || {
        spawn_local(async move {
            if let Ok(connections) = ask(api::list_connections()).await {
                saved.try_set(connections);
            }
        });
    };
    let dialog = move || {
        let (form, task) = (form.get_untracked(), Some(task.get_value()));
        view! { <SaveConnectionDialog form kinds task on_saved=reload on_close=move || saving.set(false) /> }
    };
    let result = move |result: Result<ServerSummary, Problem>| match result {
        Ok(server) if server.is_polardbx() != form.read_untracked().polardbx => {
            let right = format::database_type(DatabaseKind::Mysql, server.is_polardbx());
            let text = tf!(
                "This server is {product}. Choose \"{right}\" as the database type.",
                product = server.product,
                right = right
            );
            view! { <Notice tone=Tone::Bad>{text}</Notice> }.into_any()
        }
        Ok(server) => {
            let text = match server.encrypted {
                true => tf!("Connected to {product}, with TLS.", product = server.product),
                false => tf!("Connected to {product}, without TLS.", product = server.product),
            };
            view! { <Notice tone=Tone::Good>{text}</Notice> }.into_any()
        }
        Err(problem) => view! { <ProblemNotice problem /> }.into_any(),
    };
    view! {
        <div class="flex items-end gap-2 border-b border-line pb-4">
            <Select label=t("Saved connection") id=format!("{name}.saved") options value=(chosen, choose) />
            <Show when=may_change>
                <button type="button" class="button" on:click=move |_| saving.set(true)>{t("Save as…")}</button>
            </Show>
        </div>
        <ConnectionFields side=name kinds form request />
        {move || tested.get().map(result)}
        {move || saving.get().then(dialog)}
    }
}

/// The saved connection that the form shows: the one that was picked or, after a reload, one like it.
fn matching(saved: &[SavedConnection], form: &ConnectionForm) -> Option<i64> {
    let alike = |saved: &&SavedConnection| {
        let retyped = matches!(&form.password, PasswordInput::Typed(text) if !text.is_empty());
        saved.form.account() == form.account()
            && (&saved.form.tls, saved.form.driver) == (&form.tls, form.driver)
            && !retyped
    };
    saved.iter().find(|saved| saved.form == *form).or_else(|| saved.iter().find(alike)).map(|saved| saved.id)
}
