//! A consumer to start from, in each client's language.

use leptos::prelude::*;
use penstock_model::{RecordFormat, Subscription, TopicStatus};

use crate::components::{CodeBlock, Section, Select};
use crate::language::t;

/// Names and addresses have been checked, and hold nothing that these languages would read as code.
const TEMPLATES: [(&str, &str); 4] = [
    ("kcat", include_str!("snippets/kcat.txt")),
    ("Python", include_str!("snippets/python.txt")),
    ("Go", include_str!("snippets/go.txt")),
    ("Java", include_str!("snippets/java.txt")),
];

#[component]
pub fn Snippets(subscription: Subscription, topic: RwSignal<TopicStatus>) -> impl IntoView {
    let (client, chosen) = (RwSignal::new(0), RwSignal::new(0));
    let groups =
        Memo::new(move |_| Vec::from_iter(topic.read().groups.iter().map(|it| (it.id.clone(), it.user.clone()))));
    let names = Signal::derive(move || Vec::from_iter(groups.get().into_iter().map(|(id, _)| id).enumerate()));
    let clients = Vec::from_iter(TEMPLATES.map(|(name, _)| name.to_owned()).into_iter().enumerate());
    let hint = match subscription.format {
        RecordFormat::Avro => {
            t("Each reads the password from PASSWORD. A value is one Avro record of examples/record.avsc.")
        }
        RecordFormat::Json => t("Each reads the password from PASSWORD. A value is one JSON object."),
    };
    let snippet = move || {
        let groups = groups.get();
        let (group, user) =
            groups.get(chosen.get()).or(groups.first()).cloned().unwrap_or(("GROUP".into(), "USER".into()));
        let (has_tls, is_avro) = (subscription.tls.is_some(), subscription.format == RecordFormat::Avro);
        let values = [
            ("@address@", subscription.address().replace("0.0.0.0:", "HOST:").replace("[::]:", "HOST:")),
            ("@topic@", subscription.topic.clone()),
            ("@group@", group),
            ("@user@", user),
            ("@protocol@", if has_tls { "SASL_SSL" } else { "SASL_PLAINTEXT" }.into()),
            ("@tls@", has_tls.to_string()),
            ("@shown@", if is_avro { "%S bytes" } else { "%s" }.into()),
        ];
        let text = values
            .iter()
            .fold(TEMPLATES[client.get()].1.trim_end().to_owned(), |text, (name, value)| text.replace(name, value));
        view! { <CodeBlock text /> }
    };
    view! {
        <Section title=t("Connect a consumer") hint>
            <div class="flex max-w-md gap-3">
                <Select label=t("Client") id="snippet.client" options=clients value=(client.into(), client.into()) />
                <Show when=move || !names.read().is_empty()>
                    <Select label=t("As group") id="snippet.group" options=names value=(chosen.into(), chosen.into()) />
                </Show>
            </div>
            {snippet}
        </Section>
    }
}
