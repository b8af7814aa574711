//! `reload`: takes up a changed Corefile.

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub enum Reload {}

impl Plugin for Reload {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Reload>, Diagnostic> {
        setup::read(directives, setup).map(|()| None)
    }
}
