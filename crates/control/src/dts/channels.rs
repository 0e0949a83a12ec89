//! Consumer channels, which are a tracking task's groups.

use std::sync::Arc;

use penstock_model::{ConsumerGroup, GroupStatus, Secret};
use serde_json::{Value, json};

use super::describing::{date, merged};
use super::invalid;
use super::job::Job;
use super::parameters::{Parameters, missing};
use crate::{Control, Error};

const NAME: &str = "ConsumerGroupName";
const USER: &str = "ConsumerGroupUserName";
const PASSWORD: &str = "ConsumerGroupPassword";
const MOST_ON_A_PAGE: usize = 100;

/// The name, the user and the password.
type Account = (Option<String>, Option<String>, Option<Secret>);

/// Within DTS's limits.
fn account(parameters: &mut Parameters) -> Result<Account, Error> {
    let mut within = |key: &str, fewest: usize, most: usize| match parameters.text(key) {
        Some(text) if !(fewest..=most).contains(&text.chars().count()) => {
            Err(invalid(key, format_args!("Use {fewest} to {most} characters.")))
        }
        given => Ok(given),
    };
    Ok((within(NAME, 1, 128)?, within(USER, 1, 16)?, within(PASSWORD, 8, 32)?.map(Secret::new)))
}

impl Control {
    pub(super) async fn create_channel(
        self: &Arc<Self>,
        mut job: Job,
        mut parameters: Parameters,
    ) -> Result<Value, Error> {
        let (name, user, password) = account(&mut parameters)?;
        let (name, user) = (name.ok_or_else(|| missing(NAME))?, user.ok_or_else(|| missing(USER))?);
        let password = password.ok_or_else(|| missing(PASSWORD))?;
        parameters.finish()?;
        let id = format!("dts{}", &uuid::Uuid::new_v4().simple().to_string()[..12]);
        self.add_group(job.id(), ConsumerGroup { id: id.clone(), user, password }).await?;
        job.notes.channels.insert(id.clone(), name);
        self.store_notes(job.id(), &job.notes).await.map(|()| json!({"ConsumerGroupID": id}))
    }

    pub(super) async fn modify_channel(
        self: &Arc<Self>,
        mut job: Job,
        mut parameters: Parameters,
    ) -> Result<Value, Error> {
        let (id, (name, user, password)) = (parameters.required("ConsumerGroupId")?, account(&mut parameters)?);
        parameters.finish()?;
        let id = self.group(job.id(), &id).await?.id;
        if user.is_some() || password.is_some() {
            self.set_group_account(job.id(), id.clone(), user, password).await?;
        }
        job.notes.channels.extend(name.map(|name| (id, name)));
        self.store_notes(job.id(), &job.notes).await.map(|()| json!({}))
    }

    pub(super) async fn delete_channel(
        self: &Arc<Self>,
        mut job: Job,
        mut parameters: Parameters,
    ) -> Result<Value, Error> {
        let id = parameters.required("ConsumerGroupId")?;
        parameters.finish()?;
        job.notes.channels.remove(&id);
        self.delete_group(job.id(), id).await?;
        self.store_notes(job.id(), &job.notes).await.map(|()| json!({}))
    }

    pub(super) async fn describe_channels(
        self: &Arc<Self>,
        job: Job,
        mut parameters: Parameters,
    ) -> Result<Value, Error> {
        let (groups, counts) =
            parameters.page("PageNumber", MOST_ON_A_PAGE, self.topic_status(job.id()).await?.groups)?;
        parameters.finish()?;
        let channel = |group: GroupStatus| {
            let backlog = group.backlog.filter(|_| group.connections > 0);
            json!({
                "ConsumerGroupId": group.id,
                NAME: job.notes.channels.get(&group.id).unwrap_or(&group.id),
                USER: group.user,
                "ConsumptionCheckpoint": group.checkpoint_ms.map(date),
                "MessageDelay": group.delay_ms.map_or(-1, |ms| (ms / 1000) as i64),
                "UnconsumedData": backlog.map_or(-1, |records| records as i64),
            })
        };
        Ok(merged(counts, json!({"ConsumerChannels": Value::from_iter(groups.into_iter().map(channel))})))
    }
}
