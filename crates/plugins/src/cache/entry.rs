//! One stored answer, and the key that finds it.

use std::hash::{BuildHasher, Hasher};

use doorstep_server::Request;
use doorstep_wire::{Flag, Outcome, Question};

/// Milliseconds since the store was made. An answer handed over from an older process has a negative time.
pub type Millis = i64;

/// The allocator's header, the entry itself and its share of the index.
const OVERHEAD: usize = 16 + size_of::<Entry>() + 32;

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

#[derive(Clone)]
pub struct Entry {
    /// The answer, which holds the question, and then the key's variant.
    bytes: Box<[u8]>,
    answer_len: u16,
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
        let (bytes, answer_len) = ([answer, key.variant].concat().into(), answer.len() as u16);
        Entry {
            bytes,
            answer_len,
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

    #[inline]
    pub fn answer(&self) -> &[u8] {
        &self.bytes[..self.answer_len.into()]
    }

    #[inline]
    pub fn variant(&self) -> &[u8] {
        &self.bytes[self.answer_len.into()..]
    }

    #[inline]
    pub fn has(&self, key: &Key<'_>) -> bool {
        self.mode == key.mode && key.question.opens(&self.bytes) && self.variant() == key.variant
    }

    #[inline]
    pub fn expires(&self) -> Millis {
        self.stored + Millis::from(self.ttl) * 1000
    }

    /// Rounded up, so it is 0 only once the answer has expired.
    #[inline]
    pub fn seconds_left(&self, now: Millis) -> u32 {
        ((self.expires() - now + 999) / 1000).clamp(0, self.ttl.into()) as u32
    }

    pub fn cost(&self) -> usize {
        self.bytes.len() + OVERHEAD
    }
}
