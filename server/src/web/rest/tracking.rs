//! A tracking task's topic and its consumer groups.

use axum::Json;
use penstock_control::Error;
use penstock_model::{ConsumerGroup, Secret, Subscription};
use schemars::JsonSchema;
use serde::Deserialize;

use super::access::NewPassword;
use super::operation::{Api, Call};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewGroup {
    /// Its id. A consumer signs in as `user-group`.
    group: String,
    user: String,
    password: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Position {
    /// Such as `2031-05-09T14:00:00Z`. Without an offset it is in UTC.
    time: String,
}

pub fn add(api: &mut Api) {
    api.tag = "Change tracking";
    api.add(
        ("GET /tasks/{id}/topic", "read_topic"),
        "Read the data range and the consumer groups",
        async |it: Call| it.control.topic_status(&it.path.id).await.map(Json),
    );
    api.add(("GET /tasks/{id}/topic/records", "download_records"), "List the latest records", async |it: Call| {
        Ok(it.paging.of(it.control.latest_records(&it.path.id).await?))
    });
    let summary = "Change a started task's address, TLS, retention or gaps. Give the whole subscription, without groups; \
                   its topic and what its records are must stay as they are.";
    api.add(("PUT /tasks/{id}/topic", "set_subscription"), summary, async |it: Call<Subscription>| {
        let setup = it.control.setup(&it.path.id).await?;
        let (old, new) = (setup.form.subscription().ok_or(Error::WrongKind)?, &it.input);
        let fixed = [
            ("topic", old.topic == new.topic),
            ("format", old.format == new.format),
            ("dml", old.dml == new.dml),
            ("ddl", old.ddl == new.ddl),
        ];
        match fixed.into_iter().find(|(_, is_same)| !is_same) {
            Some((field, _)) => Err(Error::field(field, "It is fixed. Give it as the task's definition has it.")),
            None if !new.groups.is_empty() => {
                Err(Error::field("groups", "Leave them out. They have operations of their own."))
            }
            None => it.control.set_subscription(&setup.id, it.input).await,
        }
    });
    api.add(("POST /tasks/{id}/groups", "add_group"), "Add a consumer group", async |it: Call<NewGroup>| {
        let NewGroup { group: id, user, password } = it.input;
        it.control.add_group(&it.path.id, ConsumerGroup { id, user, password: Secret::new(password) }).await
    });
    let summary = "Give a group another password";
    api.add(
        ("PUT /tasks/{id}/groups/{group}/password", "set_group_password"),
        summary,
        async |it: Call<NewPassword>| {
            it.control.set_group_password(&it.path.id, it.path.group, Secret::new(it.input.password)).await
        },
    );
    let summary = "Move a group to a time. Its consumers must have stopped.";
    api.add(("PUT /tasks/{id}/groups/{group}/position", "reset_group"), summary, async |it: Call<Position>| {
        it.control.reset_group(&it.path.id, it.path.group, it.input.time).await
    });
    api.add(("DELETE /tasks/{id}/groups/{group}", "delete_group"), "Delete a consumer group", async |it: Call| {
        it.control.delete_group(&it.path.id, it.path.group).await
    });
}
