//! What all threads know about one upstream.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use doorstep_server::metrics::traffic::{RCODES, rcode_index, rcode_label};
use doorstep_server::metrics::{Counter, Histogram};
use doorstep_wire::Answer;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{Target, metrics};

pub struct Upstream {
    pub target: Target,
    /// Its address, as metrics and logs name it.
    pub(crate) label: String,
    max_fails: u32,
    /// Health checks failed in a row.
    pub(crate) fails: AtomicU32,
    pub(crate) being_checked: AtomicBool,
    pub(crate) looping: AtomicBool,
    /// The first label of the last loop probe, and whether it came back.
    pub(crate) loop_probe: Mutex<Option<(String, bool)>>,
    /// An answer was late, as all are in a loop.
    pub(crate) was_late: Notify,
    round_trip_micros: AtomicU32,
    durations: [OnceLock<Histogram>; RCODES + 1],
    /// By whether the path is a stream, and whether it was new.
    path_uses: [[OnceLock<Counter>; 2]; 2],
    resent: OnceLock<Counter>,
    strays: OnceLock<Counter>,
}

impl Upstream {
    pub(crate) fn new(target: Target, max_fails: u32) -> Upstream {
        let (fails, being_checked, looping, loop_probe, was_late) = Default::default();
        let (round_trip_micros, durations, path_uses, resent, strays) = Default::default();
        let label = target.address.to_string();
        Upstream {
            target,
            label,
            max_fails,
            fails,
            being_checked,
            looping,
            loop_probe,
            was_late,
            round_trip_micros,
            durations,
            path_uses,
            resent,
            strays,
        }
    }

    pub fn is_down(&self) -> bool {
        self.max_fails > 0 && self.fails.load(Relaxed) > self.max_fails
    }

    /// Its last health check failed, though perhaps not yet enough of them to leave it out.
    pub fn is_failing(&self) -> bool {
        self.fails.load(Relaxed) > 0
    }

    pub fn is_looping(&self) -> bool {
        self.looping.load(Relaxed)
    }

    /// A moving average, once it has answered.
    pub fn round_trip(&self) -> Option<Duration> {
        Some(self.round_trip_micros.load(Relaxed))
            .filter(|&micros| micros > 0)
            .map(|micros| Duration::from_micros(micros.into()))
    }

    pub(crate) fn count_answer(&self, answer: &Answer, took: Duration) {
        let series = || metrics::DURATION.with(&["forward", &self.label, &rcode_label(answer)]);
        self.durations[rcode_index(answer)].get_or_init(series).observe_duration(took);
        let average = self.round_trip().map_or(took, |average| (average * 7 + took) / 8);
        self.round_trip_micros.store((average.as_micros() as u32).max(1), Relaxed);
    }

    pub(crate) fn count_send(&self, stream: bool, new_path: bool, again: bool) {
        let series = || {
            let proto = if self.target.tls.is_some() { "tcp-tls" } else { ["udp", "tcp"][usize::from(stream)] };
            if new_path { &metrics::PATH_MISSES } else { &metrics::PATH_HITS }.with(&["forward", &self.label, proto])
        };
        self.path_uses[usize::from(stream)][usize::from(new_path)].get_or_init(series).inc();
        if again {
            self.resent.get_or_init(|| metrics::RESENT.with(&[&self.label])).inc();
        }
    }

    pub(crate) fn count_stray(&self) {
        self.strays.get_or_init(|| metrics::STRAYS.with(&[&self.label])).inc();
    }
}
