//! The names of Services in an external zone, and of its name server.

use std::net::IpAddr;

use doorstep_cluster::{Index, Scope, Service};
use doorstep_wire::{Name, Record, Rtype};

use super::External;
use crate::kubernetes::authority::{self, Authority, Found, Naming};
use crate::kubernetes::records::Records;
use crate::kubernetes::service::{self, Member, Part};
use crate::kubernetes::{Kubernetes, reverse};

const SERVER: &str = "ns1";

/// The directive together with its block's `kubernetes`, which does the watching.
pub struct Names<'a> {
    pub external: &'a External,
    pub kubernetes: &'a Kubernetes,
}

impl Naming for Names<'_> {
    fn authority(&self) -> &Authority {
        &self.external.authority
    }

    fn find(&self, index: &Index, zone: &Name, labels: &[&str], records: &mut Records<'_>) -> Found {
        let apex = self.external.apex.as_str();
        match *labels {
            [] if records.rtype == Rtype::NS => {
                let server = Name::under([SERVER, apex], zone).unwrap_or_default();
                records.pointer(Rtype::NS, &server);
                records.glue(self.server_addresses(index).into_iter().map(|address| (&server, address)));
            }
            [label] if label == apex => {}
            [SERVER, label] if label == apex => records.addresses(self.server_addresses(index).into_iter()),
            [.., label] if label == apex => return Found::Nothing,
            _ if reverse::is_reverse(records.owner) => {
                let found = self.find_reverse(index, records);
                return if labels.is_empty() { Found::Name } else { found };
            }
            [.., namespace] if !index.exposes(namespace) => return Found::Nothing,
            [] | [_] => {}
            [ref front @ .., name, namespace] => {
                return match (index.service(Scope::Cluster, namespace, name), Part::of(front)) {
                    (Some(service), Some(part)) => self.find_in_service(index, service, part, front.len(), records),
                    _ => Found::Nothing,
                };
            }
        }
        Found::Name
    }

    fn soa(&self, zone: &Name, serial: u32) -> Record {
        let (apex, ttl) = (&self.external.apex, self.authority().ttl);
        authority::soa(zone, ttl, &[SERVER, apex], &["hostmaster", apex], serial, ttl)
    }
}

impl Names<'_> {
    fn find_in_service(
        &self,
        index: &Index,
        service: &Service,
        part: Part<'_>,
        depth: usize,
        records: &mut Records<'_>,
    ) -> Found {
        if !service.external_addresses.is_empty() {
            return service::find(
                Member::of_service(&service.external_addresses, &service.ports),
                part,
                depth,
                records,
            );
        }
        if let Some(host) = service.external_host.as_ref().and_then(|host| host.parse::<Name>().ok()) {
            return match part {
                Part::Endpoint(_) => Found::Nothing,
                _ if records.rtype == Rtype::SRV
                    && part.has_records()
                    && part.ports(&service.ports).next().is_some() =>
                {
                    records.services(part.ports(&service.ports).map(|port| (host.clone(), port, None)));
                    Found::Glueless
                }
                Part::Whole => Found::Alias(host),
                Part::Ports { .. } => Found::exists_if(part.exists(&service.ports)),
            };
        }
        if self.external.headless && (service.is_headless() || matches!(part, Part::Endpoint(_))) {
            return service::find(Member::of_slices(index.slices(Scope::Cluster, service)), part, depth, records);
        }
        Found::Nothing
    }

    fn find_reverse(&self, index: &Index, records: &mut Records<'_>) -> Found {
        let Some(domain) = self.authority().domain() else { return Found::Nothing };
        reverse::find(records, |range| {
            index.services_within(range).map(|(address, service)| {
                let is_shown = service.external_addresses.contains(&address) && index.exposes(&service.namespace);
                Name::under([&*service.name, &service.namespace], domain).ok().filter(|_| is_shown)
            })
        })
    }

    /// The external addresses of the Services in front of this server, or its own if there are no such Services.
    fn server_addresses(&self, index: &Index) -> Vec<IpAddr> {
        let mut services = self.kubernetes.own_services(index).peekable();
        if services.peek().is_none() {
            return self.kubernetes.own_addresses().to_vec();
        }
        let addresses = services.flat_map(|service| {
            let slices =
                index.slices(Scope::Cluster, service).filter(|_| self.external.headless && service.is_headless());
            Member::of_service(&service.external_addresses, &[]).chain(Member::of_slices(slices))
        });
        addresses.map(|member| member.address).collect()
    }
}
