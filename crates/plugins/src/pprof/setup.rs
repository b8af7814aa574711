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
        && !has_port(&address.text)
        && !setup.is_placeholder(address)
    {
        return Err(address.invalid("an address with a port"));
    }
    let warning = directive.name.warning("`pprof` does nothing in Doorstep, and opens no port");
    setup.report(warning.help("remove it, and profile with `perf`").only_here());
    Ok(())
}

/// Go also takes a service's name for a port, and picks one for an empty word.
fn has_port(address: &str) -> bool {
    address.rsplit_once(':').is_some_and(|(host, port)| {
        let is_port = port.parse::<u16>().is_ok() || port.chars().all(|c| c.is_ascii_alphabetic());
        is_port && (!host.contains(':') || host.ends_with(']'))
    })
}
