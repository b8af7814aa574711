//! One thread's last minute: tables, latencies, and the totals at the start of each second.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::Duration;

use doorstep_server::Request;
use doorstep_wire::{Answer, Name, Rcode, Rtype, Section};

use super::search::SearchPath;
use super::table::{Key, SLICES, Table};
use crate::traffic::{
    LATENCY_BUCKETS, LONGEST_WINDOW, Source, Subject, Topic, Totals, Traffic, Verdict, add, latency_bucket,
};

const SLICE_SECONDS: u64 = LONGEST_WINDOW.as_secs() / (SLICES as u64 - 1);
const KEPT_SECONDS: usize = SLICES * SLICE_SECONDS as usize;

/// In the order of [`Topic`], with their rows. A node has at most 110 pods by default, and 250 where that is raised.
const TABLES: [(Topic, usize); 8] = [
    (Topic::Clients, 256),
    (Topic::Names, 128),
    (Topic::ClientNames, 256),
    (Topic::Failed, 48),
    (Topic::Missing, 48),
    (Topic::Slow, 48),
    (Topic::SearchMisses, 64),
    (Topic::Aaaa, 64),
];

pub struct Sample<'a> {
    pub request: &'a Request,
    pub answer: &'a Answer,
    pub rcode: Rcode,
    pub source: Source,
    pub verdict: Verdict,
    pub is_slow: bool,
}

#[derive(Clone)]
pub struct Ledger {
    tables: [Table; TABLES.len()],
    sums: [Sums; SLICES],
    /// The number of the latest slice since the start.
    slice: u64,
    /// Each second that had a query, with the totals before it.
    seconds: VecDeque<(u64, Totals)>,
    search_path: SearchPath,
}

#[derive(Clone, Copy)]
struct Sums {
    samples: u64,
    estimated: u64,
    search_misses: u64,
    /// Without an address, and with one.
    aaaa: [u64; 2],
    latencies: [u32; LATENCY_BUCKETS],
}

const NO_SUMS: Sums = Sums { samples: 0, estimated: 0, search_misses: 0, aaaa: [0; 2], latencies: [0; _] };

impl Default for Ledger {
    fn default() -> Ledger {
        Ledger {
            tables: TABLES.map(|(_, rows)| Table::new(rows)),
            sums: [NO_SUMS; _],
            slice: 0,
            seconds: VecDeque::with_capacity(KEPT_SECONDS),
            search_path: SearchPath::default(),
        }
    }
}

impl Ledger {
    pub fn begin_second(&mut self, second: u64, totals: Totals) {
        if self.seconds.len() == KEPT_SECONDS {
            self.seconds.pop_front();
        }
        self.seconds.push_back((second, totals));
        for place in places(self.slice + 1..=second / SLICE_SECONDS).take(SLICES) {
            self.sums[place] = NO_SUMS;
            self.tables.iter_mut().for_each(|table| table.reuse_slice(place));
        }
        self.slice = second / SLICE_SECONDS;
    }

    pub fn enter(&mut self, sample: &Sample<'_>, weight: u32) {
        let Sample { request, answer, rcode, source, verdict, is_slow } = *sample;
        let (name, client) = (by_name(request.name()), Some(request.client.ip()));
        let waited = request.now - request.received();
        let known = &self.tables[Topic::SearchMisses as usize];
        let meant = (verdict == Verdict::NoName)
            .then(|| self.search_path.meant(request.name(), |name| known.contains(by_name(name))))
            .flatten();

        let place = (self.slice % SLICES as u64) as usize;
        let sums = &mut self.sums[place];
        sums.samples += 1;
        sums.estimated += u64::from(weight);
        let latency = &mut sums.latencies[latency_bucket(request.received().elapsed().max(waited))];
        *latency = latency.saturating_add(weight);

        let mut add = |topic: Topic, key, amounts| self.tables[topic as usize].add(key, place, weight, amounts);
        let of_client = [1, (verdict == Verdict::Failed).into(), meant.is_some().into()];
        add(Topic::Clients, Key { client, name: None, ..name }, of_client);
        add(Topic::Names, name, [1, (source == Source::Hit).into(), 0]);
        add(Topic::ClientNames, Key { client, ..name }, [1, 0, 0]);
        if is_slow {
            add(Topic::Slow, name, [1, waited.as_millis() as u32, 0]);
        }
        match (verdict, &meant) {
            (Verdict::Failed, _) => add(Topic::Failed, Key { rcode, ..name }, [1, 0, 0]),
            (Verdict::NoName, None) => add(Topic::Missing, Key { rcode, ..name }, [1, 0, 0]),
            (Verdict::NoName, Some(meant)) => {
                sums.search_misses += u64::from(weight);
                add(Topic::SearchMisses, by_name(meant), [1, 0, 0]);
            }
            (Verdict::NoError, _) if request.rtype() == Rtype::AAAA => {
                let has_address = answer.section(Section::Answer).any(|record| record.rtype() == Rtype::AAAA);
                sums.aaaa[usize::from(has_address)] += u64::from(weight);
                add(Topic::Aaaa, name, [(!has_address).into(), has_address.into(), 0]);
            }
            (Verdict::NoError, _) => {}
        }
    }

    /// From the start of the slice in which `window` begins. `now` is the time since the start.
    pub fn read(&self, totals: &Totals, now: Duration, window: Duration) -> Traffic {
        let first_slice = now.saturating_sub(window.min(LONGEST_WINDOW)).as_secs() / SLICE_SECONDS;
        // A slice may have begun since `now` was read.
        let places = places(first_slice.max((self.slice + 1).saturating_sub(SLICES as u64))..=self.slice);
        let before = |second| self.seconds.iter().find(|(at, _)| *at >= second).map_or(totals, |(_, totals)| totals);
        let seconds = now.saturating_sub(LONGEST_WINDOW).as_secs()..now.as_secs();
        let mut traffic = Traffic {
            seconds: now.as_secs_f64() - (first_slice * SLICE_SECONDS) as f64,
            totals: totals.since(before(first_slice * SLICE_SECONDS)),
            per_second: seconds.rev().map(|second| before(second + 1).since(before(second)).queries()).collect(),
            latencies: vec![0; LATENCY_BUCKETS],
            ..Traffic::default()
        };
        for sums in places.clone().map(|place| &self.sums[place]) {
            traffic.samples += sums.samples;
            traffic.estimated += sums.estimated;
            traffic.search_misses += sums.search_misses;
            traffic.aaaa_empty += sums.aaaa[0];
            traffic.aaaa_answered += sums.aaaa[1];
            add(&mut traffic.latencies, &sums.latencies);
        }
        for ((topic, _), table) in TABLES.into_iter().zip(&self.tables) {
            for row in table.rows() {
                let mut counts = [0; 3];
                places.clone().for_each(|place| add(&mut counts, &row.slices[place]));
                if counts != [0; 3] {
                    let subject = Subject { topic, client: row.client, name: row.name.to_string(), rcode: row.rcode };
                    traffic.rows.push((subject, counts));
                }
            }
        }
        traffic
    }
}

/// Where slices lie in the ring.
fn places(slices: RangeInclusive<u64>) -> impl Iterator<Item = usize> + Clone {
    slices.map(|slice| (slice % SLICES as u64) as usize)
}

fn by_name(name: &Name) -> Key<'_> {
    Key { client: None, name: Some(name), rcode: Rcode::NOERROR }
}
