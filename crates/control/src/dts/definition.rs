//! The parameters of ConfigureDtsJob and ConfigureSubscription, as a task.

use std::collections::BTreeMap;

use penstock_model::alerts::AlertContact;
use penstock_model::console::ConnectionForm;
use penstock_model::{
    AlertSettings, DatabaseKind, Endpoint, Environment, Instance, Phase, Placement, Secret, StartPoint, Subscription,
    TaskDefinition,
};

use super::job::{JobType, Notes};
use super::parameters::{Parameters, missing};
use super::{db_list, invalid, reserve, unsupported};
use crate::{Control, Error};

pub(super) const PHASES: [(&str, Phase); 3] = [
    ("StructureInitialization", Phase::Schema),
    ("DataInitialization", Phase::Full),
    ("DataSynchronization", Phase::Incremental),
];
const ENGINES: [(&str, DatabaseKind); 7] = [
    ("MYSQL", DatabaseKind::Mysql),
    ("MARIADB", DatabaseKind::Mysql),
    ("POLARDB", DatabaseKind::Mysql),
    ("POLARDBX20", DatabaseKind::Mysql),
    ("POLARDB-X", DatabaseKind::Mysql),
    ("DRDS", DatabaseKind::Mysql),
    ("ORACLE", DatabaseKind::Oracle),
];
/// After `SourceEndpoint` or `DestinationEndpoint`.
const ECHOED: [&str; 6] = ["InstanceType", "InstanceID", "Region", "EngineName", "DatabaseName", "DataBaseName"];

pub(super) struct Configuration {
    pub task: TaskDefinition,
    pub job_type: JobType,
    /// It is prechecked without StartDtsJob, and started if it has its instance.
    pub goes_on: bool,
}

pub(super) fn engine(parameters: &mut Parameters, side: &str) -> Result<DatabaseKind, Error> {
    Ok(parameters.choice(&format!("{side}EndpointEngineName"), &ENGINES)?.unwrap_or_default())
}

impl Control {
    /// `notes` get what the task cannot hold.
    pub(super) async fn read_configuration(
        &self,
        mut parameters: Parameters,
        topic: Option<String>,
        notes: &mut Notes,
    ) -> Result<Configuration, Error> {
        let name = parameters.required("DtsJobName")?;
        (notes.db_list, notes.echoed) = (parameters.required("DbList")?, BTreeMap::new());
        let source = self.read_endpoint(&mut parameters, "Source", notes).await?;
        let mut task = TaskDefinition::new(name, source, Endpoint::nowhere(), db_list::read(&notes.db_list)?);
        let job_type = match topic {
            Some(topic) => {
                task.phases = vec![Phase::Incremental];
                task.subscription = Some(self.read_subscription(&mut parameters, topic)?);
                JobType::Subscribe
            }
            None => {
                task.destination = self.read_endpoint(&mut parameters, "Destination", notes).await?;
                read_phases(&mut parameters, &mut task)?
            }
        };
        read_start(&mut parameters, &mut task)?;
        task.alerts = read_alerts(&mut parameters)?;
        let labels = [("normal", None), ("online", Some(Environment::Production))];
        task.environment = parameters.choice("DtsBisLabel", &labels)?.flatten();
        if let Some(cluster) = parameters.text("DedicatedClusterId") {
            task.runs_on = Placement::Kubernetes;
            notes.echoed.insert("DedicatedClusterId".into(), cluster);
        }
        reserve::refuse_data_checks(&mut parameters, "DataCheckConfigure")?;
        task.group = parameters.text("ResourceGroupId");
        notes.reserve = parameters.object("Reserve")?.unwrap_or_default();
        let goes_on = reserve::apply("Reserve", notes.reserve.clone(), &mut task)?;
        require_fit_for_subscription(&task)?;
        parameters.finish().map(|()| Configuration { task, job_type, goes_on })
    }

    /// An instance's id stands for the saved connection of that name.
    async fn read_endpoint(
        &self,
        parameters: &mut Parameters,
        side: &str,
        notes: &mut Notes,
    ) -> Result<Endpoint, Error> {
        let key = |name: &str| format!("{side}Endpoint{name}");
        notes.echoed.extend(ECHOED.iter().filter_map(|name| Some((key(name), parameters.peek(&key(name))?.into()))));
        let names_engine = parameters.peek(&key("EngineName")).is_some();
        let (kind, instance) = (engine(parameters, side)?, parameters.text(&key("InstanceID")));
        parameters.pass_over(&ECHOED.map(key).join(" "));
        let mut end = match (parameters.text(&key("IP")), instance) {
            (Some(host), _) => ConnectionForm { host, ..ConnectionForm::new(kind) }.endpoint(Secret::default()),
            (None, Some(name)) => {
                let advice = format!("Save a connection under the instance's id as its name, or give {}.", key("IP"));
                let saved = self.store.connections().await?.into_iter().find(|saved| saved.name == name);
                let saved = saved.ok_or_else(|| unsupported(&key("InstanceID"), &advice))?;
                if names_engine && saved.form.kind != kind {
                    return Err(invalid(&key("EngineName"), "The saved connection is to another kind of server."));
                }
                saved.form.endpoint(self.vault.unseal(saved.password.as_ref(), &saved.form.account())?)
            }
            (None, None) => return Err(missing(&key("IP"))),
        };
        let before = (end.port, end.user.clone(), end.instance.clone());
        end.port = parameters.number(&key("Port"))?.unwrap_or(end.port);
        end.user = parameters.text(&key("UserName")).unwrap_or(end.user);
        if let Some((name, instance)) = parameters.text(&key("OracleSID")).zip(end.instance.as_mut())
            && name != instance.name()
        {
            *instance = Instance::Sid(name);
        }
        // A saved password goes only to the account that it was entered for.
        let saved = Some(end.password).filter(|_| before == (end.port, end.user.clone(), end.instance.clone()));
        end.password = parameters.text(&key("Password")).map(Secret::new).or(saved).unwrap_or_default();
        Ok(end)
    }

