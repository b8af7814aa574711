//! Counts errors, decides which get a line, and sums up the rest.

use std::time::{Duration, Instant};

use log::Level;
use parking_lot::Mutex;
use regex::Regex;
use tokio::sync::Notify;

/// For errors that no `consolidate` line takes. Occasional errors all get their line, and a flood gets about one a second.
const PERIOD: Duration = Duration::from_secs(10);
const LINES_PER_REASON: u64 = 5;
/// Reasons that are counted apart, so that a flood of one does not hide another. All further ones share a count.
const REASONS: usize = 8;

/// A `consolidate` line.
pub struct Consolidation {
    pub pattern: Regex,
    /// The pattern as the user wrote it.
    pub text: String,
    pub period: Duration,
    pub level: Level,
    pub show_first: bool,
}

#[derive(PartialEq)]
enum Kind {
    Consolidated(usize),
    Reason(String),
    Other,
}

/// The errors of one kind since the first of them.
struct Tally {
    kind: Kind,
    count: u64,
    due: Instant,
}

pub struct Journal {
    consolidations: Vec<Consolidation>,
    tallies: Mutex<Vec<Tally>>,
    /// Signals a new tally, whose summary may be due before all others.
    pub opened: Notify,
}

impl Journal {
    pub fn new(consolidations: Vec<Consolidation>) -> Journal {
        Journal { consolidations, tallies: Mutex::default(), opened: Notify::new() }
    }

    /// Counts an error, and gives the level of its line if it gets one.
    pub fn count(&self, reason: &str, now: Instant) -> Option<Level> {
        if let Some(index) = self.consolidations.iter().position(|line| line.pattern.is_match(reason)) {
            let line = &self.consolidations[index];
            let count = self.add(&mut self.tallies.lock(), Kind::Consolidated(index), now + line.period);
            return (line.show_first && count == 1).then_some(line.level);
        }
        let tallies = &mut *self.tallies.lock();
        let count = match tallies.iter_mut().find(|tally| matches!(&tally.kind, Kind::Reason(known) if known == reason))
        {
            Some(tally) => {
                tally.count += 1;
                tally.count
            }
            None => {
                let has_room = tallies.iter().filter(|tally| matches!(tally.kind, Kind::Reason(_))).count() < REASONS;
                self.add(tallies, if has_room { Kind::Reason(reason.to_owned()) } else { Kind::Other }, now + PERIOD)
            }
        };
        (count <= LINES_PER_REASON).then_some(Level::Error)
    }

    fn add(&self, tallies: &mut Vec<Tally>, kind: Kind, due: Instant) -> u64 {
        if let Some(tally) = tallies.iter_mut().find(|tally| tally.kind == kind) {
            tally.count += 1;
            return tally.count;
        }
        tallies.push(Tally { kind, count: 1, due });
        self.opened.notify_one();
        1
    }

    /// Logs and ends the tallies that are due by `now`, or all without one. Returns when the next is due.
    pub fn summarise(&self, now: Option<Instant>) -> Option<Instant> {
        let mut tallies = self.tallies.lock();
        for Tally { kind, count, .. } in tallies.extract_if(.., |tally| now.is_none_or(|now| tally.due <= now)) {
            let more = count.saturating_sub(LINES_PER_REASON);
            let (level, what, period) = match kind {
                Kind::Consolidated(index) => match &self.consolidations[index] {
                    line if line.show_first && count == 1 => continue,
                    line => (line.level, format!("{count} errors like '{}'", line.text), line.period),
                },
                _ if more == 0 => continue,
                Kind::Reason(reason) => (Level::Error, format!("{more} more errors like '{reason}'"), PERIOD),
                Kind::Other => (Level::Error, format!("{more} more errors of other kinds"), PERIOD),
            };
            log::log!(level, "plugin/errors: {what} occurred in last {}", go_duration(period));
        }
        tallies.iter().map(|tally| tally.due).min()
    }
}

/// A reload or a shutdown loses no count.
impl Drop for Journal {
    fn drop(&mut self) {
        self.summarise(None);
    }
}

/// As Go prints it, since alerts match these lines: `500ms`, `30s`, `5m0s`.
fn go_duration(time: Duration) -> String {
    let (hours, minutes) = (time.as_secs() / 3600, time.as_secs() / 60 % 60);
    let seconds = Duration::new(time.as_secs() % 60, time.subsec_nanos()).as_secs_f64();
    match (hours, minutes) {
        (0, 0) => format!("{time:?}"),
        (0, _) => format!("{minutes}m{seconds}s"),
        _ => format!("{hours}h{minutes}m{seconds}s"),
    }
}
