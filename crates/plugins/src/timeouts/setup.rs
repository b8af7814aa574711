//! Reads `timeouts { ... }`.

use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::Setup;

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    setup.each(directives, |setup, directive| {
        directive.exactly::<0>()?;
        if directive.options.is_empty() {
            let fault = directive.name.error("`timeouts` sets nothing");
            return Err(fault.help("give it a `{ }` block with a line such as `idle 30s`"));
        }
        Ok(setup.each(&directive.options, |setup, option| read_option(setup, directive, option)))
    });
    Ok(())
}

fn read_option(setup: &mut Setup<'_>, directive: &Directive, option: &Directive) -> Result<(), Diagnostic> {
    let is_known = !option.args.iter().any(|word| setup.is_placeholder(word));
    let value = || Ok(Some(&option.exactly::<1>()?[0]).filter(|_| is_known));
    let limits = &mut setup.block.tcp;
    match option.name.text.as_str() {
        "read" => limits.read = value()?.map(read_time).transpose()?,
        "write" => limits.write = value()?.map(read_time).transpose()?,
        "idle" => limits.idle = value()?.map(read_time).transpose()?,
        "maxtcpqueries" => limits.max_queries = value()?.map(read_count).transpose()?,
        _ => return Err(directive.unknown_option(option, &["read", "write", "idle", "maxtcpqueries"])),
    }
    option.no_options()
}

fn read_time(word: &Word) -> Result<Duration, Diagnostic> {
    let time = word.text.parse().map(Duration::from_secs).or_else(|_| word.duration())?;
    let allowed = Duration::from_secs(1)..=Duration::from_hours(24);
    if allowed.contains(&time) { Ok(time) } else { Err(word.invalid("a duration from 1s to 24h")) }
}

fn read_count(word: &Word) -> Result<usize, Diagnostic> {
    if word.text == "-1" {
        return Ok(usize::MAX);
    }
    word.integer(1..=usize::MAX).map_err(|_| word.invalid("a number above zero, or -1 for no limit"))
}
