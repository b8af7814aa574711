use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::Setup;

use super::Bufsize;

/// Fits the smallest packet of IPv6.
const DEFAULT_SIZE: u16 = 1232;

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Bufsize, Diagnostic> {
    let first = &directives[0];
    setup.warn_of_others(directives, first);
    first.no_options()?;
    let word = first.between(0, 1)?.first().filter(|word| !setup.is_placeholder(word));
    word.map_or(Ok(DEFAULT_SIZE), |word| word.integer(512..=4096)).map(Bufsize)
}
