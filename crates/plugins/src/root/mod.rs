//! `root`: the folder from which a block's relative paths start.

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Setup};

pub struct Root;

impl Plugin for Root {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Root>, Diagnostic> {
        setup.each(directives, |setup, directive| {
            directive.no_options()?;
            let [path] = directive.exactly()?;
            if setup.block.root.replace(path.text.clone().into()).is_some() {
                setup.report(directive.name.warning("this replaces the block's earlier `root`").help("keep only one"));
            }
            Ok(())
        });
        Ok(None)
    }
}
