//! The option `fallthrough [ZONES...]`, which several directives share.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Setup, Zones};

/// The zones whose names go on to the next directive. With no argument that is every name, not just the block's.
pub fn parse(option: &Directive, setup: &Setup<'_>) -> Result<Zones, Diagnostic> {
    option.no_options()?;
    if option.args.is_empty() { Ok(Zones::all()) } else { setup.zones(&option.args) }
}
