//! Ranks recent traffic into what `top` shows. Its JSON is this structure.

use std::cmp::Reverse;
use std::net::IpAddr;

use doorstep_wire::Rcode;
use serde::Serialize;

use crate::client::Names;
use crate::findings::{self, Finding};
use crate::protocol::{Process, Snapshot, Upstream};
use crate::traffic::{Counts, Subject, Topic, Traffic, Verdict, latency_of_bucket, ratio};

#[derive(Serialize)]
pub struct Report {
    pub seconds: f64,
    pub queries: u64,
    /// In the last whole second.
    pub rate: u64,
    /// In each second before, the latest first.
    #[serde(skip)]
    pub history: Vec<u64>,
    pub hit_ratio: Option<f64>,
    pub nxdomain: u64,
    pub failed: u64,
    /// Whether the figures from here to `findings` are estimates.
    pub sampled: bool,
    pub latency_ms: Option<Latency>,
    pub clients: Vec<Client>,
    pub names: Vec<Asked>,
    pub failing: Vec<Failing>,
    pub slow: Vec<Slow>,
    pub findings: Vec<Finding>,
    pub upstreams: Vec<Upstream>,
    pub servers: Vec<Process>,
}

#[derive(Serialize)]
pub struct Latency {
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
}

#[derive(Serialize)]
pub struct Client {
    pub address: IpAddr,
    pub pod: Option<String>,
    pub queries: u64,
    pub share: f64,
    pub failed: u64,
    pub search_misses: u64,
    pub names: Vec<Count>,
}

#[derive(Serialize)]
pub struct Count {
    pub name: String,
    pub queries: u64,
}

#[derive(Serialize)]
pub struct Asked {
    pub name: String,
    pub queries: u64,
    pub share: f64,
    pub hit_ratio: f64,
}

#[derive(Serialize)]
pub struct Failing {
    pub name: String,
    pub rcode: String,
    pub queries: u64,
}

#[derive(Serialize)]
pub struct Slow {
    pub name: String,
    pub queries: u64,
    pub average_ms: f64,
}

/// What to make of the servers' snapshots.
pub struct Scope<'a> {
    pub pods: &'a Names,
    /// The only clients to list, if there are any.
    pub clients: &'a [IpAddr],
    pub rows: usize,
}

impl Report {
    pub fn new<'a>(snapshots: impl Iterator<Item = &'a Snapshot> + Clone, scope: &Scope<'_>) -> Report {
        let mut traffic = Traffic::default();
        snapshots.clone().for_each(|snapshot| traffic.add(snapshot.traffic.clone()));
        let ranked = |topic| traffic.ranked(topic).into_iter();
        let share = |count| ratio(count, traffic.estimated).unwrap_or_default();

        let client_names = traffic.ranked(Topic::ClientNames);
        let clients = ranked(Topic::Clients).filter_map(|(subject, [queries, failed, search_misses])| {
            let address = subject.client.filter(|it| scope.clients.is_empty() || scope.clients.contains(it))?;
            let names = client_names.iter().filter(|(asked, _)| asked.client == subject.client);
            let (pod, names) = (scope.pods.get(&address).cloned(), names.take(scope.rows).map(Count::of).collect());
            Some(Client { address, pod, queries, share: share(queries), failed, search_misses, names })
        });
        let names = ranked(Topic::Names).map(|(subject, [queries, hits, _])| {
            let hit_ratio = ratio(hits, queries).unwrap_or_default();
            Asked { name: subject.name.clone(), queries, share: share(queries), hit_ratio }
        });
        // Some misses are known for what they are only once a later step of the same search has been seen.
        let searched = traffic.ranked(Topic::SearchMisses);
        let is_search =
            |name: &str| searched.iter().any(|(meant, _)| name != meant.name && name.starts_with(&meant.name));
        let missing = ranked(Topic::Missing).filter(|(subject, _)| !is_search(&subject.name));
        // A few real failures say more than many names that do not exist.
        let failing = ranked(Topic::Failed).chain(missing).map(|(subject, [queries, ..])| Failing {
            name: subject.name.clone(),
            rcode: Rcode(subject.rcode).to_string(),
            queries,
        });
        let slow = traffic.ranked_by(Topic::Slow, |[_, millis, _]| millis).into_iter().map(
            |(subject, [queries, millis, _])| Slow {
                name: subject.name.clone(),
                queries,
                average_ms: ratio(millis, queries).unwrap_or_default().round(),
            },
        );
        Report {
            seconds: (traffic.seconds * 10.0).round() / 10.0,
            queries: traffic.totals.queries(),
            rate: traffic.per_second.first().copied().unwrap_or_default(),
            history: traffic.per_second.clone(),
            hit_ratio: traffic.totals.hit_ratio(),
            nxdomain: traffic.totals.with(Verdict::NoName),
            failed: traffic.totals.with(Verdict::Failed),
            sampled: traffic.samples != traffic.estimated,
            latency_ms: Latency::of(&traffic.latencies),
            clients: clients.take(scope.rows).collect(),
            names: names.take(scope.rows).collect(),
            failing: failing.take(scope.rows).collect(),
            slow: slow.take(scope.rows).collect(),
            findings: findings::find(&traffic, scope, snapshots.clone().any(|snapshot| snapshot.suppresses_aaaa)),
            upstreams: distinct(snapshots.clone().flat_map(|snapshot| &snapshot.upstreams)),
            servers: snapshots.map(|snapshot| snapshot.process.clone()).collect(),
        }
    }
}

impl Count {
    pub fn of(&(subject, [queries, ..]): &(&Subject, Counts)) -> Count {
        Count { name: subject.name.clone(), queries }
    }
}

impl Latency {
    fn of(buckets: &[u64]) -> Option<Latency> {
        let total: u64 = buckets.iter().sum();
        let percentile = |percent: u64| {
            let mut below = 0;
            let reaches_it = |count| {
                below += count;
                below * 100 >= total * percent
            };
            buckets.iter().position(reaches_it).map(latency_of_bucket)
        };
        Some(Latency { p50: percentile(50)?, p90: percentile(90)?, p99: percentile(99)? }).filter(|_| total > 0)
    }
}

/// Several blocks may share an upstream, and each has its own experience of it. This keeps the worst, and puts it first.
fn distinct<'a>(upstreams: impl Iterator<Item = &'a Upstream>) -> Vec<Upstream> {
    let mut upstreams: Vec<_> = upstreams.cloned().collect();
    upstreams.sort_by(|a, b| {
        a.address
            .cmp(&b.address)
            .then(b.health.cmp(&a.health))
            .then_with(|| b.round_trip_ms.unwrap_or_default().total_cmp(&a.round_trip_ms.unwrap_or_default()))
    });
    upstreams.dedup_by_key(|upstream| upstream.address);
    upstreams.sort_by_key(|upstream| Reverse(upstream.health));
    upstreams
}
