use std::sync::Arc;

use doorstep_server::metrics::{Counter, Family, Gauge};
use doorstep_server::{Route, Zones};

use super::entry::Kind;
use super::store::Store;

const LABELS: &[&str] = &["server", "zones", "view"];
const BY_KIND: &[&str] = &["server", "type", "zones", "view"];

static ENTRIES: Family<Gauge> = Family::gauge("coredns_cache_entries", "Answers in the cache.", BY_KIND);
static REQUESTS: Family<Counter> =
    Family::counter("coredns_cache_requests_total", "Queries that reached the cache.", LABELS);
static HITS: Family<Counter> = Family::counter("coredns_cache_hits_total", "Queries that found an answer.", BY_KIND);
static MISSES: Family<Counter> = Family::counter("coredns_cache_misses_total", "Queries that found none.", LABELS);
static PREFETCHES: Family<Counter> =
    Family::counter("coredns_cache_prefetch_total", "Refreshes in the background.", LABELS);
static SERVED_STALE: Family<Counter> =
    Family::counter("coredns_cache_served_stale_total", "Expired answers served.", LABELS);
static EVICTIONS: Family<Counter> =
    Family::counter("coredns_cache_evictions_total", "Answers evicted because the cache was at its capacity.", BY_KIND);

pub static BUDGET_EVICTIONS: Family<Counter> = Family::counter(
    "doorstep_cache_budget_evictions_total",
    "Answers evicted because all caches together had used up their share.",
    &[],
);

pub struct Counters {
    pub requests: Counter,
    pub hits: [Counter; 2],
    pub misses: Counter,
    pub prefetches: Counter,
    pub served_stale: Counter,
    pub evictions: [Counter; 2],
}

impl Counters {
    pub fn new(route: &Route, zones: &Zones, store: &Arc<Store>) -> Counters {
        let (server, zones, view) = (&*route.server, &zones.to_string(), route.view());
        for kind in Kind::ALL {
            let store = Arc::downgrade(store);
            ENTRIES.watch(&[server, kind.name(), zones, view], move || Some(store.upgrade()?.len(kind) as f64));
        }
        let [requests, misses, prefetches, served_stale] =
            [&REQUESTS, &MISSES, &PREFETCHES, &SERVED_STALE].map(|family| family.with(&[server, zones, view]));
        let [hits, evictions] =
            [&HITS, &EVICTIONS].map(|family| Kind::ALL.map(|kind| family.with(&[server, kind.name(), zones, view])));
        Counters { requests, hits, misses, prefetches, served_stale, evictions }
    }
}
