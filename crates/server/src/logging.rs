//! Lines to standard output, through a bounded queue, so that a full pipe never holds up a query.

use std::fmt::{self, Write as _};
use std::io::Write as _;
use std::sync::Once;
use std::time::{Duration, Instant};

use log::{Level, LevelFilter};
use parking_lot::{Condvar, Mutex};

use crate::budget::{self, Lease};
use crate::metrics::{Counter, Family};

pub(crate) static DROPPED: Family<Counter> =
    Family::counter("doorstep_log_dropped_lines_total", "Log lines lost because standard output was not read.", &[]);

/// The writer rests this long after each write, so that a busy log costs few system calls.
const BATCH_PAUSE: Duration = Duration::from_millis(5);

struct Queue {
    text: String,
    /// The length of the batch that the writer holds.
    writing: usize,
    dropped: u64,
    lease: Lease,
}

static QUEUE: Mutex<Queue> =
    Mutex::new(Queue { text: String::new(), writing: 0, dropped: 0, lease: budget::LOG.lease() });
static FILLED: Condvar = Condvar::new();
static EMPTIED: Condvar = Condvar::new();

/// Sends the `log` crate's macros here, in CoreDNS's format: `[INFO] text`.
pub fn install() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        if log::set_logger(&Logger).is_ok() {
            set_debug(false);
        }
        std::thread::Builder::new().name("log".into()).spawn(write_forever).expect("a thread for the log");
    });
}

pub(crate) fn set_debug(on: bool) {
    log::set_max_level(if on { LevelFilter::Debug } else { LevelFilter::Info });
}

/// Queues one line as it is. The caller sees to it that it holds no control character.
pub fn line(text: &str) {
    let mut queue = QUEUE.lock();
    let needed = queue.writing + queue.text.len() + text.len() + 1;
    if !queue.lease.try_resize(needed) {
        queue.dropped += 1;
        return DROPPED.with(&[]).inc();
    }
    queue.text.push_str(text);
    queue.text.push('\n');
    FILLED.notify_one();
}

/// Waits for queued lines to be written, but not for a reader that has stopped.
pub fn flush() {
    EMPTIED.wait_while_for(&mut QUEUE.lock(), |queue| queue.lease.bytes() > 0, Duration::from_secs(1));
}

fn write_forever() {
    let mut batch = String::new();
    loop {
        {
            let mut queue = QUEUE.lock();
            let left = queue.text.len();
            queue.writing = 0;
            queue.lease.resize(left);
            EMPTIED.notify_all();
            FILLED.wait_while(&mut queue, |queue| queue.text.is_empty());
            std::mem::swap(&mut batch, &mut queue.text);
            queue.writing = batch.len();
            if queue.dropped > 0 {
                let _ = writeln!(
                    batch,
                    "[WARNING] {} log lines were lost: standard output is read too slowly",
                    queue.dropped
                );
                queue.dropped = 0;
            }
        }
        // With nowhere to report a closed output, the lines are just lost.
        let _ = std::io::stdout().write_all(batch.as_bytes());
        batch.clear();
        batch.shrink_to(64 << 10);
        std::thread::sleep(BATCH_PAUSE);
    }
}

/// The line for a message of the `log` crate.
pub fn format(record: &log::Record<'_>) -> String {
    let level = if record.level() == Level::Warn { "WARNING" } else { record.level().as_str() };
    format!("[{level}] {}", Printable(record.args()))
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &log::Record<'_>) {
        // The Kubernetes client repeats each error that it returns, with less context.
        if record.target().starts_with("kube_client") && record.level() == Level::Error {
            return;
        }
        line(&format(record));
    }

    fn flush(&self) {
        flush();
    }
}

/// Shows its content with control characters escaped, so that it stays one line of text.
pub struct Printable<T>(pub T);

impl<T: fmt::Display> fmt::Display for Printable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .to_string()
            .chars()
            .try_for_each(|c| if c.is_control() { c.escape_default().fmt(f) } else { f.write_char(c) })
    }
}

/// Lets one line through per period, and counts the rest.
#[derive(Debug)]
pub struct Throttle {
    period: Duration,
    last_and_held_back: Mutex<(Option<Instant>, u64)>,
}

impl Throttle {
    pub const fn new(period: Duration) -> Throttle {
        Throttle { period, last_and_held_back: Mutex::new((None, 0)) }
    }

    pub fn warn(&self, message: fmt::Arguments<'_>) {
        let (last, held_back) = &mut *self.last_and_held_back.lock();
        if last.is_some_and(|last| last.elapsed() < self.period) {
            *held_back += 1;
            return;
        }
        *last = Some(Instant::now());
        match std::mem::take(held_back) {
            0 => log::warn!("{message}"),
            count => log::warn!("{message} ({count} more since the last such line)"),
        }
    }
}
