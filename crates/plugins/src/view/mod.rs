//! `view`: makes a block take only the queries for which its expressions hold.

mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Plugin, Request, Setup};

pub struct View {
    name: String,
}

impl Plugin for View {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<View>, Diagnostic> {
        let view = setup::read(directives, setup)?;
        Ok(Some(View { name: setup.block.view.insert(view).name.clone() }))
    }

    fn metadata(&self, _: &Request, label: &str) -> Option<String> {
        (label == "view/name").then(|| self.name.clone())
    }
}
