//! Entries of one kind, evicted by a clock hand that spares those in use.

use std::ops::Range;

use hashbrown::HashTable;

use super::entry::{Entry, Key, Millis};

/// More would let names that were once popular outstay those that are now.
const MAX_CREDIT: u8 = 3;
/// Bounds one eviction's work when every entry is in use.
const MAX_STEPS: usize = 64;

#[derive(Default)]
pub struct Table {
    /// Each with its key's hash. The newest is last, until an eviction moves it to just behind the hand.
    entries: Vec<(u64, Entry)>,
    index: HashTable<u32>,
    hand: usize,
    bytes: usize,
}

impl Table {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().map(|(_, entry)| entry)
    }

    #[inline]
    fn position(&self, hash: u64, key: &Key<'_>) -> Option<usize> {
        let is_match = |(other, entry): &(u64, Entry)| *other == hash && entry.has(key);
        self.index.find(hash, |&at| is_match(&self.entries[at as usize])).map(|&at| at as usize)
    }

    /// Finding an entry counts as a use of it.
    #[inline]
    pub fn get(&mut self, hash: u64, key: &Key<'_>) -> Option<&mut Entry> {
        let position = self.position(hash, key)?;
        let entry = &mut self.entries[position].1;
        entry.credit = MAX_CREDIT.min(entry.credit + 1);
        Some(entry)
    }

    /// The key must not be in the table.
    pub fn push(&mut self, hash: u64, entry: Entry) {
        self.bytes += entry.cost();
        self.entries.push((hash, entry));
        self.index.insert_unique(hash, self.entries.len() as u32 - 1, |&at| self.entries[at as usize].0);
    }

    pub fn remove(&mut self, hash: u64, key: &Key<'_>) -> Option<Entry> {
        self.position(hash, key).map(|position| self.remove_at(position))
    }

    pub fn retain(&mut self, positions: Range<usize>, mut keep: impl FnMut(&Entry) -> bool) {
        for position in (positions.start..positions.end.min(self.entries.len())).rev() {
            if !keep(&self.entries[position].1) {
                self.remove_at(position);
            }
        }
    }

    /// Removes an entry that is out of use, or that may no longer be served.
    pub fn evict(&mut self, now: Millis, stale_for: Millis) {
        if self.entries.is_empty() {
            return;
        }
        for step in 1..=MAX_STEPS {
            let at = self.advance();
            let entry = &mut self.entries[at].1;
            if entry.credit == 0 || !entry.is_usable(now, stale_for) || step == MAX_STEPS {
                self.remove_at(at);
                return;
            }
            entry.credit -= 1;
        }
    }

    /// Removes the next entry if it may no longer be served, so that a table grows only for answers that live.
    pub fn reap(&mut self, now: Millis, stale_for: Millis) {
        if !self.entries.is_empty() {
            let at = self.advance();
            if !self.entries[at].1.is_usable(now, stale_for) {
                self.remove_at(at);
            }
        }
    }

    /// Returns where the hand stood.
    fn advance(&mut self) -> usize {
        let at = if self.hand < self.entries.len() { self.hand } else { 0 };
        self.hand = at + 1;
        at
    }

    fn remove_at(&mut self, position: usize) -> Entry {
        let (hash, entry) = self.entries.swap_remove(position);
        if let Ok(found) = self.index.find_entry(hash, |&at| at as usize == position) {
            found.remove();
        }
        let (moved, moved_from) = (self.entries.get(position), self.entries.len());
        if let Some(at) = moved.and_then(|(hash, _)| self.index.find_mut(*hash, |&at| at as usize == moved_from)) {
            *at = position as u32;
        }
        self.bytes -= entry.cost();
        if self.entries.len() < self.entries.capacity() / 4 {
            self.entries.shrink_to(self.entries.len() * 2);
            self.index.shrink_to(self.entries.len() * 2, |&at| self.entries[at as usize].0);
        }
        entry
    }
}
