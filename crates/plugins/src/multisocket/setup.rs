//! Reads `multisocket [SOCKETS]`.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::Setup;

pub fn read(directives: &[Directive], setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    let directive = setup.once(directives)?;
    directive.no_options()?;
    setup.block.sockets = Some(match directive.between(0, 1)? {
        [count] => count.integer(1..=1024)?,
        _ => doorstep_server::net::cores(),
    });
    Ok(())
}
