//! The calls to Kubernetes, and to a task's pod.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1 as core;
use kube::api::{ApiResource, DeleteParams, DynamicObject, ListParams, Patch, PatchParams, PostParams};
use kube::config::{InClusterError, KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Api, Client, Config, ResourceExt};
use penstock_model::Problem;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::exchange::{EXCHANGE_PATH, PORT, Report, TOKEN_HEADER, Wishes};
use crate::control::ByTask;
use crate::error::problem;

pub(super) const INSTALLATION_LABEL: &str = "penstock/installation";
pub(super) const TASK_LABEL: &str = "penstock/task";
pub(super) const WORKLOAD_LABEL: &str = "penstock/workload";
pub(super) const DIGEST_ANNOTATION: &str = "penstock/digest";
/// The code of a problem that no retry will mend.
pub(super) const REFUSED: &str = "cluster-refused";
const PATIENCE: Duration = Duration::from_secs(10);

pub enum ClusterAccess {
    /// Its current context.
    Kubeconfig(PathBuf),
    /// The service account of the server's own pod.
    InCluster,
}

pub struct ClusterSettings {
    pub access: ClusterAccess,
    pub namespace: String,
    pub image: String,
    pub node_selector: BTreeMap<String, String>,
    /// Pods are reached through the API server, and not at their own addresses.
    pub through_proxy: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum ClusterError {
    #[error("cannot use the kubeconfig {}: {cause}\nTry it with `kubectl --kubeconfig`.", path.display())]
    Kubeconfig { path: PathBuf, cause: String },
    #[error("cannot use this pod's service account: {0}\nOutside a cluster, give --kubeconfig.")]
    InCluster(#[from] InClusterError),
    #[error("cannot set up the Kubernetes client: {0}\nCheck the certificates and the credentials.")]
    Client(#[from] kube::Error),
    #[error(transparent)]
    Store(#[from] Problem),
}

pub(crate) struct Cluster {
    pub settings: ClusterSettings,
    pub(super) installation: String,
    /// Pods of removed workloads that have said their run has ended. They are listed for a while after their exit.
    pub(super) stopped_pods: ByTask<Vec<String>>,
    client: Client,
    deployments: Api<DynamicObject>,
    secrets: Api<DynamicObject>,
    pods: Api<DynamicObject>,
}

/// A Deployment, and the Secret of the same name.
pub(super) struct Workload {
    pub name: String,
    pub task: String,
    pub uid: String,
    /// Of all that it was made from.
    pub digest: String,
    /// Why it cannot make its pod, in Kubernetes's words.
    pub obstacle: Option<String>,
}

#[derive(Clone)]
pub(super) struct Pod {
    pub name: String,
    pub workload: String,
    pub address: Option<IpAddr>,
    pub is_leaving: bool,
    pub has_ended: bool,
    pub restarts: u64,
    /// Such as `OOMKilled`.
    pub last_exit: Option<String>,
    /// Why it does not run, in Kubernetes's words.
    pub obstacle: Option<String>,
}

pub(super) fn trouble(message: String) -> Problem {
    problem("cluster", message, "Look at the task's Deployment and pod with `kubectl describe`.")
}

/// The innermost cause says the most.
fn cause_of(error: &kube::Error) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    match error {
        kube::Error::Api(status) => status.message.clone(),
        _ => causes.last().map(ToString::to_string).unwrap_or_default(),
    }
}

async fn ask<T>(what: &str, call: impl Future<Output = kube::Result<T>>) -> Result<T, Problem> {
    match tokio::time::timeout(PATIENCE, call).await {
        Ok(Ok(answer)) => Ok(answer),
        Ok(Err(kube::Error::Api(status))) if matches!(status.code, 400 | 403 | 404 | 413 | 422) => {
            let remedy = "Check the namespace, its quota and the rights of the server's account, then resume the task.";
            Err(problem(REFUSED, format!("Kubernetes refuses to {what}: {}", status.message), remedy))
        }
        Ok(Err(error)) => Err(trouble(format!("Kubernetes cannot be asked to {what}: {}", cause_of(&error)))),
        Err(_) => Err(trouble(format!("Kubernetes cannot be asked to {what}: no answer in time"))),
    }
}

async fn config(access: &ClusterAccess) -> Result<Config, ClusterError> {
    let ClusterAccess::Kubeconfig(path) = access else { return Ok(Config::incluster()?) };
    let read =
        async { Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &KubeConfigOptions::default()).await };
    let refused = |cause: String| ClusterError::Kubeconfig { path: path.clone(), cause };
    let config = read.await.map_err(|cause| match cause {
        // The parser quotes the file, keys and all.
        KubeconfigError::Parse(_) => {
            refused("it is not a kubeconfig in YAML; look for tabs and no-break spaces".into())
        }
        other => refused(other.to_string()),
    })?;
    // The client would panic.
    match config
        .auth_info
        .token
        .as_ref()
        .is_none_or(|token| token.expose_secret().bytes().all(|it| it.is_ascii_graphic()))
    {
        true => Ok(config),
        false => Err(refused("its token holds a line break, a blank or a curly quote".into())),
    }
}

impl Cluster {
    pub(super) async fn new(settings: ClusterSettings, installation: String) -> Result<Self, ClusterError> {
        let client = Client::try_from(config(&settings.access).await?)?;
        let api = |kind: ApiResource| Api::namespaced_with(client.clone(), &settings.namespace, &kind);
        let deployments = api(ApiResource::erase::<Deployment>(&()));
        let (secrets, pods) = (api(ApiResource::erase::<core::Secret>(&())), api(ApiResource::erase::<core::Pod>(&())));
        Ok(Self { settings, installation, stopped_pods: ByTask::default(), client, deployments, secrets, pods })
    }

    /// Other servers may share the namespace.
    fn ours(&self, task: Option<&str>) -> ListParams {
        let of_task = task.map(|id| format!(",{TASK_LABEL}={id}")).unwrap_or_default();
        ListParams::default().labels(&format!("{INSTALLATION_LABEL}={}{of_task}", self.installation))
    }

    pub(super) async fn workloads(&self, task: Option<&str>) -> Result<Vec<Workload>, Problem> {
        let found = ask("list the Deployments", self.deployments.list(&self.ours(task))).await?;
        Ok(found.iter().filter(|it| it.metadata.deletion_timestamp.is_none()).map(Workload::of).collect())
    }

    pub(super) async fn create(&self, deployment: Value) -> Result<Workload, Problem> {
        let create = async {
            let deployment = serde_json::from_value(deployment).map_err(kube::Error::SerdeError)?;
            self.deployments.create(&PostParams::default(), &deployment).await
        };
        Ok(Workload::of(&ask("create the Deployment", create).await?))
    }

    pub(super) async fn put_secret(&self, name: &str, secret: Value) -> Result<(), Problem> {
        let (as_owner, secret) = (PatchParams::apply("penstock").force(), Patch::Apply(secret));
        ask("store the Secret", self.secrets.patch(name, &as_owner, &secret)).await.map(drop)
    }

    /// The Deployment goes last, since a sweep finds the workload by it.
    pub(super) async fn remove(&self, name: &str) -> Result<(), Problem> {
        for (what, api) in [("delete the Secret", &self.secrets), ("delete the Deployment", &self.deployments)] {
            let delete = async {
                match api.delete(name, &DeleteParams::background()).await {
                    Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
                    other => other.map(drop),
                }
            };
            ask(what, delete).await?;
        }
        Ok(())
    }

    /// Oldest first.
    pub(super) async fn pods(&self, task: &str) -> Result<Vec<Pod>, Problem> {
        let mut found = ask("list the pods", self.pods.list(&self.ours(Some(task)))).await?.items;
        found.sort_by_key(ResourceExt::creation_timestamp);
        Ok(found.iter().map(Pod::of).collect())
    }

    pub(super) async fn exchange(&self, pod: &Pod, token: &str, wishes: &Wishes) -> Result<Report, Problem> {
        let exchange = async {
            let address = pod.address.ok_or("it has not started")?;
            let (client, prefix) = match self.settings.through_proxy {
                true => {
                    let namespace = &self.settings.namespace;
                    (self.client.clone(), format!("/api/v1/namespaces/{namespace}/pods/{}:{PORT}/proxy", pod.name))
                }
                false => (client_of(SocketAddr::new(address, PORT))?, String::new()),
            };
            let request = http::Request::post(prefix + EXCHANGE_PATH).header(TOKEN_HEADER, token);
            let request = request.header("content-type", "application/json").body(serde_json::to_vec(wishes)?)?;
            let answer = tokio::time::timeout(PATIENCE, client.request_text(request)).await?;
            Ok::<_, Box<dyn std::error::Error>>(serde_json::from_str(&answer.map_err(|error| cause_of(&error))?)?)
        };
        exchange.await.map_err(|cause| {
            let cause = pod.obstacle.clone().unwrap_or_else(|| cause.to_string());
            trouble(format!("The pod {} does not answer: {cause}", pod.name))
        })
    }
}

/// It carries none of the cluster's credentials.
fn client_of(pod: SocketAddr) -> Result<Client, Box<dyn std::error::Error>> {
    let mut config = Config::new(format!("http://{pod}").parse()?);
    config.root_cert = Some(Vec::new());
    Ok(Client::try_from(config)?)
}

fn label(object: &DynamicObject, name: &str) -> String {
    object.labels().get(name).cloned().unwrap_or_default()
}

fn condition<'a>(object: &'a DynamicObject, kind: &str, status: &str) -> Option<&'a Value> {
    object.data["status"]["conditions"].as_array()?.iter().find(|it| it["type"] == kind && it["status"] == status)
}

