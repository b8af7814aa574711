//! Recent traffic as plain numbers that add up: over a server's threads, and over the servers of a node.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The furthest back that one can look.
pub const LONGEST_WINDOW: Duration = Duration::from_secs(60);
/// Few answers from nearby take this long, and a person begins to notice.
pub const SLOW: Duration = Duration::from_millis(50);

/// What a table counts by, and what its [`Counts`] are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Topic {
    /// By client: queries, failures, search-path misses.
    Clients,
    /// By name: queries, cache hits.
    Names,
    /// By client and name: queries.
    ClientNames,
    /// By name and rcode: queries that got neither NOERROR nor NXDOMAIN.
    Failed,
    /// By name and rcode: queries that got an NXDOMAIN which no search path explains.
    Missing,
    /// By name: slow queries, and their milliseconds.
    Slow,
    /// By the name that was meant: queries for it with a search domain appended.
    SearchMisses,
    /// By name: AAAA queries that got no address, and those that got one.
    Aaaa,
}

/// Up to three for each row. The first is a number of queries, and the [`Topic`] says what the others are.
pub type Counts = [u64; 3];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Subject {
    pub topic: Topic,
    pub client: Option<IpAddr>,
    pub name: String,
    pub rcode: u16,
}

/// Exact numbers of queries, by [`Source`] and then by [`Verdict`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals(pub [[u64; 3]; 3]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Hit,
    Miss,
    /// No cache had a part in it.
    Uncached,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    NoError,
    NoName,
    Failed,
}

impl Totals {
    pub fn queries(&self) -> u64 {
        self.0.as_flattened().iter().sum()
    }

    /// Of the queries that reached a cache.
    pub fn hit_ratio(&self) -> Option<f64> {
        let [hits, misses] = [Source::Hit, Source::Miss].map(|source| self.0[source as usize].iter().sum());
        ratio(hits, hits + misses)
    }

    pub fn with(&self, verdict: Verdict) -> u64 {
        self.0.iter().map(|by_verdict| by_verdict[verdict as usize]).sum()
    }

    pub fn add(&mut self, other: &Totals) {
        add(self.0.as_flattened_mut(), other.0.as_flattened());
    }

    pub fn since(&self, earlier: &Totals) -> Totals {
        Totals(std::array::from_fn(|row| std::array::from_fn(|column| self.0[row][column] - earlier.0[row][column])))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Traffic {
    /// How far back it reaches.
    pub seconds: f64,
    pub totals: Totals,
    /// Queries in each whole second, the latest first.
    pub per_second: Vec<u64>,
    /// How many queries were looked at. All that follows is estimated from them.
    pub samples: u64,
    /// The number of queries that they stand for.
    pub estimated: u64,
    pub search_misses: u64,
    pub aaaa_empty: u64,
    pub aaaa_answered: u64,
    /// By [`latency_bucket`].
    pub latencies: Vec<u64>,
    pub rows: Vec<(Subject, Counts)>,
}

impl Traffic {
    /// A table's rows, those with the most queries first.
    pub fn ranked(&self, topic: Topic) -> Vec<(&Subject, Counts)> {
        self.ranked_by(topic, |[queries, ..]| queries)
    }

    /// A table's rows for which `measure` is not zero, the highest first.
    pub fn ranked_by(&self, topic: Topic, measure: fn(Counts) -> u64) -> Vec<(&Subject, Counts)> {
        let rows = self.rows.iter().filter(|(subject, counts)| subject.topic == topic && measure(*counts) > 0);
        let mut rows: Vec<_> = rows.map(|(subject, counts)| (subject, *counts)).collect();
        rows.sort_by_key(|(_, counts)| Reverse(measure(*counts)));
        rows
    }

    pub fn add(&mut self, other: Traffic) {
        self.seconds = self.seconds.max(other.seconds);
        self.totals.add(&other.totals);
        self.samples += other.samples;
        self.estimated += other.estimated;
        self.search_misses += other.search_misses;
        self.aaaa_empty += other.aaaa_empty;
        self.aaaa_answered += other.aaaa_answered;
        for (sums, more) in [(&mut self.per_second, other.per_second), (&mut self.latencies, other.latencies)] {
            sums.resize(sums.len().max(more.len()), 0);
            add(sums, &more);
        }
        let mut rows = BTreeMap::<Subject, Counts>::new();
        for (subject, counts) in self.rows.drain(..).chain(other.rows) {
            add(rows.entry(subject).or_default(), &counts);
        }
        self.rows.extend(rows);
    }
}

pub fn add<T: Copy + Into<u64>>(sums: &mut [u64], more: &[T]) {
    sums.iter_mut().zip(more).for_each(|(sum, &more)| *sum += more.into());
}

/// Four to each doubling, from a microsecond to 16 seconds.
pub const LATENCY_BUCKETS: usize = 96;

/// In whole numbers, since a logarithm would bring pages of the maths library into memory.
pub fn latency_bucket(took: Duration) -> usize {
    took.as_micros().clamp(1, (1 << (LATENCY_BUCKETS / 4)) - 1).pow(4).ilog2() as usize
}

/// The middle of a bucket in milliseconds, which is within a tenth of any time in it.
pub fn latency_of_bucket(bucket: usize) -> f64 {
    ((bucket as f64 + 0.5) / 4.0).exp2().round() / 1000.0
}

pub fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_latency_comes_back_to_within_a_tenth() {
        for micros in [1, 21, 999, 50_000, 5_000_000] {
            let millis = latency_of_bucket(latency_bucket(Duration::from_micros(micros)));
            assert!((millis * 1000.0 / micros as f64 - 1.0).abs() < 0.1, "{micros}: {millis}");
        }
        assert_eq!([Duration::ZERO, Duration::MAX].map(latency_bucket), [0, LATENCY_BUCKETS - 1]);
    }
}
