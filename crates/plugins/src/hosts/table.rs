//! Pairs of a name and an address, found by either, in a few large allocations.

use std::net::IpAddr;

use ahash::{AHashSet, RandomState};
use doorstep_wire::Name;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use smallvec::SmallVec;

const WILDCARD: &[u8] = b"\x01*";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    V4 = 4,
    V6 = 16,
}

/// The two halves of a pair, as indices.
const NAME: usize = 0;
const ADDRESS: usize = 1;

/// Pairs that share a name and a family form a ring in the order written, and so do those that share an address.
struct Pair {
    /// Where each half stands in [`Pairs::bytes`].
    at: [u32; 2],
    next: [u32; 2],
}

#[derive(Default)]
struct Pairs {
    all: Vec<Pair>,
    /// Wire names and addresses, each behind its length. The limit on a file's size keeps offsets within 32 bits.
    bytes: Vec<u8>,
}

impl Pairs {
    #[inline]
    fn get(&self, pair: u32, half: usize) -> &[u8] {
        let at = self.all[pair as usize].at[half] as usize;
        &self.bytes[at + 1..][..usize::from(self.bytes[at])]
    }

    #[inline]
    fn is_named(&self, pair: u32, name: &[u8], address_len: usize) -> bool {
        self.get(pair, NAME) == name && self.get(pair, ADDRESS).len() == address_len
    }

    fn store(&mut self, bytes: &[u8]) -> u32 {
        let at = self.bytes.len() as u32;
        self.bytes.push(bytes.len() as u8);
        self.bytes.extend_from_slice(bytes);
        at
    }

    /// Puts `pair` into the ring that `last` ends.
    fn link(&mut self, last: &mut u32, pair: u32, half: usize) {
        let first = std::mem::replace(&mut self.all[*last as usize].next[half], pair);
        self.all[pair as usize].next[half] = first;
        *last = pair;
    }
}

#[derive(Default)]
pub struct Table {
    pairs: Pairs,
    /// For each half, the last pair of each ring.
    rings: [HashTable<u32>; 2],
    hasher: RandomState,
    has_wildcards: bool,
    reverse_records: usize,
}

impl Table {
    /// The addresses of `name`, or else of the wildcard that stands for its first label.
    #[inline]
    pub fn addresses(&self, name: &Name, family: Family) -> Option<Chain<'_>> {
        let find = |name: &[u8]| {
            let is_named = |&pair: &u32| self.pairs.is_named(pair, name, family as usize);
            self.rings[NAME].find(self.hasher.hash_one(name), is_named).map(|&last| self.chain(last, NAME))
        };
        find(name.as_wire()).or_else(|| {
            let parent = name.suffixes().nth(1).filter(|_| self.has_wildcards)?;
            let mut wildcard = SmallVec::<[u8; 256]>::from_slice(WILDCARD);
            wildcard.extend_from_slice(parent);
            find(&wildcard)
        })
    }

    pub fn names(&self, address: IpAddr) -> Option<Chain<'_>> {
        let address = octets(address);
        let is_same = |&pair: &u32| self.pairs.get(pair, ADDRESS) == address.as_slice();
        self.rings[ADDRESS]
            .find(self.hasher.hash_one(address.as_slice()), is_same)
            .map(|&last| self.chain(last, ADDRESS))
    }

    pub fn records(&self) -> usize {
        self.pairs.all.len() + self.reverse_records
    }

    fn chain(&self, last: u32, half: usize) -> Chain<'_> {
        Chain { pairs: &self.pairs, half, previous: Some(last), last }
    }
}

/// The record data of one ring: the other half of each of its pairs.
pub struct Chain<'a> {
    pairs: &'a Pairs,
    half: usize,
    previous: Option<u32>,
    last: u32,
}

impl<'a> Iterator for Chain<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let pair = self.pairs.all[self.previous? as usize].next[self.half];
        self.previous = (pair != self.last).then_some(pair);
        Some(self.pairs.get(pair, 1 - self.half))
    }
}

pub struct Builder {
    table: Table,
    reverse: bool,
    /// The pairs that are not the first of their name and family, by where that name stands. Finds repeats.
    later: AHashSet<(u32, IpAddr)>,
}

impl Builder {
    pub fn new(reverse: bool) -> Builder {
        Builder { table: Table::default(), reverse, later: AHashSet::new() }
    }

    /// Makes room for `pairs` more. Growing a large table by steps would miss the processor's cache for each entry.
    pub fn reserve(&mut self, pairs: usize) {
        let Table { pairs: stored, rings, hasher, .. } = &mut self.table;
        for (half, rings) in rings.iter_mut().enumerate().filter(|(half, _)| *half == NAME || self.reverse) {
            rings.reserve(pairs, |&pair| hasher.hash_one(stored.get(pair, half)));
        }
    }

    /// Adds a pair, unless it is there: a record must not stand twice in an answer.
    pub fn add(&mut self, name: &Name, address: IpAddr) {
        let Table { pairs, rings: [by_name, by_address], hasher, has_wildcards, reverse_records } = &mut self.table;
        let (name, octets, pair) = (name.as_wire(), octets(address), pairs.all.len() as u32);
        let octets = octets.as_slice();
        let rehash = |pairs: &Pairs, pair, half| hasher.hash_one(pairs.get(pair, half));

        let is_named = |&other: &u32| pairs.is_named(other, name, octets.len());
        let named = by_name.entry(hasher.hash_one(name), is_named, |&other| rehash(pairs, other, NAME));
        let name_at = match &named {
            Entry::Vacant(_) => pairs.store(name),
            Entry::Occupied(last) => {
                let Pair { at, next } = &pairs.all[*last.get() as usize];
                if pairs.get(next[NAME], ADDRESS) == octets || !self.later.insert((at[NAME], address.to_canonical())) {
                    return;
                }
                at[NAME]
            }
        };
        let address_at = match pairs.all.last() {
            Some(previous) if pairs.get(pair - 1, ADDRESS) == octets => previous.at[ADDRESS],
            _ => pairs.store(octets),
        };
        pairs.all.push(Pair { at: [name_at, address_at], next: [pair; 2] });
        pairs.link(named.or_insert(pair).get_mut(), pair, NAME);

        if name.starts_with(WILDCARD) {
            *has_wildcards = true;
        } else if self.reverse {
            let is_same = |&other: &u32| pairs.get(other, ADDRESS) == octets;
            let ring = by_address.entry(hasher.hash_one(octets), is_same, |&other| rehash(pairs, other, ADDRESS));
            pairs.link(ring.or_insert(pair).get_mut(), pair, ADDRESS);
            *reverse_records += 1;
        }
    }

    pub fn finish(mut self) -> Table {
        let Table { pairs, rings, hasher, .. } = &mut self.table;
        pairs.all.shrink_to_fit();
        pairs.bytes.shrink_to_fit();
        for (half, rings) in rings.iter_mut().enumerate() {
            rings.shrink_to_fit(|&pair| hasher.hash_one(pairs.get(pair, half)));
        }
        self.table
    }
}

fn octets(address: IpAddr) -> SmallVec<[u8; 16]> {
    match address.to_canonical() {
        IpAddr::V4(v4) => SmallVec::from_slice(&v4.octets()),
        IpAddr::V6(v6) => SmallVec::from_slice(&v6.octets()),
    }
}
