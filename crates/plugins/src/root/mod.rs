//! `root`: the folder from which a block's relative paths start.

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub struct Root;

impl Plugin for Root {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Root>, Diagnostic> {
        setup.block.root = setup::read(directives, setup);
        Ok(None)
    }
}
