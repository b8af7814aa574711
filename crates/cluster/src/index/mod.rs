//! The cluster at one moment.

mod objects;
mod sorted;
mod table;

use std::net::IpAddr;
use std::ops::RangeInclusive;

pub use objects::{Endpoint, Namespace, Pod, Port, Protocol, Service, ServiceKind, Slice};
pub(crate) use table::{Object, Table};

/// Whose Services: this cluster's own, or those imported from its cluster set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Cluster,
    ClusterSet,
}

/// Lookups by name leave it to the caller to ask whether the namespace is exposed.
#[derive(Clone, Default)]
pub struct Index {
    pub(crate) namespaces: Table<Namespace>,
    pub(crate) services: [Table<Service>; 2],
    pub(crate) slices: [Table<Slice>; 2],
    pub(crate) pods: Table<Pod>,
    pub(crate) synced: bool,
    pub(crate) serial: u32,
}

impl Index {
    /// Whether every watched kind has been listed. Until then, what is missing may well exist.
    pub fn is_synced(&self) -> bool {
        self.synced
    }

    /// When a record last changed, in seconds since 1970.
    pub fn serial(&self) -> u32 {
        self.serial
    }

    /// Whether the namespace exists and the settings do not hide it.
    pub fn exposes(&self, namespace: &str) -> bool {
        self.namespaces.get("", namespace).is_some()
    }

    pub fn service(&self, scope: Scope, namespace: &str, name: &str) -> Option<&Service> {
        self.services[scope as usize].get(namespace, name)
    }

    pub fn slices<'a>(&'a self, scope: Scope, service: &'a Service) -> impl Iterator<Item = &'a Slice> + Clone {
        self.slices[scope as usize].owned_by(&service.namespace, &service.name)
    }

    /// The cluster addresses and external addresses in `range`, each with its Service.
    pub fn services_within(&self, range: RangeInclusive<IpAddr>) -> impl Iterator<Item = (IpAddr, &Service)> {
        self.services[Scope::Cluster as usize].within(range)
    }

    /// The ready endpoints in `range`, each with its slice.
    pub fn endpoints_within(&self, range: RangeInclusive<IpAddr>) -> impl Iterator<Item = (&Slice, &Endpoint)> {
        self.slices[Scope::Cluster as usize].within(range).flat_map(|(address, slice)| {
            slice.endpoints.iter().filter(move |each| each.address == address).map(move |each| (slice, each))
        })
    }

    pub fn pods_at(&self, address: IpAddr) -> impl Iterator<Item = &Pod> {
        self.pods.at(address)
    }

    /// The pod that sends from `address`, unless pods of several namespaces share it.
    pub fn client(&self, address: IpAddr) -> Option<&Pod> {
        let mut pods = self.pods_at(address);
        pods.next().filter(|first| pods.all(|other| other.namespace == first.namespace))
    }
}
