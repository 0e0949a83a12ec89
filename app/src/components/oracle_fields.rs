//! The fields that only an Oracle connection has.

use leptos::prelude::*;
use penstock_model::console::ConnectionForm;
use penstock_model::{Instance, OracleDriver, Tls};

use super::{Select, TextField};
use crate::format;
use crate::language::t;
use crate::remote::Request;

fn has_sid(form: &ConnectionForm) -> bool {
    matches!(form.instance, Some(Instance::Sid(_)))
}

fn name(form: &ConnectionForm) -> String {
    form.instance.as_ref().map_or("", Instance::name).into()
}

fn instance(is_sid: bool, name: String) -> Option<Instance> {
    Some(if is_sid { Instance::Sid(name) } else { Instance::Service(name) })
}

#[component]
pub fn InstanceFields(side: &'static str, form: RwSignal<ConnectionForm>, request: Request) -> impl IntoView {
    let is_sid = create_slice(form, has_sid, |form, is_sid| form.instance = instance(is_sid, name(form)));
    let value = create_slice(form, name, |form, text| form.instance = instance(has_sid(form), text));
    let options = vec![(true, t("Non-RAC instance").to_owned()), (false, t("RAC or PDB instance").to_owned())];
    let name_field = move || {
        let (label, placeholder) = if is_sid.0.get() { ("SID", "ORCL") } else { (t("Service name"), "ORCLPDB1") };
        view! { <TextField label field=format!("{side}.instance") value request placeholder /> }
    };
    view! {
        <div class="grid grid-cols-2 items-start gap-3">
            <Select label=t("Instance type") id=format!("{side}.instance-type") options value=is_sid />
            {name_field}
        </div>
    }
}

/// Drops the PEM files that Instant Client cannot read, since their fields are then hidden.
fn set_driver(form: &mut ConnectionForm, driver: OracleDriver) {
    form.driver = driver;
    if driver == OracleDriver::InstantClient {
        form.tls = Tls { mode: form.tls.mode, ..Tls::default() };
    }
}

#[component]
pub fn DriverField(side: &'static str, form: RwSignal<ConnectionForm>) -> impl IntoView {
    let options = [OracleDriver::Auto, OracleDriver::InstantClient].map(|it| (it, format::driver(it).to_owned()));
    let value = create_slice(form, |form| form.driver, set_driver);
    let hint = move || match form.read().driver {
        OracleDriver::Auto => t("The built-in driver, or Instant Client where the server needs it."),
        OracleDriver::InstantClient => t("It must be installed on the machine that runs Penstock."),
    };
    view! {
        <div class="flex flex-col gap-1">
            <Select label=t("Driver") id=format!("{side}.driver") options=options.to_vec() value />
            <p class="text-xs text-muted">{hint}</p>
        </div>
    }
}
