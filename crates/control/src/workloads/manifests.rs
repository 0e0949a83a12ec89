//! A task as a Deployment and a Secret.

use std::collections::BTreeMap;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use penstock_model::console::TaskForm;
use penstock_model::{AlertSettings, InstanceClass, Problem, TaskDefinition, Throttle};
use serde_json::{Value, json};

use super::GRACE;
use super::cluster::{Cluster, DIGEST_ANNOTATION, INSTALLATION_LABEL, REFUSED, TASK_LABEL, WORKLOAD_LABEL, Workload};
use super::exchange::{PORT, TOKEN_VARIABLE};
use crate::error::problem;
use crate::task_file;
use crate::vault::Vault;

const TASK_FILE: &str = "task.json";
const FILES_FOLDER: &str = "/etc/penstock";
const DATA_FOLDER: &str = "/var/lib/penstock";
const PASSWORD_VARIABLES: [&str; 2] = ["SOURCE_PASSWORD", "DESTINATION_PASSWORD"];
const MAX_PEM_BYTES: u64 = 256 << 10;
/// The image's own user.
const USER: u32 = 65532;

/// All that a task's workload is made from.
pub(super) struct Plan<'a> {
    cluster: &'a Cluster,
    task: TaskDefinition,
    /// By name, in base64, but for the task file.
    files: BTreeMap<String, String>,
    pub digest: String,
}

/// Cores and MiB to request. A class's limit is twice the memory; the cores have none, as they can be shared.
fn share(class: InstanceClass) -> (&'static str, u32) {
    match class {
        InstanceClass::Micro => ("250m", 256),
        InstanceClass::Small => ("500m", 384),
        InstanceClass::Medium => ("1", 512),
        InstanceClass::Large => ("2", 1024),
        InstanceClass::Xlarge => ("4", 2048),
        InstanceClass::Unlimited => ("1", 1024),
    }
}

fn unfit(message: String) -> Problem {
    problem(REFUSED, message, "Mend the task's connections, or let it run in the server.")
}

fn file_of(task: &TaskDefinition) -> Result<String, Problem> {
    task_file::text(task).map_err(|cause| unfit(cause.to_string()))
}

impl<'a> Plan<'a> {
    pub fn new(cluster: &'a Cluster, vault: &Vault, mut task: TaskDefinition) -> Result<Self, Problem> {
        // The server sends the alerts.
        task.alerts = AlertSettings::default();
        let mut files = BTreeMap::new();
        for (side, tls) in [("source", &mut task.source.tls), ("destination", &mut task.destination.tls)] {
            for (part, path) in [("ca", &mut tls.ca_file), ("cert", &mut tls.cert_file), ("key", &mut tls.key_file)] {
                let Some(path) = path else { continue };
                let unreadable = |cause: String| unfit(format!("{path} cannot be handed to the task's pod: {cause}."));
                let bytes =
                    task_file::read_at_most(Path::new(path), MAX_PEM_BYTES).map_err(|it| unreadable(it.to_string()))?;
                let bytes = bytes.ok_or_else(|| unreadable("it is larger than 256 KiB".into()))?;
                *path = format!("{side}-{part}.pem");
                files.insert(path.clone(), BASE64_STANDARD.encode(bytes));
            }
        }
        // What changes while a pod runs is no reason to replace it.
        let lasting = TaskDefinition {
            name: String::new(),
            throttle: Throttle::default(),
            environment: None,
            group: None,
            tags: Vec::new(),
            ..task.clone()
        };
        let (lasting, mut plan) = (file_of(&lasting)?, Self { cluster, task, files, digest: String::new() });
        let made_from = json!([lasting, plan.files, plan.passwords(), plan.deployment("")]);
        plan.digest = vault.derive(&made_from.to_string());
        Ok(plan)
    }

    /// Takes what changes while a pod runs. Returns whether the Secret is now behind.
    pub fn take_live_settings(&mut self, form: &TaskForm) -> bool {
        let live = (form.connections.name.trim().to_owned(), form.settings.throttle_for(&form.objects.phases));
        let differs = (&live.0, &live.1) != (&self.task.name, &self.task.throttle);
        (self.task.name, self.task.throttle) = live;
        differs
    }

