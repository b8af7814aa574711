//! `metadata`: lets directives read what others publish about a query.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub struct Metadata;

impl Plugin for Metadata {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Metadata>, Diagnostic> {
        let directive = setup.once(directives)?;
        directive.no_options()?;
        setup.block.metadata = setup.zones(&directive.args)?;
        Ok(None)
    }
}
