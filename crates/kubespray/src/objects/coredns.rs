//! The objects of the cluster's DNS server.

use serde_json::{Value, json};

use super::config::Config;
use super::{
    ADDON_MODE, autoscaler, cluster_pod, merged, object, permissions, ports, probe, service_account, workload,
};
use crate::corefile::{Corefile, Role};
use crate::settings::{CoreDns, Scale, Set};

const NAME: &str = "coredns";
const METRICS_PORT: u32 = 9153;

pub fn objects(coredns: &CoreDns, corefiles: &[Corefile]) -> Vec<Value> {
    let config = Config::new(NAME, corefiles, &[Role::CoreDns]);
    let image = &coredns.doorstep_image.as_ref().unwrap_or(&coredns.stock_image).reference;
    let mut objects = Vec::from(access());
    objects.push(config.config_map());
    if coredns.sets.iter().any(|set| matches!(set.scale, Scale::Automatic(_))) {
        objects.extend(autoscaler::access());
    }
    for set in &coredns.sets {
        let (name, app) = (format!("{NAME}{}", set.suffix.value), format!("kube-dns{}", set.suffix.value));
        let labels = json!({"k8s-app": app, "kubernetes.io/name": name});
        objects.push(object("apps/v1", "Deployment", &name, labels.clone(), deployment(set, &app, image, &config)));
        objects.push(object(
            "v1",
            "Service",
            &format!("{}{}", set.service_name, set.suffix.value),
            labels,
            service(set, &app),
        ));
        if let Some(budget) = &set.budget {
            let spec = json!({"maxUnavailable": budget, "selector": {"matchLabels": {"k8s-app": app}}});
            objects.push(object("policy/v1", "PodDisruptionBudget", &name, Value::Null, json!({"spec": spec})));
        }
        if let Scale::Automatic(autoscaler) = &set.scale {
            objects.push(autoscaler::deployment(autoscaler, &set.suffix.value, &name));
        }
    }
    objects
}

fn access() -> [Value; 3] {
    let [role, binding] = permissions(
        NAME,
        json!({"kubernetes.io/bootstrapping": "rbac-defaults"}),
        &[
            (&[""], &["endpoints", "services", "pods", "namespaces"], &["list", "watch"]),
            (&[""], &["nodes"], &["get"]),
            (&["discovery.k8s.io"], &["endpointslices"], &["list", "watch"]),
        ],
    );
    let annotations = json!({"rbac.authorization.kubernetes.io/autoupdate": "true"});
    let binding =
        merged(binding, json!({"metadata": {"annotations": annotations, "labels": {ADDON_MODE: "EnsureExists"}}}));
    [service_account(NAME, json!({"kubernetes.io/cluster-service": "true"})), role, binding]
}

fn deployment(set: &Set, app: &str, image: &str, config: &Config) -> Value {
    let container = json!({
        "name": NAME,
        "image": image,
        "imagePullPolicy": set.pull_policy,
        "args": ["-conf", config.path()],
        "ports": ports("containerPort", METRICS_PORT),
        "resources": set.resources,
        "securityContext": {
            "allowPrivilegeEscalation": false,
            "capabilities": {"add": ["NET_BIND_SERVICE"], "drop": ["all"]},
            "readOnlyRootFilesystem": true,
        },
        "livenessProbe": probe(None, 8080, "/health"),
        "readinessProbe": probe(None, 8181, "/ready"),
        "volumeMounts": [config.mount()],
    });
    let own = json!({"dnsPolicy": "Default", "volumes": [config.volume(Role::CoreDns)]});
    let pod = merged(cluster_pod(NAME, &set.placement, container), own);
    let annotations = json!({"createdby": "kubespray", "checksum/config": config.checksum()});
    let rollout = json!({
        "replicas": if let Scale::Fixed(replicas) = set.scale { Some(replicas) } else { None },
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 1, "maxSurge": "10%"}},
    });
    json!({"spec": merged(workload(app, annotations, pod), rollout)})
}

fn service(set: &Set, app: &str) -> Value {
    json!({
        "metadata": {"annotations": {
            "createdby": "kubespray",
            "prometheus.io/scrape": "true",
            "prometheus.io/port": METRICS_PORT.to_string(),
        }},
        "spec": {"selector": {"k8s-app": app}, "clusterIP": set.address.value, "ports": ports("port", METRICS_PORT)},
    })
}
