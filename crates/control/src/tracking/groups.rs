//! The consumer groups of the console's tracking tasks.

use std::sync::Arc;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use penstock_model::{ConsumerGroup, EventLevel, GroupStatus, Problem, Secret, Subscription, TopicStatus};
use sqlx::{query, query_as};

use super::blocking;
use crate::error::problem;
use crate::vault::Sealed;
use crate::{Control, Error};

const FIELD: &str = "group";

fn account(task: &str, group: &str) -> String {
    format!("the group {group} of task {task}")
}

fn unknown_password() -> Secret {
    Secret::new(uuid::Uuid::new_v4().to_string())
}

impl Control {
    /// By id. One whose password cannot be decrypted admits nobody until it gets a new one.
    pub(crate) async fn groups(&self, task: &str) -> Result<Vec<ConsumerGroup>, Error> {
        let select =
            query_as("SELECT id, user, password FROM consumer_groups WHERE task_id = ? ORDER BY id").bind(task);
        let rows: Vec<(String, String, Sealed)> = select.fetch_all(&self.store.0).await?;
        let unsealed = |(id, user, sealed): (String, String, Sealed)| ConsumerGroup {
            password: self.vault.unseal(Some(&sealed), &account(task, &id)).unwrap_or_else(|_| unknown_password()),
            id,
            user,
        };
        Ok(rows.into_iter().map(unsealed).collect())
    }

    /// For a draft. A group without a password keeps the one that it has, or admits nobody until it is given one.
    pub(crate) async fn set_groups_of_file(&self, task: &str, groups: Vec<ConsumerGroup>) -> Result<(), Error> {
        let before = self.groups(task).await?;
        query("DELETE FROM consumer_groups WHERE task_id = ?").bind(task).execute(&self.store.0).await?;
        for mut group in groups {
            if group.password == Secret::default() {
                let same = before.iter().find(|old| old.id == group.id);
                group.password = same.map_or_else(unknown_password, |old| old.password.clone());
            }
            self.store_group(task, &group).await?;
        }
        Ok(())
    }

    async fn store_group(&self, task: &str, group: &ConsumerGroup) -> Result<(), Error> {
        Error::unless_empty(group.field_errors(FIELD))?;
        let sealed = self.vault.seal(group.password.expose(), &account(task, &group.id))?;
        let replace =
            query("REPLACE INTO consumer_groups VALUES (?, ?, ?, ?)").bind(task).bind(&group.id).bind(&group.user);
        Ok(replace.bind(sealed).execute(&self.store.0).await.map(drop)?)
    }

    pub(super) async fn status_before_start(&self, task: &str) -> Result<TopicStatus, Error> {
        let groups = self.groups(task).await?.into_iter().map(|it| GroupStatus {
            id: it.id,
            user: it.user,
            ..GroupStatus::default()
        });
        Ok(TopicStatus { groups: groups.collect(), ..TopicStatus::default() })
    }

    pub(crate) async fn group(&self, task: &str, id: &str) -> Result<ConsumerGroup, Error> {
        let missing = || {
            problem(
                "no-such-group",
                "There is no such consumer group.",
                "It may have been deleted. Look at the list again.",
            )
        };
        Ok(self.groups(task).await?.into_iter().find(|group| group.id == id).ok_or_else(missing)?)
    }

    async fn groups_have_changed(&self, task: &str, event: String) -> Result<(), Error> {
        if let Some(served) = self.topics.lock().await.get(task) {
            served.topic.set_groups(&self.groups(task).await?);
        }
        self.note(task, EventLevel::Info, event).await;
        Ok(())
    }

    pub async fn add_group(self: &Arc<Self>, id: &str, group: ConsumerGroup) -> Result<(), Error> {
        self.change(id, |control, task| async move {
            let groups = control.groups(&control.tracking_task(&task.id).await?.id).await?;
            if groups.iter().any(|other| other.id == group.id) {
                return Err(Error::field("group.id", "A group has this id. Choose another."));
            } else if groups.len() >= Subscription::MOST_GROUPS {
                return Err(Error::field("group.id", format!("Use at most {}.", Subscription::MOST_GROUPS)));
            }
            // An earlier group of this id may have left one.
            control.forget_position(&task.id, &group.id).await?;
            control.store_group(&task.id, &group).await?;
            control.groups_have_changed(&task.id, format!("Added the group {}.", group.id)).await
        })
        .await
    }

    pub async fn set_group_password(self: &Arc<Self>, id: &str, group: String, password: Secret) -> Result<(), Error> {
        self.set_group_account(id, group, None, Some(password)).await
    }

    /// What is `None` stays as it is.
    pub(crate) async fn set_group_account(
        self: &Arc<Self>,
        id: &str,
        group: String,
        user: Option<String>,
        password: Option<Secret>,
    ) -> Result<(), Error> {
        self.change(id, |control, task| async move {
            let old = control.group(&task.id, &group).await?;
            let event = match user.as_ref().is_none_or(|user| *user == old.user) {
                true => format!("Changed the password of the group {group}."),
                false => format!("Changed the account of the group {group}."),
            };
            let (user, password) = (user.unwrap_or(old.user), password.unwrap_or(old.password));
            control.store_group(&task.id, &ConsumerGroup { id: group, user, password }).await?;
            control.groups_have_changed(&task.id, event).await
        })
        .await
    }

    pub async fn delete_group(self: &Arc<Self>, id: &str, group: String) -> Result<(), Error> {
        self.change(id, |control, task| async move {
            let group = control.group(&task.id, &group).await?.id;
            let delete = query("DELETE FROM consumer_groups WHERE task_id = ? AND id = ?").bind(&task.id).bind(&group);
            delete.execute(&control.store.0).await?;
            control.groups_have_changed(&task.id, format!("Deleted the group {group}.")).await
        })
        .await
    }

    async fn forget_position(self: &Arc<Self>, task: &str, group: &str) -> Result<(), Error> {
        let (Some(topic), group) = (self.topic(task).await?, group.to_owned()) else { return Ok(()) };
        Ok(blocking(move || topic.forget_position(&group)).await.map_err(Problem::from)?)
    }

    /// `time` is in UTC unless it has an offset. A consumer that is connected would go on from where it is.
    pub async fn reset_group(self: &Arc<Self>, id: &str, group: String, time: String) -> Result<(), Error> {
        self.change(id, |control, task| async move {
            let (group, time) = (control.group(&task.id, &group).await?.id, time.trim().trim_end_matches(" UTC"));
            let at = time.parse().or_else(|_| Offset::UTC.to_timestamp(time.parse::<DateTime>()?));
            let at: jiff::Timestamp =
                at.map_err(|_| Error::field("group.time", "Enter a time such as 2031-05-09 14:00:00."))?;
            let topic = control.topic(&task.id).await?.ok_or(Error::NotStarted)?;
            if control.connections_of(&task.id, &group).await > 0 {
                return Err(problem(
                    "group-in-use",
                    "The group's consumers are connected.",
                    "Stop them, then try again.",
                )
                .into());
            }
            let event = format!("Moved the group {group} to {at}.");
            blocking(move || topic.reset_position(&group, at.as_millisecond())).await.map_err(Problem::from)?;
            control.note(&task.id, EventLevel::Info, event).await;
            Ok(())
        })
        .await
    }
}
