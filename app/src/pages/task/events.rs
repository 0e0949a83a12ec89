use leptos::prelude::*;
use penstock_model::{EventLevel, TaskEvent};

use crate::components::{Section, Tone};
use crate::format;
use crate::language::{t, told};

#[component]
pub fn Events(events: Memo<Vec<TaskEvent>>) -> impl IntoView {
    let line = |event: TaskEvent| {
        let (tone, word) = match event.level {
            EventLevel::Info => (Tone::Neutral, t("Information")),
            EventLevel::Warning => (Tone::Warn, t("Warning")),
            EventLevel::Error => (Tone::Bad, t("Error")),
        };
        view! {
            <li class="flex gap-2.5">
                <span class=format!("mt-0.5 {}", tone.text()) role="img" aria-label=word>{tone.icon().view()}</span>
                <time class="mt-0.5 flex-none text-xs text-muted tabular-nums">{format::time(event.at_ms)}</time>
                <span class="min-w-0 wrap-anywhere">{told(&event.message)}</span>
            </li>
        }
    };
    view! {
        <Section title=t("Events")>
            <ol class="flex max-h-80 flex-col gap-2 overflow-y-auto" tabindex="0" aria-label=t("Newest first")>
                {move || events.get().into_iter().map(line).collect_view()}
            </ol>
        </Section>
    }
}
