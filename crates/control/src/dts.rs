//! Alibaba Cloud DTS's OpenAPI 2020-01-01, answered by the calls that the console makes. A job is a task.

mod channels;
mod db_list;
mod definition;
mod describing;
mod job;
mod lifecycle;
mod modifying;
mod parameters;
mod precheck;
mod preview;
mod reserve;
mod signature;

use std::net::IpAddr;
use std::sync::Arc;

use penstock_model::{FieldError, Problem};
use serde_json::{Value, json};

use self::parameters::Parameters;
pub(crate) use self::preview::Preview;
pub use self::signature::Request;
use self::signature::Signed;
use crate::error::problem;
use crate::{Control, Error};

/// Where the subscriptions that this API makes are served, since it has no parameter for that.
#[derive(Clone)]
pub struct TopicAddress {
    pub listen: String,
    pub advertised: Option<String>,
}

/// Each action, and the console's function by whose name it is allowed and audited.
const ACTIONS: [(&str, &str); 17] = [
    ("CreateDtsInstance", "create_instance"),
    ("ConfigureDtsJob", "define_task"),
    ("ConfigureSubscription", "define_task"),
    ("StartDtsJob", "start_task"),
    ("SuspendDtsJob", "pause_task"),
    ("StopDtsJob", "finish_task"),
    ("DeleteDtsJob", "delete_task"),
    ("ModifyDtsJob", "define_task"),
    ("ModifyDynamicConfig", "set_settings"),
    ("DescribeDtsJobs", "list_tasks"),
    ("DescribeDtsJobDetail", "read_task"),
    ("DescribePreCheckStatus", "read_setup"),
    ("SkipPreCheck", "skip_precheck"),
    ("CreateConsumerChannel", "add_group"),
    ("ModifyConsumerChannel", "change_group"),
    ("DeleteConsumerChannel", "delete_group"),
    ("DescribeConsumerChannel", "read_topic"),
];

/// The start of a task file's field, and the parameter that fills it. The first that fits is taken.
const FIELDS: [(&str, &str); 26] = [
    ("retry.connection_minutes", "Reserve.maxRetryTime, in whole minutes,"),
    ("retry.other_minutes", "Reserve.retry.blind.seconds, in whole minutes,"),
    ("etl", "Reserve.etlOperatorSetting"),
    ("name", "DtsJobName"),
    ("source.host", "SourceEndpointIP"),
    ("source.port", "SourceEndpointPort"),
    ("source.user", "SourceEndpointUserName"),
    ("source.password", "SourceEndpointPassword"),
    ("source", "SourceEndpoint"),
    ("destination.host", "DestinationEndpointIP"),
    ("destination.port", "DestinationEndpointPort"),
    ("destination.user", "DestinationEndpointUserName"),
    ("destination.password", "DestinationEndpointPassword"),
    ("destination.subscription", "SubscriptionDataTypeDML"),
    ("destination", "DestinationEndpoint"),
    ("phases", "StructureInitialization, DataInitialization and DataSynchronization"),
    ("objects", "DbList"),
    ("oracle.start", "Checkpoint"),
    ("binlog_time", "Checkpoint"),
    ("alerts.contacts", "ErrorPhone and DelayPhone"),
    ("alerts", "DelayRuleTime"),
    ("runs_on", "DedicatedClusterId"),
    ("group.user", "ConsumerGroupUserName"),
    ("group.password", "ConsumerGroupPassword"),
    ("group.", "ConsumerGroupName"),
    ("group", "ResourceGroupId"),
];

fn invalid(parameter: &str, advice: impl std::fmt::Display) -> Error {
    problem("InvalidParameter", format!("{parameter} is not valid."), advice.to_string()).into()
}

fn unsupported(setting: &str, advice: &str) -> Error {
    problem("UnsupportedParameter", format!("Penstock cannot honour {setting}."), advice).into()
}

