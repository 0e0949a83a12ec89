//! The flags by which `penstock serve` is given a Kubernetes cluster. Nothing is taken from the environment.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use penstock_control::workloads::{ClusterAccess, ClusterSettings};

#[derive(Args)]
#[command(next_help_heading = "Kubernetes")]
#[command(group = ArgGroup::new("cluster").args(["kubeconfig", "kubernetes_in_cluster"]).requires_all(["kubernetes_namespace", "kubernetes_image"]))]
pub struct Clustering {
    /// Let tasks run in the cluster of this file's current context
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Let tasks run in the cluster that the server runs in, through its service account
    #[arg(long)]
    kubernetes_in_cluster: bool,
    /// Where the tasks' workloads are created
    #[arg(long, value_name = "NAME", requires = "cluster", value_parser = namespace)]
    kubernetes_namespace: Option<String>,
    /// An image of this version of Penstock
    #[arg(long, value_name = "IMAGE", requires = "cluster")]
    kubernetes_image: Option<String>,
    /// Keep the tasks' pods to the nodes with this label. May be repeated
    #[arg(long, value_name = "KEY=VALUE", requires = "cluster", value_parser = label)]
    kubernetes_node_selector: Vec<(String, String)>,
    /// Reach the pods through the API server, for a server outside their network
    #[arg(long, requires = "cluster")]
    kubernetes_proxy: bool,
}

fn namespace(name: &str) -> Result<String, &'static str> {
    let is_plain = name.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'-');
    (is_plain && (1..=63).contains(&name.len())).then(|| name.into()).ok_or("use up to 63 of a to z, digits and -")
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("write KEY=VALUE")
}

impl Clustering {
    pub fn settings(self) -> Option<ClusterSettings> {
        let in_cluster = self.kubernetes_in_cluster.then_some(ClusterAccess::InCluster);
        Some(ClusterSettings {
            access: self.kubeconfig.map(ClusterAccess::Kubeconfig).or(in_cluster)?,
            namespace: self.kubernetes_namespace?,
            image: self.kubernetes_image?,
            node_selector: self.kubernetes_node_selector.into_iter().collect(),
            through_proxy: self.kubernetes_proxy,
        })
    }
}
