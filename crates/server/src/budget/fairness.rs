//! Divides a share fairly among client addresses.

use std::net::IpAddr;
use std::sync::LazyLock;

use ahash::AHashMap;
use doorstep_wire::Query;
use parking_lot::Mutex;

use super::{Lease, Share, WAITING};
use crate::metrics::{Counter, Family};

pub(crate) static SHED: Family<Counter> = Family::counter(
    "doorstep_shed_queries_total",
    "Queries failed at once because too many were waiting.",
    &["reason"],
);

pub fn count_shed(reason: &str) {
    SHED.with(&[reason]).inc();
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
}
