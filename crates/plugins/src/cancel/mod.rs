//! `cancel`: gives up a query that has waited too long.

#[cfg(test)]
mod tests;

use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

/// Just past the five seconds after which most clients have given up.
const DEFAULT_LIMIT: Duration = Duration::from_millis(5001);

pub enum Cancel {}

impl Plugin for Cancel {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Cancel>, Diagnostic> {
        let limits = setup.each(directives, |setup, directive| {
            directive.no_options()?;
            let word = directive.between(0, 1)?.first().filter(|word| !setup.is_placeholder(word));
            let Some(word) = word else { return Ok(DEFAULT_LIMIT) };
            Some(word.duration()?).filter(|limit| !limit.is_zero()).ok_or_else(|| word.invalid("a duration above zero"))
        });
        setup.block.time_limit = limits.last().copied();
        Ok(None)
    }
}
