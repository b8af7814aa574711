use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::Setup;

/// Just past the five seconds after which most clients have given up.
const DEFAULT_LIMIT: Duration = Duration::from_millis(5001);

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Option<Duration> {
    setup.warn_of_others(directives, directives.last()?);
    setup.each(directives, read_limit).pop()
}

fn read_limit(setup: &mut Setup<'_>, directive: &Directive) -> Result<Duration, Diagnostic> {
    directive.no_options()?;
    let word = directive.between(0, 1)?.first().filter(|word| !setup.is_placeholder(word));
    let Some(word) = word else { return Ok(DEFAULT_LIMIT) };
    Some(word.duration()?).filter(|limit| !limit.is_zero()).ok_or_else(|| word.invalid("a duration above zero"))
}
