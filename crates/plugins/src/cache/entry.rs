//! One stored answer, and the key that finds it.

use std::hash::{BuildHasher, Hasher};
use std::iter::once;

use doorstep_server::Request;
use doorstep_wire::{Flag, HEADER_LEN, Name, Outcome, Question};

/// Milliseconds since the store was made. An answer handed over from an older process has a negative time.
pub type Millis = i64;

/// The allocator's header, the entry itself and its share of the index.
const OVERHEAD: usize = 16 + size_of::<Entry>() + 32;
/// A longer answer is cut into pieces of this size, which fit the holes that evicted ones leave in the heap.
const PIECE: usize = 1024;
/// The allocator's header, and the pointer to the piece.
const PIECE_OVERHEAD: usize = 32;

/// Each has a capacity of its own, so that a flood of misses cannot push real answers out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Success,
    Denial,
}

impl Kind {
    pub const ALL: [Kind; 2] = [Kind::Success, Kind::Denial];

    pub fn name(self) -> &'static str {
        ["success", "denial"][self as usize]
    }
}

/// It is compared whole, never by its hash alone.
pub struct Key<'a> {
    pub question: &'a Question,
    /// DO and CD.
    pub mode: u8,
    pub variant: &'a [u8],
}

impl Key<'_> {
    #[inline]
    pub fn of(request: &Request) -> Key<'_> {
        let query = &request.query;
        let mode = u8::from(query.dnssec_ok()) | u8::from(query.flags.has(Flag::CheckingDisabled)) << 1;
        Key { question: &query.question, mode, variant: &request.variant }
    }

    #[inline]
    pub fn hash(&self, seed: &ahash::RandomState) -> u64 {
        let Question { name, rtype, class } = self.question;
        let mut hasher = seed.build_hasher();
        hasher.write_u64(u64::from(rtype.to_int()) << 32 | u64::from(class.to_int()) << 16 | u64::from(self.mode));
        hasher.write(name.as_wire());
        if !self.variant.is_empty() {
            hasher.write(self.variant);
        }
        hasher.finish()
    }
}

/// The first piece holds the start of the answer, and so the question, and then the key's variant.
#[derive(Clone)]
enum Pieces {
    One(Box<[u8]>),
    #[expect(clippy::box_collection, reason = "a thin pointer keeps every entry small")]
    Several(Box<Vec<Box<[u8]>>>),
}

#[derive(Clone)]
pub struct Entry {
    pieces: Pieces,
    /// Where the variant begins.
    variant_at: u16,
    pub mode: u8,
    pub outcome: Outcome,
    /// Passes of the eviction hand that it survives.
    pub credit: u8,
    /// Uses with no long gap between them, for `prefetch`.
    pub streak: u16,
    pub ttl: u32,
    /// In seconds.
    pub last_used: i32,
    pub stored: Millis,
    pub refresh_after: Millis,
}

impl Entry {
    pub fn new(key: &Key<'_>, answer: &[u8], outcome: Outcome, stored: Millis, ttl: u32) -> Entry {
        let (start, rest) = answer.split_at(answer.len().min(PIECE));
        let first = [start, key.variant].concat().into();
        let pieces = match rest {
            [] => Pieces::One(first),
            _ => Pieces::Several(Box::new(once(first).chain(rest.chunks(PIECE).map(Box::from)).collect())),
        };
        Entry {
            pieces,
            variant_at: start.len() as u16,
            mode: key.mode,
            outcome,
            credit: 0,
            streak: 0,
            ttl,
            last_used: 0,
            stored,
            refresh_after: stored,
        }
    }

    /// The first piece, and the others.
    #[inline]
    fn split(&self) -> (&[u8], &[Box<[u8]>]) {
        match &self.pieces {
            Pieces::One(only) => (only, &[]),
            Pieces::Several(all) => (&all[0], &all[1..]),
        }
    }

    #[inline]
    pub fn answer(&self) -> impl Iterator<Item = &[u8]> {
        let (first, others) = self.split();
        once(&first[..self.variant_at.into()]).chain(others.iter().map(|piece| &**piece))
    }

    #[inline]
    pub fn variant(&self) -> &[u8] {
        &self.split().0[self.variant_at.into()..]
    }

    #[inline]
    pub fn has(&self, key: &Key<'_>) -> bool {
        self.mode == key.mode && key.question.opens(self.split().0) && self.variant() == key.variant
    }

    pub fn is_within(&self, zone: &Name) -> bool {
        zone.is_root() || Name::from_wire(&self.split().0[HEADER_LEN..]).is_some_and(|name| name.is_within(zone))
    }

    #[inline]
    fn expires(&self) -> Millis {
        self.stored + Millis::from(self.ttl) * 1000
    }

    /// Whether it may be served, fresh or stale. A failure is never served stale (RFC 9520, section 3.2).
    #[inline]
    pub fn is_usable(&self, now: Millis, stale_for: Millis) -> bool {
        now < self.expires() + if self.outcome == Outcome::ServerError { 0 } else { stale_for }
    }

    /// Rounded up, so it is 0 only once the answer has expired.
    #[inline]
    pub fn seconds_left(&self, now: Millis) -> u32 {
        ((self.expires() - now + 999) / 1000).clamp(0, self.ttl.into()) as u32
    }

    pub fn cost(&self) -> usize {
        let (first, others) = self.split();
        first.len() + OVERHEAD + others.iter().map(|piece| piece.len() + PIECE_OVERHEAD).sum::<usize>()
    }
}