    fn passwords(&self) -> [&str; 2] {
        [&self.task.source, &self.task.destination].map(|end| end.password.expose())
    }

    /// Each workload has a name of its own, so that its pods are never taken for those of the one before.
    pub fn new_name(&self) -> String {
        let (task, random) = (self.task.id().chars().take(8), uuid::Uuid::new_v4().to_string());
        format!("penstock-{}-{}", String::from_iter(task), &random[..6])
    }

    fn labels(&self, name: &str) -> Value {
        json!({
            "app.kubernetes.io/name": "penstock",
            "app.kubernetes.io/component": "task",
            "app.kubernetes.io/managed-by": "penstock",
            INSTALLATION_LABEL: self.cluster.installation,
            TASK_LABEL: self.task.id(),
            WORKLOAD_LABEL: name,
        })
    }

    pub fn secret(&self, Workload { name, uid, .. }: &Workload, token: &str) -> Result<Value, Problem> {
        let (file, mut data) = (file_of(&self.task)?, self.files.clone());
        let passwords = PASSWORD_VARIABLES.into_iter().zip(self.passwords());
        let texts = passwords.chain([(TASK_FILE, file.as_str()), (TOKEN_VARIABLE, token)]);
        data.extend(texts.map(|(key, text)| (key.into(), BASE64_STANDARD.encode(text))));
        let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "uid": uid});
        Ok(json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": name, "labels": self.labels(name), "ownerReferences": [owner]},
            "data": data,
        }))
    }

    pub fn deployment(&self, name: &str) -> Value {
        let files = self.files.keys().map(String::as_str).chain([TASK_FILE]);
        let files: Vec<_> = files.map(|file| json!({"key": file, "path": file})).collect();
        let pod = json!({
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            "terminationGracePeriodSeconds": GRACE.as_secs(),
            "nodeSelector": self.cluster.settings.node_selector,
            "securityContext": {
                "runAsNonRoot": true, "runAsUser": USER, "runAsGroup": USER, "fsGroup": USER,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "containers": [self.container(name)],
            "volumes": [
                {"name": "files", "secret": {"secretName": name, "items": files, "defaultMode": 0o440}},
                {"name": "data", "emptyDir": {}},
                {"name": "tmp", "emptyDir": {}},
            ],
        });
        json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": name, "labels": self.labels(name), "annotations": {DIGEST_ANNOTATION: self.digest}},
            "spec": {
                "replicas": 1,
                "strategy": {"type": "Recreate"},
                "selector": {"matchLabels": {WORKLOAD_LABEL: name}},
                "template": {"metadata": {"labels": self.labels(name)}, "spec": pod},
            },
        })
    }

    fn container(&self, name: &str) -> Value {
        let from_secret = |key| json!({"name": key, "valueFrom": {"secretKeyRef": {"name": name, "key": key}}});
        let mut variables = Vec::from_iter(PASSWORD_VARIABLES.into_iter().chain([TOKEN_VARIABLE]).map(from_secret));
        variables.push(json!({"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}));
        let (cores, memory) = share(self.task.class);
        let disk = format!("{}Mi", self.task.tuning.change_log_mb);
        let limits = self.task.class.limits().map(|_| json!({"memory": format!("{}Mi", 2 * memory)}));
        let probe =
            |path: &str| json!({"httpGet": {"path": path, "port": "http"}, "timeoutSeconds": 5, "failureThreshold": 6});
        json!({
            "name": "task",
            "image": self.cluster.settings.image,
            "command": ["penstock"],
            "args": ["run", TASK_FILE, "--data-dir", DATA_FOLDER, "--listen", "$(POD_IP)", "--managed"],
            "workingDir": FILES_FOLDER,
            "env": variables,
            "ports": [{"name": "http", "containerPort": PORT}],
            "livenessProbe": probe("/healthz"),
            "readinessProbe": probe("/readyz"),
            "resources": {
                "requests": {"cpu": cores, "memory": format!("{memory}Mi"), "ephemeral-storage": disk},
                "limits": limits,
            },
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": {
                "allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]},
            },
            "volumeMounts": [
                {"name": "files", "mountPath": FILES_FOLDER, "readOnly": true},
                {"name": "data", "mountPath": DATA_FOLDER},
                {"name": "tmp", "mountPath": "/tmp"},
            ],
        })
    }
}
