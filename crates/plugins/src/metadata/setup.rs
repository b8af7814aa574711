use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Setup, Zones};

pub fn read(directives: &[Directive], setup: &Setup<'_>) -> Result<Zones, Diagnostic> {
    let directive = setup.once(directives)?;
    directive.no_options()?;
    setup.zones(&directive.args)
}
