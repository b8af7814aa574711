//! A loaded server block.

use std::any::Any;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use doorstep_corefile::Span;

use crate::{Endpoint, Key, Link, ListenAddress, Plugin, Request};

#[derive(Clone)]
pub struct Block {
    /// One for each zone and port. Never empty.
    pub keys: Vec<Key>,
    pub settings: BlockSettings,
    /// The names of its directives, in the registry's order.
    pub directives: Vec<&'static str>,
    pub chain: Vec<Stage>,
}

/// A plugin in its block.
#[derive(Clone)]
pub struct Stage {
    pub name: &'static str,
    /// The directive's first line.
    pub span: Span,
    pub plugin: Arc<dyn Plugin>,
    /// Covers all that the plugin was made from. While it stays the same, so may the plugin's state.
    pub fingerprint: [u8; 32],
}

impl Block {
    /// Where each key is served.
    pub fn listeners(&self) -> impl Iterator<Item = (ListenAddress, &Key)> {
        self.keys.iter().flat_map(|key| {
            let wildcard = self.settings.addresses.is_empty().then(|| ListenAddress::wildcard(key.port));
            let bound = self.settings.addresses.iter().map(|&address| ListenAddress::at(address, key.port));
            wildcard.into_iter().chain(bound).map(move |address| (address, key))
        })
    }

    /// This block's plugin of type `P`.
    pub fn plugin<P: Plugin>(&self) -> Option<&P> {
        self.chain.iter().find_map(|stage| (&*stage.plugin as &dyn Any).downcast_ref())
    }
}

/// What directives can ask of the server, beyond a place in the chain.
#[derive(Clone, Default)]
pub struct BlockSettings {
    /// Where to listen, with port 0. Empty for all addresses.
    pub addresses: Vec<SocketAddr>,
    /// How many sockets share each address, each on its own thread while there are cores.
    pub sockets: Option<usize>,
    pub tcp: TcpLimits,
    /// How long after its arrival a waiting query is given up.
    pub time_limit: Option<Duration>,
    pub endpoints: Vec<Endpoint>,
    /// How long to go on serving after SIGTERM.
    pub lameduck: Duration,
    /// How long to put off serving while one of the block's plugins is not ready.
    pub startup_timeout: Duration,
    pub reload: Option<ReloadTimer>,
    pub view: Option<View>,
    /// What [`crate::Setup::path`] resolves against.
    pub root: Option<PathBuf>,
    /// Lets classes other than IN through this block's listeners.
    pub any_class: bool,
    /// Enables debug lines in the log.
    pub debug: bool,
    /// The zones in which [`Link::metadata`] has values.
    pub metadata: crate::Zones,
}

/// Overrides of the TCP listener's defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TcpLimits {
    /// For a connection's first query.
    pub read: Option<Duration>,
    pub write: Option<Duration>,
    /// For each later query.
    pub idle: Option<Duration>,
    pub max_queries: Option<usize>,
}

/// How often the Corefile is read again: every `interval`, give or take `jitter`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReloadTimer {
    pub interval: Duration,
    pub jitter: Duration,
}

pub type Filter = Arc<dyn Fn(&Request, Link<'_>) -> bool + Send + Sync>;

/// Makes a block take only some queries, so that others may share its zone.
#[derive(Clone)]
pub struct View {
    pub name: String,
    pub span: Span,
    pub filter: Filter,
}
