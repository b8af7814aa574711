//! `doorstep_image` and `doorstep_cluster_image`.

use doorstep_kubespray::{Program, Rendered, Role};
use serde_json::{Value, json};

use super::{block, object, site, starting_with};

const IMAGE: &str = "doorstep_image: example.test:5000/doorstep:v1.2.3\nenable_nodelocaldns_secondary: true\n";

fn pod<'a>(rendered: &'a Rendered, kind: &str, name: &str) -> &'a Value {
    &object(rendered, kind, name)["spec"]["template"]["spec"]
}

#[test]
fn f1_the_daemon_sets_allow_a_handover() {
    let rendered = site(IMAGE).rendered();
    for name in ["nodelocaldns", "nodelocaldns-second"] {
        let rollout = &object(&rendered, "DaemonSet", name)["spec"]["updateStrategy"]["rollingUpdate"];
        assert_eq!(*rollout, json!({"maxSurge": "20%", "maxUnavailable": 0}));
        let pod = pod(&rendered, "DaemonSet", name);
        let container = &pod["containers"][0];
        assert_eq!(container["image"], "example.test:5000/doorstep:v1.2.3");
        assert!(container["ports"].is_null() && pod["terminationGracePeriodSeconds"].as_u64() > Some(0));
        let folder = &container["volumeMounts"][2]["mountPath"];
        assert!(
            container["args"].as_array().unwrap().windows(2).any(|pair| pair[0] == "-handover" && pair[1] == *folder)
        );
        assert_eq!(pod["volumes"][2]["hostPath"]["path"], format!("/run/doorstep/{name}"));
    }
}

#[test]
fn only_stock_pods_restart_when_a_corefile_changes() {
    for (image, restarts) in [("", true), (IMAGE, false)] {
        let (before, after) =
            (site(image).rendered(), site(image).extra("nodelocaldns_additional_configs=log").rendered());
        assert_eq!(
            object(&before, "DaemonSet", "nodelocaldns") != object(&after, "DaemonSet", "nodelocaldns"),
            restarts
        );
    }
}

#[test]
fn the_stock_keys_hold_nothing_that_only_doorstep_knows() {
    let hook = "nodelocaldns_suppress_aaaa: true\nnodelocaldns_additional_configs: |\n  log\n  acl {\n    allow\n  }\n  cache {\n    novelty\n  }\n";
    let rendered = site(&format!("{IMAGE}{hook}")).rendered();
    let data = &object(&rendered, "ConfigMap", "nodelocaldns")["data"];
    let caches = rendered.corefiles.iter().filter(|corefile| corefile.role != Role::CoreDns);
    let keys: Vec<_> =
        caches.clone().map(|corefile| (corefile.key.as_str(), corefile.program, corefile.standby)).collect();
    let (ours, stock) = (Program::Doorstep, Program::NodeCache);
    assert_eq!(
        keys,
        [
            ("Corefile.doorstep", ours, false),
            ("Corefile", stock, true),
            ("Corefile-second.doorstep", ours, false),
            ("Corefile-second", stock, true)
        ]
    );
    for corefile in caches {
        assert_eq!(data[&corefile.key], corefile.source.text());
        let root = block(corefile, ".:53");
        assert_eq!(root[0], "log");
        assert_eq!(root.contains(&"acl { allow }".into()), !corefile.standby);
        assert_eq!(root.contains(&"no_aaaa".into()), !corefile.standby);
        assert_eq!(starting_with(root, "cache"), [if corefile.standby { "cache 30" } else { "cache { novelty }" }]);
    }
}

#[test]
fn the_cluster_image_replaces_coredns_alone() {
    let (stock, ours) = (site("").rendered(), site("doorstep_cluster_image: doorstep@sha256:0a1b").rendered());
    assert_eq!(object(&stock, "DaemonSet", "nodelocaldns"), object(&ours, "DaemonSet", "nodelocaldns"));
    let mut expected = pod(&stock, "Deployment", "coredns")["containers"][0].clone();
    expected["image"] = "doorstep@sha256:0a1b".into();
    expected["args"][1] = "/etc/coredns/Corefile.doorstep".into();
    assert_eq!(pod(&ours, "Deployment", "coredns")["containers"][0], expected);
    assert_eq!(ours.corefile(Role::CoreDns).unwrap().program, Program::Doorstep);
    site("doorstep_cluster_image: example.test:5000/doorstep").refused(&["no tag"]);
}

/// Applies the relabelling as Prometheus does: the source labels joined by `;`, and an anchored pattern.
#[test]
fn the_pod_monitor_finds_the_metrics_without_a_declared_port() {
    let rendered =
        site(&format!("{IMAGE}doorstep_pod_monitor: true\ndoorstep_pod_monitor_labels: {{release: main}}")).rendered();
    let monitor = object(&rendered, "PodMonitor", "nodelocaldns");
    assert_eq!(monitor["metadata"]["labels"]["release"], "main");
    for (name, address, expected) in
        [("nodelocaldns", "192.0.2.1", "192.0.2.1:9253"), ("nodelocaldns-second", "fd00::1", "[fd00::1]:9255")]
    {
        let pod = &object(&rendered, "DaemonSet", name)["spec"]["template"]["metadata"];
        assert!(
            monitor["spec"]["selector"]["matchExpressions"][0]["values"]
                .as_array()
                .unwrap()
                .contains(&pod["labels"]["k8s-app"])
        );
        let joined = format!("{address};{}", pod["annotations"]["prometheus.io/port"].as_str().unwrap());
        let targets =
            monitor["spec"]["podMetricsEndpoints"][0]["relabelings"].as_array().unwrap().iter().filter_map(|rule| {
                let pattern = regex::Regex::new(&format!("^(?:{})$", rule["regex"].as_str()?)).unwrap();
                pattern.is_match(&joined).then(|| pattern.replace(&joined, rule["replacement"].as_str().unwrap()))
            });
        assert_eq!(targets.collect::<Vec<_>>(), [expected]);
    }
}
