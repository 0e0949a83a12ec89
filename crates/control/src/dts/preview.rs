//! A task as the parameters that would configure it.

use std::collections::BTreeMap;

use penstock_model::console::ConnectionForm;
use penstock_model::{DatabaseKind, Environment, Placement, Secret, StartPoint, TaskDefinition};
use serde_json::{Value, json};

use super::db_list;
use super::definition::PHASES;
use super::describing::{engine_name, without_nulls};
use super::job::{Job, Notes};
use super::parameters::Parameters;
use super::reserve;
use crate::defining::differing_fields;
use crate::store::TaskHead;
use crate::{Control, Error};

#[derive(Default)]
pub(crate) struct Preview {
    pub action: Option<String>,
    pub parameters: BTreeMap<String, String>,
    /// The task file's fields that would come out otherwise.
    pub left_out: Vec<String>,
}

fn endpoint(side: &str, end: &ConnectionForm) -> impl Iterator<Item = (String, Value)> {
    let fields = json!({
        "InstanceType": "OTHER", "EngineName": engine_name(end), "IP": end.host.trim(), "Port": end.port.trim(),
        "UserName": end.user.trim(), "Password": format!("${{{}_PASSWORD}}", side.to_uppercase()),
        "OracleSID": end.instance.as_ref().filter(|_| end.kind == DatabaseKind::Oracle).map(|it| it.name().trim()),
    });
    without_nulls(fields).into_iter().map(move |(name, value)| (format!("{side}Endpoint{name}"), value))
}

impl Control {
    pub(crate) async fn dts_preview(&self, head: TaskHead) -> Result<Preview, Error> {
        let Some(Job { task: head, job_type, .. }) = self.as_job(head).await? else { return Ok(Preview::default()) };
        let task = head.form.definition(&head.id, Secret::default(), Secret::default());
        let phones = task.alerts.contacts.iter().map(|contact| contact.name()).collect::<Vec<_>>().join(",");
        let alerted = |is_on: bool| Some(&phones).filter(|phones| is_on && !phones.is_empty());
        let (on_error, on_delay) = (alerted(task.alerts.on_failure), alerted(task.alerts.lag_seconds.is_some()));
        let start = match task.oracle.start {
            Some(StartPoint::Time(at)) => Some(at),
            _ => task.binlog_time,
        };
        let mut fields = without_nulls(json!({
            "DtsJobName": task.name,
            "DbList": db_list::write(&task.objects, task.oracle.name_case),
            "Reserve": Value::from(reserve::write(&task)).to_string(),
            "Checkpoint": start.map(|at| at.as_second()),
            "ResourceGroupId": task.group,
            "DtsBisLabel": (task.environment == Some(Environment::Production)).then_some("online"),
            "DedicatedClusterId": (task.runs_on == Placement::Kubernetes).then(|| self.namespace()),
            "ErrorNotice": on_error.map(|_| true), "ErrorPhone": on_error,
            "DelayNotice": on_delay.map(|_| true), "DelayPhone": on_delay, "DelayRuleTime": on_delay.and(task.alerts.lag_seconds),
        }));
        fields.extend(endpoint("Source", &head.form.connections.source));
        let action = match &task.subscription {
            Some(it) => {
                fields.extend(without_nulls(
                    json!({"SubscriptionDataTypeDML": it.dml, "SubscriptionDataTypeDDL": it.ddl}),
                ));
                "ConfigureSubscription"
            }
            None => {
                fields.extend(endpoint("Destination", &head.form.connections.destination));
                fields.extend(PHASES.map(|(name, phase)| (name.into(), task.has(phase).into())));
                fields.insert("JobType".into(), json!(job_type));
                "ConfigureDtsJob"
            }
        };
        let as_text =
            |(name, value): (String, Value)| (name, value.as_str().map_or_else(|| value.to_string(), String::from));
        let parameters = BTreeMap::from_iter(fields.into_iter().map(as_text));
        let topic = task.subscription.as_ref().map(|_| String::new());
        let again =
            self.read_configuration(Parameters::new(parameters.clone()), topic, &mut Notes::default()).await?.task;
        Ok(Preview { action: Some(action.into()), parameters, left_out: differences(task, again) })
    }
}

fn differences(task: TaskDefinition, again: TaskDefinition) -> Vec<String> {
    let [task, again] = [task, again].map(|task| {
        // Through a DbList, names get their order and their case.
        let objects = db_list::write(&task.objects, task.oracle.name_case);
        let merges = task.objects.iter().any(|it| it.merge || it.tables.iter().flatten().any(|table| table.merge));
        let mut fields = json!(TaskDefinition { id: None, ..task.clone() });
        (fields["objects"], fields["subscription"]) = (json!([objects, merges]), json!(task.subscription));
        fields
    });
    differing_fields(&task, &again)
}
