//! The DNS variables, typed and checked. Only those that the objects need are evaluated.

mod cache;
mod coredns;
mod field;
mod hook;
mod image;
mod kubernetes;
mod reader;
mod resources;
pub mod zones;

use std::net::IpAddr;

use doorstep_corefile::Diagnostic;

pub use cache::{Cache, Ports};
pub use coredns::{Autoscaler, CoreDns, Placement, Scale, Set};
use field::Field;
pub use field::Written;
pub use hook::Fragment;
pub use image::Image;
pub use reader::Origin;
use reader::Reader;

use crate::Request;
use crate::inventory::{Inventory, Scope};
use crate::jinja::Evaluator;

pub struct Settings {
    pub common: Common,
    pub cache: Option<Cache>,
    pub coredns: Option<CoreDns>,
    /// The domains that nodes search, which kubelet puts after the cluster's in a pod's search path.
    pub search_domains: Vec<Written>,
    node_searches_cluster: bool,
    /// The switch that gives the cluster IPv6.
    pub ipv6: Option<Origin>,
    /// The ranges of Services' addresses, with commas between.
    pub service_ranges: Option<String>,
}

/// What the caches and CoreDNS share.
pub struct Common {
    pub mode: Written<Mode>,
    pub domain: Written,
    pub old_domains: Vec<Written>,
    pub upstreams: Vec<Written>,
    pub forward_options: Option<Vec<Fragment>>,
    pub hosts: Option<Written>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    CoreDns,
    Dual,
    Manual,
    None,
}

/// How a pod's query travels.
#[derive(Clone, Debug)]
pub struct Network {
    pub cluster_domain: String,
    /// The `nameserver` of pods, if there is a cache. Without one, they ask `coredns_addresses`.
    pub cache_address: Option<IpAddr>,
    /// The addresses of CoreDNS's Services.
    pub coredns_addresses: Vec<IpAddr>,
    /// What Kubespray has nodes search. DHCP may add more.
    pub node_search_domains: Vec<String>,
    /// kubelet's value for pods. Kubespray's `ndots` is for nodes.
    pub ndots: usize,
}

impl Network {
    /// The `search` line of a pod in `namespace`, without final dots.
    pub fn search_path(&self, namespace: &str) -> Vec<String> {
        let domain = &self.cluster_domain;
        let own = [format!("{namespace}.svc.{domain}"), format!("svc.{domain}"), domain.clone()];
        let all: indexmap::IndexSet<String> = own.into_iter().chain(self.node_search_domains.iter().cloned()).collect();
        all.into_iter().collect()
    }
}

pub fn read(request: &Request) -> (Option<Settings>, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let evaluator = match Inventory::read(request, &mut diagnostics) {
        Ok(inventory) => Evaluator::new(inventory),
        Err(fault) => return (None, [diagnostics, vec![fault]].concat()),
    };
    let mut reader = Reader { evaluator: evaluator.clone(), scope: Scope::Role, diagnostics, incomplete: false };
    let settings = Settings::read(&mut reader);
    reader.diagnostics.extend(evaluator.inventory.unused(|name| evaluator.was_read(name)));
    ((!reader.incomplete).then_some(settings), reader.diagnostics)
}

impl Settings {
    fn read(reader: &mut Reader) -> Settings {
        let common = Common::read(reader);
        let cache = reader.switch("enable_nodelocaldns").then(|| Cache::read(reader, &common));
        let deployed = matches!(common.mode.value, Mode::CoreDns | Mode::Dual) && reader.switch("deploy_coredns");
        let coredns = deployed.then(|| CoreDns::read(reader, &common));
        if cache.is_none() && !reader.incomplete {
            needless_without_cache(reader);
        }

        let suppresses = cache.as_ref().is_some_and(|cache| cache.suppress_aaaa.value);
        let read = if suppresses { Reader::optional } else { Reader::peek };
        let search_domains = read(reader, "searchdomains", |field: &Field| field.list(Field::domain));
        let ipv4 = reader.required("ipv4_stack", Field::located_switch);
        let ipv6 = reader.required("ipv6_stack", Field::located_switch);
        Settings {
            search_domains: search_domains.unwrap_or_default(),
            node_searches_cluster: reader.peek("remove_default_searchdomains", Field::switch) != Some(true),
            ipv6: ipv6.value.then_some(ipv6.origin).or((!ipv4.value).then_some(ipv4.origin)),
            service_ranges: reader.peek("kube_service_subnets", Field::text),
            common,
            cache,
            coredns,
        }
    }

    pub fn network(&self) -> Network {
        let domain = zones::canonical(&self.common.domain.value);
        let cluster = self.node_searches_cluster.then(|| format!("default.svc.{domain}"));
        let others = self.search_domains.iter().map(|domain| zones::canonical(&domain.value));
        let sets = self.coredns.iter().flat_map(|coredns| &coredns.sets);
        Network {
            cluster_domain: domain,
            cache_address: self.cache.as_ref().and_then(|cache| cache.address.value.parse().ok()),
            coredns_addresses: sets.filter_map(|set| set.address.value.parse().ok()).collect(),
            node_search_domains: cluster.into_iter().chain(others).filter(|domain| !domain.is_empty()).collect(),
            ndots: 5,
        }
    }
}

fn needless_without_cache(reader: &mut Reader) {
    const REASON: &str = "this needs the cache, and enable_nodelocaldns is off";
    let switch = reader.optional("nodelocaldns_suppress_aaaa", Field::located_switch).filter(|switch| switch.value);
    reader.diagnostics.extend(switch.map(|switch| switch.origin.error(REASON)));
    let image = reader.peek("doorstep_image", Image::whole).flatten();
    let help = "doorstep_cluster_image puts Doorstep in CoreDNS's place";
    reader.diagnostics.extend(image.map(|image| image.origin.warning(REASON).help(help)));
}

impl Common {
    fn read(reader: &mut Reader) -> Common {
        let upstreams = reader.optional("upstream_dns_servers", |field| field.list(Field::words));
        let hosts =
            reader.optional("dns_etchosts", |field| field.unless_blank(|field| Ok(field.written(field.text()?))));
        Common {
            mode: reader.required("dns_mode", Mode::read),
            domain: reader.required("dns_domain", Field::domain),
            old_domains: reader.optional("old_dns_domains", |field| field.list(Field::domain)).unwrap_or_default(),
            upstreams: upstreams.filter(|list| !list.is_empty()).unwrap_or_else(|| vec!["/etc/resolv.conf".into()]),
            forward_options: reader.optional("dns_upstream_forward_extra_opts", hook::options),
            hosts: hosts.flatten(),
        }
    }

    /// The names of the cache's cluster zone.
    pub fn cluster_zones(&self) -> impl Iterator<Item = &Written> {
        [&self.domain].into_iter().chain(&self.old_domains)
    }
}

impl Mode {
    fn read(field: &Field) -> Result<Written<Mode>, Diagnostic> {
        const MODES: [(&str, Mode); 4] =
            [("coredns", Mode::CoreDns), ("coredns_dual", Mode::Dual), ("manual", Mode::Manual), ("none", Mode::None)];
        let text = field.text()?;
        let mode = MODES.iter().find(|(name, _)| *name == text).map(|(_, mode)| field.written(*mode));
        mode.ok_or_else(|| field.node.mismatch("a DNS mode").suggest(&text, MODES.map(|(name, _)| name)))
    }
}
