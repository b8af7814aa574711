//! `multisocket`: several sockets on one port, and threads to serve them.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub enum Multisocket {}

impl Plugin for Multisocket {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Multisocket>, Diagnostic> {
        let directive = setup.once(directives)?;
        directive.no_options()?;
        setup.block.sockets = Some(match directive.between(0, 1)? {
            [count] => count.integer(1..=1024)?,
            _ => doorstep_server::net::cores(),
        });
        Ok(None)
    }
}
