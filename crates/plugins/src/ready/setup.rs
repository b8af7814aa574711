//! Reads the options of `ready`.

use doorstep_corefile::Directive;
use doorstep_server::Setup;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Monitor {
    UntilReady,
    Continuously,
}

const MONITORS: [(&str, Monitor); 2] = [("until-ready", Monitor::UntilReady), ("continuously", Monitor::Continuously)];

pub fn read_monitor(directive: &Directive, setup: &mut Setup<'_>) -> Monitor {
    let mut chosen = setup.each(&directive.options, |_, option| {
        if option.name.text != "monitor" {
            return Err(directive.unknown_option(option, &["monitor"]));
        }
        option.no_options()?;
        option.exactly::<1>()?[0].choice(&MONITORS)
    });
    chosen.pop().unwrap_or(Monitor::UntilReady)
}
