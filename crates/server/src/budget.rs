//! The one memory budget of the process, and its fair division among clients.

use std::net::IpAddr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ahash::AHashMap;
use doorstep_wire::Query;
use parking_lot::Mutex;

use crate::metrics::{Counter, Family};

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

pub(crate) static SHED: Family<Counter> = Family::counter(
    "doorstep_shed_queries_total",
    "Queries failed at once because too many were waiting.",
    &["reason"],
);

pub fn count_shed(reason: &str) {
    SHED.with(&[reason]).inc();
}

pub fn total() -> usize {
    TOTAL.load(Relaxed)
}

pub fn set_total(bytes: usize) {
    TOTAL.store(bytes.max(MINIMUM), Relaxed);
}

/// The smaller of [`DEFAULT`] and half of the tightest limit on this process's control group.
pub fn default_for_container() -> usize {
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits =
        limit_files(&groups).filter_map(|path| std::fs::read_to_string(path).ok()?.trim().parse::<usize>().ok());
    limits.fold(DEFAULT, |budget, limit| budget.min(limit / 2))
}

/// A container sees its own group as the root, and a host process sees the whole path. Each ancestor may set a limit.
fn limit_files(groups: &str) -> impl Iterator<Item = std::path::PathBuf> {
    let found = groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(':')? {
        ("", path) => Some(("/sys/fs/cgroup", path, "memory.max")),
        ("memory", path) => Some(("/sys/fs/cgroup/memory", path, "memory.limit_in_bytes")),
        _ => None,
    });
    found.flat_map(|(mount, path, file)| {
        let folders = std::path::Path::new(path.trim_start_matches('/')).ancestors();
        folders.map(move |folder| std::path::Path::new(mount).join(folder).join(file))
    })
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

/// Whether a client that holds `held` of something may take more, while `free` is left.
///
/// This is the dynamic threshold of shared switch buffers. One client alone gets 16/17 of all, many get equal parts,
/// and some is always left for a newcomer.
#[inline]
pub fn is_fair(held: usize, free: usize) -> bool {
    held < free.saturating_mul(16)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Full,
    Unfair,
}

impl Refusal {
    pub fn label(self) -> &'static str {
        match self {
            Refusal::Full => "budget",
            Refusal::Unfair => "fair_share",
        }
    }

    pub(crate) fn message(self) -> &'static str {
        match self {
            Refusal::Full => "shed: too many queries are waiting",
            Refusal::Unfair => "shed: this client has its fair share of waiting queries",
        }
    }
}

/// How many bytes of a share each client address holds.
pub(crate) struct Holders {
    share: &'static Share,
    held: LazyLock<Mutex<AHashMap<IpAddr, usize>>>,
}

/// One client's claim on a share.
pub(crate) struct Holding {
    holders: &'static Holders,
    client: IpAddr,
    lease: Lease,
}

impl Holders {
    pub const fn new(share: &'static Share) -> Holders {
        Holders { share, held: LazyLock::new(Mutex::default) }
    }

    #[inline]
    pub fn admit(&'static self, client: IpAddr, bytes: usize) -> Result<Holding, Refusal> {
        let mut holding = Holding { holders: self, client, lease: self.share.lease() };
        holding.try_resize(bytes).map(|()| holding)
    }
}

impl Holding {
    #[inline]
    pub fn try_resize(&mut self, bytes: usize) -> Result<(), Refusal> {
        let before = self.lease.bytes;
        if bytes == before {
            return Ok(());
        }
        let mut clients = self.holders.held.lock();
        let free = self.holders.share.free();
        if bytes > before + free {
            return Err(Refusal::Full);
        }
        let held = clients.entry(self.client).or_default();
        if bytes > before && !is_fair(*held, free) {
            return Err(Refusal::Unfair);
        }
        *held = *held - before + bytes;
        if *held == 0 {
            clients.remove(&self.client);
        }
        self.lease.resize(bytes);
        Ok(())
    }
}

impl Drop for Holding {
    #[inline]
    fn drop(&mut self) {
        // Shrinking is never refused.
        let _ = self.try_resize(0);
    }
}

/// One waiting query's claim.
pub(crate) struct Waiting(#[expect(dead_code, reason = "held for its drop")] Holding);

impl Waiting {
    /// A waiting query's job, task and upstream exchange, as measured against a silent upstream.
    const COST: usize = 2900;

    /// `extra` is what else it keeps meanwhile.
    #[inline]
    pub fn admit(client: IpAddr, query: &Query, extra: usize) -> Result<Waiting, Refusal> {
        static HOLDERS: Holders = Holders::new(&WAITING);
        // The exchange has a copy of the options.
        let options = query.options.capacity() + query.options.as_wire().len();
        HOLDERS.admit(client, Waiting::COST + options + extra).map(Waiting)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_gets_nearly_all_and_leaves_room_for_a_newcomer() {
        static SHARE: Share = Share::new("test", 10);
        static HOLDERS: Holders = Holders::new(&SHARE);
        let (noisy, quiet) = (IpAddr::from([10, 0, 0, 1]), IpAddr::from([10, 0, 0, 2]));
        let flood: Vec<_> = std::iter::from_fn(|| HOLDERS.admit(noisy, 1000).ok()).collect();
        assert!(flood.len() * 1000 > SHARE.limit() * 93 / 100);
        assert_eq!(HOLDERS.admit(noisy, 1000).err(), Some(Refusal::Unfair));
        assert!(HOLDERS.admit(quiet, 1000).is_ok());
        assert_eq!(HOLDERS.admit(quiet, SHARE.limit()).err(), Some(Refusal::Full));
        drop(flood);
        assert_eq!((SHARE.used(), HOLDERS.held.lock().len()), (0, 0));
    }

    #[test]
    fn limits_are_looked_for_in_each_ancestor_group_of_both_versions() {
        let files = |groups| limit_files(groups).map(|path| path.display().to_string()).collect::<Vec<_>>();
        assert_eq!(files("0::/\n"), ["/sys/fs/cgroup/memory.max"]);
        let nested = ["/sys/fs/cgroup/memory/pod/memory.limit_in_bytes", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
        assert_eq!(files("5:cpu,cpuacct:/pod\n4:memory:/pod\n"), nested);
    }
}
