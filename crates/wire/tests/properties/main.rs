//! Our reading, compression, truncation and patching, against hickory-proto, on messages drawn from a fixed seed.

mod answers;
mod messages;
mod queries;

use proptest::test_runner::{Config, RngSeed};

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` widen the search.
fn seeded() -> Config {
    let config = Config { failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random { Config { rng_seed: RngSeed::Fixed(53), ..config } } else { config }
}
