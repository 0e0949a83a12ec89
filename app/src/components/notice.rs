use leptos::prelude::*;
use penstock_model::Problem;
use penstock_model::console::Refusal;

use super::Icon;
use crate::language::{t, told};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Neutral,
    Accent,
    Good,
    Warn,
    Bad,
}

impl Tone {
    pub fn text(self) -> &'static str {
        match self {
            Self::Neutral => "text-muted",
            Self::Accent => "text-accent",
            Self::Good => "text-good",
            Self::Warn => "text-warn",
            Self::Bad => "text-bad",
        }
    }

    pub fn wash(self) -> &'static str {
        match self {
            Self::Neutral => "bg-sunken border-line",
            Self::Accent => "bg-accent-wash border-accent/25",
            Self::Good => "bg-good-wash border-good/25",
            Self::Warn => "bg-warn-wash border-warn/30",
            Self::Bad => "bg-bad-wash border-bad/25",
        }
    }

    pub fn icon(self) -> Icon {
        match self {
            Self::Neutral | Self::Accent => Icon::Info,
            Self::Good => Icon::Passed,
            Self::Warn => Icon::Alert,
            Self::Bad => Icon::Failed,
        }
    }
}

#[component]
pub fn Notice(tone: Tone, children: Children) -> impl IntoView {
    view! {
        <div
            class=format!("flex gap-2.5 rounded-lg border px-3.5 py-3 {}", tone.wash())
            role=if tone == Tone::Bad { "alert" } else { "status" }
        >
            <span class=format!("mt-0.5 {}", tone.text())>{tone.icon().view()}</span>
            <div class="flex min-w-0 flex-1 flex-col gap-1 wrap-anywhere">{children()}</div>
        </div>
    }
}

#[component]
pub fn ProblemNotice(
    problem: Problem,
    #[prop(default = Tone::Bad)] tone: Tone,
    #[prop(optional)] heading: Option<&'static str>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <Notice tone>
            {heading.map(|heading| view! { <p class="font-semibold">{heading}</p> })}
            <p class="whitespace-pre-wrap" class=("font-medium", heading.is_none())>{told(&problem.message)}</p>
            <p class="whitespace-pre-wrap">
                {told(&problem.remedy)} " " <code class="text-xs whitespace-nowrap text-muted">{problem.code}</code>
            </p>
            {children.map(|children| children())}
        </Notice>
    }
}

/// With `beside_fields`, the errors of fields are left for the fields to show.
#[component]
pub fn RefusalNotice(
    #[prop(into)] refusal: Signal<Option<Refusal>>,
    #[prop(optional)] beside_fields: bool,
) -> impl IntoView {
    let refusal = Memo::new(move |_| refusal.get());
    move || {
        let text = match refusal.get()? {
            Refusal::Problem(problem) => return Some(view! { <ProblemNotice problem /> }.into_any()),
            Refusal::NoSuchTask => t("This task has been deleted.").into(),
            Refusal::Fields(errors) if errors.is_empty() => return None,
            Refusal::Fields(_) if beside_fields => t("Mend the marked fields to go on.").into(),
            Refusal::Fields(errors) => {
                errors.iter().map(|error| format!("{}: {}\n", error.field, told(&error.message))).collect::<String>()
            }
        };
        Some(view! { <Notice tone=Tone::Bad><p class="whitespace-pre-wrap">{text}</p></Notice> }.into_any())
    }
}

#[component]
pub fn EmptyState(icon: Icon, title: &'static str, advice: &'static str) -> impl IntoView {
    view! {
        <div class="card flex flex-col items-center gap-2 px-6 py-16 text-center">
            <span class="mb-1 rounded-full bg-accent/10 p-3 text-accent">{icon.view()}</span>
            <h2 class="text-base font-semibold">{title}</h2>
            <p class="max-w-md text-muted">{advice}</p>
        </div>
    }
}
