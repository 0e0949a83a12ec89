use leptos::prelude::*;
use penstock_model::console::access::UsersPage;

use super::may_change;
use crate::api::access as api;
use crate::components::{CodeBlock, RefusalNotice, Section};
use crate::format;
use crate::language::{t, tf};
use crate::remote::{Live, Request, ask};

#[component]
pub fn MetricsToken(live: Live<UsersPage>) -> impl IntoView {
    let (request, token) = (Request::default(), RwSignal::new(None::<String>));
    let made_at_ms = Memo::new(move |_| live.value.read().metrics_token_at_ms);
    let act = move |_| {
        let exists = made_at_ms.get_untracked().is_some();
        request.send(async move {
            token.try_set(match exists {
                true => ask(api::revoke_metrics_token()).await.map(|()| None)?,
                false => Some(ask(api::make_metrics_token()).await?),
            });
            live.refresh();
            Ok(())
        });
    };
    let state = move || match made_at_ms.get() {
        Some(at_ms) => tf!("The token was made on {time}.", time = format::time(at_ms)),
        None => t("There is no token.").into(),
    };
    let button = move || {
        let label = move || if made_at_ms.get().is_some() { t("Revoke token") } else { t("Make token") };
        view! { <button type="button" class="button" disabled=move || request.pending() on:click=act>{label}</button> }
    };
    let shown =
        |text| view! { <p class="font-medium">{t("Copy it now. It is not shown again.")}</p> <CodeBlock text /> };
    let hint = t("Prometheus sends it as a bearer token to read /metrics. It opens nothing else.");
    view! {
        <Section title=t("Metrics token") hint>
            <div class="flex flex-wrap items-center justify-between gap-3">
                <p>{state}</p>
                {may_change().then(button)}
            </div>
            {move || token.get().map(shown)}
            <RefusalNotice refusal=move || request.refusal() />
        </Section>
    }
}
