//! `multisocket`: several sockets on one port, and threads to serve them.

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub enum Multisocket {}

impl Plugin for Multisocket {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Multisocket>, Diagnostic> {
        setup::read(directives, setup).map(|()| None)
    }
}
