//! Picks every query while they are few, and one in N at random while they are many.

use rand::RngExt;
use rand::rngs::SmallRng;

/// Samples in a second. Ten seconds of them give a share to within a percentage point, for a thousandth of a core.
const QUOTA: u32 = 1000;

pub struct Sampler {
    /// Queries to pass over before the next sample.
    skip: u32,
    one_in: u32,
    /// In this second: the samples taken, and the queries that they stand for.
    taken: u32,
    estimated: u32,
}

impl Default for Sampler {
    fn default() -> Sampler {
        Sampler { skip: 0, one_in: 1, taken: 0, estimated: 0 }
    }
}

impl Sampler {
    /// If it is, call [`Sampler::take`].
    #[inline]
    pub fn is_due(&mut self) -> bool {
        let is_due;
        (self.skip, is_due) = self.skip.overflowing_sub(1);
        is_due
    }

    /// Returns how many queries the sample stands for.
    pub fn take(&mut self, random: &mut SmallRng) -> u32 {
        let weight = self.one_in;
        self.taken += 1;
        self.estimated = self.estimated.saturating_add(weight);
        // A burst cannot wait for the next second.
        if self.taken.is_multiple_of(2 * QUOTA) {
            self.one_in = self.one_in.saturating_mul(4);
        }
        self.draw(random);
        weight
    }

    /// `follows_on` says that no idle second lies between this one and the last.
    pub fn begin_second(&mut self, follows_on: bool, random: &mut SmallRng) {
        let expected = if follows_on { self.estimated } else { 0 };
        *self = Sampler { one_in: expected.div_ceil(QUOTA).max(1), ..Sampler::default() };
        self.draw(random);
    }

    /// Geometric gaps give each query the same chance, whatever rhythm the clients have.
    fn draw(&mut self, random: &mut SmallRng) {
        self.skip = match self.one_in {
            1 => 0,
            one_in => ((1.0 - random.random::<f32>()).ln() / (-1.0 / one_in as f32).ln_1p()) as u32,
        };
    }
}
