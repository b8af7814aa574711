//! A cache's tables, bounded by its own capacities and by the byte budget that all caches share.

use std::sync::{Arc, Weak};
use std::time::Instant;

use doorstep_server::budget::{CACHES, Lease};
use parking_lot::{Mutex, MutexGuard};

use super::entry::{Entry, Key, Kind, Millis};
use super::metrics::BUDGET_EVICTIONS;
use super::table::Table;

/// With several threads, this many locks for each make it unlikely that two want the same.
const SHARDS_PER_THREAD: usize = 8;
/// When the budget is passed, this part of it is freed at once, so that the search for the largest cache is rare.
const TRIM_DIVISOR: usize = 256;
/// Entries that a listing or a flush looks at under one lock: some tens of microseconds.
const WALK_RUN: usize = 128;

static STORES: Mutex<Vec<Weak<Store>>> = Mutex::new(Vec::new());

#[repr(align(64))]
struct Shard {
    /// A key is in at most one of them.
    tables: [Table; 2],
    lease: Lease,
}

impl Shard {
    fn settle(&mut self) {
        self.lease.resize(self.tables.iter().map(Table::bytes).sum());
    }
}

pub struct Store {
    shards: Box<[Mutex<Shard>]>,
    /// Of each kind, in each shard.
    capacities: [usize; 2],
    /// How long after it expires an answer may still be served.
    stale_for: Millis,
    seed: ahash::RandomState,
    made: Instant,
}

impl Store {
    pub fn new(capacities: [usize; 2], stale_for: Millis, threads: usize) -> Store {
        let count = if threads > 1 { (threads * SHARDS_PER_THREAD).next_power_of_two().min(64) } else { 1 };
        Store {
            shards: (0..count)
                .map(|_| Mutex::new(Shard { tables: Default::default(), lease: CACHES.lease() }))
                .collect(),
            capacities: capacities.map(|capacity| capacity.div_ceil(count)),
            stale_for,
            // Pods choose the keys.
            seed: ahash::RandomState::new(),
            made: Instant::now(),
        }
    }

    /// Lets other caches evict from this one when it is the largest.
    pub fn join_budget(self: &Arc<Self>) {
        let mut stores = STORES.lock();
        if stores.len() == stores.capacity() {
            stores.retain(|store| store.strong_count() > 0);
        }
        stores.push(Arc::downgrade(self));
    }

    #[inline]
    pub fn time_of(&self, instant: Instant) -> Millis {
        let elapsed = instant.saturating_duration_since(self.made);
        elapsed.as_secs() as Millis * 1000 + Millis::from(elapsed.subsec_millis())
    }

    #[inline]
    fn locate(&self, key: &Key<'_>) -> (u64, &Mutex<Shard>) {
        let hash = key.hash(&self.seed);
        // The index uses the lowest and the highest bits.
        (hash, &self.shards[(hash >> 32) as usize & (self.shards.len() - 1)])
    }

    /// Gives `act` the key's entry, if it has one that may still be served.
    #[inline]
    pub fn with_entry<T>(&self, key: &Key<'_>, now: Millis, act: impl FnOnce(Kind, &mut Entry) -> T) -> Option<T> {
        let (hash, shard) = self.locate(key);
        let [successes, denials] = &mut shard.lock().tables;
        let (kind, entry) = match successes.get(hash, key) {
            Some(entry) => (Kind::Success, entry),
            None => (Kind::Denial, denials.get(hash, key)?),
        };
        entry.is_usable(now, self.stale_for).then(|| act(kind, entry))
    }

    /// Replaces what the key had. Returns whether another entry was evicted for lack of capacity.
    pub fn insert(&self, key: &Key<'_>, kind: Kind, mut entry: Entry, now: Millis) -> bool {
        let (hash, shard) = self.locate(key);
        let mut shard = shard.lock();
        if let Some(old) = shard.tables.iter_mut().find_map(|table| table.remove(hash, key)) {
            (entry.credit, entry.streak, entry.last_used) = (old.credit, old.streak, old.last_used);
        }
        let table = &mut shard.tables[kind as usize];
        let is_full = table.len() >= self.capacities[kind as usize];
        if is_full {
            table.evict(now, self.stale_for)
        } else {
            table.reap(now, self.stale_for)
        }
        table.push(hash, entry);
        shard.settle();
        drop(shard);
        if CACHES.used() > CACHES.limit() {
            trim_to_budget();
        }
        is_full
    }

    pub fn remove(&self, key: &Key<'_>) {
        let (hash, shard) = self.locate(key);
        let mut shard = shard.lock();
        shard.tables.iter_mut().find_map(|table| table.remove(hash, key));
        shard.settle();
    }

    pub fn len(&self, kind: Kind) -> usize {
        self.shards.iter().map(|shard| shard.lock().tables[kind as usize].len()).sum()
    }

    /// Offers `keep` every entry that stays put meanwhile, and removes those that it turns down.
    /// Each step takes one run of entries, and gives what `keep` gathered from them.
    pub fn walk<T: Default>(&self, keep: impl Fn(&mut T, &Entry) -> bool + Copy) -> impl Iterator<Item = T> {
        let tables = self.shards.iter().flat_map(|shard| Kind::ALL.map(|kind| (shard, kind as usize)));
        tables.flat_map(move |(shard, kind)| {
            let runs = shard.lock().tables[kind].len().div_ceil(WALK_RUN);
            // From the end, since a removal moves only the last entry, and only towards the front.
            (0..runs).rev().map(move |run| {
                let (mut shard, mut gathered) = (shard.lock(), T::default());
                shard.tables[kind].retain(run * WALK_RUN..(run + 1) * WALK_RUN, |entry| keep(&mut gathered, entry));
                shard.settle();
                MutexGuard::unlock_fair(shard);
                gathered
            })
        })
    }

    /// Each shard is locked meanwhile, so `visit` must be quick.
    pub fn for_each(&self, mut visit: impl FnMut(Kind, &Entry)) {
        for (shard, kind) in self.shards.iter().flat_map(|shard| Kind::ALL.map(|kind| (shard, kind))) {
            shard.lock().tables[kind as usize].iter().for_each(|entry| visit(kind, entry));
        }
    }
}

/// Evicts from whichever table is largest, so a flood in one zone costs the others nothing until it is their size.
#[cold]
fn trim_to_budget() {
    let stores: Vec<_> = STORES.lock().iter().filter_map(Weak::upgrade).collect();
    let (step, mut evicted) = (CACHES.limit() / TRIM_DIVISOR, 0);
    while CACHES.used() + step > CACHES.limit() {
        let shards = stores.iter().flat_map(|store| store.shards.iter().map(move |shard| (store, shard)));
        let tables = shards.flat_map(|(store, shard)| Kind::ALL.map(|kind| (store, shard, kind as usize)));
        let sized = tables.map(|(store, shard, kind)| (shard.lock().tables[kind].bytes(), store, shard, kind));
        let Some((bytes @ 1.., store, shard, kind)) = sized.max_by_key(|(bytes, ..)| *bytes) else { break };
        let (now, mut shard) = (store.time_of(Instant::now()), shard.lock());
        while shard.tables[kind].bytes() > bytes.saturating_sub(step) {
            shard.tables[kind].evict(now, store.stale_for);
            evicted += 1;
        }
        shard.settle();
    }
    BUDGET_EVICTIONS.with(&[]).add(evicted);
}
