//! From a Corefile to a checked configuration, without a socket or a task.

mod block;
mod endpoint;
mod files;
mod key;
mod loader;
mod parts;
mod registry;
mod setup;
#[cfg(test)]
mod tests;
mod watch;
mod zones;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use block::{Block, BlockSettings, Filter, ReloadTimer, Stage, TcpLimits, View};
pub use endpoint::{Endpoint, HttpView, Page};
pub use key::{Key, ListenAddress};
pub use loader::{Loaded, Loader};
pub use registry::Registry;
pub use setup::Setup;
pub use zones::{Zones, parse_zones};

pub(crate) use parts::Parts;
pub(crate) use watch::WatchedFile;

use crate::Router;

/// A whole Corefile, ready to serve.
#[derive(Default)]
pub struct Config {
    pub blocks: Vec<Block>,
    pub(crate) files: Vec<WatchedFile>,
    pub(crate) parts: Parts,
}

impl Config {
    /// What each DNS listener serves.
    pub fn routers(&self) -> BTreeMap<ListenAddress, Arc<Router>> {
        let mut routers = BTreeMap::new();
        for block in &self.blocks {
            let shared = Arc::new(block.clone());
            for (address, key) in block.listeners() {
                routers.entry(address).or_insert_with(|| Router::new(address)).add(&key.zone, &shared);
            }
        }
        routers.into_iter().map(|(address, router)| (address, Arc::new(router))).collect()
    }

    pub fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        self.blocks.iter().flat_map(|block| &block.settings.endpoints)
    }

    pub fn lameduck(&self) -> Duration {
        self.blocks.iter().map(|block| block.settings.lameduck).max().unwrap_or_default()
    }

    pub(crate) fn startup_timeout(&self) -> Duration {
        self.blocks.iter().map(|block| block.settings.startup_timeout).max().unwrap_or_default()
    }

    /// A stage that is not ready, in a block that asks to be waited for.
    pub(crate) fn awaited(&self) -> Option<&Stage> {
        let waiting = self.blocks.iter().filter(|block| !block.settings.startup_timeout.is_zero());
        waiting.flat_map(|block| &block.chain).find(|stage| !stage.plugin.is_ready())
    }

    /// The shortest, if several blocks have one.
    pub fn reload_timer(&self) -> Option<ReloadTimer> {
        self.blocks.iter().filter_map(|block| block.settings.reload).min_by_key(|timer| timer.interval)
    }
}
