//! The names at and below one Service, which are the same in the cluster's zone and in an external one.

use std::borrow::Cow;
use std::net::IpAddr;

use doorstep_cluster::{Endpoint, Port, Slice};
use doorstep_wire::{Name, Rtype};

use super::authority::Found;
use super::records::Records;

/// What the labels in front of a Service's name ask for.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Whole,
    /// `_PROTOCOL`, and `_PORT` in front of it.
    Ports {
        protocol: &'a str,
        name: Option<&'a str>,
    },
    Endpoint(&'a str),
}

impl<'a> Part<'a> {
    pub fn of(labels: &[&'a str]) -> Option<Part<'a>> {
        let underscored = |label: &'a str| label.strip_prefix('_').filter(|rest| !rest.is_empty());
        Some(match *labels {
            [] => Part::Whole,
            [label] => {
                underscored(label).map_or(Part::Endpoint(label), |protocol| Part::Ports { protocol, name: None })
            }
            [name, protocol] => Part::Ports { protocol: underscored(protocol)?, name: Some(underscored(name)?) },
            _ => return None,
        })
    }

    /// Those of `ports` that this part stands for.
    pub fn ports(self, ports: &'a [Port]) -> impl Iterator<Item = u16> {
        let wanted = move |port: &&Port| match self {
            Part::Ports { protocol, name } => {
                port.protocol.as_str() == protocol
                    && !port.name.is_empty()
                    && name.is_none_or(|name| *port.name == *name)
            }
            _ => true,
        };
        ports.iter().filter(wanted).map(|port| port.number)
    }

    /// Whether this part of something with these ports has a name.
    pub fn exists(self, ports: &'a [Port]) -> bool {
        !matches!(self, Part::Ports { .. }) || self.ports(ports).next().is_some()
    }

    /// A protocol's name has names below it, but no records.
    pub fn has_records(self) -> bool {
        !matches!(self, Part::Ports { name: None, .. })
    }
}

/// An address behind a Service's name.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub address: IpAddr,
    ports: &'a [Port],
    /// Absent for an address of the Service itself.
    pub endpoint: Option<(&'a Slice, &'a Endpoint)>,
}

impl<'a> Member<'a> {
    pub fn of_service(addresses: &'a [IpAddr], ports: &'a [Port]) -> impl Iterator<Item = Member<'a>> + Clone {
        addresses.iter().map(move |&address| Member { address, ports, endpoint: None })
    }

    pub fn of_slices(slices: impl Iterator<Item = &'a Slice> + Clone) -> impl Iterator<Item = Member<'a>> + Clone {
        slices.flat_map(|slice| {
            let member = move |each: &'a Endpoint| Member {
                address: each.address,
                ports: &slice.ports,
                endpoint: Some((slice, each)),
            };
            slice.endpoints.iter().map(member)
        })
    }

    /// The cluster that an imported endpoint is in.
    pub fn cluster(&self) -> Option<&'a str> {
        self.endpoint?.0.cluster.as_deref()
    }

    pub fn zone(&self) -> Option<&'a str> {
        self.endpoint.and_then(|(slice, endpoint)| slice.zone_of(endpoint))
    }

    /// Its own name, given that of its Service.
    pub fn name(&self, service: &Name) -> Option<Name> {
        let Some((_, endpoint)) = self.endpoint else { return Some(service.clone()) };
        Name::under([&*endpoint_label(endpoint)].into_iter().chain(self.cluster()), service).ok()
    }
}

/// Writes the records of one part of a Service. `depth` counts the labels in front of the Service's own name.
pub fn find<'a>(
    members: impl Iterator<Item = Member<'a>> + Clone,
    part: Part<'a>,
    depth: usize,
    records: &mut Records<'_>,
) -> Found {
    // An endpoint has one name, so another spelling of its address is none.
    let spelled = match part {
        Part::Endpoint(label) => parse_dashed(label).filter(|&address| dashed(address) == label),
        _ => None,
    };
    let members = members.filter(move |member| match (part, member.endpoint) {
        (Part::Endpoint(label), Some((_, Endpoint { hostname: Some(hostname), .. }))) => **hostname == *label,
        (Part::Endpoint(_), endpoint) => endpoint.is_some() && spelled == Some(member.address),
        _ => part.exists(member.ports),
    });
    let exists = members.clone().next().is_some();
    match records.rtype {
        _ if !exists || !part.has_records() => {}
        Rtype::A | Rtype::AAAA => records.addresses(members.map(|member| member.address)),
        Rtype::SRV => {
            let service = records.owner.suffixes().nth(depth).and_then(Name::from_wire).unwrap_or_default();
            let named = members.filter_map(|member| Some((member.name(&service)?, member)));
            records.services(named.flat_map(|(name, member)| {
                part.ports(member.ports).map(move |port| (name.clone(), port, Some(member.address)))
            }));
        }
        _ => {}
    }
    Found::exists_if(exists)
}

pub fn endpoint_label(endpoint: &Endpoint) -> Cow<'_, str> {
    endpoint.hostname.as_deref().map_or_else(|| dashed(endpoint.address).into(), Cow::Borrowed)
}

/// An address as a label, which may not end in a dash.
fn dashed(address: IpAddr) -> String {
    let label = address.to_string().replace(['.', ':'], "-");
    if label.ends_with('-') { label + "0" } else { label }
}

pub fn parse_dashed(label: &str) -> Option<IpAddr> {
    // Most labels that get here are the start of a search path's guess.
    if !label.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit()) {
        return None;
    }
    [".", ":"].iter().find_map(|separator| label.replace('-', separator).parse().ok())
}
