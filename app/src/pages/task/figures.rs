//! The large figures at the top of a task's page.

use leptos::prelude::*;

use crate::language::t;

/// Its label, its value and a remark.
pub type Figure = (&'static str, String, Option<String>);

#[component]
pub fn FigureRow(figures: Memo<[Figure; 3]>) -> impl IntoView {
    let figure = |(label, value, remark): Figure| {
        view! {
            <div role="group" aria-label=label>
                <p class="text-xs text-muted">{label}</p>
                <p class="text-xl font-semibold tabular-nums">{value}</p>
                <p class="text-xs text-muted tabular-nums">{remark}</p>
            </div>
        }
    };
    view! {
        <section class="card grid gap-x-6 gap-y-3 px-4 py-3 sm:grid-cols-3" aria-label=t("Overview")>
            {move || figures.get().map(figure)}
        </section>
    }
}
