//! When to resend early, and how often.

use std::time::{Duration, Instant};

/// Before any answer. Unbound starts near this too.
const FIRST_DELAY: Duration = Duration::from_millis(400);
/// Above the scheduling noise of a busy node, and low enough that a lost datagram costs well under 100 ms.
const LEAST_DATAGRAM_DELAY: Duration = Duration::from_millis(40);
/// TCP resends lost segments itself, so a copy helps only if the connection is dead.
const LEAST_STREAM_DELAY: Duration = Duration::from_millis(100);

/// Early resends add at most a tenth to an upstream's load, besides a trickle and a small burst.
const TOKENS_PER_QUERY: f32 = 0.1;
const TOKENS_PER_SECOND: f32 = 2.0;
const MOST_TOKENS: f32 = 20.0;

pub struct Pace {
    /// Near the 92nd percentile of the time to an answer. Unlike a mean and variance, one slow name barely moves it.
    slow: Option<Duration>,
    tokens: f32,
    refilled: Option<Instant>,
}

impl Default for Pace {
    fn default() -> Pace {
        Pace { slow: None, tokens: MOST_TOKENS, refilled: None }
    }
}

impl Pace {
    pub fn note_query(&mut self) {
        self.tokens = MOST_TOKENS.min(self.tokens + TOKENS_PER_QUERY);
    }

    /// Steps of a quarter up and a fiftieth down balance where one answer in twelve is slower.
    pub fn note_answer(&mut self, took: Duration) {
        let step = |slow: Duration| {
            let nanos = slow.as_nanos() as u64;
            Duration::from_nanos(if took > slow { nanos + nanos / 4 } else { nanos - nanos / 50 })
        };
        self.slow = Some(self.slow.map_or(took, step).max(LEAST_DATAGRAM_DELAY / 4));
    }

    pub fn resend_delay(&self, stream: bool) -> Duration {
        self.slow.map_or(FIRST_DELAY, |slow| slow * 2).max(if stream {
            LEAST_STREAM_DELAY
        } else {
            LEAST_DATAGRAM_DELAY
        })
    }

    pub fn take_token(&mut self, now: Instant) -> bool {
        let elapsed = self.refilled.replace(now).map_or(0.0, |then| (now - then).as_secs_f32());
        self.tokens = MOST_TOKENS.min(self.tokens + elapsed * TOKENS_PER_SECOND);
        let has_one = self.tokens >= 1.0;
        self.tokens -= f32::from(has_one);
        has_one
    }
}
