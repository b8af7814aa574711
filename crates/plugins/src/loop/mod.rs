//! `loop`: has the block's `forward` watch for upstreams that send queries back.

#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub enum Loop {}

impl Plugin for Loop {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Loop>, Diagnostic> {
        setup.once(directives)?;
        setup.bare(directives);
        Ok(None)
    }
}