/// The HTTP status, the code and the message.
fn refusal(error: Error) -> (u16, String, String) {
    if let Error::Fields(errors) = &error {
        let tell = |error: &FieldError| {
            let parameter =
                FIELDS.iter().find(|(start, _)| error.field.starts_with(start)).map_or("Reserve", |it| it.1);
            format!("{parameter} is not valid ({}). {}", error.field, error.message)
        };
        return (400, "InvalidParameter".into(), errors.iter().map(tell).collect::<Vec<_>>().join(" "));
    }
    let Problem { code, message, remedy } = error.into();
    let (status, code) = match code.as_str() {
        "no-such-task" => (404, "Forbidden.InstanceNotFound"),
        "no-such-group" => (404, "InvalidConsumerGroupId.NotFound"),
        "read-only" => (403, "Forbidden.RAM"),
        "wrong-state" | "already-started" | "not-started" => (400, "InvalidJobStatus"),
        "wrong-kind" => (400, "InvalidJobType"),
        "precheck-blocks" | "precheck-needed" => (400, "PrecheckFailed"),
        "store" | "internal" => (500, "InternalError"),
        code if code.ends_with(".NotFound") => (404, code),
        code => (400, code),
    };
    (status, code.into(), format!("{message} {remedy}"))
}

impl Control {
    /// The HTTP status and the body. Nothing of `request` is logged, since its URL holds passwords.
    pub async fn answer_dts(self: &Arc<Self>, address: IpAddr, request: &Request) -> (u16, Value) {
        let id = uuid::Uuid::new_v4().to_string().to_uppercase();
        match self.act(address, request).await {
            Ok(mut answer) => {
                (answer["RequestId"], answer["Success"], answer["HttpStatusCode"]) =
                    (id.into(), true.into(), 200.into());
                (200, answer)
            }
            Err(error) => {
                let (status, code, message) = refusal(error);
                (status, json!({"RequestId": id, "HostId": request.header("host"), "Code": code, "Message": message}))
            }
        }
    }

    async fn act(self: &Arc<Self>, address: IpAddr, request: &Request) -> Result<Value, Error> {
        let signed = Signed::read(request)?;
        let visit = self.admit(address, &signed).await?;
        let (action, mut parameters) = signed.call()?;
        let Some(&(action, function)) = ACTIONS.iter().find(|(known, _)| *known == action) else {
            let remedy = format!("It has these: {}.", ACTIONS.map(|(action, _)| action).join(", "));
            return Err(problem("InvalidAction.NotFound", "Penstock has no such action.", remedy).into());
        };
        let id = if action == "DescribeDtsJobs" { None } else { job::id_among(&mut parameters, action)? };
        let group = parameters.peek("ConsumerGroupId").or(parameters.peek("ConsumerGroupName"));
        let arguments = json!({"id": id, "group": group});
        let work = self.perform(action, id, parameters);
        self.audited((&visit, function, &arguments), work, |answer| {
            answer["DtsJobId"].as_str().or(answer["JobId"].as_str())
        })
        .await
    }

    async fn perform(
        self: &Arc<Self>,
        action: &str,
        id: Option<String>,
        parameters: Parameters,
    ) -> Result<Value, Error> {
        let job = match id {
            Some(id) => Some(self.dts_job(&id).await?),
            None => None,
        };
        let job = match action {
            "CreateDtsInstance" => return self.create_instance(job, parameters).await,
            "ConfigureDtsJob" => return self.configure(job, parameters, false).await,
            "ConfigureSubscription" => return self.configure(job, parameters, true).await,
            "DescribeDtsJobs" => return self.describe_jobs(parameters).await,
            _ => job.ok_or_else(|| parameters::missing("DtsJobId"))?,
        };
        match action {
            "ModifyDtsJob" => self.modify_job(job, parameters).await,
            "ModifyDynamicConfig" => self.modify_throttles(job, parameters).await,
            "DescribeDtsJobDetail" => self.describe_job(job, parameters).await,
            "DescribePreCheckStatus" => self.describe_module(job, parameters).await,
            "SkipPreCheck" => self.skip_precheck(job, parameters).await,
            "CreateConsumerChannel" => self.create_channel(job, parameters).await,
            "ModifyConsumerChannel" => self.modify_channel(job, parameters).await,
            "DeleteConsumerChannel" => self.delete_channel(job, parameters).await,
            "DescribeConsumerChannel" => self.describe_channels(job, parameters).await,
            _ => self.steer(job, action, parameters).await,
        }
    }
}
