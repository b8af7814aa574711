//! Sockets, and the threads that serve them.

mod batch;
pub(crate) mod http;
pub(crate) mod socket;
pub(crate) mod tcp;
pub(crate) mod udp;
mod worker;

pub use batch::{BATCH, Datagram, Inbox, MAX_RECEIVED, Outbox, acknowledge_now, watch_readable};
pub use socket::descriptor_limit;
pub(crate) use worker::run_on_worker;
pub use worker::{cores, runtime, visit_workers};

use std::sync::Arc;

use arc_swap::ArcSwap;

use crate::Router;

/// What a listener serves now. A reload swaps it.
pub(crate) type Routing = Arc<ArcSwap<Router>>;

/// Changes, or loses its sender, when a listener is to take no more work.
pub(crate) type Stop = tokio::sync::watch::Receiver<Option<Heir>>;

/// Where a listener that stops sends its open connections, if another process takes over.
pub(crate) type Heir = tokio::sync::mpsc::UnboundedSender<tcp::Migrant>;
