//! A PodMonitor for pods that declare no port.

use serde_json::{Value, json};

use super::object;

/// Prometheus finds such a pod as a target without a port. Relabelling adds the one in its annotation.
pub fn pod_monitor(name: &str, labels: &Value, apps: &[String]) -> Value {
    let sources = ["__meta_kubernetes_pod_ip", "__meta_kubernetes_pod_annotation_prometheus_io_port"];
    let relabelings = [(r"([0-9.]+);(\d+)", "$1:$2"), (r"(.*:.*);(\d+)", "[$1]:$2")].map(|(regex, address)| {
        json!({
            "action": "replace",
            "sourceLabels": sources,
            "regex": regex,
            "targetLabel": "__address__",
            "replacement": address,
        })
    });
    let spec = json!({
        "selector": {"matchExpressions": [{"key": "k8s-app", "operator": "In", "values": apps}]},
        "podMetricsEndpoints": [{"path": "/metrics", "relabelings": relabelings}],
    });
    let labels = labels.as_object().cloned().unwrap_or_default().into();
    object("monitoring.coreos.com/v1", "PodMonitor", name, labels, json!({"spec": spec}))
}
