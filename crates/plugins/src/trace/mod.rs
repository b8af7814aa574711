//! `trace`: accepted, so that a Corefile written for CoreDNS loads. No traces are sent.

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub enum Trace {}

impl Plugin for Trace {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Trace>, Diagnostic> {
        setup::read(directives, setup).map(|()| None)
    }
}
