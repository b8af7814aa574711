//! The part that runs with every query: exact totals, a sample for the tables, and the feed of `tail`.
//!
//! Most queries cost one counter and one random number, both the thread's own.

mod ledger;
mod sampler;
mod search;
mod table;
pub mod tap;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use doorstep_server::Request;
use doorstep_wire::{Answer, Rcode};
use parking_lot::Mutex;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::traffic::{SLOW, Source, Totals, Traffic, Verdict};
use ledger::{Ledger, Sample};
use sampler::Sampler;

/// Seconds are counted from here.
static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
static WORKERS: Mutex<Vec<&'static Worker>> = Mutex::new(Vec::new());

thread_local! {
    static RECORDER: RefCell<Option<Recorder>> = const { RefCell::new(None) };
}

/// Has the server show each query to this module.
pub fn start_recording() {
    LazyLock::force(&EPOCH);
    doorstep_server::set_observer(observe);
}

pub fn uptime() -> Duration {
    EPOCH.elapsed()
}

/// Since the start.
pub fn totals() -> Totals {
    let mut totals = Totals::default();
    WORKERS.lock().iter().for_each(|worker| totals.add(&worker.totals()));
    totals
}

/// At least the last `window`, over all threads.
pub fn recent_traffic(window: Duration) -> Traffic {
    let (workers, now) = (WORKERS.lock().clone(), EPOCH.elapsed());
    // An empty ledger gives the window's length, also before the first query.
    let mut traffic = Ledger::default().read(&Totals::default(), now, window);
    workers.iter().for_each(|worker| traffic.add(worker.read(now, window)));
    traffic
}

fn observe(request: &Request, answer: &Answer) {
    RECORDER.with_borrow_mut(|recorder| recorder.get_or_insert_with(Recorder::enrol).record(request, answer));
    tap::offer(request, answer);
}

/// What one thread has seen. Only that thread writes to it.
#[derive(Default)]
struct Worker {
    totals: [[AtomicU64; 3]; 3],
    /// The thread never waits for this: while a reader copies it, samples are skipped.
    ledger: Mutex<Ledger>,
}

impl Worker {
    fn totals(&self) -> Totals {
        Totals(self.totals.each_ref().map(|row| row.each_ref().map(|total| total.load(Relaxed))))
    }

    fn read(&self, now: Duration, window: Duration) -> Traffic {
        let ledger = self.ledger.lock().clone();
        ledger.read(&self.totals(), now, window)
    }
}

struct Recorder {
    worker: &'static Worker,
    next_second: Instant,
    /// Failed and slow queries have samplers of their own, so that a few are not lost among many good ones.
    samplers: [Sampler; 3],
    epoch: Instant,
    random: SmallRng,
}

impl Recorder {
    fn new(epoch: Instant, seed: u64) -> Recorder {
        let (worker, random) = (Box::leak(Box::default()), SmallRng::seed_from_u64(seed));
        Recorder { worker, next_second: epoch, samplers: Default::default(), epoch, random }
    }

    #[cold]
    fn enrol() -> Recorder {
        let recorder = Recorder::new(*EPOCH, rand::random());
        WORKERS.lock().push(recorder.worker);
        recorder
    }

    #[inline]
    fn record(&mut self, request: &Request, answer: &Answer) {
        if request.now >= self.next_second {
            self.begin_second(request.now);
        }
        let rcode = rcode_of(request, answer);
        let verdict = match rcode {
            Rcode::NOERROR => Verdict::NoError,
            Rcode::NXDOMAIN => Verdict::NoName,
            _ => Verdict::Failed,
        };
        let source = match request.answerer() {
            Some(answerer) if answerer.name == "cache" => Source::Hit,
            _ if request.will_be_stored => Source::Miss,
            _ => Source::Uncached,
        };
        let total = &self.worker.totals[source as usize][verdict as usize];
        total.store(total.load(Relaxed) + 1, Relaxed);

        // `now` moves on only when a query waits, so this reads no clock.
        let is_slow = request.now != request.received() && request.now - request.received() >= SLOW;
        let stratum = if is_slow { 2 } else { usize::from(verdict == Verdict::Failed) };
        if self.samplers[stratum].picks(self.random.random()) {
            self.take(stratum, &Sample { request, answer, rcode, source, verdict, is_slow });
        }
    }

    #[inline(never)]
    fn take(&mut self, stratum: usize, sample: &Sample<'_>) {
        let weight = self.samplers[stratum].take();
        if let Some(mut ledger) = self.worker.ledger.try_lock() {
            ledger.enter(sample, weight);
        }
    }

    #[cold]
    fn begin_second(&mut self, now: Instant) {
        let Some(mut ledger) = self.worker.ledger.try_lock() else { return };
        let second = (now - self.epoch).as_secs();
        ledger.begin_second(second, self.worker.totals());
        let follows_on = now - self.next_second < Duration::from_secs(1);
        self.samplers.iter_mut().for_each(|sampler| sampler.begin_second(follows_on));
        self.next_second = self.epoch + Duration::from_secs(second + 1);
    }
}

/// A query that gets no reply counts as refused.
#[inline]
fn rcode_of(request: &Request, answer: &Answer) -> Rcode {
    if request.silenced { Rcode::REFUSED } else { answer.rcode() }
}
