//! A set of names, each with the number of its line, that is lean enough for lists of millions.
//!
//! A `HashMap` would give each name an allocation of its own, and take about twice the memory.

use std::hash::{BuildHasher, RandomState};

use hashbrown::HashTable;

/// The length of the name, and the line.
const HEADER: usize = 1 + 4;

#[derive(Default)]
pub struct Names {
    /// All entries end to end: each is a header, then a name in wire form.
    bytes: Vec<u8>,
    /// Where each entry starts.
    starts: HashTable<usize>,
    /// Seeded at random, since clients choose what is looked up.
    hasher: RandomState,
}

pub struct Entry<'a> {
    pub name: &'a [u8],
    pub line: u32,
    /// Later entries have higher positions.
    pub position: usize,
}

impl Names {
    pub fn get(&self, name: &[u8]) -> Option<Entry<'_>> {
        let start = self.starts.find(self.hasher.hash_one(name), |&start| entry(&self.bytes, start).name == name)?;
        Some(entry(&self.bytes, *start))
    }

    /// A name that is there already keeps its entry.
    pub fn insert(&mut self, name: &[u8], line: u32) {
        let Names { bytes, starts, hasher } = self;
        let name_at = |&start: &usize| entry(bytes, start).name;
        let slot = starts.entry(hasher.hash_one(name), |it| name_at(it) == name, |it| hasher.hash_one(name_at(it)));
        if *slot.or_insert(bytes.len()).get() == bytes.len() {
            bytes.push(name.len().try_into().expect("a name has at most 255 bytes"));
            bytes.extend(line.to_ne_bytes());
            bytes.extend(name);
        }
    }

    /// The position that the next entry will have.
    pub fn end(&self) -> usize {
        self.bytes.len()
    }
}

fn entry(bytes: &[u8], position: usize) -> Entry<'_> {
    let (&[length, line @ ..], rest) = bytes[position..].split_first_chunk::<HEADER>().expect("a whole entry");
    Entry { name: &rest[..length.into()], line: u32::from_ne_bytes(line), position }
}
