//! `debug`: adds debug lines to the log.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub enum Debug {}

impl Plugin for Debug {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Debug>, Diagnostic> {
        setup.bare(directives);
        setup.block.debug = true;
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{load, refusal};

    #[test]
    fn it_is_a_bare_switch() {
        assert!(load(". {\ndebug\n}", &[]).config.blocks[0].settings.debug);
        assert_eq!(refusal("debug off").0, "off");
    }
}
