//! The servers and the tasks between them, drawn and as a table.

mod graph;

use std::time::Duration;

use leptos::prelude::*;
use penstock_model::console::{Drawing, Shape, Topology, TopologyTask};

use crate::components::{EmptyState, Icon, PageHeader, RefusalNotice, load, state_badge};
use crate::language::{t, tf};
use crate::remote::{Live, ask};
use crate::{api, format, paths};

const DATABASES_NAMED: usize = 3;

#[component]
pub fn TopologyPage() -> impl IntoView {
    let read = |_| ask(api::operations::read_topology());
    load(paths::task_id(), read, |first| view! { <Page first /> }.into_any())
}

#[component]
fn Page(first: Topology) -> impl IntoView {
    let live = Live::new(first, Duration::from_secs(2), api::operations::read_topology);
    let groups = move || {
        let topology = live.value.read();
        if topology.tasks.is_empty() {
            let advice = t("Start a task, and it appears here between its two servers.");
            return view! { <EmptyState icon=Icon::Topology title=t("Nothing to draw yet") advice /> }.into_any();
        }
        topology.drawings().iter().map(|drawing| group(&topology, drawing)).collect_view().into_any()
    };
    let subtitle = t("How the tasks connect the servers. Drafts and finished tasks are left out.");
    view! {
        <PageHeader title=t("Topology") subtitle />
        <RefusalNotice refusal=live.stale />
        <div class="flex flex-col gap-4" class=("opacity-60", move || live.stale.read().is_some())>{groups}</div>
    }
}

fn group(topology: &Topology, drawing: &Drawing) -> AnyView {
    let shapes = drawing.shapes.iter().map(|shape| shape_name(*shape)).collect::<Vec<_>>().join(" · ");
    let rows = drawing.tasks.iter().map(|task| row(topology, &topology.tasks[*task])).collect_view();
    let (tasks, graph) = (format::counted(drawing.tasks.len(), "task"), graph::draw(topology, drawing));
    view! {
        <section class="card">
            <h2 class="px-4 pt-3 font-semibold">{shapes} " " <span class="font-normal text-muted">{tasks}</span></h2>
            <div class="overflow-x-auto p-4">{graph}</div>
            <table class="data border-t border-line">
                <thead>
                    <tr>
                        <th class="w-1/5">{t("Task")}</th>
                        <th class="w-28">{t("Status")}</th>
                        <th>{t("Source")}</th>
                        <th>{t("Destination")}</th>
                        <th>{t("Databases")}</th>
                        <th>{t("Connection retry")}</th>
                    </tr>
                </thead>
                <tbody>{rows}</tbody>
            </table>
        </section>
    }
    .into_any()
}

fn row(topology: &Topology, task: &TopologyTask) -> AnyView {
    let [source, destination] = [task.source, task.destination].map(|server| {
        let server = &topology.servers[server];
        server.name.as_ref().unwrap_or(&server.address).clone()
    });
    let merges = task.merges.then(|| view! { <span class="tag ml-1.5">{t("Merged")}</span> });
    let set_by = task.connection_retry.set_by.as_ref().map(|other| {
        view! { <p class="text-xs text-muted wrap-anywhere">{tf!("Set by {task}", task = other.name)}</p> }
    });
    view! {
        <tr>
            <td class="font-medium wrap-anywhere">{task.name.clone()}</td>
            <td>{state_badge(task.state)}</td>
            <td class="min-w-36 wrap-anywhere">{source}</td>
            <td class="min-w-36 wrap-anywhere">{destination}</td>
            <td class="wrap-anywhere">{databases(task)} {merges}</td>
            <td>{tf!("{minutes} min", minutes = task.connection_retry.minutes)} {set_by}</td>
        </tr>
    }
    .into_any()
}

fn databases(task: &TopologyTask) -> String {
    let named = task.databases.iter().take(DATABASES_NAMED).map(|(name, rename)| match rename {
        Some(rename) => format!("{name} → {rename}"),
        None => name.clone(),
    });
    let rest = Some(task.databases.len().saturating_sub(DATABASES_NAMED)).filter(|rest| *rest > 0);
    named.chain(rest.map(|rest| format!("+{rest}"))).collect::<Vec<_>>().join(", ")
}

fn shape_name(shape: Shape) -> &'static str {
    match shape {
        Shape::OneToOne => t("One-to-one"),
        Shape::OneToMany => t("One-to-many"),
        Shape::ManyToOne => t("Many-to-one"),
        Shape::Cascade => t("Cascade"),
    }
}
