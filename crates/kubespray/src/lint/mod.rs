//! Mistakes that no single value shows.

mod aaaa;
mod files;
mod reach;

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

use doorstep_corefile::{Diagnostic, Span};
use ipnet::IpNet;

use crate::corefile::{Corefile, Role};
use crate::limits;
use crate::settings::{Cache, CoreDns, Settings, Written};

/// The first node-cache with the `hosts` plugin.
const HOSTS_SINCE: [u32; 3] = [1, 17, 0];

pub fn settings(settings: &Settings) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    if let Some(cache) = &settings.cache {
        let external = cache.external_zones.iter().flat_map(|zone| &zone.nameservers);
        found.extend(loops(cache.upstreams.iter().chain(&cache.cluster_targets).chain(external), &cache.address));
        found.extend(shared_ports(cache));
        found.extend(missing_hosts_plugin(settings, cache));
    }
    if let Some(coredns) = &settings.coredns {
        for set in &coredns.sets {
            let external = coredns.external_zones.iter().flat_map(|zone| &zone.nameservers);
            found.extend(loops(settings.common.upstreams.iter().chain(external), &set.address));
            found.extend(outside_services(settings, &set.address));
        }
        found.extend(two_caches(coredns));
    }
    found.extend(aaaa::check(settings));
    found.extend(files::check(settings));
    found.extend(reach::check(settings));
    found
}

/// Whether one of `targets` is port 53 of `address`.
fn leads_to(targets: &Written, address: &Written) -> bool {
    let own = address.value.parse::<IpAddr>().ok().map(|address| SocketAddr::new(address, 53));
    targets.value.split(' ').map(|target| target.trim_start_matches("dns://")).any(|target| {
        let target = target.parse().ok().or_else(|| target.parse().ok().map(|address| SocketAddr::new(address, 53)));
        target.is_some() && target == own
    })
}

fn loops<'a>(targets: impl Iterator<Item = &'a Written>, address: &Written) -> impl Iterator<Item = Diagnostic> {
    targets.filter(|target| leads_to(target, address)).map(|target| {
        let message =
            format!("{} is {}, so that server would forward to itself", address.value, address.origin.variable);
        target.origin.or(&address.origin).error(message).help("name a server that answers these names")
    })
}

/// Only a warning, since a ServiceCIDR object can add a range that the inventory does not show.
fn outside_services(settings: &Settings, address: &Written) -> Option<Diagnostic> {
    let (ranges, own) = (settings.service_ranges.as_ref()?, address.value.parse::<IpAddr>().ok()?);
    ranges.split(',').all(|range| range.parse::<IpNet>().is_ok_and(|range| !range.contains(&own))).then(|| {
        let doubt = address.origin.warning(format!("{own} is outside {ranges}, so no Service can have it"));
        doubt.help("choose an address within kube_service_addresses")
    })
}

fn shared_ports(cache: &Cache) -> Vec<Diagnostic> {
    let caches = [&cache.first].into_iter().chain(cache.second.as_ref().map(|second| &second.ports));
    let mut seen = HashMap::new();
    let clash = |port: &'_ Written<u32>| {
        let earlier = seen.insert(port.value, port.origin.clone())?;
        let (blamed, other) = if port.origin.is_default { (&earlier, &port.origin) } else { (&port.origin, &earlier) };
        Some(blamed.error(format!("port {} is {} too", port.value, other.variable)).help("give each its own"))
    };
    caches.flat_map(|ports| [&ports.health, &ports.metrics]).filter_map(clash).collect()
}

fn missing_hosts_plugin(settings: &Settings, cache: &Cache) -> Option<Diagnostic> {
    let (hosts, image) = (settings.common.hosts.as_ref()?, &cache.stock_image);
    image.is_before(HOSTS_SINCE).then(|| {
        let fault = hosts.origin.error(format!("this needs the `hosts` plugin, which {} lacks", image.reference));
        fault.help("set nodelocaldns_version to 1.17.0 or later")
    })
}

fn two_caches(coredns: &CoreDns) -> Option<Diagnostic> {
    coredns.hook.iter().find(|fragment| fragment.is("cache"))?;
    let replaced = coredns.cache.first().filter(|fragment| !fragment.origin.is_default)?;
    Some(
        replaced.place().warning("the `cache` of coredns_additional_configs replaces this").help("keep one of the two"),
    )
}

pub fn sizes(corefiles: &[Corefile]) -> Vec<Diagnostic> {
    let (coredns, cache): (Vec<_>, Vec<_>) = corefiles.iter().partition(|corefile| corefile.role == Role::CoreDns);
    let too_large = |shared: Vec<&Corefile>| {
        let first = shared.first()?;
        let hosts = first.hosts.as_ref().map_or(0, String::len);
        let bytes = hosts + shared.iter().map(|corefile| corefile.source.text().len()).sum::<usize>();
        let message =
            format!("this ConfigMap would hold {bytes} bytes, and Kubernetes allows {}", limits::CONFIG_MAP_BYTES);
        let fault = Span::new(&first.source, 0..0).error(message).help("shorten dns_etchosts, the hooks or the zones");
        (bytes > limits::CONFIG_MAP_BYTES).then_some(fault)
    };
    [coredns, cache].into_iter().filter_map(too_large).collect()
}
