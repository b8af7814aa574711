//! Reads `reload [INTERVAL [JITTER]]`.

use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::{ReloadTimer, Setup};

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    setup.block.reload = setup.each(directives, read_line).first().copied();
    Ok(())
}

fn read_line(_: &mut Setup<'_>, directive: &Directive) -> Result<ReloadTimer, Diagnostic> {
    directive.no_options()?;
    let words = directive.between(0, 2)?;
    let interval = seconds_at_least(words.first(), 2, 30)?;
    let is_off = words.get(1).is_some_and(|word| word.duration().is_ok_and(|jitter| jitter.is_zero()));
    let jitter = if is_off { Duration::ZERO } else { seconds_at_least(words.get(1), 1, 15)? };
    Ok(ReloadTimer { interval, jitter: jitter.min(interval / 2) })
}

fn seconds_at_least(word: Option<&Word>, least: u64, default: u64) -> Result<Duration, Diagnostic> {
    let Some(word) = word else { return Ok(Duration::from_secs(default)) };
    Some(word.duration()?)
        .filter(|time| time.as_secs() >= least)
        .ok_or_else(|| word.invalid(format!("at least {least}s")))
}
