//! Picks every query while they are few, and one in N at random while they are many.

/// Samples in a second. Ten seconds of them give a share to within a percentage point.
const QUOTA: u32 = 1000;

pub struct Sampler {
    one_in: u32,
    /// In this second: the samples taken, and the queries that they stand for.
    taken: u32,
    estimated: u32,
}

impl Default for Sampler {
    fn default() -> Sampler {
        Sampler { one_in: 1, taken: 0, estimated: 0 }
    }
}

impl Sampler {
    /// Whether this query is a sample, for which [`Sampler::take`] must follow. `draw` is a fresh random number, which
    /// gives each query the same chance whatever rhythm the clients have: one draw in `one_in` is small enough.
    #[inline]
    pub fn picks(&self, draw: u32) -> bool {
        draw.checked_mul(self.one_in).is_some()
    }

    /// Returns how many queries the sample stands for.
    pub fn take(&mut self) -> u32 {
        let weight = self.one_in;
        self.taken += 1;
        self.estimated = self.estimated.saturating_add(weight);
        // A burst cannot wait for the next second.
        if self.taken.is_multiple_of(2 * QUOTA) {
            self.one_in = self.one_in.saturating_mul(4);
        }
        weight
    }

    /// `follows_on` says that no idle second lies between this one and the last.
    pub fn begin_second(&mut self, follows_on: bool) {
        let expected = if follows_on { self.estimated } else { 0 };
        *self = Sampler { one_in: expected.div_ceil(QUOTA).max(1), ..Sampler::default() };
    }
}
