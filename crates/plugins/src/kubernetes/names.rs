//! The names of the Kubernetes DNS specification, and those that CoreDNS adds.

use std::net::IpAddr;

use doorstep_cluster::{Index, Scope, Service, ServiceKind};
use doorstep_wire::{Name, Record, Rtype, Section};

use super::authority::{self, Authority, Found, Naming};
use super::records::Records;
use super::service::{self, Member, Part};
use super::{Kubernetes, PodNames, reverse};

const SPECIFICATION: &[u8] = b"1.1.0";
const SPECIFICATION_TTL: u32 = 28_800;
const MAX_SOA_TTL: u32 = 300;
const SERVER: [&str; 2] = ["ns", "dns"];

impl Naming for Kubernetes {
    fn authority(&self) -> &Authority {
        &self.authority
    }

    fn find(&self, index: &Index, zone: &Name, labels: &[&str], records: &mut Records<'_>) -> Found {
        match *labels {
            [] if records.rtype == Rtype::NS => records.name_servers(&self.name_servers(index, zone)),
            ["ns", "dns"] => records.addresses(self.name_servers(index, zone).into_iter().map(|(_, address)| address)),
            ["dns"] => {}
            _ if reverse::is_reverse(records.owner) => {
                let found = self.find_reverse(index, records);
                return if labels.is_empty() { Found::Name } else { found };
            }
            ["dns-version"] if records.rtype == Rtype::TXT => {
                let version = Record::txt(records.owner.clone(), SPECIFICATION_TTL, SPECIFICATION);
                records.answer.push(Section::Answer, &version);
            }
            [] | ["dns-version" | "svc" | "pod"] => {}
            [.., namespace, "svc" | "pod"] if !index.exposes(namespace) => return Found::Nothing,
            [_, "svc"] => {}
            [ref front @ .., name, namespace, "svc"] => {
                let scope = if self.multicluster.contains(zone) { Scope::ClusterSet } else { Scope::Cluster };
                let Some(service) = index.service(scope, namespace, name) else { return Found::Nothing };
                return self.find_in_service(index, scope, service, front, records);
            }
            [_, "pod"] => return Found::exists_if(self.pod_names != PodNames::Disabled),
            [label, namespace, "pod"] => {
                let Some(address) = self.pod_address(index, label, namespace) else { return Found::Nothing };
                records.addresses([address].into_iter());
            }
            _ => return Found::Nothing,
        }
        Found::Name
    }

    fn soa(&self, zone: &Name, serial: u32) -> Record {
        let ttl = self.authority.ttl;
        authority::soa(zone, ttl.min(MAX_SOA_TTL), &SERVER, &["hostmaster"], serial, ttl)
    }

    fn is_own(&self, labels: &[&str]) -> bool {
        matches!(labels, [.., "svc" | "pod"])
    }
}

impl Kubernetes {
    fn find_in_service(
        &self,
        index: &Index,
        scope: Scope,
        service: &Service,
        labels: &[&str],
        records: &mut Records<'_>,
    ) -> Found {
        let endpoints = || Member::of_slices(index.slices(scope, service));
        let (depth, imported) = (labels.len(), scope == Scope::ClusterSet);
        match (&service.kind, labels, Part::of(labels)) {
            // An address in this field makes no alias.
            (ServiceKind::ExternalName(target), [], _) if target.parse::<IpAddr>().is_err() => {
                target.parse().map_or(Found::Nothing, Found::Alias)
            }
            (ServiceKind::ExternalName(_), ..) => Found::Nothing,
            (ServiceKind::ClusterIp(_), ..) if self.hides_empty_services && endpoints().next().is_none() => {
                Found::Nothing
            }
            (ServiceKind::Headless, [front @ .., "_zone"], _) if self.zonal && !imported => {
                find_in_zone(endpoints(), front, records)
            }
            (_, &[label, cluster], None) if imported => {
                let members = endpoints().filter(|member| member.cluster() == Some(cluster));
                service::find(members, Part::Endpoint(label), depth, records)
            }
            (_, _, Some(part @ Part::Endpoint(label))) => {
                let members = endpoints().filter(|member| member.cluster().is_none());
                match service::find(members, part, depth, records) {
                    Found::Nothing if imported => {
                        Found::exists_if(endpoints().any(|each| each.cluster() == Some(label)))
                    }
                    found => found,
                }
            }
            (ServiceKind::Headless, _, Some(part)) => service::find(endpoints(), part, depth, records),
            (ServiceKind::ClusterIp(addresses), _, Some(part)) => {
                service::find(Member::of_service(addresses, &service.ports), part, depth, records)
            }
            (_, _, None) => Found::Nothing,
        }
    }

