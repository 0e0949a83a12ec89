//! Sign-in, users, tokens, the audit trail and alert contacts.

mod account;
mod alert_fields;
mod audit;
mod contact_dialog;
mod contacts;
mod credentials;
mod metrics_token;
mod parts;
mod sign_in;
mod users;

pub use account::{Account, AccountMenu};
pub use alert_fields::AlertFields;
pub use audit::Audit;
pub use contacts::Contacts;
pub use credentials::Credentials;
use penstock_model::console::access::Viewer;
pub use sign_in::SignIn;
pub use users::Users;

#[cfg(feature = "ssr")]
pub fn viewer() -> Viewer {
    crate::api::visit().map(|visit| visit.viewer).unwrap_or_default()
}

/// The one whom the server sent the page to. Signing in or out loads another.
#[cfg(not(feature = "ssr"))]
pub fn viewer() -> Viewer {
    static OF_PAGE: std::sync::LazyLock<Viewer> = std::sync::LazyLock::new(|| {
        let json = leptos::prelude::document().document_element().and_then(|root| root.get_attribute("data-viewer"));
        json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
    });
    OF_PAGE.clone()
}

/// For hiding what the server would refuse.
pub fn may_change() -> bool {
    viewer().may_change()
}

/// Also true where the console needs no sign-in.
pub fn is_signed_in() -> bool {
    viewer().may_read()
}
