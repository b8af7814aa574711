//! `cancel`: gives up a query that has waited too long.

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub struct Cancel;

impl Plugin for Cancel {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Cancel>, Diagnostic> {
        setup.block.time_limit = setup::read(directives, setup);
        Ok(None)
    }
}
