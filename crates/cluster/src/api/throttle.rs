//! The caps of [`Limits`], shared by all watchers of a cluster.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use crate::Limits;

/// What client-go assumes where only the other of the two is set.
const DEFAULT_PER_SECOND: f64 = 5.0;
const DEFAULT_BURST: u32 = 10;
const LONGEST_INTERVAL: f64 = 3600.0;

pub struct Throttle {
    interval: Duration,
    burst: u32,
    /// When the requests so far will have been paid for.
    paid_until: Mutex<Instant>,
    in_flight: Semaphore,
}

impl Throttle {
    pub fn new(&Limits { per_second, burst, in_flight }: &Limits) -> Self {
        let interval = match (per_second > 0.0, burst) {
            (true, _) => per_second.recip().min(LONGEST_INTERVAL),
            (false, 0) => 0.0,
            (false, _) => DEFAULT_PER_SECOND.recip(),
        };
        let in_flight = if in_flight == 0 { usize::MAX } else { in_flight as usize };
        Self {
            interval: Duration::from_secs_f64(interval),
            burst: if burst == 0 { DEFAULT_BURST } else { burst },
            paid_until: Mutex::new(Instant::now()),
            in_flight: Semaphore::new(in_flight.min(Semaphore::MAX_PERMITS)),
        }
    }

    /// Books a request, and says how long it must wait.
    pub fn delay(&self, now: Instant) -> Duration {
        let mut paid_until = self.paid_until.lock();
        *paid_until = now.max(*paid_until) + self.interval;
        (*paid_until - now).saturating_sub(self.interval * self.burst)
    }

    /// To be held until the reply begins.
    pub async fn slot(&self) -> Option<SemaphorePermit<'_>> {
        self.in_flight.acquire().await.ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_past_the_burst_are_spaced_out_until_it_refills() {
        let throttle = Throttle::new(&Limits { per_second: 2.0, burst: 2, in_flight: 0 });
        let now = Instant::now();
        assert_eq!([(); 4].map(|()| throttle.delay(now).as_millis()), [0, 0, 500, 1000]);
        let later = now + Duration::from_secs(60);
        assert_eq!([(); 3].map(|()| throttle.delay(later).as_millis()), [0, 0, 500]);
    }

    #[test]
    fn without_limits_nothing_waits() {
        let throttle = Throttle::new(&Limits::default());
        assert!((0..100).all(|_| throttle.delay(Instant::now()).is_zero()));
    }
}