impl Workload {
    fn of(deployment: &DynamicObject) -> Self {
        let failure = condition(deployment, "ReplicaFailure", "True");
        Self {
            obstacle: failure.and_then(|it| it["message"].as_str()).map(String::from),
            name: deployment.name_any(),
            task: label(deployment, TASK_LABEL),
            uid: deployment.uid().unwrap_or_default(),
            digest: deployment.annotations().get(DIGEST_ANNOTATION).cloned().unwrap_or_default(),
        }
    }
}

impl Pod {
    fn of(pod: &DynamicObject) -> Self {
        let status = &pod.data["status"];
        let (container, unplaced) = (&status["containerStatuses"][0], condition(pod, "PodScheduled", "False"));
        let waiting = container["state"].get("waiting").map(|waiting| [waiting, &container["lastState"]["terminated"]]);
        let states = unplaced.into_iter().chain(waiting.into_iter().flatten());
        let words: Vec<_> = states.flat_map(|it| [&it["reason"], &it["message"]]).filter_map(Value::as_str).collect();
        Self {
            name: pod.name_any(),
            workload: label(pod, WORKLOAD_LABEL),
            address: status["podIP"].as_str().and_then(|address| address.parse().ok()),
            is_leaving: pod.metadata.deletion_timestamp.is_some(),
            restarts: container["restartCount"].as_u64().unwrap_or(0),
            last_exit: container["lastState"]["terminated"]["reason"].as_str().map(String::from),
            has_ended: matches!(status["phase"].as_str(), Some("Succeeded" | "Failed")),
            obstacle: Some(words.join(": ").trim().to_owned()).filter(|words| !words.is_empty()),
        }
    }
}
