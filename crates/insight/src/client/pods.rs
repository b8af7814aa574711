//! What a node's pods tell: which are its caches, and whose address is whose.

use std::collections::HashMap;
use std::fmt;
use std::net::IpAddr;

use serde::Deserialize;

use super::Error;

/// `NAMESPACE/NAME` by address.
pub type Names = HashMap<IpAddr, String>;

/// In Kubespray's manifests, in those of Kubernetes itself, and in the chart.
const CACHE_CONTAINER: &str = "node-cache";

#[derive(Deserialize)]
pub struct List {
    pub items: Vec<Pod>,
}

#[derive(Deserialize)]
pub struct Pod {
    metadata: Metadata,
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: String,
    namespace: String,
    deletion_timestamp: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_name: Option<String>,
    host_network: bool,
    containers: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container {
    name: String,
    image: String,
    args: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: String,
    #[serde(rename = "podIP")]
    address: Option<String>,
    #[serde(rename = "podIPs")]
    addresses: Vec<Address>,
    container_statuses: Vec<ContainerStatus>,
}

#[derive(Deserialize)]
struct Address {
    ip: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerStatus {
    name: String,
    /// One key: `running`, `waiting` or `terminated`.
    state: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone)]
pub struct NodeCache {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    pub image: String,
    /// As far as the image's name shows.
    pub is_doorstep: bool,
    /// Its `-control` and `-localip`.
    pub control: Option<String>,
    pub addresses: Vec<IpAddr>,
}

impl fmt::Display for NodeCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.pod)
    }
}

impl Pod {
    /// Fails unless the pod can be asking queries there.
    pub fn node(&self) -> Result<String, Error> {
        let node = self.spec.node_name.clone().filter(|_| self.holds_addresses() && self.addresses().next().is_some());
        node.ok_or_else(|| Error::Failed(format!("pod {} is {} and has no address", self.name(), self.status.phase)))
    }

    pub fn addresses(&self) -> impl Iterator<Item = IpAddr> {
        let addresses = self.status.addresses.iter().map(|address| &address.ip).chain(&self.status.address);
        addresses.filter_map(|address| address.parse().ok())
    }

    pub fn is_on_host(&self) -> bool {
        self.spec.host_network
    }

    /// A pod that has finished still shows the address that another may have by now.
    fn holds_addresses(&self) -> bool {
        !matches!(&*self.status.phase, "Succeeded" | "Failed")
    }

    fn name(&self) -> String {
        format!("{}/{}", self.metadata.namespace, self.metadata.name)
    }

    fn cache(&self) -> Option<NodeCache> {
        let is_doorstep = |container: &Container| container.image.contains("doorstep");
        let is_cache = |it: &&Container| it.name == CACHE_CONTAINER || self.is_on_host() && is_doorstep(it);
        let container = self.spec.containers.iter().find(is_cache)?;
        let mut statuses = self.status.container_statuses.iter().filter(|status| status.name == container.name);
        let is_running = self.status.phase == "Running" && statuses.all(|status| status.state.contains_key("running"));
        let addresses = container.flag("localip").unwrap_or_default().split(',');
        is_running.then(|| NodeCache {
            namespace: self.metadata.namespace.clone(),
            pod: self.metadata.name.clone(),
            container: container.name.clone(),
            image: container.image.clone(),
            is_doorstep: is_doorstep(container),
            control: container.flag("control").map(str::to_owned),
            addresses: addresses.filter_map(|address| address.parse().ok()).collect(),
        })
    }
}

impl Container {
    fn flag(&self, name: &str) -> Option<&str> {
        self.args.iter().enumerate().rev().find_map(|(index, argument)| {
            match argument.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
                "" => self.args.get(index + 1).map(String::as_str),
                rest => rest.strip_prefix('='),
            }
        })
    }
}

/// Those that look most like a running Doorstep. Any tenant can name a container, but few may use the host's network.
pub fn node_caches(node: &str, pods: &[Pod]) -> Result<Vec<NodeCache>, Error> {
    let rank =
        |pod: &Pod, cache: &NodeCache| (pod.is_on_host(), cache.is_doorstep, pod.metadata.deletion_timestamp.is_none());
    let caches: Vec<_> = pods.iter().filter_map(|pod| pod.cache().map(|cache| (rank(pod, &cache), cache))).collect();
    match caches.iter().map(|(rank, _)| *rank).max() {
        Some(best) => Ok(caches.into_iter().filter(|(rank, _)| *rank == best).map(|(_, cache)| cache).collect()),
        None if pods.is_empty() => Err(Error::Failed(format!("no pod is on node `{node}`; see `kubectl get nodes`"))),
        None => Err(Error::Failed(format!(
            "no node cache runs on `{node}`; to ask a cluster server, use `kubectl exec POD -- doorstep ...`"
        ))),
    }
}

pub fn names(pods: &[Pod]) -> Names {
    let mut names = Names::new();
    for pod in pods.iter().filter(|pod| pod.holds_addresses()) {
        if pod.is_on_host() {
            let addresses = pod.addresses().chain(pod.cache().into_iter().flat_map(|cache| cache.addresses));
            names.extend(addresses.map(|address| (address, "(host network)".to_owned())));
        } else {
            names.extend(pod.addresses().map(|address| (address, pod.name())));
        }
    }
    names
}
