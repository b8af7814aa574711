//! `timeouts`: limits on the TCP connections of clients.

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub enum Timeouts {}

impl Plugin for Timeouts {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Timeouts>, Diagnostic> {
        setup::read(directives, setup).map(|()| None)
    }
}
