//! `bind`: the addresses that a block listens on.

mod interfaces;
mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub enum Bind {}

impl Plugin for Bind {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Bind>, Diagnostic> {
        setup::read(directives, setup).map(|()| None)
    }
}
