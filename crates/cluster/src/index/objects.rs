//! The little that DNS needs of each Kubernetes object.
//!
//! What most queries read is stored inline, since in a large cluster each pointer is a cache miss.

use std::net::IpAddr;

use compact_str::CompactString;
use smallvec::SmallVec;

use super::table::Object;

#[derive(Debug, PartialEq)]
pub struct Namespace {
    pub name: CompactString,
}

/// A Service or a ServiceImport.
#[derive(Debug, PartialEq)]
pub struct Service {
    pub namespace: CompactString,
    pub name: CompactString,
    pub kind: ServiceKind,
    pub ports: Box<[Port]>,
    /// `externalIPs` and the addresses of its load balancer.
    pub external_addresses: Box<[IpAddr]>,
    /// The name of its load balancer, where that has one in place of an address.
    pub external_host: Option<Box<str>>,
}

#[derive(Debug, PartialEq)]
pub enum ServiceKind {
    ClusterIp(SmallVec<[IpAddr; 2]>),
    Headless,
    ExternalName(Box<str>),
}

#[derive(Debug, PartialEq)]
pub struct Port {
    /// Empty for a port without a name.
    pub name: CompactString,
    pub protocol: Protocol,
    pub number: u16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Tcp,
    Udp,
    Sctp,
}

/// An EndpointSlice, with its ready endpoints only.
#[derive(Debug, PartialEq)]
pub struct Slice {
    pub namespace: CompactString,
    pub name: CompactString,
    pub service: CompactString,
    /// The cluster that an imported slice comes from.
    pub cluster: Option<Box<str>>,
    pub ports: Box<[Port]>,
    pub endpoints: Box<[Endpoint]>,
    /// The topology zones of its endpoints, each once, in lower case.
    pub(crate) zones: Box<[Box<str>]>,
}

#[derive(Debug, PartialEq)]
pub struct Endpoint {
    pub address: IpAddr,
    pub hostname: Option<Box<str>>,
    pub(crate) zone: Option<u16>,
}

/// A Pod that has not ended.
#[derive(Debug, PartialEq)]
pub struct Pod {
    pub namespace: CompactString,
    pub name: CompactString,
    pub addresses: Box<[IpAddr]>,
    pub labels: Box<[(String, String)]>,
    /// Whether its address is its own and its resolver has the cluster's usual search path.
    pub has_cluster_search_path: bool,
}

impl Service {
    pub fn cluster_addresses(&self) -> &[IpAddr] {
        match &self.kind {
            ServiceKind::ClusterIp(addresses) => addresses,
            _ => &[],
        }
    }

    pub fn is_headless(&self) -> bool {
        self.kind == ServiceKind::Headless
    }
}

impl Protocol {
    /// The API leaves the protocol out where it is TCP.
    pub(crate) fn named(name: &[u8]) -> Self {
        match name {
            b"UDP" => Self::Udp,
            b"SCTP" => Self::Sctp,
            _ => Self::Tcp,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tcp => "tcp",
            Self::Udp => "udp",
            Self::Sctp => "sctp",
        }
    }
}

impl Slice {
    /// The topology zone of one of its endpoints.
    pub fn zone_of(&self, endpoint: &Endpoint) -> Option<&str> {
        self.zones.get(usize::from(endpoint.zone?)).map(|zone| &**zone)
    }
}

impl Object for Namespace {
    fn path(&self) -> (&str, &str) {
        ("", &self.name)
    }

    fn addresses(&self) -> impl Iterator<Item = IpAddr> {
        std::iter::empty()
    }
}

impl Object for Service {
    fn path(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }

    fn addresses(&self) -> impl Iterator<Item = IpAddr> {
        self.cluster_addresses().iter().chain(&self.external_addresses).copied()
    }
}

impl Object for Slice {
    fn path(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }

    fn addresses(&self) -> impl Iterator<Item = IpAddr> {
        self.endpoints.iter().map(|endpoint| endpoint.address)
    }

    fn owner(&self) -> Option<&str> {
        Some(&self.service)
    }
}

impl Object for Pod {
    fn path(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }

    fn addresses(&self) -> impl Iterator<Item = IpAddr> {
        self.addresses.iter().copied()
    }
}
