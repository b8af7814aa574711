//! Watches the Kubernetes API and keeps a slim index of what DNS needs from it.
//!
//! One task per kind of object lists it and then follows its changes. Each change publishes a new [`Index`] that
//! shares nearly all its memory with the last, so a reader takes no lock and always sees whole objects.

mod api;
mod index;
mod monitor;
mod selector;
mod settings;
mod watcher;

use std::sync::Arc;

use arc_swap::{ArcSwap, Guard};
use tokio::sync::watch;
use tokio::task::JoinSet;

pub use api::unsupported_credentials;
pub use index::{Endpoint, Index, Namespace, Pod, Port, Protocol, Scope, Service, ServiceKind, Slice};
pub use monitor::Monitor;
pub use selector::{Selector, SelectorError};
pub use settings::{Access, ClientTls, Limits, Settings};

/// A borrowed [`Index`].
pub type Snapshot = Guard<Arc<Index>>;

/// A live view of one cluster. Dropping it ends its watches.
pub struct Cluster {
    shared: Arc<Shared>,
    _watchers: JoinSet<()>,
}

/// What the watchers of one cluster have in common.
struct Shared {
    settings: Settings,
    monitor: Box<dyn Monitor>,
    throttle: api::Throttle,
    index: ArcSwap<Index>,
    /// How many kinds of object have not been listed yet.
    unlisted: watch::Sender<usize>,
}

impl Cluster {
    /// Starts to watch, on the current Tokio runtime. Whatever fails, from credentials to the API, is logged and
    /// tried again.
    pub fn watch(settings: Settings, monitor: Box<dyn Monitor>) -> Self {
        let shared = Arc::new(Shared {
            throttle: api::Throttle::new(&settings.limits),
            index: ArcSwap::from_pointee(Index::default()),
            unlisted: watch::Sender::new(0),
            settings,
            monitor,
        });
        Self { _watchers: watcher::spawn_all(&shared), shared }
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    /// The cluster as last seen. Never waits. Do not hold it across an `await`.
    pub fn index(&self) -> Snapshot {
        self.shared.index.load()
    }

    /// Returns once [`Index::is_synced`] holds, which it then does for good.
    pub async fn synced(&self) {
        _ = self.shared.unlisted.subscribe().wait_for(|&unlisted| unlisted == 0).await;
    }
}