    fn pod_address(&self, index: &Index, label: &str, namespace: &str) -> Option<IpAddr> {
        service::parse_dashed(label).filter(|&address| match self.pod_names {
            PodNames::Disabled => false,
            PodNames::Insecure => true,
            PodNames::Verified => index.pods_at(address).any(|pod| *pod.namespace == *namespace),
        })
    }

    /// An address of a Service hides the endpoints that have it too.
    fn find_reverse(&self, index: &Index, records: &mut Records<'_>) -> Found {
        let name =
            |labels: &[&str], namespace| Name::under(labels, &self.domain).ok().filter(|_| index.exposes(namespace));
        let services = |range| {
            let own = index.services_within(range).filter(|(address, each)| each.cluster_addresses().contains(address));
            own.map(|(_, service)| name(&[&service.name, &service.namespace, "svc"], &service.namespace))
        };
        let endpoints = |range| {
            index.endpoints_within(range).map(|(slice, endpoint)| {
                name(&[&service::endpoint_label(endpoint), &slice.service, &slice.namespace, "svc"], &slice.namespace)
            })
        };
        match reverse::find(records, services) {
            Found::Nothing => reverse::find(records, endpoints),
            found => found,
        }
    }

    /// The Services in front of this server, or else the server itself.
    fn name_servers(&self, index: &Index, zone: &Name) -> Vec<(Name, IpAddr)> {
        let domain = if reverse::is_reverse(zone) || self.multicluster.contains(zone) { &self.domain } else { zone };
        let own_name = Name::under(SERVER, zone).unwrap_or_default();
        let mut servers = Vec::new();
        for service in self.own_services(index) {
            let name = Name::under([&service.name, &service.namespace, "svc"], domain).ok();
            let name = name.filter(|_| index.exposes(&service.namespace));
            let endpoints = Member::of_slices(index.slices(Scope::Cluster, service)).filter(|_| service.is_headless());
            for member in Member::of_service(service.cluster_addresses(), &[]).chain(endpoints) {
                let name = name.as_ref().and_then(|name| member.name(name));
                servers.push((name.unwrap_or_else(|| own_name.clone()), member.address));
            }
        }
        if servers.is_empty() {
            servers.extend(self.own_addresses().iter().map(|&address| (own_name.clone(), address)));
        }
        servers
    }

    /// The Services that have this server among their endpoints.
    pub(crate) fn own_services<'a>(&'a self, index: &'a Index) -> impl Iterator<Item = &'a Service> {
        let slices = self.own_addresses().iter().flat_map(|&address| index.endpoints_within(address..=address));
        slices.filter_map(|(slice, _)| index.service(Scope::Cluster, &slice.namespace, &slice.service))
    }
}

/// `ZONE.pin` and `ZONE.prefer` in front of `_zone`. They exist for any zone, since a drained one looks like a typo.
fn find_in_zone<'a>(
    endpoints: impl Iterator<Item = Member<'a>> + Clone,
    labels: &[&str],
    records: &mut Records<'_>,
) -> Found {
    match labels {
        [] | ["pin" | "prefer"] => {}
        [zone @ .., mode @ ("pin" | "prefer")] => {
            let zone = zone.join(".");
            let is_there = |member: &Member<'_>| member.zone() == Some(&zone);
            let widen = *mode == "prefer" && !endpoints.clone().any(|member| is_there(&member));
            service::find(endpoints.filter(|member| widen || is_there(member)), Part::Whole, labels.len() + 1, records);
        }
        _ => return Found::Nothing,
    }
    Found::Name
}
