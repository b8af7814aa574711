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
            found.extend(is_within(entry, zone).then(|| entry.clone()));
            true
        });
        runs.map(|entries| {
            let now = self.store.time_of(Instant::now());
            let alive = entries.iter().filter(|entry| now < entry.expires() + self.settings.stale_for());
            alive.filter_map(|entry| Some((Answer::parse(entry.answer()).ok()?, entry.seconds_left(now)))).collect()
        })
    }

    /// Removes the answers for `zone` and below. Each step gives how many went.
    pub fn flush(&self, zone: &Name) -> impl Iterator<Item = usize> {
        self.store.walk(move |removed: &mut usize, entry| {
            let goes = is_within(entry, zone);
            *removed += usize::from(goes);
            !goes
        })
    }
}

fn is_within(entry: &Entry, zone: &Name) -> bool {
    /// The question follows the header.
    const NAME_AT: usize = 12;
    zone.is_root() || Name::from_wire(&entry.answer()[NAME_AT..]).is_some_and(|name| name.is_within(zone))
}
