//! Pairs of a name and an address, found by either, in a few large allocations.

use std::net::IpAddr;

use ahash::{AHashSet, RandomState};
use doorstep_wire::Name;
use smallvec::SmallVec;

use super::index::{Index, Slot};

const WILDCARD: &[u8] = b"\x01*";

/// Its value is the length of an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    V4 = 4,
    V6 = 16,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair<'a> {
    name: &'a [u8],
    address: &'a [u8],
}

/// Pairs in the order written: the two lengths, the wire name and the address.
/// The limit on a file's size keeps their places within 32 bits.
#[derive(Default)]
pub struct Pairs(Vec<u8>);

impl Pairs {
    pub fn add(&mut self, name: &Name, address: IpAddr) {
        let (name, address) = (name.as_wire(), octets(address));
        self.0.extend([name.len() as u8, address.len() as u8]);
        self.0.extend_from_slice(name);
        self.0.extend_from_slice(&address);
    }

    #[inline]
    fn get(&self, at: u32) -> Pair<'_> {
        let bytes = &self.0[at as usize..];
        let (name, rest) = bytes[2..].split_at(bytes[0].into());
        Pair { name, address: &rest[..bytes[1].into()] }
    }

    fn places(&self) -> impl Iterator<Item = u32> {
        let next =
            |&at: &usize| self.0.get(at..at + 2).map(|sizes| at + 2 + usize::from(sizes[0]) + usize::from(sizes[1]));
        std::iter::successors(Some(0), next).take_while(|&at| at < self.0.len()).map(|at| at as u32)
    }
}

pub struct Table {
    pairs: Pairs,
    /// By name and family.
    forward: Index,
    reverse: Index,
    hasher: RandomState,
    has_wildcards: bool,
}

impl Table {
    /// Drop the file's text first, so that it and the indexes never take memory together.
    pub fn new(mut pairs: Pairs, with_reverse: bool) -> Table {
        pairs.0.shrink_to_fit();
        let hasher = RandomState::new();
        let by_name = |at| {
            let Pair { name, address } = pairs.get(at);
            Slot { hash: hasher.hash_one((name, address.len())) as u32, at }
        };
        let mut forward: Vec<_> = pairs.places().map(by_name).collect();
        forward.sort_unstable();
        let repeats = repeats(&forward, &pairs);
        forward.retain(|slot| !repeats.contains(&slot.at));

        let is_wildcard = |at| pairs.get(at).name.starts_with(WILDCARD);
        let reversed = pairs.places().filter(|at| with_reverse && !is_wildcard(*at) && !repeats.contains(at));
        let mut reverse: Vec<_> =
            reversed.map(|at| Slot { hash: hasher.hash_one(pairs.get(at).address) as u32, at }).collect();
        reverse.sort_unstable();

        let has_wildcards = pairs.places().any(is_wildcard);
        Table { pairs, forward: Index::new(forward), reverse: Index::new(reverse), hasher, has_wildcards }
    }

    /// The addresses of `name`, or else of the wildcard that stands for its first label.
    #[inline]
    pub fn addresses(&self, name: &Name, family: Family) -> Option<Records<'_>> {
        let find = |name: &[u8]| {
            let slots = self.forward.find(self.hasher.hash_one((name, family as usize)) as u32);
            self.records_of(slots, false, |pair| pair.name == name && pair.address.len() == family as usize)
        };
        find(name.as_wire()).or_else(|| {
            let parent = name.suffixes().nth(1).filter(|_| self.has_wildcards)?;
            let mut wildcard = SmallVec::<[u8; 256]>::from_slice(WILDCARD);
            wildcard.extend_from_slice(parent);
            find(&wildcard)
        })
    }

    pub fn names(&self, address: IpAddr) -> Option<Records<'_>> {
        let address = octets(address);
        let slots = self.reverse.find(self.hasher.hash_one(address.as_slice()) as u32);
        self.records_of(slots, true, |pair| pair.address == address.as_slice())
    }

    #[inline]
    fn records_of<'a>(
        &'a self,
        slots: &'a [Slot],
        is_reverse: bool,
        is_asked: impl Fn(Pair<'_>) -> bool,
    ) -> Option<Records<'a>> {
        let first = slots.iter().position(|slot| is_asked(self.pairs.get(slot.at)))?;
        Some(Records { pairs: &self.pairs, slots: &slots[first..], is_reverse })
    }

    /// Forward and reverse ones.
    pub fn record_count(&self) -> usize {
        self.forward.slots().len() + self.reverse.slots().len()
    }
}

/// The places of the pairs that an earlier one equals: a record must not stand twice in an answer.
fn repeats(sorted: &[Slot], pairs: &Pairs) -> AHashSet<u32> {
    let runs = sorted.chunk_by(|a, b| a.hash == b.hash).filter(|run| run.len() > 1);
    runs.flat_map(|run| {
        let mut seen = AHashSet::new();
        run.iter().map(|slot| slot.at).filter(move |&at| !seen.insert(pairs.get(at)))
    })
    .collect()
}

/// The records of one name or address.
pub struct Records<'a> {
    pairs: &'a Pairs,
    /// The first has the key that was asked for. The others may have only its hash.
    slots: &'a [Slot],
    is_reverse: bool,
}

impl<'a> Records<'a> {
    #[inline]
    pub fn data(self) -> impl Iterator<Item = &'a [u8]> {
        let first = self.pairs.get(self.slots[0].at);
        self.slots.iter().map(|slot| self.pairs.get(slot.at)).filter_map(move |Pair { name, address }| {
            match self.is_reverse {
                true => (address == first.address).then_some(name),
                false => (name == first.name && address.len() == first.address.len()).then_some(address),
            }
        })
    }
}

fn octets(address: IpAddr) -> SmallVec<[u8; 16]> {
    match address.to_canonical() {
        IpAddr::V4(v4) => SmallVec::from_slice(&v4.octets()),
        IpAddr::V6(v6) => SmallVec::from_slice(&v6.octets()),
    }
}
