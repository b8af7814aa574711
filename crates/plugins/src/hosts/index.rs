//! Finds entries by a hash of their key, in nine bytes each. It is built at once, and never changed.

/// Few enough that a bucket mostly lies in one cache line.
const SLOTS_PER_BUCKET: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub hash: u32,
    /// Where the entry stands.
    pub at: u32,
}

pub struct Index {
    /// Sorted, so that the entries of one key stand together and in the order written.
    slots: Vec<Slot>,
    /// For each of equal ranges of hashes, where its slots end.
    bucket_ends: Vec<u32>,
}

fn bucket(hash: u32, buckets: usize) -> usize {
    ((u64::from(hash) * buckets as u64) >> 32) as usize
}

impl Index {
    /// `slots` must be sorted.
    pub fn new(mut slots: Vec<Slot>) -> Index {
        slots.shrink_to_fit();
        let (buckets, mut end) = (slots.len() / SLOTS_PER_BUCKET + 1, 0);
        let bucket_ends = (0..buckets).map(|this| {
            end += slots[end..].iter().take_while(|slot| bucket(slot.hash, buckets) == this).count();
            end as u32
        });
        Index { bucket_ends: bucket_ends.collect(), slots }
    }

    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// Those with this hash. Their keys may still differ.
    #[inline]
    pub fn find(&self, hash: u32) -> &[Slot] {
        let this = bucket(hash, self.bucket_ends.len());
        let start = this.checked_sub(1).map_or(0, |earlier| self.bucket_ends[earlier]);
        let slots = &self.slots[start as usize..self.bucket_ends[this] as usize];
        &slots[slots.partition_point(|slot| slot.hash < hash)..slots.partition_point(|slot| slot.hash <= hash)]
    }
}
