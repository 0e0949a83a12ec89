use leptos::prelude::*;
use penstock_model::console::{ConnectionForm, PasswordInput};
use penstock_model::{DatabaseKind, OracleDriver, Tls, TlsMode};

use super::oracle_fields::{DriverField, InstanceFields};
use super::{Dialog, FieldMessage, Select, TextField};
use crate::language::{t, tf};
use crate::remote::{Request, ask};
use crate::{api, format};

pub const ANY_KIND: &[DatabaseKind] = &[DatabaseKind::Mysql, DatabaseKind::Oracle];

/// `side` starts each field's path. `kinds` are the types of database that it may have.
#[component]
pub fn ConnectionFields(
    side: &'static str,
    kinds: &'static [DatabaseKind],
    form: RwSignal<ConnectionForm>,
    request: Request,
) -> impl IntoView {
    let field = move |name: &str| format!("{side}.{name}");
    let kind = Memo::new(move |_| form.read().kind);
    let chosen_type = create_slice(
        form,
        |form| (form.kind, form.polardbx),
        |form, (kind, polardbx)| {
            form.set_kind(kind);
            form.polardbx = polardbx;
        },
    );
    Effect::watch(move || kind.track(), move |(), _, _| request.clear_field_error(side), false);
    let is_oracle = move || kind.get() == DatabaseKind::Oracle;
    let types = [(DatabaseKind::Mysql, false), (DatabaseKind::Mysql, true), (DatabaseKind::Oracle, false)];
    let types: Vec<_> = types.into_iter().filter(|(kind, _)| kinds.contains(kind)).collect();
    let kind_field = match types[..] {
        [(only, _)] => view! {
            <div class="flex flex-col gap-1">
                <p class="font-medium">{t("Database type")}</p>
                <p class="fixed-value">{format::database_type(only, false)}</p>
            </div>
        }
        .into_any(),
        _ => {
            let options: Vec<_> = types.iter().map(|&it| (it, format::database_type(it.0, it.1).to_owned())).collect();
            view! { <div><Select label=t("Database type") id=field("kind") options value=chosen_type /></div> }
                .into_any()
        }
    };
    let tls_modes = Signal::derive(move || {
        let modes = ConnectionForm::tls_modes(kind.get()).into_iter();
        modes.map(|mode| (mode, format::tls(mode).to_owned())).collect::<Vec<_>>()
    });
    let password = create_slice(
        form,
        |form| match &form.password {
            PasswordInput::Typed(text) => text.clone(),
            PasswordInput::Stored { .. } => String::new(),
        },
        |form, text| form.password = PasswordInput::Typed(text),
    );
    let password_placeholder = Signal::derive(move || match form.read().password {
        PasswordInput::Typed(_) => "",
        _ if form.read().has_stored_password() => t("Stored; type to replace"),
        _ => t("Enter it again"),
    });
    let tls_mode = create_slice(form, |form| form.tls.mode, |form, mode| set_mode(&mut form.tls, mode));
    let mode = tls_mode.0;
    let file = move |label, name: &str, placeholder, path: fn(&mut Tls) -> &mut Option<String>| {
        let value = create_slice(
            form,
            move |form| path(&mut form.tls.clone()).take().unwrap_or_default(),
            move |form, text: String| *path(&mut form.tls) = Some(text).filter(|text| !text.is_empty()),
        );
        view! { <TextField label field=field(name) value request placeholder=Signal::stored(placeholder) /> }
    };
    let has_certificate = form.with_untracked(|form| form.tls.cert_file.is_some() || form.tls.key_file.is_some());
    let certificate_shown = RwSignal::new(has_certificate);
    let certificate_wanted = Memo::new(move |_| {
        certificate_shown.get() || form.with(|form| form.tls.cert_file.is_some() || form.tls.key_file.is_some())
    });
    let certificate = move || match (mode.get(), certificate_wanted.get()) {
        (TlsMode::Disabled, _) => ().into_any(),
        (_, false) => view! {
            <button type="button" class="link self-start text-xs" on:click=move |_| certificate_shown.set(true)>
                {t("Add a client certificate")}
            </button>
        }
        .into_any(),
        (_, true) => view! {
            <div class="grid grid-cols-2 gap-3">
                {file(t("Client certificate"), "ssl-cert", "/path/to/cert.pem", |tls| &mut tls.cert_file)}
                {file(t("Client key"), "ssl-key", "/path/to/key.pem", |tls| &mut tls.key_file)}
            </div>
        }
        .into_any(),
    };
    let ca =
        move || file(t("CA file"), "ssl-ca", t("A PEM file on the machine that runs Penstock"), |tls| &mut tls.ca_file);
    let reads_files = Memo::new(move |_| form.read().driver == OracleDriver::Auto);
    let wallet = move || {
        let advice = t("Instant Client takes its certificates from the wallet that sqlnet.ora names.");
        move || mode.get().verifies().then(|| view! { <p class="text-xs text-muted">{advice}</p> })
    };
    view! {
        {kind_field}
        <div class="grid grid-cols-[1fr_7rem] gap-3">
            <TextField
                label=t("Host")
                field=field("host")
                value=slice!(form.host)
                request
                placeholder="db.example.com"
            />
            <TextField label=t("Port") field=field("port") value=slice!(form.port) request numeric=true />
        </div>
        <Show when=is_oracle><InstanceFields side form request /></Show>
        <div class="grid grid-cols-2 gap-3">
            <TextField label=t("User") field=field("user") value=slice!(form.user) request />
            <TextField
                label=t("Password")
                field=field("password")
                kind="password"
                value=password
                request
                placeholder=password_placeholder
            />
        </div>
        <Show when=is_oracle><DriverField side form /></Show>
        <div class="flex flex-col gap-1">
            <Select label=t("TLS") id=field("ssl-mode") options=tls_modes value=tls_mode />
            <FieldMessage field=field("ssl-mode") request />
        </div>
        <Show when=move || reads_files.get() fallback=wallet>
            {move || mode.get().verifies().then(ca)}
            {certificate}
        </Show>
    }
}

