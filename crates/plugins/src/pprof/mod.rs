//! `pprof`: accepted, so that a Corefile written for CoreDNS loads. It profiles Go programs only.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub enum Pprof {}

impl Plugin for Pprof {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Pprof>, Diagnostic> {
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
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{load, refusal};

    #[test]
    fn it_loads_with_a_warning() {
        let loaded = load(". {\npprof :6053 {\nblock 5\n}\n}", &[]);
        assert!(!loaded.has_errors() && loaded.diagnostics[0].message.contains("does nothing"));
        assert_eq!(loaded.config.endpoints().count(), 0);
        assert_eq!(refusal("pprof 6053").0, "6053");
    }
}
