//! `loop`: has the block's `forward` watch for upstreams that send queries back.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub enum Loop {}

impl Plugin for Loop {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Loop>, Diagnostic> {
        let directive = setup.once(directives)?;
        directive.exactly::<0>()?;
        directive.no_options()?;
        Ok(None)
    }
}