/// Drops the files that the mode has no use for, since their fields are then hidden.
fn set_mode(tls: &mut Tls, mode: TlsMode) {
    tls.mode = mode;
    if !mode.verifies() {
        tls.ca_file = None;
    }
    if mode == TlsMode::Disabled {
        (tls.cert_file, tls.key_file) = (None, None);
    }
}

/// Names a connection, tests it and saves it. `task` holds the form's stored password, if it has one.
#[component]
pub fn SaveConnectionDialog(
    form: ConnectionForm,
    kinds: &'static [DatabaseKind],
    task: Option<String>,
    /// The id and name of the saved connection that this one replaces.
    #[prop(optional)]
    replaces: Option<(i64, String)>,
    #[prop(into)] on_saved: Callback<()>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let (id, name) = replaces.unzip();
    let title = name.as_ref().map_or(t("Save a connection").into(), |name| tf!("Edit {name}", name = name));
    let (name, form, request) = (RwSignal::new(name.unwrap_or_default()), RwSignal::new(form), Request::default());
    let remark = id.map(|_| t("Batch jobs use it by its name. Other tasks keep their own copy, and are not affected."));
    let save = move || {
        let (name, form, task) = (name.get_untracked(), form.get_untracked(), task.clone());
        request.send(async move {
            match id {
                Some(id) => ask(api::operations::update_connection(id, name, form)).await?,
                None => ask(api::save_connection(name, form, task)).await?,
            }
            on_saved.try_run(());
            on_close.try_run(());
            Ok(())
        });
    };
    view! {
        <Dialog title action=t("Test and save") request on_confirm=save on_close>
            <TextField label=t("Name") field="connection.name" value=(name.into(), name.into()) request />
            <ConnectionFields side="connection" kinds form request />
            <TextField
                label=t("Default database")
                field="connection.database"
                value=slice!(form.database)
                request
                placeholder=t("None")
                hint=t("Where a batch job finds its tables. On Oracle, a schema.")
            />
            {remark.map(|text| view! { <p class="text-muted">{text}</p> })}
        </Dialog>
    }
}
