//! `metadata`: lets directives read what others publish about a query.

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub struct Metadata;

impl Plugin for Metadata {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Metadata>, Diagnostic> {
        setup.block.metadata = setup::read(directives, setup)?;
        Ok(None)
    }
}
