//! The objects of the node caches.

use serde_json::{Value, json};

use super::config::Config;
use super::{merged, monitor, object, ports, probe, service_account, workload};
use crate::corefile::{Corefile, Role};
use crate::settings::{Cache, Ports};

const NAME: &str = "nodelocaldns";
const XTABLES_LOCK: &str = "/run/xtables.lock";
const HANDOVER_FOLDER: &str = "/run/doorstep";
/// In the container's own file system. The old pod answers the new one's health probes too, so only this file shows
/// that the new one serves.
const PID_FILE: &str = "/run/doorstep.pid";

/// Longer than any query waits for its upstream.
const GRACE_SECONDS: u32 = 30;
/// A new pod that fails soon after it starts must stop the rollout.
const MIN_READY_SECONDS: u32 = 10;

pub fn objects(cache: &Cache, corefiles: &[Corefile]) -> Vec<Value> {
    let config = Config::new(NAME, corefiles, &[Role::Cache, Role::SecondCache]);
    let first = Instance { cache, config: &config, ports: &cache.first, skew_seconds: None };
    let second =
        cache.second.as_ref().map(|it| Instance { ports: &it.ports, skew_seconds: Some(it.skew_seconds), ..first });
    let instances: Vec<Instance> = [first].into_iter().chain(second).collect();

    let mut objects = vec![service_account(NAME, json!({})), config.config_map()];
    objects.extend(instances.iter().map(Instance::daemon_set));
    let apps: Vec<String> = instances.iter().map(Instance::app).collect();
    objects.extend(cache.pod_monitor.as_ref().map(|labels| monitor::pod_monitor(NAME, labels, &apps)));
    objects
}

#[derive(Clone, Copy)]
struct Instance<'a> {
    cache: &'a Cache,
    config: &'a Config<'a>,
    ports: &'a Ports,
    /// Only the second cache has one.
    skew_seconds: Option<u32>,
}

impl Instance<'_> {
    fn is_second(&self) -> bool {
        self.skew_seconds.is_some()
    }

    fn named(&self, name: &str) -> String {
        if self.is_second() { format!("{name}-second") } else { name.into() }
    }

    fn app(&self) -> String {
        self.named("node-local-dns")
    }

    fn hands_over(&self) -> bool {
        self.cache.doorstep_image.is_some()
    }

    fn daemon_set(&self) -> Value {
        let annotations = json!({
            "prometheus.io/scrape": "true",
            "prometheus.io/port": self.ports.metrics.value.to_string(),
            "checksum/config": (!self.hands_over()).then(|| self.config.checksum()),
        });
        let batch = &self.cache.rollout_batch;
        let pace = if self.hands_over() {
            json!({"maxSurge": batch, "maxUnavailable": 0})
        } else {
            json!({"maxUnavailable": batch})
        };
        let rollout = json!({
            "updateStrategy": {"type": "RollingUpdate", "rollingUpdate": pace},
            "minReadySeconds": self.hands_over().then_some(MIN_READY_SECONDS),
        });
        let spec = merged(workload(&self.app(), annotations, self.pod()), rollout);
        object("apps/v1", "DaemonSet", &self.named(NAME), json!({"k8s-app": "kube-dns"}), json!({"spec": spec}))
    }

    fn pod(&self) -> Value {
        let host_path = |name, path: &str, kind| json!({"name": name, "hostPath": {"path": path, "type": kind}});
        let role = if self.is_second() { Role::SecondCache } else { Role::Cache };
        let mut volumes = vec![self.config.volume(role), host_path("xtables-lock", XTABLES_LOCK, "FileOrCreate")];
        if self.hands_over() {
            volumes.push(host_path(
                "handover",
                &format!("{HANDOVER_FOLDER}/{}", self.named(NAME)),
                "DirectoryOrCreate",
            ));
        }
        let grace_seconds = if self.hands_over() { GRACE_SECONDS } else { self.skew_seconds.unwrap_or(0) };
        json!({
            "serviceAccountName": NAME,
            "priorityClassName": if self.is_second() { "system-cluster-critical" } else { "system-node-critical" },
            "hostNetwork": true,
            "dnsPolicy": "Default",
            "nodeSelector": self.cache.node_selector,
            "tolerations": (["NoSchedule", "NoExecute"].map(|effect| json!({"effect": effect, "operator": "Exists"}))),
            "terminationGracePeriodSeconds": grace_seconds,
            "containers": [self.container()],
            "volumes": volumes,
        })
    }

    fn container(&self) -> Value {
        let (cache, corefile) = (self.cache, self.config.path());
        let mut arguments = vec!["-localip", &cache.address.value, "-conf", &corefile, "-upstreamsvc", "coredns"];
        arguments.extend(cache.second.is_some().then_some("-skipteardown"));
        let mut mounts = vec![self.config.mount(), json!({"name": "xtables-lock", "mountPath": XTABLES_LOCK})];
        if self.hands_over() {
            arguments.extend(["-handover", HANDOVER_FOLDER, "-pidfile", PID_FILE]);
            mounts.push(json!({"name": "handover", "mountPath": HANDOVER_FOLDER}));
        }
        // On the host's network a declared port keeps a second pod off the node.
        let ports = ports("containerPort", self.ports.metrics.value);
        let declared = (!self.hands_over()).then(|| if self.is_second() { &ports[2..] } else { &ports });
        let pre_stop = self.skew_seconds.filter(|_| !self.hands_over()).map(
            |seconds| json!({"preStop": {"exec": {"command": ["sh", "-c", format!("sleep {seconds} && kill -9 1")]}}}),
        );
        let serves = json!({
            "exec": {"command": ["sh", "-c", format!("test -s {PID_FILE}")]},
            "periodSeconds": 1,
            "timeoutSeconds": 5,
            "failureThreshold": 60,
        });
        let from_pod = |name, field| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": field}}});
        let mut env = Vec::new();
        env.extend(cache.metrics_on_host_address.then(|| from_pod(Corefile::HOST_ADDRESS_VARIABLE, "status.hostIP")));
        env.extend(self.hands_over().then(|| from_pod("POD_UID", "metadata.uid")));
        let probe = probe(Some(&cache.address.value), self.ports.health.value, "/health");
        json!({
            "name": "node-cache",
            "image": cache.doorstep_image.as_ref().unwrap_or(&cache.stock_image).reference,
            "args": arguments,
            "env": (!env.is_empty()).then_some(env),
            "ports": declared,
            "resources": cache.resources,
            "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}},
            "startupProbe": self.hands_over().then_some(serves),
            "livenessProbe": probe,
            "readinessProbe": probe,
            "lifecycle": pre_stop,
            "volumeMounts": mounts,
        })
    }
}
