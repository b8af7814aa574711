//! Reads `pprof [ADDRESS] { block [RATE] }`.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::Setup;

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    let directive = setup.once(directives)?;
    setup.each(&directive.options, |_, option| match option.name.text.as_str() {
        "block" => option.between(0, 1)?.first().map(|rate| rate.integer(i64::MIN..=i64::MAX)).transpose(),
        _ => Err(directive.unknown_option(option, &["block"])),
    });
    if let [address] = directive.between(0, 1)?
        && !address.text.contains(':')
        && !setup.is_placeholder(address)
    {
        return Err(address.invalid("an address with a port"));
    }
    let warning = directive.name.warning("`pprof` does nothing in Doorstep, and opens no port");
    setup.report(warning.help("remove it, and profile with `perf`").only_here());
    Ok(())
}
