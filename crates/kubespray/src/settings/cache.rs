//! The variables of the node caches.

use serde_json::Value;

use super::field::{Field, Written};
use super::hook::{self, Fragment};
use super::image::Image;
use super::reader::Reader;
use super::zones::ExternalZone;
use super::{Common, Mode, kubernetes, resources};

pub struct Cache {
    pub address: Written,
    /// Where cluster names go, and where all others go.
    pub cluster_targets: Vec<Written>,
    pub upstreams: Vec<Written>,
    pub external_zones: Vec<ExternalZone>,
    pub cluster_hook: Vec<Fragment>,
    pub root_hook: Vec<Fragment>,
    pub suppress_aaaa: Written<bool>,
    pub metrics_on_host_address: bool,
    pub first: Ports,
    pub second: Option<Second>,
    pub stock_image: Image,
    pub doorstep_image: Option<Image>,
    /// The labels of the PodMonitor, if there is one.
    pub pod_monitor: Option<Value>,
    pub node_selector: Value,
    pub resources: Value,
    pub rollout_batch: Value,
}

pub struct Ports {
    pub health: Written<u32>,
    pub metrics: Written<u32>,
}

pub struct Second {
    pub ports: Ports,
    pub skew_seconds: u32,
}

impl Cache {
    pub fn read(reader: &mut Reader, common: &Common) -> Cache {
        let own_zones = common.cluster_zones().cloned().chain(["in-addr.arpa", "ip6.arpa", "."].map(Written::from));
        let doorstep_image = reader.optional("doorstep_image", Image::whole).flatten();
        let monitored = doorstep_image.is_some() && reader.switch("doorstep_pod_monitor");
        Cache {
            address: reader.required("nodelocaldns_ip", Field::address),
            cluster_targets: cluster_targets(reader, &common.mode),
            upstreams: reader
                .extra("upstreamForwardTarget", Field::words)
                .map_or(common.upstreams.clone(), |one| vec![one]),
            external_zones: ExternalZone::read(reader, "nodelocaldns_external_zones", &own_zones.collect::<Vec<_>>()),
            cluster_hook: reader
                .optional("nodelocaldns_cluster_zone_additional_configs", hook::hook)
                .unwrap_or_default(),
            root_hook: reader.optional("nodelocaldns_additional_configs", hook::hook).unwrap_or_default(),
            suppress_aaaa: reader.required("nodelocaldns_suppress_aaaa", Field::located_switch),
            metrics_on_host_address: reader.switch("nodelocaldns_bind_metrics_host_ip"),
            first: Ports::read(reader, "nodelocaldns_health_port", "nodelocaldns_prometheus_port"),
            second: reader.switch("enable_nodelocaldns_secondary").then(|| Second {
                ports: Ports::read(reader, "nodelocaldns_second_health_port", "nodelocaldns_secondary_prometheus_port"),
                skew_seconds: reader.required("nodelocaldns_secondary_skew_seconds", Field::count),
            }),
            stock_image: Image::stock(
                reader,
                ["nodelocaldns_image_repo", "nodelocaldns_image_tag", "nodelocaldns_version"],
            ),
            doorstep_image,
            pod_monitor: monitored
                .then(|| reader.optional("doorstep_pod_monitor_labels", kubernetes::labels).unwrap_or_default()),
            node_selector: reader.required("nodelocaldns_ds_nodeselector", kubernetes::labels),
            resources: resources::read(
                reader,
                ("nodelocaldns_cpu_requests", None),
                ("nodelocaldns_memory_requests", Some("nodelocaldns_memory_limit")),
            ),
            rollout_batch: reader.optional("serial", kubernetes::batch).unwrap_or("20%".into()),
        }
    }
}

impl Ports {
    fn read(reader: &mut Reader, health: &'static str, metrics: &'static str) -> Ports {
        Ports { health: reader.required(health, Field::port), metrics: reader.required(metrics, Field::port) }
    }
}

fn cluster_targets(reader: &mut Reader, mode: &Written<Mode>) -> Vec<Written> {
    if let Some(targets) = reader.extra("forwardTarget", Field::words) {
        return vec![targets];
    }
    let primary = reader.extra("primaryClusterIP", Field::words).or_else(|| match mode.value {
        Mode::CoreDns | Mode::Dual => Some(reader.required("skydns_server", Field::address)),
        Mode::Manual => reader.required("manual_dns_server", |field| field.unless_blank(Field::words)),
        Mode::None => None,
    });
    if primary.is_none() && !reader.incomplete {
        let fault = mode.origin.error("the cache has no server to send cluster names to");
        reader.refuse(fault.help("set manual_dns_server with `dns_mode: manual`, or set `enable_nodelocaldns: false`"));
    }
    let secondary = (mode.value == Mode::Dual).then(|| {
        let given = reader.extra("secondaryclusterIP", Field::words);
        given.unwrap_or_else(|| reader.required("skydns_server_secondary", Field::address))
    });
    primary.into_iter().chain(secondary).collect()
}
