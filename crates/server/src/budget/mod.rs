//! The one memory budget of the process, and its shares.

mod container;
mod fairness;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub use container::default_for_container;
pub(crate) use fairness::{Holders, Holding, SHED, Waiting};
pub use fairness::{Refusal, count_shed, is_fair};

/// The budget where the container's limit is at least twice as much.
pub const DEFAULT: usize = 64 << 20;
/// Below this, too few queries could wait.
pub const MINIMUM: usize = 2 << 20;

static TOTAL: AtomicUsize = AtomicUsize::new(DEFAULT);

/// All caches together. They evict, and never refuse.
pub static CACHES: Share = Share::new("caches", 68);
/// Queries that wait, mostly for an upstream. Only this share sheds queries.
pub static WAITING: Share = Share::new("waiting", 10);
/// TCP connections of clients, with their buffers.
pub static CLIENT_CONNECTIONS: Share = Share::new("client_connections", 10);
/// TCP and TLS connections to upstreams, with their buffers.
pub static UPSTREAM_CONNECTIONS: Share = Share::new("upstream_connections", 10);
/// Log lines not yet written.
pub static LOG: Share = Share::new("log", 2);

pub static SHARES: [&Share; 5] = [&CACHES, &WAITING, &CLIENT_CONNECTIONS, &UPSTREAM_CONNECTIONS, &LOG];

pub fn total() -> usize {
    TOTAL.load(Relaxed)
}

pub fn set_total(bytes: usize) {
    TOTAL.store(bytes.max(MINIMUM), Relaxed);
}

/// A fixed part of the budget.
#[derive(Debug)]
pub struct Share {
    pub name: &'static str,
    percent: usize,
    used: AtomicUsize,
}

impl Share {
    const fn new(name: &'static str, percent: usize) -> Share {
        Share { name, percent, used: AtomicUsize::new(0) }
    }

    #[inline]
    pub fn limit(&self) -> usize {
        total() / 100 * self.percent
    }

    #[inline]
    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    #[inline]
    pub fn free(&self) -> usize {
        self.limit().saturating_sub(self.used())
    }

    /// A claim on this share, of no bytes yet.
    pub const fn lease(&'static self) -> Lease {
        Lease { share: self, bytes: 0 }
    }
}

/// Bytes of a share, given back on drop.
#[derive(Debug)]
pub struct Lease {
    share: &'static Share,
    bytes: usize,
}

impl Lease {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Sets the claim, even past the share's limit.
    #[inline]
    pub fn resize(&mut self, bytes: usize) {
        if bytes != self.bytes {
            self.share.used.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
            self.bytes = bytes;
        }
    }

    /// Sets the claim, unless the share lacks the room.
    #[must_use]
    pub fn try_resize(&mut self, bytes: usize) -> bool {
        let fits = bytes <= self.bytes + self.share.free();
        if fits {
            self.resize(bytes);
        }
        fits
    }
}

impl Drop for Lease {
    #[inline]
    fn drop(&mut self) {
        self.resize(0);
    }
}
