//! Sign-in, users, the audit trail and alert contacts.

use leptos::prelude::*;
use leptos::reactive::wrappers::write::SignalSetter;
use penstock_model::AlertSettings;

use crate::remote::Request;

#[component]
pub fn SignIn() -> impl IntoView {}

#[component]
pub fn Account() -> impl IntoView {}

#[component]
pub fn Users() -> impl IntoView {}

#[component]
pub fn Audit() -> impl IntoView {}

#[component]
pub fn Contacts() -> impl IntoView {}

#[component]
pub fn AccountMenu() -> impl IntoView {}

#[component]
pub fn AlertFields(
    value: (Signal<AlertSettings>, SignalSetter<AlertSettings>),
    streams: bool,
    request: Request,
) -> impl IntoView {
    let _ = (value, streams, request);
}

pub fn may_change() -> bool {
    true
}

pub fn is_signed_in() -> bool {
    true
}
