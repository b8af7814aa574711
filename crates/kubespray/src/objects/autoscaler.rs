//! The objects of the autoscaler that sizes CoreDNS.

use serde_json::{Value, json};

use super::{NAMESPACE, cluster_pod, merged, object, permissions, service_account, workload};
use crate::settings::Autoscaler;

const NAME: &str = "dns-autoscaler";
const NOBODY: u32 = 65534;

pub fn access() -> [Value; 3] {
    let [role, binding] = permissions(
        NAME,
        json!({}),
        &[
            (&[""], &["nodes"], &["list", "watch"]),
            (&[""], &["replicationcontrollers/scale"], &["get", "update"]),
            (&["extensions", "apps"], &["deployments/scale", "replicasets/scale"], &["get", "update"]),
            (&[""], &["configmaps"], &["get", "create"]),
        ],
    );
    [service_account(NAME, json!({})), role, binding]
}

/// `target` is the name of the Deployment to scale.
pub fn deployment(autoscaler: &Autoscaler, suffix: &str, target: &str) -> Value {
    let name = format!("{NAME}{suffix}");
    let parameters = format!(
        r#"{{"linear":{{"preventSinglePointFailure":{},"coresPerReplica":{},"nodesPerReplica":{},"min":{}}}}}"#,
        autoscaler.prevent_single_point_failure,
        autoscaler.cores_per_replica,
        autoscaler.nodes_per_replica,
        autoscaler.min_replicas,
    );
    let container = json!({
        "name": "autoscaler",
        "image": autoscaler.image.reference,
        "command": [
            "/cluster-proportional-autoscaler",
            format!("--namespace={NAMESPACE}"),
            format!("--default-params={parameters}"),
            "--logtostderr=true",
            "--v=2",
            format!("--configmap={name}"),
            format!("--target=Deployment/{target}"),
        ],
        "resources": autoscaler.resources,
        "readinessProbe": {"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}},
    });
    let groups = json!({"securityContext": {"supplementalGroups": [NOBODY], "fsGroup": NOBODY}});
    let pod = merged(cluster_pod(NAME, &autoscaler.placement, container), groups);
    object("apps/v1", "Deployment", &name, json!({"k8s-app": name}), json!({"spec": workload(&name, Value::Null, pod)}))
}
