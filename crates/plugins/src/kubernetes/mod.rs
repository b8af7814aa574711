//! `kubernetes`: the names of a cluster's Services and Pods.

pub(crate) mod authority;
mod metadata;
mod metrics;
mod names;
pub(crate) mod records;
pub(crate) mod reverse;
pub(crate) mod service;
mod setup;
#[cfg(test)]
mod tests;

use std::net::IpAddr;
use std::sync::{Arc, OnceLock, Weak};

use doorstep_cluster::{Cluster, Settings, Snapshot};
use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Resolution, Setup, Step, Tasks, Zones};
use doorstep_wire::{Answer, Name};
use parking_lot::Mutex;

use authority::Authority;

/// Blocks that watch the same share one index, and so do a block and its successor after a reload.
static CLUSTERS: Mutex<Vec<Weak<Cluster>>> = Mutex::new(Vec::new());

pub struct Kubernetes {
    authority: Authority,
    /// The zone that PTR records point into.
    domain: Name,
    multicluster: Zones,
    pod_names: PodNames,
    hides_empty_services: bool,
    zonal: bool,
    watched: Settings,
    /// The addresses of `bind`, if any.
    bound: Vec<IpAddr>,
    running: OnceLock<Running>,
}

#[derive(Clone, Copy, PartialEq)]
enum PodNames {
    Disabled,
    Insecure,
    Verified,
}

struct Running {
    cluster: Arc<Cluster>,
    own_addresses: Vec<IpAddr>,
}

impl Kubernetes {
    /// `None` until the plugin is started.
    pub(crate) fn index(&self) -> Option<Snapshot> {
        self.running.get().map(|running| running.cluster.index())
    }

    pub(crate) fn own_addresses(&self) -> &[IpAddr] {
        self.running.get().map_or(&[], |running| &running.own_addresses)
    }

    pub(crate) fn zones(&self) -> &Zones {
        &self.authority.zones
    }

    fn find_own_addresses(&self) -> Vec<IpAddr> {
        if !self.bound.is_empty() && !self.bound.iter().any(IpAddr::is_unspecified) {
            return self.bound.clone();
        }
        let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
        interfaces.iter().filter(|each| !each.is_loopback() && !each.is_link_local()).map(|each| each.ip()).collect()
    }
}

impl Plugin for Kubernetes {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Kubernetes>, Diagnostic> {
        setup::read(setup.once(directives)?, setup).map(Some)
    }

    fn start(self: Arc<Self>, _: &mut Tasks) {
        let mut clusters = CLUSTERS.lock();
        clusters.retain(|cluster| cluster.strong_count() > 0);
        let known = clusters.iter().filter_map(Weak::upgrade).find(|cluster| *cluster.settings() == self.watched);
        let cluster = known.unwrap_or_else(|| {
            let cluster = Arc::new(Cluster::watch(self.watched.clone(), Box::new(metrics::Metrics)));
            clusters.push(Arc::downgrade(&cluster));
            cluster
        });
        self.running.get_or_init(|| Running { cluster, own_addresses: self.find_own_addresses() });
    }

    fn is_ready(&self) -> bool {
        self.index().is_some_and(|index| index.is_synced())
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, _: Link<'_>) -> Step {
        authority::serve(self, || self.index(), request, answer)
    }

    fn resolve<'a>(&'a self, request: &'a mut Request, answer: &'a mut Answer, link: Link<'a>) -> Resolution<'a> {
        Box::pin(authority::complete(request, answer, link))
    }

    fn on_answer(&self, _: u64, request: &mut Request, answer: &mut Answer, _: Link<'_>) {
        authority::review(self, request, answer);
    }

    fn metadata(&self, request: &Request, label: &str) -> Option<String> {
        self.describe(request, label.strip_prefix("kubernetes/")?)
    }

    fn explain(&self, request: &Request, _: Link<'_>) -> Vec<Remark> {
        self.authority.explain(request, "the cluster's Services and Pods")
    }
}