    fn read_subscription(&self, parameters: &mut Parameters, topic: String) -> Result<Subscription, Error> {
        let mut subscription = Subscription { topic, ..Subscription::default() };
        if let Some(address) = self.dts_topics.get().cloned() {
            (subscription.listen, subscription.advertised) = (address.listen, address.advertised);
        }
        subscription.dml = parameters.flag("SubscriptionDataTypeDML")?.unwrap_or(true);
        subscription.ddl = parameters.flag("SubscriptionDataTypeDDL")?.unwrap_or(true);
        Ok(subscription)
    }
}

fn read_phases(parameters: &mut Parameters, task: &mut TaskDefinition) -> Result<JobType, Error> {
    if parameters.peek("JobType").is_some_and(|given| given.eq_ignore_ascii_case("CHECK")) {
        return Err(unsupported("JobType CHECK", reserve::VERIFY_ELSEWHERE));
    }
    let job_type = parameters.choice("JobType", &JobType::ALL[..2])?.ok_or_else(|| missing("JobType"))?;
    task.phases.clear();
    for (name, phase) in PHASES {
        // DTS's synchronization always streams, and Alibaba's own clients count on that.
        let is_implied = job_type == JobType::Sync && phase == Phase::Incremental;
        if parameters.flag(name)?.ok_or_else(|| missing(name))? || is_implied {
            task.phases.push(phase);
        }
    }
    Ok(job_type)
}

/// With a copy the stream begins where the copy does, and without a stream nothing begins.
fn read_start(parameters: &mut Parameters, task: &mut TaskDefinition) -> Result<(), Error> {
    let seconds = parameters.number::<i64>("Checkpoint")?.filter(|seconds| *seconds != 0);
    let Some(seconds) = seconds.filter(|_| task.can_choose_start()) else {
        return Ok(());
    };
    let at = jiff::Timestamp::from_second(seconds).map_err(|_| invalid("Checkpoint", "Give seconds since 1970."))?;
    match task.source.kind {
        DatabaseKind::Oracle => task.oracle.start = Some(StartPoint::Time(at)),
        DatabaseKind::Mysql => task.binlog_time = Some(at),
    }
    Ok(())
}

/// Penstock sends no text messages, so a phone number stands for the alert contact of that name.
fn read_alerts(parameters: &mut Parameters) -> Result<AlertSettings, Error> {
    let (on_error, on_delay) =
        (parameters.flag("ErrorNotice")? == Some(true), parameters.flag("DelayNotice")? == Some(true));
    let (mut names, seconds) = (Vec::new(), parameters.number("DelayRuleTime")?);
    for (name, is_on) in [("ErrorPhone", on_error), ("DelayPhone", on_delay)] {
        let phones = if is_on {
            parameters.required(name)?
        } else {
            parameters.text(name).map(|_| String::new()).unwrap_or_default()
        };
        names.extend(phones.split(',').map(str::trim).filter(|it| !it.is_empty()).map(String::from));
    }
    names.sort();
    names.dedup();
    Ok(match names.is_empty() {
        true => AlertSettings::default(),
        false => AlertSettings {
            contacts: names.into_iter().map(AlertContact::Saved).collect(),
            on_failure: on_error,
            lag_seconds: seconds.or(Some(AlertSettings::USUAL_LAG_SECONDS)).filter(|_| on_delay),
            ..AlertSettings::default()
        },
    })
}

/// A tracking task's form has no place for these, and would drop them.
pub(super) fn require_fit_for_subscription(task: &TaskDefinition) -> Result<(), Error> {
    let settings = [("an ETL script", task.etl.is_some()), ("a throttle", task.throttle != Default::default())];
    match settings.into_iter().find(|(_, is_set)| *is_set && task.subscription.is_some()) {
        Some((setting, _)) => Err(unsupported(&format!("{setting} on a subscription"), "Leave it out.")),
        None => Ok(()),
    }
}
