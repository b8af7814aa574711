//! `pprof`: accepted, so that a Corefile written for CoreDNS loads. It profiles Go programs only.

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub enum Pprof {}

impl Plugin for Pprof {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Pprof>, Diagnostic> {
        setup::read(directives, setup).map(|()| None)
    }
}
