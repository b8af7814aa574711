//! The heaviest keys of a stream in a fixed number of rows: Space-Saving, by Metwally, Agrawal and El Abbadi.
//!
//! A newcomer replaces the row of lowest rank and inherits that rank, so a key with more than one part in `capacity` of
//! the traffic cannot be pushed out. Counts are not inherited, so they never overstate.

use std::net::IpAddr;

use doorstep_wire::{Name, Rcode};

/// Counts are kept by slice of time, in a ring.
pub const SLICES: usize = 7;

#[derive(Clone, Copy, Hash)]
pub struct Key<'a> {
    pub client: Option<IpAddr>,
    pub name: Option<&'a Name>,
    pub rcode: Rcode,
}

#[derive(Clone, Default)]
pub struct Row {
    pub client: Option<IpAddr>,
    pub name: Name,
    pub rcode: u16,
    pub slices: [[u32; 3]; SLICES],
}

/// Three parallel lists, so that a search reads little memory. Pages that no row has reached stay untouched.
#[derive(Clone)]
pub struct Table {
    hashes: Vec<u64>,
    ranks: Vec<u32>,
    rows: Vec<Row>,
    capacity: usize,
    /// Pods choose the keys.
    seed: ahash::RandomState,
}

impl Table {
    pub fn new(capacity: usize) -> Table {
        let (hashes, ranks) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
        Table { hashes, ranks, rows: Vec::with_capacity(capacity), capacity, seed: ahash::RandomState::new() }
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn contains(&self, key: Key<'_>) -> bool {
        self.hashes.contains(&self.seed.hash_one(key))
    }

    /// Raises the key's rank by `weight`, and each of its counts by `weight` times its amount.
    pub fn add(&mut self, key: Key<'_>, slice: usize, weight: u32, amounts: [u32; 3]) {
        let hash = self.seed.hash_one(key);
        let at = self.hashes.iter().position(|&other| other == hash).unwrap_or_else(|| self.admit(hash, key));
        // Scaled, so that a single query outlasts the halving of ranks for as long as it is shown.
        self.ranks[at] = self.ranks[at].saturating_add(weight.saturating_mul(1 << SLICES));
        for (count, amount) in self.rows[at].slices[slice].iter_mut().zip(amounts) {
            *count = count.saturating_add(weight.saturating_mul(amount));
        }
    }

    /// Empties a slice for its next turn, and lets old ranks fade.
    pub fn reuse_slice(&mut self, slice: usize) {
        for (row, rank) in self.rows.iter_mut().zip(&mut self.ranks) {
            row.slices[slice] = [0; 3];
            *rank = if row.slices == [[0; 3]; SLICES] { 0 } else { *rank / 2 };
        }
    }

    fn admit(&mut self, hash: u64, key: Key<'_>) -> usize {
        if self.rows.len() < self.capacity {
            self.hashes.push(hash);
            self.ranks.push(0);
            self.rows.push(Row::default());
        }
        let lowest = self.ranks.iter().copied().fold(u32::MAX, u32::min);
        let at = self.ranks.iter().rposition(|&rank| rank == lowest).unwrap_or_default();
        let row = &mut self.rows[at];
        (self.hashes[at], row.client, row.rcode, row.slices) = (hash, key.client, key.rcode.0, Default::default());
        if let Some(name) = key.name {
            row.name.clone_from(name);
        }
        at
    }
}
