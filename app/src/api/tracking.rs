//! A tracking task's topic and its consumer groups.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
#[cfg(feature = "ssr")]
use penstock_model::{ConsumerGroup, Secret};
use penstock_model::{RecordLine, Subscription, TopicStatus};

use super::Reply;
#[cfg(feature = "ssr")]
use super::{control, reply};

#[server(prefix = "/console", endpoint = "read_topic", input = Json)]
pub async fn read_topic(id: String) -> Reply<TopicStatus> {
    reply(control()?.topic_status(&id).await)
}

/// It only reads, but what it reads is rows.
#[server(prefix = "/console", endpoint = "read_records", input = Json)]
pub async fn read_records(id: String) -> Reply<Vec<RecordLine>> {
    let (control, visit) = super::control_for_anyone()?;
    match penstock_control::access::Right::Change.check(&visit.viewer) {
        Ok(()) => reply(control.latest_records(&id).await),
        Err(problem) => reply(Err(problem.into())),
    }
}

#[server(prefix = "/console", endpoint = "set_subscription", input = Json)]
pub async fn set_subscription(id: String, subscription: Subscription) -> Reply<()> {
    reply(control()?.set_subscription(&id, subscription).await)
}

#[server(prefix = "/console", endpoint = "add_group", input = Json)]
pub async fn add_group(id: String, group: String, user: String, password: String) -> Reply<()> {
    let group = ConsumerGroup { id: group.trim().into(), user: user.trim().into(), password: Secret::new(password) };
    reply(control()?.add_group(&id, group).await)
}

#[server(prefix = "/console", endpoint = "set_group_password", input = Json)]
pub async fn set_group_password(id: String, group: String, password: String) -> Reply<()> {
    reply(control()?.set_group_password(&id, group, Secret::new(password)).await)
}

#[server(prefix = "/console", endpoint = "reset_group", input = Json)]
pub async fn reset_group(id: String, group: String, time: String) -> Reply<()> {
    reply(control()?.reset_group(&id, group, time).await)
}

#[server(prefix = "/console", endpoint = "delete_group", input = Json)]
pub async fn delete_group(id: String, group: String) -> Reply<()> {
    reply(control()?.delete_group(&id, group).await)
}
