//! The Kubernetes objects. A null field is one that is left out.

mod autoscaler;
mod cache;
mod config;
mod coredns;
mod monitor;
mod yaml;

use serde_json::{Value, json};

use crate::corefile::Corefile;
use crate::settings::{Placement, Settings};
pub use yaml::to_yaml;

const NAMESPACE: &str = "kube-system";
const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io/v1";
const ADDON_MODE: &str = "addonmanager.kubernetes.io/mode";

/// Which of Kubespray's two lists of manifests an object belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Cache,
    CoreDns,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub part: Part,
    pub json: Value,
}

/// Whatever a pod needs comes before it.
pub fn all(settings: &Settings, corefiles: &[Corefile]) -> Vec<Object> {
    let coredns = settings.coredns.iter().flat_map(|coredns| coredns::objects(coredns, corefiles));
    let cache = settings.cache.iter().flat_map(|cache| cache::objects(cache, corefiles));
    let coredns = coredns.map(|json| Object { part: Part::CoreDns, json });
    coredns.chain(cache.map(|json| Object { part: Part::Cache, json })).collect()
}

/// An object in `kube-system`. It has the label for the addon manager, unless `labels` says otherwise.
fn object(api_version: &str, kind: &str, name: &str, labels: Value, fields: Value) -> Value {
    let labels = merged(json!({ADDON_MODE: "Reconcile"}), labels);
    let metadata = json!({"name": name, "namespace": NAMESPACE, "labels": labels});
    merged(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), fields)
}

/// Maps merge; anything else in `changes` replaces what `base` has.
fn merged(base: Value, changes: Value) -> Value {
    let (Value::Object(mut base), Value::Object(fields)) = (base, &changes) else { return changes };
    for (name, change) in fields {
        let field = base.entry(name).or_insert(Value::Null);
        *field = merged(field.take(), change.clone());
    }
    base.into()
}

fn service_account(name: &str, labels: Value) -> Value {
    object("v1", "ServiceAccount", name, labels, json!({}))
}

/// A ClusterRole `system:ACCOUNT`, and its binding to that service account.
fn permissions(account: &str, labels: Value, rules: &[(&[&str], &[&str], &[&str])]) -> [Value; 2] {
    let name = format!("system:{account}");
    let rules = rules
        .iter()
        .map(|(groups, resources, verbs)| json!({"apiGroups": groups, "resources": resources, "verbs": verbs}));
    let binding = json!({
        "roleRef": {"apiGroup": RBAC_GROUP, "kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": NAMESPACE}],
    });
    [("ClusterRole", json!({"rules": rules.collect::<Value>()})), ("ClusterRoleBinding", binding)].map(
        |(kind, fields)| {
            merged(object(RBAC, kind, &name, labels.clone(), fields), json!({"metadata": {"namespace": null}}))
        },
    )
}

/// The `spec` of a workload whose pods carry `k8s-app: APP`.
fn workload(app: &str, annotations: Value, pod: Value) -> Value {
    let labels = json!({"k8s-app": app});
    let template = json!({"metadata": {"labels": labels, "annotations": annotations}, "spec": pod});
    json!({"selector": {"matchLabels": labels}, "template": template})
}

/// What the pods of CoreDNS and of its autoscaler share.
fn cluster_pod(account: &str, placement: &Placement, container: Value) -> Value {
    let control_plane = json!({"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"});
    json!({
        "serviceAccountName": account,
        "priorityClassName": "system-cluster-critical",
        "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
        "nodeSelector": placement.node_selector,
        "tolerations": ([&[control_plane], placement.extra_tolerations.as_slice()].concat()),
        "affinity": placement.affinity,
        "containers": [container],
    })
}

fn probe(host: Option<&str>, port: u32, path: &str) -> Value {
    json!({
        "httpGet": {"host": host, "port": port, "path": path, "scheme": "HTTP"},
        "timeoutSeconds": 5,
        "successThreshold": 1,
        "failureThreshold": 10,
    })
}

/// The ports of a DNS server, with their numbers under `field`.
fn ports(field: &str, metrics: u32) -> [Value; 3] {
    [("dns", 53, "UDP"), ("dns-tcp", 53, "TCP"), ("metrics", metrics, "TCP")]
        .map(|(name, port, protocol)| json!({"name": name, field: port, "protocol": protocol}))
}
