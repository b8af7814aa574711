//! `debug`: adds debug lines to the log.

#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub enum Debug {}

impl Plugin for Debug {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Debug>, Diagnostic> {
        setup.bare(directives);
        setup.block.debug = true;
        Ok(None)
    }
}
