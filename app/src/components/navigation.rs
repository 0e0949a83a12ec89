//! The side bar: the sections, the account, the theme and the language.

use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::Icon;
use super::theme::{ThemeSwitch, remember};
use crate::language::{Language, t};
use crate::pages::access::{AccountMenu, is_signed_in};
use crate::paths;

#[component]
pub fn Navigation() -> impl IntoView {
    view! {
        <aside class="flex flex-none flex-wrap items-center gap-3 border-b border-line bg-surface p-3 lg:sticky
                      lg:top-0 lg:z-10 lg:h-screen lg:w-48 lg:flex-col lg:flex-nowrap lg:items-stretch lg:border-r
                      lg:border-b-0">
            <a href=paths::TASKS class="flex items-center gap-2.5 px-1.5 lg:my-1">
                <img src="/icon.svg" alt="" class="h-8 w-8" />
                <span class="flex flex-col">
                    <span class="text-base leading-5 font-semibold">"Penstock"</span>
                    <span class="text-xs text-muted">{concat!("v", env!("CARGO_PKG_VERSION"))}</span>
                </span>
            </a>
            <div class="flex-1"><Show when=is_signed_in><Sections /></Show></div>
            <AccountMenu />
            <div class="flex items-center justify-between">
                <ThemeSwitch />
                <LanguageSwitch />
            </div>
        </aside>
    }
}

#[component]
fn Sections() -> impl IntoView {
    let path = use_location().pathname;
    let link = move |href: &'static str, icon: Icon, label: &'static str| {
        let is_current = move || path.with(|path| path == href || href == paths::TASKS && path.starts_with("/tasks/"));
        let current = move || is_current().then_some("page");
        view! { <a class="nav-link" href=href aria-current=current>{icon.view()} {label}</a> }.into_any()
    };
    view! {
        <nav class="flex flex-wrap gap-0.5 lg:flex-col" aria-label=t("Sections")>
            {link(paths::TASKS, Icon::Tasks, t("Tasks"))}
            {link(paths::TOPOLOGY, Icon::Topology, t("Topology"))}
            {link(paths::CONNECTIONS, Icon::Database, t("Connections"))}
            <hr class="mx-2.5 my-2 hidden border-line lg:block" />
            {link(paths::CONTACTS, Icon::Bell, t("Alert contacts"))}
            {link(paths::USERS, Icon::Users, t("Users"))}
            {link(paths::CREDENTIALS, Icon::Key, t("API"))}
            {link(paths::AUDIT, Icon::History, t("Audit trail"))}
        </nav>
    }
}

/// Offers the other language, in its own words. The server then sends the page anew.
#[component]
fn LanguageSwitch() -> impl IntoView {
    let (other, name) = match Language::current() {
        Language::English => (Language::Chinese, "中文"),
        Language::Chinese => (Language::English, "English"),
    };
    let switch = move |_| {
        remember(&other.cookie());
        window().location().reload().ok();
    };
    view! {
        <button type="button" class="button small plain" lang=other.tag() on:click=switch>
            {Icon::Language.view()}
            <span class="-ml-0.5 text-xs">{name}</span>
        </button>
    }
}
