//! The console: rendered on the server, then taken over by the same code in the browser.

// `cargo install` ignores .cargo/config.toml, and the pages' types then nest deeper than the default allows.
#![recursion_limit = "512"]

mod api;
mod components;
mod cutover_report;
pub mod format;
mod language;
mod pages;
pub mod paths;
mod remote;
#[cfg(feature = "ssr")]
mod shell;

pub use cutover_report::cutover_text;
#[cfg(feature = "ssr")]
pub use language::bundle::catalog_script;
use leptos::prelude::*;
use leptos_meta::{Title, provide_meta_context};
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::{SsrMode, path};
pub use paths::{assessment_script, task_file};
#[cfg(feature = "ssr")]
pub use shell::shell;

use crate::components::Layout;
use crate::pages::{
    Connections, Cutover, NotFound, Task, TaskConnections, TaskList, TaskMapping, TopologyPage, VerificationPage,
    access, wizard,
};

#[component]
pub fn App() -> impl IntoView {
    provide_meta_context();
    // Each page is sent whole, with its data and its true status code.
    let whole = || SsrMode::Async;
    view! {
        <Title formatter=|page| format!("{page} · Penstock") />
        <Router>
            <Layout>
                <FlatRoutes fallback=NotFound>
                    <Route path=path!("/") view=TaskList ssr=whole() />
                    <Route path=path!("/connections") view=Connections ssr=whole() />
                    <Route path=path!("/topology") view=TopologyPage ssr=whole() />
                    <Route path=path!("/tasks/:id") view=Task ssr=whole() />
                    <Route path=path!("/tasks/:id/connections") view=TaskConnections ssr=whole() />
                    <Route path=path!("/tasks/:id/mapping") view=TaskMapping ssr=whole() />
                    <Route path=path!("/tasks/:id/setup/connections") view=wizard::ConnectionsStep ssr=whole() />
                    <Route path=path!("/tasks/:id/setup/job") view=wizard::JobStep ssr=whole() />
                    <Route path=path!("/tasks/:id/setup/schedule") view=wizard::ScheduleStep ssr=whole() />
                    <Route path=path!("/tasks/:id/setup/objects") view=wizard::ObjectsStep ssr=whole() />
                    <Route path=path!("/tasks/:id/setup/mapping") view=wizard::MappingStep ssr=whole() />
                    <Route path=path!("/tasks/:id/setup/settings") view=wizard::SettingsStep ssr=whole() />
                    <Route path=path!("/tasks/:id/setup/precheck") view=wizard::PrecheckStep ssr=whole() />
                    <Route path=path!("/tasks/:id/setup/review") view=wizard::ReviewStep ssr=whole() />
                    <Route path=path!("/tasks/:id/objects") view=wizard::TaskObjects ssr=whole() />
                    <Route path=path!("/tasks/:id/settings") view=wizard::TaskSettings ssr=whole() />
                    <Route path=path!("/tasks/:id/schedule") view=wizard::TaskSchedule ssr=whole() />
                    <Route path=path!("/tasks/:id/setup/subscription") view=wizard::SubscriptionStep ssr=whole() />
                    <Route path=path!("/tasks/:id/subscription") view=wizard::TaskSubscription ssr=whole() />
                    <Route path=path!("/tasks/:id/job") view=wizard::TaskJob ssr=whole() />
                    <Route path=path!("/tasks/:id/verification") view=VerificationPage ssr=whole() />
                    <Route path=path!("/tasks/:id/cutover") view=Cutover ssr=whole() />
                    <Route path=path!("/sign-in") view=access::SignIn ssr=whole() />
                    <Route path=path!("/account") view=access::Account ssr=whole() />
                    <Route path=path!("/users") view=access::Users ssr=whole() />
                    <Route path=path!("/credentials") view=access::Credentials ssr=whole() />
                    <Route path=path!("/audit") view=access::Audit ssr=whole() />
                    <Route path=path!("/contacts") view=access::Contacts ssr=whole() />
                </FlatRoutes>
            </Layout>
        </Router>
    }
}

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    console_error_panic_hook::set_once();
    leptos::mount::hydrate_body(App);
}
