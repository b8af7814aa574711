//! What an operator can do to a cache. Each step of an iterator holds a lock for one short run of entries.

use std::time::Instant;

use doorstep_wire::{Answer, Name};

use super::Cache;
use super::entry::{Entry, Kind};

impl Cache {
    /// How many successes and how many denials it holds.
    pub fn entries(&self) -> [usize; 2] {
        Kind::ALL.map(|kind| self.store.len(kind))
    }

    /// The answers for `zone` and below that can still be served, each with its seconds left.
    /// One that moves meanwhile may come twice.
    pub fn list(&self, zone: &Name) -> impl Iterator<Item = Vec<(Answer, u32)>> {
        let runs = self.store.walk(move |found: &mut Vec<_>, entry| {
            found.extend(entry.is_within(zone).then(|| entry.clone()));
            true
        });
        runs.map(|entries| {
            let now = self.store.time_of(Instant::now());
            let alive = entries.iter().filter(|entry| entry.is_usable(now, self.settings.stale_for()));
            let parse = |entry: &Entry| Answer::parse(&Vec::from_iter(entry.answer()).concat()).ok();
            alive.filter_map(|entry| Some((parse(entry)?, entry.seconds_left(now)))).collect()
        })
    }

    /// Removes the answers for `zone` and below. Each step gives how many went.
    pub fn flush(&self, zone: &Name) -> impl Iterator<Item = usize> {
        self.store.walk(move |removed: &mut usize, entry| {
            let goes = entry.is_within(zone);
            *removed += usize::from(goes);
            !goes
        })
    }
}
