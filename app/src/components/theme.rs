//! Light, dark, or as the system says. The choice is a cookie, so the server sends the page in the right colours.

use leptos::prelude::*;
use leptos::wasm_bindgen::JsCast;
use web_sys::HtmlDocument;

use super::Icon;
use crate::language::t;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Theme {
    System,
    Light,
    Dark,
}

impl Theme {
    const ALL: [Self; 3] = [Self::System, Self::Light, Self::Dark];

    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::Light => "light",
            Self::Dark => "dark",
        }
    }

    pub fn from_cookies(cookies: &str) -> Self {
        Self::ALL.into_iter().find(|theme| cookies.contains(&theme.cookie())).unwrap_or(Self::System)
    }

    fn cookie(self) -> String {
        format!("penstock-theme={}", self.name())
    }

    fn apply(self) -> Option<()> {
        document().document_element()?.set_attribute("data-theme", self.name()).ok()?;
        remember(&self.cookie())
    }
}

/// Keeps a `name=value` for a year.
pub(super) fn remember(cookie: &str) -> Option<()> {
    let cookie = format!("{cookie}; path=/; max-age=31536000; samesite=lax");
    document().unchecked_into::<HtmlDocument>().set_cookie(&cookie).ok()
}

#[component]
pub fn ThemeSwitch() -> impl IntoView {
    let chosen = RwSignal::new(None);
    Effect::new(move || {
        let cookies = document().unchecked_into::<HtmlDocument>().cookie().unwrap_or_default();
        chosen.set(Some(Theme::from_cookies(&cookies)));
    });
    let button = move |theme: Theme| {
        let (icon, label) = match theme {
            Theme::System => (Icon::Screen, t("System theme")),
            Theme::Light => (Icon::Sun, t("Light theme")),
            Theme::Dark => (Icon::Moon, t("Dark theme")),
        };
        view! {
            <button
                type="button"
                class="button small plain"
                title=label
                aria-label=label
                aria-pressed=move || (chosen.get() == Some(theme)).to_string()
                on:click=move |_| chosen.set(theme.apply().map(|()| theme))
            >
                {icon.view()}
            </button>
        }
    };
    let buttons = Theme::ALL.into_iter().map(button).collect_view();
    view! { <div class="flex" role="group" aria-label=t("Theme")>{buttons}</div> }
}
