//! The variables of CoreDNS and its autoscaler.

use serde_json::Value;

use super::field::{Field, Written};
use super::hook::{self, Fragment};
use super::image::Image;
use super::reader::Reader;
use super::zones::ExternalZone;
use super::{Common, Mode, kubernetes, resources};
use crate::inventory::Scope;

pub struct CoreDns {
    pub external_zones: Vec<ExternalZone>,
    pub hook: Vec<Fragment>,
    pub error_options: Vec<Fragment>,
    pub rewrites: Vec<Fragment>,
    pub cache: Vec<Fragment>,
    pub extra_domains: Option<Written>,
    pub kubernetes_options: Vec<Fragment>,
    pub reverse_lookups: bool,
    pub endpoint_pod_names: bool,
    pub k8s_external_zone: Option<Written>,
    pub stock_image: Image,
    pub doorstep_image: Option<Image>,
    /// One, or two with `coredns_dual`.
    pub sets: Vec<Set>,
}

/// A Deployment, with its Service, budget and autoscaler.
pub struct Set {
    pub suffix: Written,
    pub service_name: String,
    pub address: Written,
    pub scale: Scale,
    pub budget: Option<Value>,
    pub pull_policy: String,
    pub placement: Placement,
    pub resources: Value,
}

pub enum Scale {
    Fixed(u32),
    Automatic(Box<Autoscaler>),
}

pub struct Autoscaler {
    pub image: Image,
    pub min_replicas: u32,
    pub nodes_per_replica: String,
    pub cores_per_replica: String,
    pub prevent_single_point_failure: bool,
    pub placement: Placement,
    pub resources: Value,
}

pub struct Placement {
    pub node_selector: Value,
    pub extra_tolerations: Vec<Value>,
    pub affinity: Value,
}

impl CoreDns {
    pub fn read(reader: &mut Reader, common: &Common) -> CoreDns {
        let mut hook = |variable| reader.optional(variable, hook::hook).unwrap_or_default();
        let extra_domains = |field: &Field| {
            let words: Vec<String> = field.text()?.split_whitespace().map(String::from).collect();
            let node = crate::data::Node::text(&words.join(" "), &field.node.span);
            (!words.is_empty()).then(|| field.at(&node).words()).transpose()
        };
        CoreDns {
            hook: hook("coredns_additional_configs"),
            error_options: hook("coredns_additional_error_config"),
            rewrites: hook("coredns_rewrite_block"),
            cache: hook("coredns_default_zone_cache_block"),
            external_zones: ExternalZone::read(reader, "coredns_external_zones", &[".".into()]),
            extra_domains: reader.optional("coredns_kubernetes_extra_domains", extra_domains).flatten(),
            kubernetes_options: reader
                .optional("coredns_kubernetes_extra_opts", |field| Ok(field.list(hook::hook)?.concat()))
                .unwrap_or_default(),
            reverse_lookups: reader.switch("enable_coredns_reverse_dns_lookups"),
            endpoint_pod_names: reader.switch("enable_coredns_k8s_endpoint_pod_names"),
            k8s_external_zone: reader
                .switch("enable_coredns_k8s_external")
                .then(|| reader.required("coredns_k8s_external_zone", Field::words)),
            stock_image: Image::stock(reader, ["coredns_image_repo", "coredns_image_tag", "coredns_version"]),
            doorstep_image: reader.optional("doorstep_cluster_image", Image::whole).flatten(),
            sets: sets(reader, common.mode.value),
        }
    }
}

fn sets(reader: &mut Reader, mode: Mode) -> Vec<Set> {
    let first = Set::read(reader, "skydns_server");
    if mode != Mode::Dual {
        return vec![first];
    }
    reader.scope = Scope::Secondary;
    let second = Set::read(reader, "skydns_server_secondary");
    reader.scope = Scope::Role;
    for (one, other) in [(&first.suffix, &second.suffix), (&first.address, &second.address)] {
        if one.value == other.value && !reader.incomplete {
            let fault = other.origin.or(&one.origin).error(format!("both sets of CoreDNS would get `{}`", one.value));
            reader.refuse(fault.help("with `coredns_dual`, each needs its own"));
        }
    }
    vec![first, second]
}

impl Set {
    fn read(reader: &mut Reader, address: &'static str) -> Set {
        let pull_policy = |field: &Field| {
            field.text_like("Always, IfNotPresent or Never", |text| ["Always", "IfNotPresent", "Never"].contains(&text))
        };
        Set {
            suffix: reader.required("coredns_ordinal_suffix", kubernetes::name),
            service_name: reader.required("coredns_svc_name", kubernetes::name).value,
            address: reader
                .extra("clusterIP", Field::address)
                .unwrap_or_else(|| reader.required(address, Field::address)),
            scale: if reader.switch("enable_dns_autoscaler") {
                Scale::Automatic(Box::new(Autoscaler::read(reader)))
            } else {
                Scale::Fixed(reader.required("coredns_replicas", Field::count))
            },
            budget: reader
                .switch("coredns_pod_disruption_budget")
                .then(|| reader.required("coredns_pod_disruption_budget_max_unavailable", kubernetes::budget)),
            pull_policy: reader.required("k8s_image_pull_policy", pull_policy).value,
            placement: Placement::read(
                reader,
                ["coredns_deployment_nodeselector", "dns_extra_tolerations", "coredns_affinity"],
            ),
            resources: resources::read(
                reader,
                ("dns_cpu_requests", Some("dns_cpu_limit")),
                ("dns_memory_requests", Some("dns_memory_limit")),
            ),
        }
    }
}

impl Autoscaler {
    fn read(reader: &mut Reader) -> Autoscaler {
        let is_number = |text: &str| text.parse::<serde_json::Number>().is_ok() && !text.starts_with('-');
        let ratio = |field: &Field| field.text_like("a number", is_number).map(|number| number.value);
        let truth = |field: &Field| {
            let word =
                field.text_like("true or false", |text| ["true", "false"].contains(&text.to_lowercase().as_str()));
            word.map(|word| word.value.eq_ignore_ascii_case("true"))
        };
        Autoscaler {
            image: Image::stock(
                reader,
                ["dnsautoscaler_image_repo", "dnsautoscaler_image_tag", "dnsautoscaler_version"],
            ),
            min_replicas: reader.required("dns_min_replicas", Field::count),
            nodes_per_replica: reader.required("dns_nodes_per_replica", ratio),
            cores_per_replica: reader.required("dns_cores_per_replica", ratio),
            prevent_single_point_failure: reader.required("dns_prevent_single_point_failure", truth),
            placement: Placement::read(
                reader,
                [
                    "dns_autoscaler_deployment_nodeselector",
                    "dns_autoscaler_extra_tolerations",
                    "dns_autoscaler_affinity",
                ],
            ),
            resources: resources::read(
                reader,
                ("dns_autoscaler_cpu_requests", None),
                ("dns_autoscaler_memory_requests", None),
            ),
        }
    }
}

impl Placement {
    fn read(reader: &mut Reader, [node_selector, tolerations, affinity]: [&'static str; 3]) -> Placement {
        Placement {
            node_selector: reader.required(node_selector, kubernetes::labels),
            extra_tolerations: reader.optional(tolerations, kubernetes::maps).unwrap_or_default(),
            affinity: reader.optional(affinity, kubernetes::map).unwrap_or_default(),
        }
    }
}
