//! What a `forward` directive can set. The defaults are CoreDNS's.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use doorstep_wire::{Name, Rcode};
use rustls::ClientConfig;
use rustls::pki_types::ServerName;

pub const MAX_UPSTREAMS: usize = 15;

#[derive(Clone, Debug)]
pub struct Target {
    pub address: SocketAddr,
    pub tls: Option<Tls>,
}

#[derive(Clone, Debug)]
pub struct Tls {
    pub config: Arc<ClientConfig>,
    pub server_name: ServerName<'static>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    Random,
    RoundRobin,
    Sequential,
}

#[derive(Clone, Debug)]
pub struct HealthCheck {
    pub interval: Duration,
    pub recursive: bool,
    pub name: Name,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub policy: Policy,
    pub force_tcp: bool,
    pub prefer_udp: bool,
    /// How long a connection may be idle.
    pub expire: Duration,
    /// How long a connection may live.
    pub max_age: Duration,
    pub max_idle_connections: usize,
    /// How long one upstream has before the next is asked.
    pub read_timeout: Duration,
    /// An upstream is down after more failed checks than this. With 0 it is never checked.
    pub max_fails: u32,
    /// How often a query may time out or fail, over all upstreams. `None` allows twice for each.
    pub max_attempts: Option<usize>,
    pub health_check: HealthCheck,
    /// Fail at once when all upstreams are down, rather than trying them anyway.
    pub fail_fast: bool,
    /// The rcodes that send a query on to the next upstream.
    pub failover: Vec<Rcode>,
    pub source: Option<IpAddr>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            policy: Policy::Random,
            force_tcp: false,
            prefer_udp: false,
            expire: Duration::from_secs(10),
            // CoreDNS has no limit, which pins a node to one pod behind a service address.
            max_age: Duration::from_secs(60),
            max_idle_connections: usize::MAX,
            read_timeout: Duration::from_secs(2),
            max_fails: 2,
            max_attempts: None,
            health_check: HealthCheck { interval: Duration::from_millis(500), recursive: true, name: Name::root() },
            fail_fast: false,
            failover: Vec::new(),
            source: None,
        }
    }
}
