//! The interface and the rules over the life of a cache: set-up, repair and teardown.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use crate::iptables::{self, Family};
use crate::metrics::SetupError;
use crate::netlink::AddressWatch;
use crate::rules::{Goal, Rule};
use crate::{link, listeners};

/// After a start or a repair, checks begin this far apart and double up to the sync interval. That is when a departing
/// node-cache deletes the rules, and if it is killed before it gets to the link, the kernel tells us nothing.
const FIRST_PAUSE: Duration = Duration::from_secs(1);

/// What the cache wants of its host.
pub struct Host {
    /// The addresses that pods send their queries to.
    pub addresses: Vec<IpAddr>,
    /// The link that carries them, unless something else sees to that.
    pub interface: Option<String>,
    /// Whether to keep the firewall rules.
    pub firewall: bool,
    pub dns_port: u16,
    pub health_port: u16,
    /// The longest time between two checks.
    pub sync_interval: Duration,
}

impl Host {
    /// Makes the addresses exist, so that they can be bound, and says whether any was missing.
    pub fn prepare(&self) -> bool {
        self.interface.as_ref().is_some_and(|name| link::ensure(name, &self.addresses))
    }

    /// Adds the rules, and repairs everything for as long as it is polled.
    ///
    /// Call it only once the cache answers: the rules bypass kube-proxy, so without a cache they cut pods off.
    pub async fn keep(&self) -> Infallible {
        let watch = self.interface.as_ref().and_then(|_| {
            let failed =
                |error: &_| SetupError::INTERFACE_CHECK.report(format_args!("Cannot watch addresses: {error}"));
            AddressWatch::new().inspect_err(failed).ok()
        });
        let repaired = tokio::sync::Notify::new();
        // The link has a loop of its own, so that it never waits behind iptables and its lock.
        let keep_link = async {
            let Some(watch) = watch else { return std::future::pending().await };
            loop {
                watch.removal().await;
                if self.prepare() {
                    repaired.notify_one();
                }
            }
        };
        let sync = async {
            let mut pause = FIRST_PAUSE;
            loop {
                if self.prepare() | self.apply_rules(&self.addresses, Goal::EachOnce).await {
                    pause = FIRST_PAUSE;
                }
                let woken = tokio::time::timeout(pause.min(self.sync_interval), repaired.notified()).await.is_ok();
                pause = if woken { FIRST_PAUSE } else { pause.saturating_mul(2) };
            }
        };
        tokio::select! {
            never = keep_link => never,
            never = sync => never,
        }
    }

    /// Removes the rules and the link, but for the addresses at which another cache listens.
    ///
    /// Call it with our own sockets closed, so that of two caches that stop together, one is the last.
    pub async fn tear_down(&self) {
        let (shared, unused): (Vec<_>, Vec<_>) = self
            .addresses
            .iter()
            .partition(|&&address| listeners::other_listens_at(SocketAddr::new(address, self.dns_port)));
        for address in &shared {
            log::info!("Leaving {address} and its rules to the cache that still listens there");
        }
        self.apply_rules(&unused, Goal::None).await;
        match &self.interface {
            Some(name) if shared.is_empty() => link::remove(name),
            Some(name) => unused.iter().for_each(|&address| link::remove_address(name, address)),
            None => {}
        }
    }

    async fn apply_rules(&self, addresses: &[IpAddr], goal: Goal) -> bool {
        let mut changed = false;
        for family in Family::BOTH {
            let of_family = addresses.iter().filter(|&&address| Family::of(address) == family);
            let rules: Vec<_> = of_family.flat_map(|&each| Rule::all(each, self.dns_port, self.health_port)).collect();
            if self.firewall && !rules.is_empty() {
                changed |= iptables::apply(family, &rules, goal).await;
            }
        }
        changed
    }
}
